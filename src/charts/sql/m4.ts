import {
  column,
  double,
  filtered,
  nested,
  select,
  timeValue,
  valid,
  withColumns,
  type Relation,
  type Value,
} from './relation';
import type { Workspace } from './workspace';

/** True for a kept row that is not known to be next to the following one. Only the others can start a gap. */
export const SKIPS = 'hpcnb_skips';

/** Equal steps along an axis. What lies before or after them counts as one more step. */
export interface Grid {
  /** The column on the axis. */
  along: string;
  /** The axis's scale as SQL, up to a linear map. */
  position: (sql: string) => string;
  extent: [number, number];
  steps: number;
  /** Whether the extent is that of the rows. */
  isWhole: boolean;
}

/**
 * M4 (Jugel and others, VLDB 2014): of each series and pixel column, keeps the first row, the last, and those with
 * the least and greatest of each value. A line through them covers the same pixels as one through all rows.
 * It can be applied to its own result.
 */
export function m4(
  work: Workspace,
  input: Relation,
  grid: Grid,
  series: string[],
  values: string[],
): Promise<Relation> {
  const { along, position, extent, steps, isWhole } = grid;
  const x = column(input, along, 'number');
  const [from, to] = extent.map((end) => position(double(end)));
  // Times stay in their stored microseconds until the few rows are picked, since converting each row is slow.
  const stored = x.timestamp ? `epoch_us(${x.timestamp})` : x.sql;
  const restored = (sql: string): string => (x.timestamp ? timeValue(`make_timestamp(${sql})`).sql : sql);
  const place = position(x.timestamp ? `(${stored}::DOUBLE / 1000)` : x.sql);
  const step = `floor((${place} - ${from}) * (${steps} / (${to} - ${from})))`;
  // A time is finite or missing, and the missing ones make a step of their own.
  const isBounded = isWhole && x.timestamp;
  const rows = nested(
    withColumns(isBounded ? input : filtered(input, `isfinite(${stored})`), [
      [along, { kind: 'number', sql: stored, calculated: x.calculated }],
      ['\0step', { kind: 'number', sql: isBounded ? step : `greatest(-1, least(${steps}, ${step}))` }],
    ]),
  );
  const sqlOf = (name: string): string => column(rows, name).sql;

  const extremes = values.map((name) => valid(column(rows, name, 'number')));
  const picks = [
    ['min', sqlOf(along)],
    ...extremes.flatMap((y) => [
      ['min', y],
      ['max', y],
    ]),
    ['max', sqlOf(along)],
  ];
  const names = [...input.columns.keys()].filter((name) => name !== SKIPS);
  const items = names.map(sqlOf).map((sql, i) => {
    if (series.includes(names[i] as string)) return sql;
    const picked = picks.map(([end, by]) => (by === sql ? `${end}(${sql})` : `arg_${end}_null(${sql}, ${by})`));
    return `unnest([${picked.join(', ')}]) AS ${sql}`;
  });
  const keys = [...series, '\0step'].map(sqlOf).join(', ');
  const ends = [`max(${sqlOf(along)}) AS last`, `unnest(range(${picks.length})) AS pick`];
  const picked = select(rows, [...items, ...ends], `GROUP BY ${keys}`);

  const columns = new Map<string, Value>(names.map((name) => [name, column(rows, name)]));
  columns.set(along, { ...column(rows, along), sql: restored(sqlOf(along)) });
  columns.set(SKIPS, { kind: 'boolean', sql: `${restored(sqlOf(along))} < ${restored('last')}` });
  const kept = { from: `(${picked})`, where: [`${sqlOf(along)} IS NOT NULL`], columns, order: 'min(pick)' };
  return work.store(kept, 'GROUP BY ALL');
}
