import type { TimeRange } from '../../protocol/chart';
import type { Grid, NodeRange } from '../../protocol/explorer';
import { timeText } from '../../protocol/elapsed';

export const [SECOND, MINUTE, HOUR, DAY] = [1000, 60_000, 3_600_000, 86_400_000];

const STEPS = [
  ...[1, 2, 5, 10, 15, 20, 30].map((count) => count * SECOND),
  ...[1, 2, 3, 5, 10, 20, 30].map((count) => count * MINUTE),
  ...[1, 2, 3, 4, 6, 8, 12].map((count) => count * HOUR),
];

/** The Monday from which DuckDB's `time_bucket` counts. */
const ORIGIN = Date.UTC(2000, 0, 3);

/** Few enough for an ordinary chart to draw the same cells. */
const MOST_CELLS = 45_000;
const MOST_ROWS = 400;
const MOST_COLUMNS = 240;

/** Equal periods that cover a range of time. */
export type Columns = Pick<Grid, 'start' | 'step' | 'columns'>;

/** A step shorter than the sampling `interval` would leave empty columns, which look like gaps. */
export function columnsOver([from, to]: TimeRange, most: number, interval: number): Columns {
  const least = Math.max((to - from) / most, interval);
  const step = STEPS.find((each) => each >= least) ?? Math.ceil(least / DAY) * DAY;
  const start = ORIGIN + Math.floor((from - ORIGIN) / step) * step;
  return { start, step, columns: Math.max(1, Math.ceil((to - start) / step)) };
}

export function gridOver(time: TimeRange, [first, end]: NodeRange, interval: number): Grid {
  const nodesPerRow = Math.ceil((end - first) / MOST_ROWS);
  const rows = Math.ceil((end - first) / nodesPerRow);
  return { ...columnsOver(time, Math.min(MOST_COLUMNS, MOST_CELLS / rows), interval), rows, nodesPerRow };
}

export function coveredBy({ start, step, columns }: Columns): TimeRange {
  return [start, start + columns * step];
}

export function timestamp(milliseconds: number): string {
  const fraction = new Date(milliseconds).toISOString().slice(19, 23);
  return `TIMESTAMP '${timeText(milliseconds, false)}${fraction === '.000' ? '' : fraction}'`;
}

export function interval(milliseconds: number): string {
  const [unit, size] = Object.entries({ DAY, HOUR, MINUTE }).find(([, size]) => milliseconds % size === 0) ?? [
    'SECOND',
    SECOND,
  ];
  return `INTERVAL ${milliseconds / size} ${unit}`;
}

export function within(column: string, [from, to]: TimeRange): string {
  return `${column} >= ${timestamp(from)} AND ${column} < ${timestamp(to)}`;
}
