import type { TableColumn, ValueKind, View } from '../../protocol/table';
import type { Runner } from '../runner';

/** Rows that SQL can read: `sql` is a subquery whose columns are named by `slot`. */
export interface Relation {
  db: Runner;
  sql: string;
}

/** Consecutive rows of a view, in any order, each with its `position` in the view. */
export interface Window extends Relation {
  version: number;
  rowCount: number | undefined;
  leastRows?: number | undefined;
}

/** Rows that can be read at once. */
export interface Sample extends Relation {
  /** Which of the view's rows they are, if not all. */
  description?: string | undefined;
}

export interface Range {
  start: number;
  count: number;
  columns: number[];
}

/** What the grid needs from a query's result or a file. Each `read` may be called again after it fails. */
export interface Table {
  readonly columns: TableColumn[];
  /** Why columns cannot be read. They come as NULL. */
  readonly problems?: ReadonlyMap<number, string>;
  window<T>(view: View, range: Range, signal: AbortSignal, read: (rows: Window) => Promise<T>): Promise<T>;
  /** Every row of a view, in order. */
  whole<T>(view: View, columns: number[], signal: AbortSignal, read: (rows: Relation) => Promise<T>): Promise<T>;
  sample<T>(view: View, column: number, signal: AbortSignal, read: (rows: Sample) => Promise<T>): Promise<T>;
  count(view: View, patient: boolean, signal: AbortSignal): Promise<number | undefined>;
  close(): Promise<void>;
}

/** A column's name inside generated SQL, where users' names could repeat or collide. */
export function slot(column: number): string {
  return `c${whole(column)}`;
}

/** A number from a view, on its way into SQL. */
export function whole(value: number): number {
  if (!Number.isSafeInteger(value) || value < 0) throw new Error(`${value} is not a row or column number.`);
  return value;
}

export function columnAt(columns: readonly TableColumn[], index: number): TableColumn {
  const column = columns[whole(index)];
  if (!column) throw new Error(`The table has no column ${index + 1}.`);
  return column;
}

/** Such a column reads as NULL, which must never pass for its values. */
export function refuseUnreadable(table: Table, columns: number[]): void {
  for (const column of columns) {
    const problem = table.problems?.get(column);
    if (problem) throw new Error(`The column ${columnAt(table.columns, column).name} cannot be read: ${problem}`);
  }
}

export async function countRows({ db, sql }: Relation): Promise<number> {
  return (await db.row<{ count: number }>(`SELECT count(*) AS count FROM ${sql}`)).count;
}

const KINDS: [RegExp, ValueKind][] = [
  [/\]$|^(STRUCT|MAP|UNION|TUPLE|VARIANT)/, 'nested'],
  [/^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|BIGNUM|FLOAT|DOUBLE|DECIMAL)/, 'number'],
  [/^(DATE|TIMESTAMP)/, 'time'],
  [/^(VARCHAR|JSON|ENUM)/, 'text'],
];

export function tableColumn(name: string, type: string): TableColumn {
  return { name, type, kind: KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? 'other' };
}
