import { literal } from '../../engine/sql';

export const jsonPath = (keys: string[]): string => `$${keys.map((key) => `."${key}"`).join('')}`;

/** A value of an event's `detail`, by its keys. */
export function detail(type: string, ...keys: string[]): string {
  const path = literal(jsonPath(keys));
  return type === 'VARCHAR'
    ? `json_extract_string(detail, ${path})`
    : `try_cast(json_extract(detail, ${path}) AS ${type})`;
}

/** An aggregate: the value in the last event of a kind. */
export function lastOf(kind: string, type: string, ...keys: string[]): string {
  return `arg_max(${detail(type, ...keys)}, position) FILTER (kind = '${kind}')`;
}

/** A quotient in units of its last decimal, rounded half up. In integers, since a double's 1.005 is below the half. */
export function scaledQuotient(dividend: string, divisor: string, decimals: number): string {
  return `coalesce((${2 * 10 ** decimals} * (${dividend})::HUGEINT + ${divisor}) // nullif(2 * (${divisor})::HUGEINT, 0), 0)`;
}

/** A quotient, rounded half up. It is 0 where the divisor is. */
export function quotient(dividend: string, divisor: string, decimals: number): string {
  return `(${scaledQuotient(dividend, divisor, decimals)} / ${10 ** decimals})`;
}

/** A text with no space at its ends, and its line breaks and the like as `\n`. */
export function oneLine(text: string): string {
  const trimmed = String.raw`regexp_replace(${text}, '^[\x00- ]+|[\x00- ]+$', '', 'g')`;
  return [...'abtnvfr'].reduce((sql, letter, index) => `replace(${sql}, chr(${7 + index}), '\\${letter}')`, trimmed);
}
