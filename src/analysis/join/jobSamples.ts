import { isSupplied, needing, needingAlias } from '../../engine/deferred';
import type { Column, Runner } from '../../engine/runner';
import { identifier, selectList } from '../../engine/sql';
import { bucketed, matches } from './match';
import type { Split } from './options';
import { pieces, segments } from './sharing';
import { chooseBucket } from './spans';

/** A column of the joined table, and SQL for it over the side that it comes from. */
export interface JoinedColumn {
  name: string;
  side: 'sample' | 'allocation' | 'job';
  sql: string;
}

export const SHARES = 'shares';
const SHARE_BUCKET = 'hpcnb_share_bucket';
export const SHARE_COLUMNS = ['jobs_on_node', 'share'];
const ALLOCATION_COLUMNS = ['start_time', 'end_time', 'cores', 'gpus'];

/** The spans again, cut wherever a neighbour starts or ends. */
export const SHARED_SPANS = `(SELECT span.* EXCLUDE (from_time, until_time), piece.* EXCLUDE (allocation)
    FROM hpcnb.shares piece JOIN hpcnb.spans span USING (allocation))`;

/** The columns of `job_samples`, in order. */
export function joinedColumns(samples: Column[], jobs: Column[]): JoinedColumn[] {
  const from = (side: JoinedColumn['side'], names: string[]): JoinedColumn[] =>
    names.map((name) => ({ name, side, sql: identifier(name) }));
  const leading = [
    ...from('sample', ['node', 'timestamp']),
    ...from('job', ['run_id', 'job_id']),
    ...from('allocation', [...ALLOCATION_COLUMNS, ...SHARE_COLUMNS]),
  ];
  const rest = (columns: Column[]): string[] =>
    columns.map(({ name }) => name).filter((name) => !leading.some((each) => each.name === name));
  return [...leading, ...from('sample', rest(samples)), ...from('job', rest(jobs))];
}

export async function createJobSamples(db: Runner, columns: JoinedColumn[], bucket: number): Promise<void> {
  await db.run(`CREATE OR REPLACE TABLE hpcnb.shares (
    allocation BIGINT, from_time TIMESTAMP, until_time TIMESTAMP, jobs_on_node INTEGER, share DOUBLE)`);
  const width = `(CASE WHEN ${isSupplied(SHARES)} THEN getvariable('${SHARE_BUCKET}') ELSE ${bucket} END)::BIGINT`;
  const named = (side: JoinedColumn['side']): JoinedColumn[] => columns.filter((column) => column.side === side);
  const holders = `(
  SELECT span.node, from_time, until_time, ${named('job')
    .map(({ sql }) => `job.${sql}`)
    .join(', ')},
    ${ALLOCATION_COLUMNS.map((name) => `span.${name}`).join(', ')}, span.jobs_on_node, span.share
  FROM (
    FROM hpcnb.spans WHERE NOT ${isSupplied(SHARES)}
    UNION ALL BY NAME FROM ${SHARED_SPANS} WHERE ${isSupplied(SHARES)}) span
  JOIN hpcnb.jobs job USING (run_id))`;
  const inner = columns.map(({ name, side, sql }) =>
    SHARE_COLUMNS.includes(name)
      ? `${needing(SHARES, `holder.${sql}`)} AS ${needingAlias(SHARES, name)}`
      : `${side === 'sample' ? 'reading' : 'holder'}.${sql}`,
  );
  await db.define(`CREATE OR REPLACE VIEW job_samples AS
SELECT * RENAME (${SHARE_COLUMNS.map((name) => `${needingAlias(SHARES, name)} AS ${name}`).join(', ')}) FROM (
SELECT ${selectList(inner)}
FROM hpcnb.samples reading
JOIN (${bucketed(holders, width)}) holder
ON ${matches('reading', 'holder', width)})`);
}

export async function fillShares(db: Runner, split: Split): Promise<void> {
  db.announce('Working out which jobs share nodes');
  await db.run(`CREATE OR REPLACE TEMP TABLE hpcnb_segments AS ${segments('hpcnb.spans')}`);
  await db.run(`CREATE OR REPLACE TABLE hpcnb.shares AS
    SELECT allocation, from_time, until_time, jobs_on_node, share FROM (${pieces('hpcnb.spans', 'hpcnb_segments', split)});
    DROP TABLE hpcnb_segments`);
  await db.run(`SET VARIABLE ${SHARE_BUCKET} = ${await chooseBucket(db, SHARED_SPANS)}`);
}
