import { identifier } from '../../engine/sql';
import type { JoinedLayout, TraceFormat } from '../format';
import { schemaFormat } from '../schema/format';
import { tableFor } from '../schema/match';
import { hardwareTable, jobTable, sampleTable } from './schema';
import schema from './surf-lisa.trace.yaml';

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

const described = schemaFormat(schema);

export const surfLisa: TraceFormat = {
  ...described,
  folder: { required: [jobTable.name, sampleTable.name], optional: [hardwareTable.name] },
  joinedLayout,

  recognises(header, delimiter) {
    const table = tableFor(schema, header);
    // As text, jobs and samples have lost their types and are read as any other table.
    return delimiter ? table === hardwareTable : !!table || isFirstRelease(header);
  },

  async load(db, inputs, context) {
    const early = inputs.find(({ header }) => !tableFor(schema, header));
    if (early)
      throw new Error(
        `${early.path} is from the first release of the SURF Lisa data, whose times are one to two hours early. ` +
          'Use the corrected release, doi:10.5281/zenodo.13685426.',
      );
    const mapping = await described.load(db, inputs, context);
    return { ...mapping, sources: mapping.sources.map((source) => ({ ...source, clean: true })) };
  },
};

function isFirstRelease(header: string[]): boolean {
  return FIRST_RELEASE_JOBS.every((name) => header.includes(name));
}
