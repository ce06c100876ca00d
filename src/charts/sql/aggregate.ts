import { uniq } from 'es-toolkit';
import { columnOf } from '../columns';
import type { Measures, Transform } from '../vega';
import { column, double, keeping, nested, number, select, untallied, Untranslatable, valid } from './relation';
import { withColumns, type Relation, type Value } from './relation';
import type { Workspace } from './workspace';

interface Measure {
  /** One of Vega's operations, or the probability of a quantile. */
  op: string | number;
  field: string | undefined;
  as: string;
}

const QUARTILES: Record<string, number> = { q1: 0.25, median: 0.5, q3: 0.75 };
const SPREADS: Record<string, string> = {
  variance: 'var_samp',
  variancep: 'var_pop',
  stdev: 'stddev_samp',
  stdevp: 'stddev_pop',
};
/** The operations that can count a tallied row as many. */
const WEIGHABLE = ['count', 'valid', 'missing', 'distinct', 'sum', 'mean', 'average', 'min', 'max'];
const SAMPLE_ROWS = 200_000;

export function measuresOf(transform: Transform): Measure[] {
  const { ops = ['count'], fields = [], as = [] } = transform as Partial<Measures>;
  return ops.map((op, i) => {
    const field = fields[i] && op !== 'count' ? columnOf(fields[i]) : undefined;
    return { op: QUARTILES[op] ?? op, field, as: as[i] ?? (field ? `${op}_${field}` : op) };
  });
}

export function keysOf(transform: Transform): string[] {
  return uniq(transform.groupby ?? []).map(columnOf);
}

/** Whether the measures are cheaper on a tally: a quantile then sorts the distinct values instead of holding all. */
export function wantsTally(measures: Measure[]): boolean {
  return measures.some(({ op }) => typeof op === 'number') && measures.every(isWeighable);
}

function isWeighable({ op }: Measure): boolean {
  return typeof op === 'number' || WEIGHABLE.includes(op);
}

/** Counts equal rows into one, if a look at the first rows shows that most are repeats, as sensor readings are. */
export async function tally(work: Workspace, relation: Relation): Promise<Relation> {
  if (relation.weight || relation.columns.size === 0) return relation;
  const sample = nested(relation, `LIMIT ${SAMPLE_ROWS}`);
  const row = [...sample.columns.values()].map((value) => value.sql).join(', ');
  const repeats = `approx_count_distinct(hash(${row})) < count(*) / 2 AS repeats`;
  if (!(await work.row<{ repeats: boolean }>(select(sample, [repeats]))).repeats) return relation;
  return work.store(
    { ...relation, order: relation.order && `min(${relation.order})`, weight: 'count(*)' },
    'GROUP BY ALL',
  );
}

/** One row for each group, in the order in which the groups first appear. */
export async function aggregate(
  work: Workspace,
  input: Relation,
  keys: string[],
  measures: Measure[],
): Promise<Relation> {
  let rows = keeping(input, (name) => keys.includes(name) || measures.some(({ field }) => field === name));
  if (wantsTally(measures)) rows = await tally(work, rows);
  if (!measures.every(isWeighable)) rows = untallied(rows);
  if (rows.weight) rows = withRanks(rows, keys, measures);

  const values = keys.map((key) => column(rows, key));
  const columns = new Map([
    ...keys.map((key, i) => [key, values[i] as Value] as const),
    ...measures.map((measure) => [measure.as, measureOf(rows, measure, measures)] as const),
  ]);
  const terms = uniq(values.map(({ key }, i) => key ?? i + 1)).join(', ');
  const groups = { ...rows, columns, weight: undefined, order: rows.order && `min(${rows.order})` };
  return work.store(groups, `GROUP BY ${terms || '()'} HAVING count(*) > 0`);
}

/** Adds, for each field of a quantile, how many valid values its group has in all and up to the row's own. */
function withRanks(rows: Relation, keys: string[], measures: Measure[]): Relation {
  const ranks = measures.flatMap(({ op, field }): [string, Value][] => {
    if (typeof op !== 'number' || field === undefined) return [];
    const x = valid(column(rows, field, 'number'));
    const count = `sum(if(${x} IS NULL, 0, ${rows.weight})::DOUBLE) OVER (${partition(rows, keys)}`;
    return [
      [`${field}\0total`, number(`${count})`)],
      [`${field}\0rank`, number(`${count} ORDER BY ${x})`)],
    ];
  });
  return ranks.length ? nested(withColumns(rows, ranks)) : rows;
}

export function partition(rows: Relation, keys: string[]): string {
  return keys.length ? `PARTITION BY ${keys.map((key) => column(rows, key).sql).join(', ')}` : '';
}

/** The SQL of one measure among `all`. `over` makes it a window function. */
export function measureOf(rows: Relation, { op, field = '' }: Measure, all: Measure[], over = ''): Value {
  const { weight } = rows;
  const count = (condition: string): string =>
    `coalesce(${weight ? `sum(${weight})` : 'count(*)'} FILTER (${condition}) ${over}, 0)::DOUBLE`;
  if (op === 'count') return number(weight ? count('true') : `(count(*) ${over})::DOUBLE`);

  const value = column(rows, field);
  const x = valid(value);
  if (op === 'valid') return number(count(`${x} IS NOT NULL`));
  if (op === 'missing') return number(count(`${value.kind === 'text' ? x : value.sql} IS NULL`));
  if (op === 'distinct') {
    return number(`(count(DISTINCT ${value.sql}) ${over} + (bool_or(${value.sql} IS NULL) ${over})::INT)::DOUBLE`);
  }
  if (op === 'min' || op === 'max') return { kind: value.kind, sql: `${op}(${x}) ${over}` };

  if (value.kind === 'text') throw new Untranslatable(`the ${op} of the text "${field}"`);
  const n = `${x}::DOUBLE`;
  if (typeof op === 'number' && weight) return talliedQuantile(rows, field, op);
  if (typeof op === 'number') {
    // Calls that are the same share one copy of the values.
    const points = all.flatMap((other) => (other.field === field && typeof other.op === 'number' ? other.op : []));
    return number(`(quantile_cont(${n}, [${points.map(double).join(', ')}]) ${over})[${points.indexOf(op) + 1}]`);
  }
  const sum = `sum(${n}${weight ? ` * ${weight}` : ''}) ${over}`;
  if (op === 'sum') return number(sum);
  if (op === 'mean' || op === 'average')
    return number(weight ? `${sum} / ${count(`${x} IS NOT NULL`)}` : `avg(${n}) ${over}`);
  if (op === 'stderr') return number(`sqrt(var_samp(${n}) ${over} / count(${n}) ${over})`);
  if (op in SPREADS) return number(`${SPREADS[op]}(${n}) ${over}`);
  throw new Untranslatable(`the operation ${op}`);
}

/** Interpolates between the two nearest values: definition 7 of Hyndman and Fan, as in Vega and DuckDB. */
function talliedQuantile(rows: Relation, field: string, probability: number): Value {
  const x = valid(column(rows, field));
  const [total, rank] = ['total', 'rank'].map((part) => column(rows, `${field}\0${part}`).sql);
  const position = `((${total} - 1) * ${double(probability)})`;
  const [below, above] = ['floor', 'ceil'].map((round) => `min(${x}) FILTER (${rank} > ${round}(${position}))`);
  return number(`(${below} + (${above} - ${below}) * any_value(${position} - floor(${position})))`);
}
