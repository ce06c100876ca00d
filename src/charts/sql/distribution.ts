import { columnOf } from '../columns';
import type { Transform } from '../vega';
import { aggregate, keysOf, tally } from './aggregate';
import { column, double, joined, keeping, nested, number, unnested, Untranslatable } from './relation';
import { withColumns, type Relation } from './relation';
import { COPY_ROWS, type Workspace } from './workspace';

interface Distribution extends Transform {
  field?: string;
  as?: [string, string];
  probs?: number[];
  step?: number;
  steps?: number;
  maxsteps?: number;
  bandwidth?: number;
  extent?: [number, number];
}

/** Beyond this many distinct values, a density merges those within a small part of its bandwidth. */
const EXACT_VALUES = 10_000;
/** Moves a curve by about a hundred-thousandth of its height. */
const PARTS_OF_BANDWIDTH = 64;

/** Vega's `quantile`: a row for each group and probability. */
export async function quantiles(work: Workspace, rows: Relation, transform: Distribution): Promise<Relation> {
  const { field = '', step = 0.01, as: [prob, value] = ['prob', 'value'] } = transform;
  const steps = Math.ceil((1 - 1e-14 - step / 2) / step);
  const probs = transform.probs ?? Array.from({ length: steps }, (_, i) => step / 2 + i * step);
  const measures = probs.map((op, i) => ({ op, field: columnOf(field), as: `\0${i}` }));
  const wide = await aggregate(work, rows, keysOf(transform), measures);
  return unnested(
    keeping(wide, (name) => !name.startsWith('\0')),
    { [prob]: probs.map((p) => number(double(p))), [value]: measures.map(({ as }) => column(wide, as)) },
  );
}

/** Vega's `kde`, sampled at even steps: a Gaussian kernel on every value. */
export async function density(work: Workspace, input: Relation, transform: Distribution): Promise<Relation> {
  const { as: [at, height] = ['value', 'density'], steps = transform.maxsteps ?? 200, bandwidth } = transform;
  const [field, keys] = [columnOf(transform.field ?? ''), keysOf(transform)];
  if (transform.resolve !== 'shared') throw new Untranslatable('a density with independent steps');
  const rows = await work.copy(
    await tally(
      work,
      keeping(input, (name) => name === field || keys.includes(name)),
    ),
  );
  const extent = transform.extent ?? (await work.extent(rows, column(rows, field, 'number')));
  if (!extent) throw new Untranslatable('a density of no values');

  const statistics = (['count', 'stdev', 0.25, 0.75] as const).map((op) => ({ op, field, as: `\0${op}` }));
  const both = joined(rows, await aggregate(work, rows, keys, statistics), keys);
  const [n, deviation, q1, q3] = statistics.map(({ as }) => column(both, as).sql);
  // Scott's rule, with Vega's fallbacks for values that do not spread.
  const spreads = [`least(${deviation}, (${q3} - ${q1}) / 1.34)`, deviation, `abs(${q1})`];
  const scott = `1.06 * coalesce(${spreads.map((sql) => `nullif(${sql}, 0)`).join(', ')}, 1) * pow(${n}, -0.2)`;
  let kernels = withColumns(
    keeping(both, (name) => !name.startsWith('\0') || name === '\0count'),
    [['\0width', number(bandwidth ? double(bandwidth) : scott)]],
  );
  if ((rows.size ?? 0) > EXACT_VALUES) kernels = await merged(work, kernels, field);
  if ((kernels.size ?? 0) > COPY_ROWS) throw new Untranslatable('a density with so narrow a bandwidth');

  const [from, span] = [double(extent[0]), double(extent[1] - extent[0])];
  const points = number(`${from} + unnest(range(${Number(steps)} + 1)) / ${Number(steps)} * ${span}`);
  const grid = nested(withColumns(kernels, [['\0at', points]]));
  const [x, width, point, count] = [field, '\0width', '\0at', '\0count'].map((name) => column(grid, name).sql);
  const z = `((${point} - ${x}) / ${width})`;
  const kernel = transform.cumulative ? normalCdf(z) : `${normalPdf(z)} / ${width}`;
  const terms = withColumns(grid, [
    [at, column(grid, '\0at')],
    [height, number(transform.counts ? kernel : `${kernel} / ${count}`)],
  ]);
  return aggregate(work, terms, [...keys, at], [{ op: 'sum', field: height, as: height }]);
}

/** A tally in which neighbouring values of `field` count as their mean. */
function merged(work: Workspace, input: Relation, field: string): Promise<Relation> {
  const rows = nested(input);
  const [x, width] = [field, '\0width'].map((name) => column(rows, name).sql);
  const weight = rows.weight ?? '1';
  const others = [...rows.columns].filter(([name]) => name !== field).map(([, { sql }]) => sql);
  return work.store(
    {
      ...withColumns(rows, [[field, number(`weighted_avg(${x}, ${weight})`)]]),
      weight: `sum(${weight})::BIGINT`,
      order: rows.order && `min(${rows.order})`,
    },
    `GROUP BY ${others.join(', ')}, floor(${x} / ${width} * ${PARTS_OF_BANDWIDTH})`,
  );
}

function normalPdf(z: string): string {
  return `exp(-${z} * ${z} / 2) / sqrt(2 * pi())`;
}

/** Abramowitz and Stegun's formula 26.2.17, which is within 7.5e-8. DuckDB has no error function. */
function normalCdf(z: string): string {
  const t = `(1 / (1 + 0.2316419 * abs(${z})))`;
  const series = [0.31938153, -0.356563782, 1.781477937, -1.821255978, 1.330274429].reduceRight(
    (sum, term) => `${t} * (${double(term)} + ${sum})`,
    '0',
  );
  return `(0.5 + if(${z} < 0, -1, 1) * (0.5 - ${normalPdf(z)} * ${series}))`;
}
