import { identifier } from '../../engine/sql';
import { SHARE_COLUMNS, type JoinedColumn } from '../join/jobSamples';
import type { Join } from '../join/join';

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

/** A select list for the layout's columns of one side. */
export function selectSide(layout: Layout, side: JoinedColumn['side']): string[] {
  return columnsOf(layout, side).map(({ name, sql }) => `${sql} AS ${identifier(name)}`);
}

export function hasShares({ columns }: Layout): boolean {
  return columns.some(({ name }) => SHARE_COLUMNS.includes(name));
}

/** Names that sort as their numbers do. */
export function partName(index: number, count: number): string {
  return `part-${String(index).padStart(Math.max(5, String(count).length), '0')}.parquet`;
}
