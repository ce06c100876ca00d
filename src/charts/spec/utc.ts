import { parseElapsed } from '../../protocol/elapsed';
import { objectsIn } from '../json';
import type { VegaSpec } from '../vega';

const PARTS = 'year quarter month week date day dayofyear hours minutes seconds milliseconds'.split(' ');
const IN_UTC = new Map([
  ...PARTS.map((part) => [part, `utc${part}`] as const),
  ...['Format', 'Parse', 'Offset', 'Sequence'].map((verb) => [`time${verb}`, `utc${verb}`] as const),
]);
const EXPRESSION_KEYS = ['expr', 'signal', 'update', 'init', 'test'];
const TEXT = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;
const CALL = new RegExp(String.raw`\b(?:datetime|toDate|time)\((${TEXT})\)|${TEXT}|\b(\w+)\((?=(\s*[\w.]+\s*,)?)`, 'g');

/** Reads a date and time that names no zone as UTC, where JavaScript would take the viewer's. */
export function parseUtc(text: string): number {
  const time = parseElapsed(text) ?? Date.parse(withZone(text));
  if (Number.isNaN(time)) throw new Error(`"${text}" is not a time. Write it as in 2022-07-01 or 2022-07-01 12:30:00.`);
  return time;
}

function withZone(text: string): string {
  if (/^\d{4}(-\d\d){0,2}$|(Z|UTC|GMT|:\d\d(\.\d+)? ?[+-]\d\d:?\d\d)$/.test(text)) return text;
  return /\dT\d/.test(text) ? `${text}Z` : `${text} UTC`;
}

/** Moves everything that would follow the viewer's zone to UTC, so that times show as they are stored. */
export function useUtc(spec: VegaSpec): void {
  for (const part of objectsIn(spec)) {
    if (part.type === 'time') part.type = 'utc';
    if (part.formatType === 'time') part.formatType = 'utc';
    if (part.type === 'timeunit') part.timezone = 'utc';
    // The ticks of an axis can be expressions too.
    for (const owner of [part, ...(part.scale ? objectsIn(part.values) : [])]) {
      for (const key of EXPRESSION_KEYS) if (typeof owner[key] === 'string') owner[key] = inUtc(owner[key]);
    }
  }
}

function inUtc(expression: string): string {
  return expression.replace(CALL, (match, text?: string, name?: string, firstOfSeveral?: string) => {
    if (text) return `(${parseUtc(text.slice(1, -1))})`;
    if (name === 'datetime' && firstOfSeveral) return 'utc(';
    return name && IN_UTC.has(name) ? `${IN_UTC.get(name)}(` : match;
  });
}
