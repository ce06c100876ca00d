import type { Runner } from '../../engine/runner';
import { identifier, isNumeric, literal, selectList, textList } from '../../engine/sql';
import type { LoadContext, Table, Time } from '../format';
import { orRefuse, present, typedColumns } from '../input/cells';
import { timeColumn } from '../input/times';
import { aliased } from '../model/names';
import { matchColumns, storedColumns } from './match';
import { countAsTime, MICROSECONDS } from './timeUnits';
import type { ColumnSchema, TableSchema } from './types';

/** One input, read as a table of its schema. */
export interface TypedTable extends Table {
  /** For the TIMESTAMP columns, whether the file left their zone open. */
  local: Map<string, Time['local']>;
  /** For Parquet: the file's own table, and SQL over it for each column. */
  stored?: { table: Table; columns: Map<string, string> };
}

const isWhole = (type: string): boolean => isNumeric({ type }) && type.includes('INT');

interface ColumnReader {
  /** What the table calls each column that it has. */
  found: Map<ColumnSchema, string>;
  /** The table's columns that the schema does not have. */
  extras: string[];
  /** What the SQL of `read` selects from. */
  valid: Table;
  /** `invalid` stands in for the column's own invalid numbers. */
  read: (column: ColumnSchema, invalid?: ColumnSchema['invalid']) => Promise<Time | { sql: string }>;
}

export async function columnReader(db: Runner, schema: TableSchema, table: Table): Promise<ColumnReader> {
  const found = matchColumns(schema, table.types.keys());
  const valid = withoutInvalidText(table, found);
  const numbers = await readNumbers(db, valid, found);
  const read: ColumnReader['read'] = async (column, invalid = column.invalid) => {
    const name = found.get(column);
    if (name === undefined) return { sql: `NULL::${column.type}` };
    if (column.type === 'TIMESTAMP') return readTime(db, valid, name, column);
    if (/^(DATE|TIME)$/.test(column.type) && isSpelt(valid, name, column))
      return { sql: `(${(await readTime(db, valid, name, column)).sql})::${column.type}` };
    return { sql: converted(valid, name, { ...column, invalid }, numbers.get(name)) };
  };
  const declared = new Set([...found.values(), ...schema.columns.map(({ name }) => name)]);
  return { found, extras: [...table.types.keys()].filter((name) => !declared.has(name)), valid, read };
}

/** Gives a table the names and types of its schema, with NULL for invalid values. Columns beyond those are kept. */
export async function readTyped(
  db: Runner,
  schema: TableSchema,
  table: Table,
  context: Pick<LoadContext, 'relation'>,
): Promise<TypedTable> {
  const { extras, valid, read } = await columnReader(db, schema, table);
  const local: TypedTable['local'] = new Map();
  const columns = new Map<string, string>();
  for (const column of storedColumns(schema)) {
    const value = await read(column);
    if ('local' in value) local.set(column.name, value.local);
    columns.set(column.name, value.sql);
  }
  for (const { name, sql } of await typedColumns(db, valid, extras, 'anything')) columns.set(name, sql);

  const isUnchanged = [...columns].every(([name, sql]) => sql === identifier(name));
  const computed = schema.columns.filter(({ sql }) => sql !== undefined);
  const stored = !table.input.text && computed.length === 0 && valid === table ? { table, columns } : undefined;
  if (stored && isUnchanged) return { ...table, local, stored };

  let query = `SELECT ${selectList([...columns].map(([name, sql]) => aliased(sql, name)))}\nFROM ${valid.relation}`;
  if (computed.length > 0) {
    const values = computed.map(({ name, type, sql }) => `(${sql}\n)::${type} AS ${identifier(name)}`);
    query = `SELECT ${selectList([...[...columns.keys()].map(identifier), ...values])}
FROM (SELECT *, ${literal(table.input.path)} AS file_path, row_number() OVER () - 1 AS file_row FROM (${query}))`;
  }
  const relation = context.relation();
  await db.define(`CREATE ${table.input.text ? 'TABLE' : 'VIEW'} ${relation} AS\n${query}`);
  if (table.input.text) await db.run(`DROP TABLE ${table.relation}`);
  const types = await db.types(`FROM ${relation}`);
  return { input: table.input, relation, types, local, stored };
}

/** Words such as `NA` go before the cells are read as numbers or times. */
function withoutInvalidText(table: Table, found: Map<ColumnSchema, string>): Table {
  const replaced = [...found].flatMap(([{ invalid, type }, name]) => {
    const cell = identifier(name);
    const stored = table.types.get(name) ?? '';
    // Its numbers go once they are read, which spares a wide table a second expression for each column.
    if (!invalid?.length || (type === 'DOUBLE' && stored === 'VARCHAR' && invalid.every(Number.isSafeInteger)))
      return [];
    if (stored === 'VARCHAR')
      return `CASE WHEN ${cell} NOT IN ${textList(invalid.map(String))} THEN ${cell} END AS ${cell}`;
    // Such as 0 for a time that was not recorded.
    if (isNumeric({ type: stored })) return isNumeric({ type }) ? [] : `${unlessInvalid(cell, invalid)} AS ${cell}`;
    const values = invalid.map((value) => `try_cast(${literal(String(value))} AS ${stored})`);
    return `${values.reduce((sql, value) => `nullif(${sql}, ${value})`, cell)} AS ${cell}`;
  });
  if (replaced.length === 0) return table;
  return { ...table, relation: `(SELECT * REPLACE (${replaced.join(', ')}) FROM ${table.relation})` };
}

export function unlessInvalid(number: string, invalid: ColumnSchema['invalid'] = []): string {
  const values = invalid.filter((value) => String(value).trim() && Number.isFinite(Number(value))).map(Number);
  // One such as 2^63 - 1 has lost digits, so it is compared as a DOUBLE.
  const written = values.map((value) => (Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : value));
  return written.reduce<string>((sql, value) => `nullif(${sql}, ${value})`, number);
}

/** SQL for the numbers in those text columns that a cast alone would misread, such as ones with decimal commas. */
async function readNumbers(db: Runner, table: Table, found: Map<ColumnSchema, string>): Promise<Map<string, string>> {
  let names = [...found]
    .filter(([column, name]) => isNumeric(column) && table.types.get(name) === 'VARCHAR')
    .map(([, name]) => name);
  if (names.length > 0 && table.input.text?.delimiter !== ';') {
    const misread = names.map(identifier).map((cell) => `count(${cell}) > count(try_cast(${cell} AS DOUBLE))`);
    const { odd } = await db.row<{ odd: boolean[] }>(`SELECT [${misread.join(', ')}] AS odd FROM ${table.relation}`);
    names = names.filter((_, index) => odd[index]);
  }
  return new Map((await typedColumns(db, table, names, 'numbers')).map(({ name, sql }) => [name, sql]));
}

function converted(table: Table, name: string, { type, invalid }: ColumnSchema, number: string | undefined): string {
  const cell = identifier(name);
  const actual = table.types.get(name) ?? '';
  const refusing = (value: string, expected: string): string => orRefuse(value, table, name, expected);
  if (isNumeric({ type })) {
    // Parquet's own numbers stay as they are where nothing would be gained.
    if (isNumeric({ type: actual }) && (actual === type || isWhole(actual) === isWhole(type)))
      return unlessInvalid(cell, invalid);
    const real = number ?? `nullif(try_cast(${cell} AS DOUBLE), 'NaN'::DOUBLE)`;
    if (type === 'DOUBLE') return unlessInvalid(number ? `(${number})::DOUBLE` : real, invalid);
    const cast = `try_cast(${number ?? present(`${cell}::VARCHAR`)} AS ${type})`;
    const value = isWhole(type) ? `CASE WHEN ${real} = floor(${real}) THEN ${cast} END` : cast;
    return unlessInvalid(refusing(value, isWhole(type) ? `a whole number that fits ${type}` : `a ${type}`), invalid);
  }
  if (actual === type) return cell;
  if (type === 'VARCHAR') return `${cell}::VARCHAR`;
  // A cast would take 03/04/24 for a day in the year 3.
  if (type === 'DATE' && actual === 'VARCHAR')
    return refusing(
      `CASE WHEN regexp_matches(${cell}, '^\\d{4}') THEN try_cast(${cell} AS DATE) END`,
      'a DATE such as 2024-03-09. Give the column a format',
    );
  const isJsonList = type.endsWith('[]') && table.input.text?.jsonLines;
  return refusing(`try_cast(${isJsonList ? `try_cast(${cell} AS JSON)` : cell} AS ${type})`, `a ${type}`);
}

function isSpelt(table: Table, name: string, { format }: ColumnSchema): boolean {
  return !!format && !/^(TIME|DATE)/.test(table.types.get(name) ?? '');
}

async function readTime(db: Runner, table: Table, name: string, column: ColumnSchema): Promise<Time> {
  const { format = '', unit = '' } = column;
  const cell = `${identifier(name)}::VARCHAR`;
  if (isSpelt(table, name, column)) {
    const local = !/%z/i.test(format);
    const parsed = `try_strptime(${cell}, ${literal(format)})`;
    const value = local ? parsed : `make_timestamp(epoch_us(${parsed}))`;
    return { sql: orRefuse(value, table, name, `a time spelt as ${format}`), local };
  }
  const micros = MICROSECONDS.get(unit);
  if (!micros || /^(TIME|DATE)/.test(table.types.get(name) ?? '')) return timeColumn(db, table, name);
  return {
    sql: orRefuse(`try(${countAsTime(identifier(name), micros)})`, table, name, `a number of ${unit}`),
    local: false,
  };
}
