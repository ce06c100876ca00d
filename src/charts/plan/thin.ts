import { uniq } from 'es-toolkit';
import type { TimeRange } from '../../protocol/chart';
import { columnOf } from '../columns';
import { OPEN_WIDTH } from '../spec/style';
import { aggregate, keysOf } from '../sql/aggregate';
import { m4, SKIPS, type Grid } from '../sql/m4';
import { column, double, filtered, joined, keeping, nested, untallied, type Relation } from '../sql/relation';
import type { Workspace } from '../sql/workspace';
import {
  encodingOf,
  PATHS,
  scaleOf,
  signalsWithWidth,
  type PlacedMark,
  type Scale,
  type Transform,
  type VegaSpec,
} from '../vega';

/** How to draw a data set's marks from few rows, at the resolution of the screen. */
export interface Thinning {
  scale: Scale;
  along: string;
  /** The fields that tell the lines apart. Undefined for the outliers of a box plot, where all do. */
  series: string[] | undefined;
  values: string[];
  stack: Transform | undefined;
  pixels: number;
}

/** Below this many columns a line would show too little of its shape. */
const MIN_STEPS = 100;

const POSITIONS: Record<string, (sql: string, scale: Scale) => string> = {
  linear: (sql) => sql,
  utc: (sql) => sql,
  log: (sql) => `ln(abs(${sql}))`,
  sqrt: (sql) => `sign(${sql}) * sqrt(abs(${sql}))`,
  pow: (sql, { exponent = 1 }) => `sign(${sql}) * pow(abs(${sql}), ${double(Number(exponent))})`,
  symlog: (sql, { constant = 1 }) => `sign(${sql}) * ln(1 + abs(${sql}) / ${double(Number(constant))})`,
};

/** The way to thin the rows of `marks` before Vega does `rest`, if there is one that keeps their picture. */
export function thinningOf(spec: VegaSpec, marks: PlacedMark[], rest: Transform[]): Thinning | undefined {
  const first = marks[0]?.mark;
  if (!first) return undefined;
  const isOutliers = first.style?.includes('boxplot-outliers');
  const isContinuous = (channel: string): boolean =>
    (scaleOf(spec, encodingOf(first, channel).scale)?.type ?? '') in POSITIONS;
  const axis = isOutliers ? ['y', 'x'].find(isContinuous) : first.sort?.field;
  if ((axis !== 'x' && axis !== 'y') || !isContinuous(axis)) return undefined;
  const { scale, field } = encodingOf(first, axis);
  const isAlike = ({ mark }: PlacedMark): boolean =>
    isOutliers
      ? mark === first
      : PATHS.includes(mark.type) && mark.sort?.field === axis && encodingOf(mark, axis).field === field;
  const stack = rest.find(({ type }) => type === 'stack');
  const isStacking = ({ type }: Transform): boolean => type === 'stack' || (type === 'impute' && !!stack);
  if (typeof field !== 'string' || !marks.every(isAlike) || !rest.every(isStacking)) return undefined;
  if (stack?.offset === 'normalize') return undefined;

  const across = isOutliers ? [] : axis === 'x' ? ['y', 'y2', 'size'] : ['x', 'x2', 'size'];
  // Extremes mean nothing among categories, and thinning would drop some from the axis.
  if (across.some((channel) => encodingOf(first, channel).field && !isContinuous(channel))) return undefined;
  const values = marks.flatMap(({ mark }) => across.map((channel) => encodingOf(mark, channel).field));
  const sizes = signalsWithWidth(spec).filter(({ name }) => /(width|height)$/i.test(name));
  return {
    scale: scaleOf(spec, scale) as Scale,
    along: columnOf(field),
    series: isOutliers ? undefined : uniq(marks.flatMap(({ series }) => series)).map(columnOf),
    values: uniq(values)
      .filter((value) => typeof value === 'string')
      .map(columnOf),
    stack,
    pixels: Math.max(OPEN_WIDTH, ...sizes.map(({ value }) => Number(value) || 0)),
  };
}

export interface Detail {
  /** Where the steps that hold only for this range go. */
  work: Workspace;
  range: TimeRange;
}

/** At most `maxRows` rows that draw as all do, with the number of columns they are exact for. */
export async function thin(
  work: Workspace,
  input: Relation,
  thinning: Thinning,
  maxRows: number,
  detail?: Detail,
): Promise<{ rows: Relation; steps: number } | undefined> {
  const { scale, along, stack, pixels } = thinning;
  let all = stack ? untallied(input) : input;
  let { series = [...all.columns.keys()].filter((name) => name !== along), values } = thinning;
  // Layers of a stack need the same instants, so those are chosen by the stack's total.
  const layers = all;
  const keys = stack ? keysOf(stack) : [];
  if (stack) {
    all = await aggregate(work, all, keys, [{ op: 'sum', field: columnOf(stack.field as string), as: '\0total' }]);
    [series, values] = [keys.filter((key) => key !== along), ['\0total']];
  }

  const own = domainOf(scale);
  const extent = own ?? (await extentOf(work, all, thinning));
  const position = (sql: string): string => `(${POSITIONS[scale.type]?.(sql, scale)})`;
  let grid: Grid = { along, position, extent, steps: pixels, isWhole: !own };
  let kept = await m4(work, all, grid, series, values);
  const shown = detail && extent[0] < extent[1] ? detail : { work, range: undefined };
  if (shown.range) {
    grid = { ...grid, extent: shown.range, isWhole: false };
    // A margin of one step of the overview makes it hold the nearest row on either side.
    const near = within(all, along, shown.range, (extent[1] - extent[0]) / pixels);
    kept = await m4(shown.work, union(near, kept), grid, series, values);
  }

  for (;;) {
    const instants = keeping(kept, (name) => name === SKIPS || keys.includes(name));
    const rows = stack ? await shown.work.copy({ ...joined(layers, instants, keys), size: undefined }) : kept;
    if ((rows.size ?? 0) <= maxRows) return { rows, steps: grid.steps };
    if (grid.steps === MIN_STEPS) return undefined;
    grid = { ...grid, steps: Math.max(MIN_STEPS, Math.floor((0.9 * grid.steps * maxRows) / (rows.size ?? 0))) };
    kept = await m4(shown.work, kept, grid, series, values);
  }
}

function domainOf({ domain }: Scale): [number, number] | undefined {
  const ends: unknown[] = Array.isArray(domain) ? domain : [];
  return ends.length === 2 && ends.every(Number.isFinite) ? (ends as [number, number]) : undefined;
}

/** The extent of all that the scale can place. */
async function extentOf(work: Workspace, rows: Relation, { scale, along }: Thinning): Promise<[number, number]> {
  const x = column(rows, along, 'number');
  const placed = x.timestamp ? rows : filtered(rows, `isfinite(${POSITIONS[scale.type]?.(x.sql, scale)})`);
  return (await work.extent(placed, x)) ?? [0, 1];
}

function within(rows: Relation, along: string, [from, to]: TimeRange, margin: number): Relation {
  const { sql, timestamp } = column(rows, along);
  const ends = [Math.floor(from - margin), Math.ceil(to + margin)].map((end) =>
    timestamp ? `epoch_ms(${end})` : double(end),
  );
  return filtered(rows, `${timestamp ?? sql} BETWEEN ${ends.join(' AND ')}`);
}

/** Both have the same columns in the same order, but for the mark that M4 adds. */
function union(rows: Relation, overview: Relation): Relation {
  const [a, b] = [rows, keeping(overview, (name) => name !== SKIPS)].map((part) => nested(part)) as [
    Relation,
    Relation,
  ];
  return { ...a, from: `(FROM ${a.from} UNION ALL FROM ${b.from})` };
}
