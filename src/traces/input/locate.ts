import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import type { Input } from '../format';
import { lines } from './jsonLines';

/** Adds the line to an error about a cell of a text file. Lines are only counted then, so reading pays nothing. */
export async function withLine(db: Runner, error: unknown, inputs: Input[]): Promise<unknown> {
  const { message } = error as Error;
  const input = inputs.find(({ path, text }) => text && message.includes(`In ${path}, column `));
  const start = `In ${input?.path}, `;
  const [, column = '', cell] = /^column (.*?) holds "(.*?)", which/s.exec(message.split(start)[1] ?? '') ?? [];
  if (!input?.text || cell === undefined) return error;
  const { delimiter, skip, jsonLines } = input.text;
  // Quoted delimiters are blanked, so that the fields can be counted.
  const fields = `string_split(regexp_replace(line, ${literal(`"[^"]*[${delimiter}][^"]*"`)}, '', 'g'), ${literal(delimiter)})`;
  const field = jsonLines
    ? `try(line ->> ${literal(column)})`
    : `trim(${fields}[${input.header.indexOf(column) + 1}], ' "')`;
  // The failure has ended this connection's transaction.
  const { number } = await db
    .fork((aside) =>
      aside.row<{ number: number | null }>(`
      SELECT coalesce(min(number) FILTER (${field} = ${literal(cell)}), min(number)) AS number
      FROM ${lines(input.path)} WHERE number > ${skip} AND contains(line, ${literal(cell)})`),
    )
    .catch(() => ({ number: null }));
  return number
    ? new Error(
        message.replace(start, () => `${start}line ${number}, `),
        { cause: error },
      )
    : error;
}
