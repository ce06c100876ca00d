import { splitAccessPath } from 'vega';
import { stringsIn } from './json';

/** The column that a Vega field reads: `a\.b` is the column `a.b`. */
export function columnOf(field: string): string {
  return splitAccessPath(field).join('.');
}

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
