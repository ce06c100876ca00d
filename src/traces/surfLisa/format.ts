import { identifier } from '../../engine/sql';
import { tableByTable, type JoinedLayout, type Mapped, type Source, type Table, type TraceFormat } from '../format';
import { instantOf } from '../input/times';
import { hostList, slurmState } from '../plain/jobs';
import type { TableSchema } from '../schema/types';
import { hardwareTable, jobTable, sampleTable } from './schema';

const FIRST_RELEASE_JOBS = ['id', 'start_date', 'end_date', 'node', 'nodetypes', 'submit'];

const joinedLayout: JoinedLayout = {
  sampleColumns: sampleTable.columns.map(({ name }) => ({
    name: name === 'id' ? 'prom_id' : name,
    sql: identifier(name),
  })),
  jobColumns: [
    { name: 'slurm_id', sql: 'job_id::INTEGER' },
    { name: 'submit_date', sql: 'submit_time' },
    { name: 'start_date', sql: 'start_time' },
    { name: 'end_date', sql: 'end_time' },
    { name: 'nodetypes', sql: '"partition"' },
    { name: 'numnodes', sql: 'node_count::INTEGER' },
    { name: 'numcores', sql: 'cores::INTEGER' },
    { name: 'state', sql: 'state' },
    { name: 'slurm_nodes', sql: 'expand_hosts(host_list)' },
  ],
  order: ['node', 'timestamp', 'start_date', 'slurm_id'],
};

/** The data set of Chu et al., ICPADS 2024. Its times are UTC, although the files do not say so. */
export const surfLisa: TraceFormat = {
  name: 'SURF Lisa',
  folder: { required: [jobTable.name, sampleTable.name], optional: [hardwareTable.name] },
  joinedLayout,
  schemaOf,

  recognises(header, delimiter) {
    // As text, jobs and samples have lost their types and are read as any other table.
    return delimiter ? schemaOf(header) === hardwareTable : !!schemaOf(header) || hasAll(header, FIRST_RELEASE_JOBS);
  },

  load: tableByTable(
    (_db, table) => Promise.resolve(map(table)),
    (header) => schemaOf(header)?.name ?? jobTable.name,
  ),
};

function hasAll(header: string[], names: string[]): boolean {
  return names.every((name) => header.includes(name));
}

export function schemaOf(header: string[]): TableSchema | undefined {
  return [jobTable, sampleTable, hardwareTable].find(({ columns }) =>
    hasAll(
      header,
      columns.map(({ name }) => name),
    ),
  );
}

function map(table: Table): Source {
  const schema = schemaOf(table.input.header);
  const base = { table, from: table.relation };
  const utc = (name: string): { sql: string; local: false } => ({
    sql: table.types.get(name) === 'TIMESTAMP' ? identifier(name) : instantOf(identifier(name), table.types.get(name)),
    local: false,
  });
  const except = (mapped: string[]): Mapped[] =>
    [...table.types.keys()]
      .filter((name) => !mapped.includes(name))
      .map((name) => {
        const type = table.input.text && schema?.columns.find((column) => column.name === name)?.type;
        return { name, sql: type ? `${identifier(name)}::${type}` : identifier(name) };
      });

  switch (schema) {
    case sampleTable:
      return {
        ...base,
        holds: 'samples',
        node: 'node',
        times: { timestamp: utc('timestamp') },
        others: except(['node', 'timestamp']),
        schema: sampleTable.columns,
        clean: true,
      };
    case hardwareTable:
      return {
        ...base,
        holds: 'nodes',
        fields: { node: 'node', cores: 'cpu_core_count_total', gpus: 'gpu_count' },
        others: except(['node']),
      };
    case jobTable:
      return {
        ...base,
        holds: 'jobs',
        fields: {
          job_id: 'id',
          state: slurmState('state'),
          partition: 'nodetypes',
          node_count: 'numnodes',
          cores: 'numcores',
          host_list: hostList('node'),
        },
        times: { submit_time: utc('submit_date'), start_time: utc('start_date'), end_time: utc('end_date') },
        others: except(jobTable.columns.map(({ name }) => name)),
      };
    default:
      throw new Error(
        `${table.input.path} is from the first release of the SURF Lisa data, whose times are one to two hours early. ` +
          'Use the corrected release, doi:10.5281/zenodo.13685426.',
      );
  }
}
