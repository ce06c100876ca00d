import { needing, needingAlias } from '../../engine/deferred';
import type { Column, Runner } from '../../engine/runner';
import { identifier, selectList } from '../../engine/sql';
import { bucketed, matches } from './match';
import { SHARES, type Shares } from './shares';

/** A column of the joined table, and SQL for it over the side that it comes from. */
export interface JoinedColumn {
  name: string;
  side: 'sample' | 'allocation' | 'job';
  sql: string;
}

export const SHARE_COLUMNS = ['jobs_on_node', 'share'];
const ALLOCATION_COLUMNS = ['start_time', 'end_time', 'cores', 'gpus'];

/** The columns of `job_samples`, in order. */
export function joinedColumns(samples: Column[], allocations: Column[], jobs: Column[]): JoinedColumn[] {
  const from = (side: JoinedColumn['side'], names: string[]): JoinedColumn[] =>
    names.map((name) => ({ name, side, sql: identifier(name) }));
  const leading = [
    ...from('sample', ['node', 'timestamp']),
    ...from('job', ['run_id', 'job_id']),
    ...from('allocation', [...ALLOCATION_COLUMNS, ...SHARE_COLUMNS]),
  ];
  const rest = (columns: Column[]): string[] =>
    columns.map(({ name }) => name).filter((name) => !leading.some((each) => each.name === name));
  return [
    ...leading,
    ...from('sample', rest(samples)),
    ...from('allocation', rest(allocations)),
    ...from('job', rest(jobs)),
  ];
}

export async function createJobSamples(db: Runner, columns: JoinedColumn[], shares: Shares): Promise<void> {
  const named = (side: JoinedColumn['side'], alias: string): string[] =>
    columns
      .filter((each) => each.side === side && !SHARE_COLUMNS.includes(each.name))
      .map(({ sql }) => `${alias}.${sql}`);
  const { readings, spans, carried, width, values } = shares;
  const holders = `(
  SELECT ${['span.node, from_time, until_time', ...named('job', 'job'), ...named('allocation', 'span'), ...carried].join(', ')}
  FROM ${spans} span
  JOIN hpcnb.jobs job USING (run_id))`;
  const inner = columns.map(({ name, side, sql }) =>
    name === 'jobs_on_node' || name === 'share'
      ? `${needing(SHARES, values[name])} AS ${needingAlias(SHARES, name)}`
      : `${side === 'sample' ? 'reading' : 'holder'}.${sql}`,
  );
  await db.define(`CREATE OR REPLACE VIEW job_samples WITH (DEFER_BINDING) AS
SELECT * RENAME (${SHARE_COLUMNS.map((name) => `${needingAlias(SHARES, name)} AS ${name}`).join(', ')}) FROM (
SELECT ${selectList(inner)}
FROM ${readings} reading
JOIN (${bucketed(holders, width)}) holder
ON ${matches('reading', 'holder', width)})`);
}
