import { parseExpression, splitAccessPath } from 'vega';
import { firstOf } from '../../protocol/counted';
import { columnsIn } from '../columns';
import { fieldOf } from '../fieldName';
import { objectsIn, stringsIn, type Json } from '../json';
import { isNumber } from '../sql/relation';
import type { Node } from '../vega';

/** The SQL type of each column in scope; `ANY` for one of Vega's making that need not be a number. */
export type Columns = Map<string, string>;

/** The keys of Vega-Lite's transforms that hold names of fields. */
const READS = 'field groupby fold flatten pivot density quantile regression loess on impute stack extent lookup';
const DEFAULT_RESULTS = { fold: ['key', 'value'], density: ['value', 'density'], quantile: ['prob', 'value'] };

/** Where the columns are unknown, as after a pivot, any field passes. */
export function checkColumn(field: string, columns: Columns | undefined): void {
  const path = splitAccessPath(field);
  // It would draw an empty chart.
  if (path.some((name) => name.includes('\\')))
    throw new Error(`Vega-Lite cannot read "${path.join('.')}", which has a backslash. Rename the column in a query.`);
  if (!columns || (path.length === 1 ? columns.has(path[0] as string) : columns.get(path[0] as string) === 'ANY')) {
    return;
  }
  if (columns.has(field)) throw new Error(`Vega-Lite reads "${field}" as a path. Write it as '${fieldOf(field)}'.`);
  const likeness = (name: string): number => pairs(name).filter((pair) => pairs(field).includes(pair)).length;
  const names = [...columns.keys()].sort((a, b) => likeness(b) - likeness(a) || a.length - b.length);
  throw new Error(`The chart's data has no field "${field}". It has: ${firstOf(names, 8)}.`);
}

function pairs(name: string): string[] {
  return [...name].map((_, i) => name.slice(i, i + 2).toLowerCase());
}

/** Checks the fields that a Vega-Lite transform reads, and gives those that it leaves. */
export function columnsAfter(transform: Json, columns: Columns): Columns | undefined {
  const parts = [...objectsIn({ ...transform, from: null })];
  for (const part of parts) {
    for (const field of stringsIn(READS.split(' ').map((key) => part[key]))) checkColumn(field, columns);
    const expressions = [part.filter, part.calculate, part.and, part.or, part.not].flat();
    for (const name of expressions.filter((item) => typeof item === 'string').flatMap(columnsIn)) {
      checkColumn(fieldOf(name), columns);
    }
  }
  if (transform.pivot || transform.lookup || transform.regression) return undefined;
  const named = stringsIn(parts.map((part) => part.as));
  const defaults = Object.entries(DEFAULT_RESULTS).flatMap(([type, names]) => (type in transform ? names : []));
  const ends = transform.bin || transform.timeUnit || transform.stack ? named.map((name) => `${name}_end`) : [];
  const kept = [...columns].filter(
    ([name]) => !transform.aggregate || stringsIn(transform.groupby).includes(fieldOf(name)),
  );
  const numbers = parts.filter((part) => givesNumber(part, columns)).map((part) => part.as);
  const typeOf = (name: string): string => (numbers.includes(name) ? 'DOUBLE' : 'ANY');
  return new Map([...kept, ...[...named, ...defaults, ...ends].map((name) => [name, typeOf(name)] as const)]);
}

function givesNumber({ op, field, calculate }: Json, columns: Columns): boolean {
  if (typeof op === 'string') {
    if (/^(min|max|lag|lead|\w+_value)$/.test(op)) return isNumber(columns.get(field as string) ?? '');
    return !/^(arg|values)/.test(op);
  }
  if (typeof calculate !== 'string') return false;
  try {
    const node = parseExpression(calculate) as Node;
    return node.type === 'BinaryExpression' && '-*/'.includes(node.operator);
  } catch {
    // Compiling the spec reports an expression that is wrong.
    return false;
  }
}
