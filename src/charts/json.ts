import { splitAccessPath } from 'vega';

export type Json = Record<string, unknown>;

export function isObject(value: unknown): value is Json {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Every object within `value`, outermost first. Inline rows are data, so they are left out. */
export function* objectsIn(value: unknown): Generator<Json> {
  if (Array.isArray(value)) for (const item of value) yield* objectsIn(item);
  if (!isObject(value)) return;
  yield value;
  for (const [key, item] of Object.entries(value)) if (key !== 'values' && key !== 'datasets') yield* objectsIn(item);
}

export function stringsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(stringsIn) : [];
}

/** The column that a Vega field reads: `a\.b` is the column `a.b`. */
export function columnOf(field: string): string {
  return splitAccessPath(field).join('.');
}

export { fieldOf } from './fieldName';

/** An expression for a column of the current row. */
export function datum(column: string): string {
  return `datum[${JSON.stringify(column)}]`;
}

const DATUM = /\bdatum(?:\.([\p{L}\d_$]+)|\[\s*(["'])((?:\\.|(?!\2).)*)\2\s*\])/gu;

/** The columns that an expression reads by name. */
export function columnsIn(expression: string): string[] {
  return [...expression.matchAll(DATUM)].map((match) => match[1] ?? unescaped(match[3] as string));
}

/** Tells whether a part of a Vega spec may read a column. It errs towards yes. */
export function readBy(part: unknown): (column: string) => boolean {
  const texts = stringsIn(part);
  if (texts.some((text) => /\bdatum(?![\w.])(?!\[\s*["'])/.test(text))) return () => true;
  const names = new Set(texts.flatMap((text) => [text, unescaped(text), ...columnsIn(text)]));
  return (column) => names.has(column);
}

function unescaped(text: string): string {
  return text.replace(/\\(.)/g, '$1');
}
