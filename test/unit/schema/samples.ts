/** A Power BI dataset with every optional field. */
export const FULL_DATASET = {
  name: 'Full',
  defaultMode: 'PushStreaming',
  datasources: [{ datasourceType: 'Sql', connectionDetails: { server: 'db.example' } }],
  tables: [
    {
      name: 'Runs',
      description: 'One run',
      isHidden: false,
      source: [{ expression: 'let\n  a = 1\nin a' }],
      columns: [
        { name: 'Id', dataType: 'int64', summarizeBy: 'none', formatString: '#,0' },
        { name: 'Site', dataType: 'String', sortByColumn: 'Id', dataCategory: 'City' },
        { name: 'Done', dataType: 'bool', isHidden: true },
        { name: 'Cost [€]', dataType: 'Decimal' },
      ],
      measures: [
        { name: 'Runs', expression: 'COUNT(Runs[Id])', formatString: '0', description: 'All', isHidden: false },
      ],
      rows: [{ Id: 1, Site: null }],
    },
    { name: 'Steps', columns: [{ name: 'Run', dataType: 'Int64' }], measures: [] },
  ],
  relationships: [
    {
      name: 'Of',
      fromTable: 'Steps',
      fromColumn: 'Run',
      toTable: 'Runs',
      toColumn: 'Id',
      crossFilteringBehavior: 'bothDirections',
    },
  ],
};

export const LAB_SCHEMA = `# The lab's cluster
name: Lab
timezone: UTC
tables:
  - name: runs # from the scheduler
    key: [run_id]
    columns:
      - {name: run_id,   type: BIGINT}
      - {name: outcome,  type: VARCHAR, values: [ok, crashed]}
      - {name: began,    type: TIMESTAMP}
      - {name: finished, type: TIMESTAMP}

  - name: placements
    columns:
      - {name: run_id, type: BIGINT}
      - {name: host,   type: VARCHAR, pattern: 'n\\d+'}

  - name: meter
    key: [host, time]
    columns:
      - {name: host,  type: VARCHAR}
      - {name: time,  type: TIMESTAMP}
      - {name: watts, type: DOUBLE, unit: W, role: power, min: 0, max: 1000, invalid: [-1, off]} # per outlet
relationships:
  - {from: placements, columns: [run_id], to: runs}
model:
  jobs: {from: runs, job_id: run_id, start_time: began, end_time: finished}
  allocations:
    from: SELECT * FROM placements JOIN runs USING (run_id)
    job: run_id
    node: host
    start_time: began
    end_time: finished
  samples: {from: meter, node: host, timestamp: time}
`;

/** Run 1 has n1 at 100 W and n2 at 300 W for an hour: 0.4 kWh. Run 2 has n1 at 200 W for the next: 0.2 kWh. */
export const LAB = {
  'runs.csv': `run_id,outcome,began,finished
1,ok,2024-03-01 10:00:00,2024-03-01 11:00:00
2,crashed,2024-03-01 11:00:00,2024-03-01 12:00:00
3,,,
`,
  'placements.jsonl': '{"run_id": 1, "host": "n1"}\n{"run_id": 1, "host": "n2"}\n{"run_id": 2, "host": "n1"}\n',
  'meter.csv': `host,time,watts
n1,2024-03-01 10:00:00,100
n1,2024-03-01 11:00:00,200
n2,2024-03-01 10:00:00,300
n2,2024-03-01 11:00:00,50.5
`,
};
