import type { Runner } from '../../engine/runner';
import { identifier, selectList } from '../../engine/sql';
import { SHARE_COLUMNS, SHARED_SPANS, SHARES, type JoinedColumn } from '../join/jobSamples';
import type { Join } from '../join/join';
import { chooseBucket } from '../join/spans';

/** The columns of an export. */
export interface Layout {
  columns: JoinedColumn[];
  /** The names that it gives to the node, the sample's time, the job's start and the run. */
  order: string[];
}

export function jobSamplesLayout({ columns }: Join): Layout {
  return { columns, order: ['node', 'timestamp', 'start_time', 'run_id'] };
}

export function columnsOf({ columns }: Layout, side: JoinedColumn['side']): JoinedColumn[] {
  return columns.filter((column) => column.side === side);
}

/**
 * Makes the small side of an export, and gives its bucket width: `hpcnb.export_spans`, with the layout's
 * allocation columns, and `hpcnb.export_jobs`, with its job columns.
 */
export async function prepareHolders(db: Runner, join: Join, layout: Layout): Promise<number> {
  const select = (side: JoinedColumn['side']): string[] =>
    columnsOf(layout, side).map(({ name, sql }) => `${sql} AS ${identifier(name)}`);
  const shared = layout.columns.some(({ name }) => SHARE_COLUMNS.includes(name));
  if (shared) await db.connection.deferred.fill(db, SHARES);

  await db.define(`CREATE OR REPLACE TABLE hpcnb.export_spans AS
SELECT ${selectList(['node', 'start_time AS hpcnb_start', 'run_id AS hpcnb_run', 'from_time', 'until_time', ...select('allocation')])}
FROM ${shared ? SHARED_SPANS : 'hpcnb.spans'} WHERE from_time < until_time ORDER BY node`);
  await db.define(`CREATE OR REPLACE TABLE hpcnb.export_jobs AS
SELECT ${selectList(['run_id AS hpcnb_run', ...select('job')])}
FROM hpcnb.jobs`);
  return shared ? chooseBucket(db, 'hpcnb.export_spans') : join.bucket;
}

export function dropHolders(db: Runner): Promise<void> {
  return db.run('DROP TABLE hpcnb.export_spans; DROP TABLE hpcnb.export_jobs');
}
