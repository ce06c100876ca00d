import { randomUUID } from 'node:crypto';
import type { Runner } from '../../../engine/runner';
import { identifier, isNumeric, limit, literal, noRows, selectList, unionOf } from '../../../engine/sql';
import { unionOfMany } from '../../../engine/stored';
import type { Finding } from '../../../protocol/check';
import type { Input, Table } from '../../format';
import { present } from '../../input/cells';
import { openTable, type Recognised } from '../../input/open';
import { readParquet } from '../../input/parquet';
import { columnReader, unlessInvalid } from '../read';
import type { TableSchema } from '../types';

/** A table in which a cell that cannot be read is NULL, with its text in the column that `unread` names. */
export interface Rows {
  schema: TableSchema;
  /** Has the schema's columns, and `hpcnb_file` and `hpcnb_row`, which are NULL unless rows come straight from files. */
  relation: string;
  /** The inputs that could be read. */
  parts: Table[];
  /** Files, or whole columns, that could not. */
  failures: Finding[];
}

export function unread(index: number): string {
  return `hpcnb_unread_${index}`;
}

/** A name for a table or view, in a schema that loading leaves alone. */
export async function scratchName(db: Runner): Promise<string> {
  await db.run('CREATE SCHEMA IF NOT EXISTS hpcnb_check');
  return `hpcnb_check.t${randomUUID().replaceAll('-', '')}`;
}

/** Reads files as a table of their schema, cell for cell as the loader does, but past every mistake. */
export async function readRows(db: Runner, schema: TableSchema, inputs: Recognised[]): Promise<Rows> {
  const failures: Finding[] = [];
  const fail = (error: unknown): undefined => {
    db.task.signal.throwIfAborted();
    failures.push({ kind: 'unreadable', table: schema.name, message: (error as Error).message });
  };
  const [parts, selects]: [Table[], string[]] = [[], []];
  for (const each of inputs) {
    db.announce(`Reading ${each.input.path}`);
    const table = await openTable(db, each, await scratchName(db)).catch(fail);
    if (!table) continue;
    parts.push(table);
    selects.push(await typedSelect(db, schema, { ...table, relation: withPlaces(table), lenient: true }, fail));
  }
  // Parquet stays on disk.
  const isText = parts.every(({ input }) => input.text);
  const query = isText ? (await unionOfMany(db, await scratchName(db), selects)).query : unionOf(selects);
  return { schema, parts, failures, relation: await viewOf(db, query || empty(schema)) };
}

/** A view that a format has made, as far as it has the schema's columns. */
export async function loadedRows(db: Runner, schema: TableSchema, view: string): Promise<Rows> {
  const relation = await viewOf(db, `(${empty(schema)}) UNION ALL BY NAME FROM ${identifier(view)}`);
  return { schema, relation, parts: [], failures: [] };
}

async function viewOf(db: Runner, query: string): Promise<string> {
  const name = await scratchName(db);
  await db.run(`CREATE VIEW ${name} AS ${query}`);
  return name;
}

function empty({ columns }: TableSchema): string {
  return noRows([
    ...columns.flatMap((column, index) => [column, { name: unread(index), type: 'VARCHAR' }]),
    { name: 'hpcnb_file', type: 'VARCHAR' },
    { name: 'hpcnb_row', type: 'BIGINT' },
  ]);
}

function withPlaces({ input, relation }: Table): string {
  // A column of the file hides DuckDB's own of that name.
  const own = (name: string, otherwise: string): string =>
    input.header.some((each) => each.toLowerCase() === name) ? otherwise : name;
  const file = input.text ? literal(input.path) : own('filename', literal(input.path));
  const row = own(input.text ? 'rowid' : 'file_row_number', 'row_number() OVER () - 1');
  const from = input.text ? relation : readParquet(input, input.files) + limit(input.firstRows);
  return `(SELECT *, ${file} AS hpcnb_file, ${row} AS hpcnb_row FROM ${from})`;
}

async function typedSelect(
  db: Runner,
  schema: TableSchema,
  table: Table,
  fail: (error: unknown) => undefined,
): Promise<string> {
  const { found, extras, valid, read } = await columnReader(db, schema, table);
  const cells: string[] = [];
  for (const [index, column] of schema.columns.entries()) {
    // Without the invalid numbers, which are NULL and yet no mistake.
    const reading = found.has(column) ? await read(column, []).catch(fail) : undefined;
    const value = reading?.sql ?? `NULL::${column.type}`;
    const cell = identifier(found.get(column) ?? '');
    const text = reading && value !== cell && `CASE WHEN (${value}) IS NULL THEN ${present(`${cell}::VARCHAR`)} END`;
    cells.push(`${text || 'NULL::VARCHAR'} AS ${unread(index)}`);
    if (column.sql === undefined)
      cells.push(`${isNumeric(column) ? unlessInvalid(value, column.invalid) : value} AS ${identifier(column.name)}`);
  }
  const typed = `SELECT ${selectList([...cells, ...extras.map(identifier)])}, hpcnb_file, hpcnb_row FROM ${valid.relation}`;
  return withComputed(db, schema, table.input, typed, fail);
}

async function withComputed(
  db: Runner,
  { columns }: TableSchema,
  { path }: Input,
  typed: string,
  fail: (error: unknown) => undefined,
): Promise<string> {
  const computed = columns.filter(({ sql }) => sql !== undefined);
  if (computed.length === 0) return typed;
  let query = `SELECT *, ${literal(path)} AS file_path, hpcnb_row AS file_row FROM (${typed})`;
  for (const { name, type, sql } of computed) {
    const adding = (value = 'NULL'): string =>
      `SELECT *, try_cast((${value}\n) AS ${type}) AS ${identifier(name)} FROM (${query})`;
    const bound = await db.columns(adding(sql)).catch((error: Error) => fail(new Error(`${name}: ${error.message}`)));
    query = adding(bound && sql);
  }
  return `SELECT * EXCLUDE (file_path, file_row) FROM (${query})`;
}
