import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { SqlError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import { fileList, identifier, isNumeric, literal } from '../../engine/sql';
import type { Input, Table, TextLayout } from '../format';
import { matchColumns } from '../schema/match';
import { columnReader } from '../schema/read';
import type { ColumnSchema, TableSchema } from '../schema/types';
import { typedColumns } from './cells';
import { asFile, type Chunk } from './chunks';
import { withLine } from './locate';
import { stageText } from './text';

/** Whole numbers are read as DOUBLE, because DuckDB's reader would round 1.5 to fit an integer. */
const EXACT = 2 ** 53;

/**
 * Writes a text table as Parquet, a file for each chunk, and gives the files' names. Numbers get their types. Other
 * cells stay text, since what a time means depends on the whole column.
 */
export async function writeParquet(
  db: Runner,
  schema: TableSchema,
  input: Input,
  chunks: AsyncIterable<Chunk>,
  folder: string,
  prefix: string,
): Promise<string[]> {
  const names: string[] = [];
  const relation = `hpcnb_chunk_${randomUUID().replaceAll('-', '')}`;
  let columns: ColumnSchema[] | undefined;
  const write = (chunk: Chunk, name: string): Promise<void> =>
    asFile(db, input.path, chunk, async (file) => {
      const text = { ...input.text!, ...(chunk.linesBefore > 0 && { skip: 0 }) };
      const part = { ...input, path: file, files: [file], text };
      const copy = (query: string): Promise<void> =>
        db.run(`COPY (${query}) TO ${literal(join(folder, name))} (FORMAT parquet, USE_TMP_FILE false)`);
      if (columns && (await succeeds(copy(plainRows(columns, file, text))))) return;
      try {
        const staged = await stage(db, part, text, relation);
        columns ??= await columnsOf(db, schema, staged);
        await copy(await anyRows(db, columns, staged));
      } catch (error) {
        throw await withLine(db, error, [part]);
      } finally {
        // Not through `run`, which does nothing once the task is stopped.
        await db.connection.native.run(`DROP TABLE IF EXISTS ${relation}`);
      }
    });

  // The next chunk is unpacked while DuckDB works on this one.
  let writing = Promise.resolve();
  try {
    for await (const chunk of chunks) {
      await writing;
      names.push(`${prefix}-${String(names.length).padStart(5, '0')}.parquet`);
      writing = write(chunk, names.at(-1)!);
      writing.catch(() => undefined);
    }
  } finally {
    await writing;
  }
  return names;
}

function succeeds(work: Promise<void>): Promise<boolean> {
  return work.then(
    () => true,
    (error: unknown) => {
      if (error instanceof SqlError) return false;
      throw error;
    },
  );
}

/** The quick way, for numbers that are written plainly. It fails on anything else, such as a repeated header. */
function plainRows(columns: ColumnSchema[], file: string, { delimiter, skip }: TextLayout): string {
  const isQuick = ({ type }: ColumnSchema): boolean => isNumeric({ type }) && !type.startsWith('DECIMAL');
  const refuse = "error('not plain')";
  // After a semicolon, a point may be a thousands separator.
  if (delimiter === ';' || !columns.some(isQuick) || columns.some((each) => isNumeric(each) && !isQuick(each)))
    return `SELECT ${refuse}`;
  const values = columns.map(({ name, type }, index) => {
    const cell = `c${index}`;
    const whole = `CASE WHEN ${cell} <> floor(${cell}) OR abs(${cell}) >= ${EXACT} THEN ${refuse} ELSE ${cell}::${type} END`;
    if (type === 'VARCHAR') return `nullif(trim(${cell}), '') AS ${identifier(name)}`;
    return `${type.includes('INT') ? whole : `nullif(${cell}, 'NaN'::DOUBLE)::${type}`} AS ${identifier(name)}`;
  });
  const types = columns.map((column, index) => `c${index}: '${isQuick(column) ? 'DOUBLE' : 'VARCHAR'}'`);
  return `FROM (SELECT ${values.join(', ')}
    FROM read_csv(${fileList([file])}, header = false, auto_detect = false, hive_partitioning = false, skip = ${skip},
      delim = ${literal(delimiter)}, quote = '"', escape = '"', buffer_size = 8_000_000, columns = {${types.join(', ')}}))
    WHERE ${columns.map(({ name }) => `${identifier(name)} IS NOT NULL`).join(' OR ')}`;
}

/** The way that a small file is read. */
async function anyRows(db: Runner, columns: ColumnSchema[], staged: Table): Promise<string> {
  const { valid, read } = await columnReader(db, { name: '', columns }, staged);
  const values: string[] = [];
  for (const column of columns) values.push(`${(await read(column)).sql} AS ${identifier(column.name)}`);
  return `SELECT ${values.join(', ')} FROM ${valid.relation}`;
}

async function stage(db: Runner, input: Input, text: TextLayout, relation: string): Promise<Table> {
  const names = await stageText(db, input, text, relation, '"');
  return { input, relation, types: new Map(names.map((name) => [name, 'VARCHAR'])) };
}

/** The file's columns, under its own names. Those that the schema lacks get the types of their first cells. */
async function columnsOf(db: Runner, schema: TableSchema, staged: Table): Promise<ColumnSchema[]> {
  const names = [...staged.types.keys()];
  const declared = new Map([...matchColumns(schema, names)].map(([column, name]) => [name, column]));
  const guesses = await typedColumns(
    db,
    staged,
    names.filter((name) => !declared.has(name)),
    'anything',
  );
  const columns: ColumnSchema[] = [];
  for (const name of names) {
    const guess = guesses.find((each) => each.name === name);
    const [{ type = '' } = {}] = guess
      ? await db.columns(`SELECT ${guess.sql} FROM ${staged.relation}`)
      : [declared.get(name)];
    columns.push(
      isNumeric({ type }) ? { name, type, invalid: declared.get(name)?.invalid } : { name, type: 'VARCHAR' },
    );
  }
  return columns;
}
