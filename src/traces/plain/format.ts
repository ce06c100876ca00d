import { partition } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import { identifier } from '../../engine/sql';
import { tableByTable, type Source, type Table, type TraceFormat } from '../format';
import { findColumn, typedColumns } from '../input/cells';
import { timeColumn } from '../input/times';
import { isJobTable, mapJobTable } from './jobs';

export const NODE = 'node node_name host hostname node_id machine machine_id instance server';
export const TIME = 'timestamp time date_time ts epoch time_utc timestamp_utc date';

/** Any table with a job id, a start and an end. */
export const plainJobs: TraceFormat = {
  name: 'job table',
  recognises: isJobTable,
  load: tableByTable(mapJobTable),
};

/** Any table with a node, a time and metrics. */
export const plainSamples: TraceFormat = {
  name: 'sample table',
  recognises: (header) => [NODE, TIME].every((names) => findColumn(header, names)),

  async load(db, inputs, context) {
    const mapping = await tableByTable(mapSamples)(db, inputs, context);
    // A folder's list of jobs or faults by node and time is no telemetry, and its rows would count as coverage.
    const hasMetrics = ({ table, others }: Source): boolean =>
      others.some(({ name, sql }) => sql !== identifier(name) || table.types.get(name) !== 'VARCHAR');
    if (!mapping.sources.some(hasMetrics)) return mapping;
    const [left, sources] = partition(mapping.sources, (source) => !!source.table.input.found && !hasMetrics(source));
    const notes = left.map(
      ({ table }) => `${table.input.path} has no metric, and was not loaded. Name it to add its labels to the samples.`,
    );
    return { ...mapping, sources, tables: sources, notes };
  },
};

async function mapSamples(db: Runner, table: Table): Promise<Source> {
  const header = [...table.types.keys()];
  const [node = '', time = ''] = [NODE, TIME].map((names) => findColumn(header, names));
  const timestamp = await timeColumn(db, table, time);
  const metrics = header.filter((name) => name !== node && name !== time);
  const stated = table.input.options?.counters ?? [];
  const counter = metrics.find((name) => stated.some(({ metric }) => metric.toLowerCase() === name.toLowerCase()));
  if (counter)
    throw new Error(
      `The option counters names ${counter}, but ${table.input.path} is a plain sample table, whose values are taken as they are. ` +
        'Give it the rate, or the columns time, node, metric and value.',
    );
  return {
    holds: 'samples',
    table,
    from: table.relation,
    node: `${identifier(node)}::VARCHAR`,
    times: { timestamp: /utc\W*$/i.test(time) ? { ...timestamp, local: false } : timestamp },
    others: await typedColumns(db, table, metrics, 'metrics'),
  };
}
