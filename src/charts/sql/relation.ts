import type { Column } from '../../engine/runner';
import { identifier, isNumeric } from '../../engine/sql';

/** An SQL expression for one of the values that Vega knows: a DOUBLE, a VARCHAR or a BOOLEAN. */
export interface Value {
  sql: string;
  kind: 'number' | 'text' | 'boolean';
  /** For milliseconds, the TIMESTAMP behind them, by which DuckDB can skip row groups. */
  timestamp?: string;
  /** Whether it was calculated, and so can be NaN. A stored NaN is read as NULL. */
  calculated?: boolean | undefined;
  /** A part of `sql` that makes the same groups at less cost, as a bin's number does for its start and end. */
  key?: string | undefined;
  /** The least and greatest value, once they have been read. */
  extent?: [number, number] | undefined;
}

/** Rows in DuckDB, under the names that Vega has for their columns. */
export interface Relation {
  from: string;
  where: string[];
  columns: Map<string, Value>;
  /** The number of rows, where it is known. */
  size?: number | undefined;
  /** Sorts the rows as Vega would have them. A source that is too big to copy has no order. */
  order?: string | undefined;
  /** How many equal rows each row stands for, after a tally. */
  weight?: string | undefined;
}

/** SQL cannot do this exactly as Vega does. The message names the part of the spec. */
export class Untranslatable extends Error {}

export function isNumber(type: string): boolean {
  return isNumeric({ type }) || type === 'INTERVAL';
}

export function isTime(type: string): boolean {
  return /^(DATE|TIMESTAMP(_\w+| WITH TIME ZONE)?)$/.test(type);
}

export function valueOfColumn({ name, type }: Column): Value {
  const sql = identifier(name);
  if (isTime(type)) return timeValue(`${sql}::TIMESTAMP`);
  if (type === 'FLOAT' || type === 'DOUBLE') return { kind: 'number', sql: `nullif(${sql}::DOUBLE, 'NaN')` };
  if (type === 'INTERVAL') return { kind: 'number', sql: `epoch(${sql})` };
  if (isNumber(type)) return { kind: 'number', sql: `${sql}::DOUBLE` };
  return type === 'BOOLEAN' ? { kind: 'boolean', sql } : { kind: 'text', sql: `${sql}::VARCHAR` };
}

export function timeValue(timestamp: string): Value {
  return { kind: 'number', sql: `epoch_ms(${timestamp})::DOUBLE`, timestamp };
}

export function timestampOf(value: Value): string {
  return value.timestamp ?? `epoch_ms(try_cast(trunc(${valid(value)}) AS BIGINT))`;
}

export function double(value: number): string {
  return `'${value}'::DOUBLE`;
}

/** The value, or NULL where Vega's statistics would pass over it. */
export function valid(value: Value): string {
  if (value.kind === 'text') return `nullif(${value.sql}, '')`;
  return value.calculated ? `nullif(${value.sql}, 'NaN')` : value.sql;
}

export function column(relation: Relation, name: string, kind?: Value['kind']): Value {
  const value = relation.columns.get(name);
  if (!value) throw new Untranslatable(`the field "${name}"`);
  if (kind && value.kind !== kind) throw new Untranslatable(`"${name}" as a ${kind}`);
  return value;
}

export function withColumns(relation: Relation, added: Iterable<[string, Value]>): Relation {
  return { ...relation, columns: new Map([...relation.columns, ...added]) };
}

export function keeping(relation: Relation, wanted: (name: string) => boolean): Relation {
  return { ...relation, columns: new Map([...relation.columns].filter(([name]) => wanted(name))) };
}

export function filtered(relation: Relation, condition: string): Relation {
  return { ...relation, where: [...relation.where, condition], size: undefined };
}

export function select({ from, where }: Relation, items: string[], tail = ''): string {
  return `SELECT ${items.join(', ')} FROM ${from}${where.length ? ` WHERE ${where.join(' AND ')}` : ''} ${tail}`;
}

/**
 * Evaluates the columns in a subquery, which `tail` ends. They are named by position there, since Vega tells
 * `a` from `A` and DuckDB does not.
 */
export function nested(relation: Relation, tail = ''): Relation {
  const { columns, order, weight, size } = relation;
  const items = [...columns.values()].map(({ sql }, i) => `${sql} AS c${i}`);
  return {
    from: `(${select(relation, [...items, `${order ?? 'NULL'} AS place`, `${weight ?? 1} AS weight`], tail)})`,
    where: [],
    columns: new Map([...columns].map(([name, { kind, calculated }], i) => [name, { sql: `c${i}`, kind, calculated }])),
    order: order && 'place',
    weight: weight && 'weight',
    size,
  };
}

/** One row for each of the rows that a tally counted. */
export function untallied(relation: Relation): Relation {
  const { weight } = relation;
  if (!weight) return relation;
  const copies = nested({ ...relation, weight: `unnest(range(${weight}::BIGINT))` });
  return { ...copies, weight: undefined, size: undefined };
}

/** Turns each row into several. `lists` holds, for each new column, its value in each of them. */
export function unnested(relation: Relation, lists: Record<string, Value[]>): Relation {
  const columns = Object.entries(lists).map(([name, values]): [string, Value] => {
    const kind = values[0]?.kind;
    if (!kind || values.some((value) => value.kind !== kind)) throw new Untranslatable('a fold of mixed types');
    const sql = `unnest([${values.map((value) => value.sql).join(', ')}])`;
    return [name, { sql, kind, calculated: values.some((value) => value.calculated) }];
  });
  const count = Object.values(lists)[0]?.length ?? 0;
  const order = relation.order && `${relation.order} * ${count} + unnest(range(${count}))`;
  return nested({ ...withColumns(relation, columns), order, size: relation.size && relation.size * count });
}

/** Adds to each row the columns of the row of `other` that has the same keys. Rows without one are left out. */
export function joined(relation: Relation, other: Relation, keys: string[]): Relation {
  const [left, right] = [aliased(relation, 'l'), aliased(other, 'r')];
  const matches = keys.map((key) => `${column(left, key).sql} IS NOT DISTINCT FROM ${column(right, key).sql}`);
  const from = `${left.from} JOIN ${right.from} ON ${matches.join(' AND ') || 'true'}`;
  return { ...withColumns(left, keeping(right, (name) => !keys.includes(name)).columns), from };
}

function aliased(relation: Relation, alias: string): Relation {
  const { from, columns, order, weight, size } = nested(relation);
  return {
    from: `${from} ${alias}`,
    where: [],
    columns: new Map([...columns].map(([name, value]) => [name, { ...value, sql: `${alias}.${value.sql}` }])),
    order: order && `${alias}.${order}`,
    weight: weight && `${alias}.${weight}`,
    size,
  };
}

export function number(sql: string): Value {
  return { kind: 'number', sql, calculated: true };
}
