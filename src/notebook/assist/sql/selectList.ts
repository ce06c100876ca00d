import type { KnownColumn, KnownTable } from '../types';
import { dottedAt, isGroup, isName, splitAt, wordAt, type Item } from './nest';
import { unquoted } from '../../sql/tokens';
import { named, uniqueByName } from './words';

/** A table as a query's FROM clause names it. */
export interface Source {
  name: string;
  table: KnownTable;
}

const KEEPS_UNIT = /^(AVG|MEAN|MIN|MAX|MEDIAN|ANY_VALUE|FIRST|LAST)$/;

/** The columns that a name stands for, after the qualifier if it has one. */
export function columnsOf(sources: Source[], qualifier?: string): KnownColumn[] {
  if (qualifier === undefined) return sources.flatMap(({ table }) => table.columns);
  return named(sources, qualifier)?.table.columns ?? [];
}

/** The columns of a select list, as far as their names can be told without DuckDB. */
export function selected(list: Item[], sources: Source[]): KnownColumn[] {
  const skipped = wordAt(list, 0) === 'DISTINCT' ? (wordAt(list, 1) === 'ON' ? 3 : 1) : 0;
  return uniqueByName(splitAt(list.slice(skipped), /^,$/).flatMap((entry) => entryColumns(entry, sources)));
}

function entryColumns(entry: Item[], sources: Source[]): KnownColumn[] {
  const [first, last, beforeLast] = [entry[0], entry.at(-1), entry.at(-2)];
  if (first?.text === '*') return starred(columnsOf(sources), entry);
  if (first?.kind === 'name' && entry[1]?.text === '.' && entry[2]?.text === '*')
    return starred(columnsOf(sources, unquoted(first)), entry);
  if (isName(first) && entry[1]?.text === ':' && entry[2]?.text !== ':')
    return [{ ...valueOf(entry.slice(2), sources), name: unquoted(first) }];
  if (last?.kind === 'name' && wordAt(entry, entry.length - 2) === 'AS')
    return [{ ...valueOf(entry.slice(0, -2), sources), name: unquoted(last) }];
  const endsValue = beforeLast?.kind !== 'symbol' && (beforeLast?.kind !== 'name' || !isOperator(beforeLast));
  if (isName(last) && beforeLast && endsValue)
    return [{ ...valueOf(entry.slice(0, -1), sources), name: unquoted(last) }];
  const column = plainColumn(entry, sources);
  return column ? [column] : [];
}

function isOperator({ text }: Item): boolean {
  return /^(AND|OR|NOT|IS|IN|I?LIKE|FROM|OVER|COLLATE)$/i.test(text);
}

function plainColumn(value: Item[], sources: Source[]): KnownColumn | undefined {
  const parts = dottedAt(value, 0).map(unquoted);
  const name = parts.at(-1);
  if (!name || value.length !== 2 * parts.length - 1 || /^\d/.test(value[0]?.text ?? '')) return undefined;
  return named(columnsOf(sources, parts.at(-2)), name) ?? { name };
}

/** What a value inherits from the column that it is made of. */
function valueOf(value: Item[], sources: Source[]): Partial<KnownColumn> | undefined {
  const [, group] = value;
  if (value.length === 2 && isGroup(group) && KEEPS_UNIT.test(wordAt(value, 0)))
    return { unit: plainColumn(group.items, sources)?.unit };
  return plainColumn(value, sources);
}

function starred(columns: KnownColumn[], entry: Item[]): KnownColumn[] {
  const listed = (keyword: string): string[][] => {
    const at = entry.findIndex((_, index) => wordAt(entry, index) === keyword);
    const next = at < 0 ? undefined : entry[at + 1];
    const items = isGroup(next) ? next.items : next ? entry.slice(at + 1, at + (keyword === 'EXCLUDE' ? 2 : 4)) : [];
    return splitAt(items, /^,$/).map((part) => part.filter(isName).map(unquoted));
  };
  const has = (name: string | undefined, column: KnownColumn): boolean => !!named([column], name ?? '');
  const [excluded, renamed, replaced] = [listed('EXCLUDE'), listed('RENAME'), listed('REPLACE')];
  return columns
    .filter((column) => !excluded.some((names) => has(names.at(-1), column)))
    .map((column) => (replaced.some((names) => has(names.at(-1), column)) ? { name: column.name } : column))
    .map((column) => ({ ...column, name: renamed.find((names) => has(names.at(-2), column))?.at(-1) ?? column.name }));
}
