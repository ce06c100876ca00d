import { union } from 'es-toolkit';
import { parseElapsed } from '../../protocol/elapsed';
import type { Filter, TableColumn, View } from '../../protocol/table';
import { literal } from '../sql';
import { columnAt, slot } from './table';
import { elapsedSql, exactText } from './text';

type Namer = (column: number) => string;

/** The same for equal views. */
export function viewKey({ sort, filters, search }: View): string {
  return JSON.stringify([sort, filters, search]);
}

/** The columns that a view's clauses read. */
export function columnsRead(columns: readonly TableColumn[], view: View): number[] {
  const searched = view.search ? mayContain(columns, [...columns.keys()], view.search) : [];
  return union(
    searched,
    [...view.filters, ...view.sort].map(({ column }) => column),
  );
}

/** The view's WHERE clause, or nothing. */
export function whereClause(columns: readonly TableColumn[], view: View, name: Namer = slot): string {
  const conditions = view.filters.map((filter) =>
    condition(columnAt(columns, filter.column), name(filter.column), filter),
  );
  if (view.search) {
    const among = mayContain(columns, [...columns.keys()], view.search);
    conditions.push(
      `(${among.map((index) => contains(columnAt(columns, index), name(index), view.search)).join(' OR ') || 'false'})`,
    );
  }
  return conditions.length > 0 ? `WHERE ${conditions.join('\n  AND ')}` : '';
}

/** The view's ORDER BY clause, or nothing. */
export function orderClause(view: View, tieBreakers: string[] = [], name: Namer = slot): string {
  const keys = view.sort.map(({ column, descending }) => `${name(column)} ${direction(descending)}`);
  return keys.length > 0 ? `ORDER BY ${[...keys, ...tieBreakers].join(', ')}` : '';
}

export function direction(descending: boolean): string {
  return `${descending ? 'DESC' : 'ASC'} NULLS LAST`;
}

function searchedText({ elapsed }: TableColumn, value: string): string {
  return elapsed ? elapsedSql(value) : `${value}::VARCHAR`;
}

export function contains(column: TableColumn, value: string, text: string): string {
  return `contains(lower(${searchedText(column, value)}), lower(${textValue(text)}))`;
}

/** Leaves out the numbers and times whose text cannot hold `text`, so that a search for a word never reads them. */
export function mayContain(columns: readonly TableColumn[], among: number[], text: string): number[] {
  const partOf = (...words: string[]): boolean => words.some((word) => word.includes(text.toLowerCase()));
  const inNumber = /^[-+.\de]+$/i.test(text) || partOf('-inf', '-nan');
  const inTime = /^[-+.:\d ()bcd]+$/i.test(text) || partOf('-infinity');
  return among.filter((index) => {
    const { kind } = columnAt(columns, index);
    return kind === 'number' ? inNumber : kind !== 'time' || inTime;
  });
}

function condition(column: TableColumn, name: string, { test, value }: Filter): string {
  switch (test) {
    case 'null':
      return `${name} IS NULL`;
    case 'notNull':
      return `${name} IS NOT NULL`;
    case 'contains':
      return contains(column, name, value);
    case 'matches':
      return `regexp_matches(${searchedText(column, name)}, ${textValue(value)})`;
    case '!=':
      return operands(column, name, value).join(' IS DISTINCT FROM ');
    case '=':
    case '<':
    case '<=':
    case '>':
    case '>=':
      return operands(column, name, value).join(` ${test} `);
    default:
      throw new Error(`Unknown filter: ${String(test)}`);
  }
}

/** The two sides of a comparison, typed so that neither is rounded: 1.5 cast to an integer column's type would be 2. */
function operands(column: TableColumn, name: string, value: string): [string, string] {
  const { kind, type } = column;
  if (kind === 'number' && type !== 'FLOAT' && type !== 'DOUBLE') {
    if (/^\s*[-+]?(\d+\.?\d*|\.\d+)\s*$/.test(value)) return [name, value.trim()];
    throw new Error(`"${value}" cannot be compared with ${column.name}. Write a number in plain digits.`);
  }
  const elapsed = column.elapsed ? parseElapsed(value) : undefined;
  if (elapsed !== undefined) return [name, `make_timestamp(${Math.round(elapsed * 1000)})`];
  if (/^(DATE|TIMESTAMP_M?S)$/.test(type)) return [name, `CAST(${textValue(value)} AS TIMESTAMP)`];
  const ordered = kind === 'number' || kind === 'time' || /^(TIME|INTERVAL|BOOLEAN)/.test(type);
  if (ordered) return [name, `CAST(${textValue(value)} AS ${type})`];
  return [type === 'VARCHAR' ? name : exactText(name, type), textValue(value)];
}

/** SQL text ends at a NUL character, which a cell can hold. */
function textValue(text: string): string {
  return text.split('\0').map(literal).join(' || chr(0) || ');
}
