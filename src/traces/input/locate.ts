import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { Input } from '../format';
import { readParquet } from './parquet';
import { numberedLines } from './tidy';

/** What follows a file's name in an error about one of its cells. */
const COMPLAINT = /^column (.*?) holds "(.*?)", (?:which|where|while)/s;

/** Adds the line or the row to an error about a cell. They are only counted then, so reading pays nothing. */
export async function withLine(db: Runner, error: unknown, inputs: Input[]): Promise<unknown> {
  if (!(error instanceof Error)) return error;
  const input = inputs.find(({ path }) => error.message.includes(`In ${path}, column `));
  const start = `In ${input?.path}, `;
  const [, column = '', cell] = COMPLAINT.exec(error.message.split(start)[1] ?? '') ?? [];
  if (!input || input.archive || cell === undefined) return error;
  const search = input.parquetOptions === undefined ? lineOf : rowOf;
  // The failure has ended this connection's transaction.
  const place = await db.fork((aside) => search(aside, input, column, cell)).catch(() => undefined);
  if (place) error.message = error.message.replace(start, () => `In ${place}, `);
  return error;
}

async function lineOf(db: Runner, input: Input, column: string, cell: string): Promise<string | undefined> {
  const { delimiter = ' ', skip = 0, jsonLines } = input.text ?? {};
  // Quoted delimiters are blanked, so that the fields can be counted.
  const fields = `string_split(regexp_replace(line, ${literal(`"[^"]*[${delimiter}][^"]*"`)}, '', 'g'), ${literal(delimiter)})`;
  const field = jsonLines
    ? `try(line ->> ${literal(column)})`
    : `trim(${fields}[${input.header.indexOf(column) + 1}], ' "')`;
  const { number } = await db.row<{ number: number | null }>(`
    SELECT coalesce(min(number) FILTER (${field} = ${literal(cell)}), min(number)) AS number
    FROM ${await numberedLines(db, input.path)} WHERE number > ${skip} AND contains(line, ${literal(cell)})`);
  return number ? `${input.path}, line ${number}` : undefined;
}

async function rowOf(db: Runner, input: Input, column: string, cell: string): Promise<string | undefined> {
  // A file's own columns would hide the reader's.
  if (input.header.some((name) => /^file_(index|row_number)$/i.test(name))) return undefined;
  const [first] = await db.rows<{ file: number; row: number }>(`
    SELECT file_index AS file, file_row_number + 1 AS "row" FROM ${readParquet(input, input.files)}
    WHERE ${identifier(column)}::VARCHAR = ${literal(cell)} ORDER BY 1, 2 LIMIT 1`);
  return first && `${input.files[first.file]}, row ${first.row}`;
}
