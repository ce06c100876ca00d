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
