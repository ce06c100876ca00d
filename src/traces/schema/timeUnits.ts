import { isNumeric } from '../../engine/sql';
import { splitStatements } from '../../engine/statements';
import type { ColumnSchema } from './types';

export const MICROSECONDS = new Map(
  Object.entries({ ns: 1e-3, us: 1, µs: 1, ms: 1e3, s: 1e6, min: 6e7, h: 3.6e9, d: 8.64e10 }),
);

/** SQL for the TIMESTAMP that lies `count` units, of so many microseconds, after 1970. */
export function countAsTime(count: string, micros: number): string {
  return `make_timestamp(${micros < 1 ? `${count}::BIGINT // 1000` : `(${count}::DOUBLE * ${micros})::BIGINT`})`;
}

/**
 * The units of the numeric columns that a mapping names. SQL that may scale them has none. Several mean that it mixes
 * them, or that the tables of a query differ on one name.
 */
export function unitsIn(sql: string, described: ColumnSchema[]): string[] {
  const words = splitStatements(sql).flatMap(({ tokens }) => tokens.map(({ text }) => text));
  if (words.some((word) => /^([*/]+|epoch\w*)$/i.test(word))) return [];
  const names = new Set(words.map((word) => word.replace(/^"|"$/g, '').replaceAll('""', '"').toLowerCase()));
  const units = described
    .filter((column) => isNumeric(column) && names.has(column.name.toLowerCase()))
    .flatMap(({ unit }) => unit ?? []);
  // As in `if(cores > 0, began, NULL)`, other quantities may only choose.
  return [...new Set(words.length > 1 ? units.filter((unit) => MICROSECONDS.has(unit)) : units)];
}
