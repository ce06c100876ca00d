import { basename, sep } from 'node:path';
import type { Input } from '../format';
import { plainName } from '../input/cells';
import type { ColumnSchema, TableSchema, TraceSchema } from './types';

/** The columns that files hold, as against computed ones. */
export function storedColumns(table: TableSchema): ColumnSchema[] {
  return table.columns.filter(({ sql }) => sql === undefined);
}

/** What a header calls each of a table's columns. Exact names are matched first. */
export function matchColumns(table: TableSchema, header: Iterable<string>): Map<ColumnSchema, string> {
  const found = new Map<ColumnSchema, string>();
  const unused = new Set(header);
  for (const spelling of [String, plainName]) {
    const bySpelling = new Map([...unused].reverse().map((name) => [spelling(name), name]));
    for (const column of storedColumns(table).filter((each) => !found.has(each))) {
      const [name] = [column.name, ...(column.aliases ?? [])].flatMap((each) => bySpelling.get(spelling(each)) ?? []);
      if (name !== undefined && unused.delete(name)) found.set(column, name);
    }
  }
  return found;
}

function missingColumns(table: TableSchema, header: string[]): ColumnSchema[] {
  const found = matchColumns(table, header);
  return storedColumns(table).filter((column) => !column.optional && !found.has(column));
}

/** Whether a file's name, or the end of its path, is one that a table lists or else starts with the table's name. */
function isNamedFor(table: TableSchema, path: string): boolean {
  if (!table.files) return plainName(basename(path)).startsWith(plainName(table.name));
  const wildcards: Record<string, string> = { '*': '[^/]*', '?': '[^/]' };
  const patterns = table.files.map((glob) => glob.replace(/[^\p{L}\d]/gu, (mark) => wildcards[mark] ?? `[\\${mark}]`));
  return new RegExp(`(^|/)(${patterns.join('|')})(\\.gz)?$`, 'i').test(path.replaceAll(sep, '/'));
}

/**
 * The table whose columns a header has. Of several, the one that the file is named for, then the fullest match.
 * A file that two tables fit alike is refused.
 */
export function tableFor(schema: TraceSchema, header: string[], path?: string): TableSchema | undefined {
  const isNamed = (table: TableSchema): boolean => path !== undefined && isNamedFor(table, path);
  const matched = (table: TableSchema): string[] => [...matchColumns(table, header).values()].sort();
  // `cpu_temp.csv` is named for both `cpu` and `cpu_temp`.
  const naming = (table: TableSchema): number =>
    !isNamed(table) ? 0 : table.files ? 1e3 : plainName(table.name).length;
  const order = (a: TableSchema, b: TableSchema): number =>
    Number(isNamed(b)) - Number(isNamed(a)) || matched(b).length - matched(a).length || naming(b) - naming(a);
  const [table, rival] = schema.tables
    .filter((table) => !table.files || path === undefined || isNamed(table))
    .filter((table) => missingColumns(table, header).length === 0 && matched(table).length > 0)
    .sort(order);
  if (path && table && rival && order(table, rival) === 0 && String(matched(table)) === String(matched(rival)))
    throw new Error(
      `${path} could be ${table.name} or ${rival.name} of ${schema.name}. Start its name with that of its table, or give each table its own "files".`,
    );
  return table;
}

/** A text file with no header, given that of the table that its first row fits. */
export function withHeader(schema: TraceSchema, input: Input): Input | undefined {
  const { header: row, text, path } = input;
  if (!text || text.jsonLines || text.skip === 0) return undefined;
  const fitting = schema.tables.filter((table) => {
    const columns = storedColumns(table);
    // A spreadsheet may have added blank cells to each row.
    const isPadded = row.length > columns.length && !row.slice(columns.length).some(Boolean) && isNamedFor(table, path);
    if (table.header !== false || (columns.length !== row.length && !isPadded)) return false;
    // A header that lacks a column is no row.
    if (matchColumns(table, row).size * 2 > columns.length) return false;
    if (table.files) return isNamedFor(table, path);
    const misfits = columns.filter((column, index) => !fits(column, row[index] ?? ''));
    // In a file with the table's name, one odd number is a bad cell, which reading will explain.
    return misfits.length === 0 || (isNamedFor(table, path) && misfits.length === 1 && !misfits[0]?.pattern);
  });
  const [table, rival] = fitting.some((each) => isNamedFor(each, path))
    ? fitting.filter((each) => isNamedFor(each, path))
    : fitting;
  if (table && rival)
    throw new Error(
      `${path} has no header, and could be ${table.name} or ${rival.name}. Start its name with that of its table.`,
    );
  const names = table && storedColumns(table).map(({ name }) => name);
  return names && { ...input, header: row.map((_, index) => names[index] ?? ''), text: { ...text, skip: 0 } };
}

function fits({ type, pattern, invalid }: ColumnSchema, cell: string): boolean {
  if (cell === '' || invalid?.some((value) => String(value) === cell)) return true;
  if (pattern) return new RegExp(`^(?:${pattern})$`).test(cell);
  return !/INT|FLOAT|DOUBLE|DECIMAL/.test(type) || type === 'INTERVAL' || !Number.isNaN(Number(cell.replace(',', '.')));
}

/** Refuses a file that is named for one of a schema's tables and does not have its columns. */
export function refuseMisfit(schema: TraceSchema, { path, header }: Input): void {
  const table = schema.tables.find((each) =>
    each.files ? isNamedFor(each, path) : plainName(basename(path).replace(/\..*/, '')) === plainName(each.name),
  );
  if (!table || header.length === 0) return;
  const missing = missingColumns(table, header).map(({ name }) => name);
  const cause =
    table.header === false && missing.length * 2 > table.columns.length
      ? `its line 1 does not hold that table's ${storedColumns(table).length} columns`
      : `its header, on line 1, lacks ${missing.join(', ')}`;
  throw new Error(`${path} is named for the table ${table.name} of ${schema.name}, but ${cause}.`);
}

/** As `refuseMisfit`, for a format that nobody asked for: the file must also have most of the table's columns. */
export function refuseNearMiss(schema: TraceSchema, input: Input): undefined {
  const tables = schema.tables.filter(
    (table) => missingColumns(table, input.header).length * 3 <= table.columns.length,
  );
  refuseMisfit({ ...schema, tables }, input);
}
