import { dsvFormat } from 'd3-dsv';
import { rm } from 'node:fs/promises';
import { SqlError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import { identifier, limit, literal, textFileList } from '../../engine/sql';
import type { Input, TextLayout } from '../format';
import { formats, recognise } from '../formats';
import { firstLines } from './lines';
import { tidied } from './tidy';

const DELIMITERS = [',', ';', '\t', '|'];
/** How far down a header is looked for, past titles and blank lines. */
export const HEADER_LINES = 30;
/** More than DuckDB reads to give the first rows of a file. */
const PREVIEW_BYTES = 100e6;

/**
 * A text file whose header is the first line that a format recognises, or else its first line.
 * `columns` stands in for a header that the file lacks.
 */
export async function textInput(db: Runner, path: string, columns?: string[], among = formats): Promise<Input> {
  const lines = await firstLines(db, path, HEADER_LINES);
  const input = (header: string[], delimiter: string, skip: number): Input => ({
    path,
    files: [path],
    header,
    text: { delimiter, skip, quotedHeader: !!lines[skip - 1]?.includes('"') },
  });
  const split = (line: string, delimiter: string): string[] =>
    (dsvFormat(delimiter).parseRows(line)[0] ?? []).map((name) => name.trim());

  for (const [index, line] of lines.entries()) {
    // The parser would take any character between two quoted fields for the delimiter.
    const unquoted = line.replace(/"[^"]*"/g, '');
    const delimiter = DELIMITERS.find(
      (each) => unquoted.includes(each) && recognise(split(line, each), each, path, among),
    );
    if (!delimiter) continue;
    // DuckDB skips records, not lines, and would lose rows after a quotation that runs over several.
    const open = lines.slice(0, index + 1).findIndex((each) => each.split('"').length % 2 === 0);
    if (open >= 0)
      throw new Error(`In ${path}, line ${open + 1} opens a quotation that it does not close. Remove the mark.`);
    return input(split(line, delimiter), delimiter, index + 1);
  }
  const first = lines.find((line) => line.trim()) ?? '';
  if (columns) {
    refuseTitle(path, lines);
    for (const delimiter of DELIMITERS) {
      // `sacct -p` closes each line with a delimiter, and a spreadsheet may add several.
      const fields = [first.split(delimiter), split(first, delimiter)].find(
        (cells) => cells.length >= columns.length && !cells.slice(columns.length).some((cell) => cell.trim()),
      );
      if (fields)
        return input(
          fields.map((_, index) => columns[index] ?? ''),
          delimiter,
          0,
        );
    }
    throw new Error(
      `${path} has no header, and its first line does not have the ${columns.length} fields of "columns".`,
    );
  }
  const [delimiter = ','] = DELIMITERS.toSorted((a, b) => first.split(b).length - first.split(a).length);
  return input(split(first, delimiter), delimiter, 1);
}

/** A spreadsheet pads a title with delimiters, so that it has the fields of a record. A lone id has a digit and no space. */
function refuseTitle(path: string, lines: string[]): void {
  const index = lines.findIndex((line) => /[^\s,;|]/.test(line));
  const [, title] = /^("[^"]*"|[^,;|\t]*)[,;|\t][\s,;|]*$/.exec(lines[index] ?? '') ?? [];
  if (title && /^\D*$|\S\s+\S/.test(title))
    throw new Error(
      `${path} has no header, and line ${index + 1} holds a title, not the fields of "columns". Remove it.`,
    );
}

/** Reads a text file into a table of trimmed text, with NULL for blank cells, and gives its column names. */
export async function stageText(
  db: Runner,
  input: Input,
  layout: TextLayout,
  table: string,
  quote: string,
): Promise<string[]> {
  const cells = input.header.map((_, index) => `c${index}`);
  const names = distinctNames(input.header);
  // In one expression, the trim and the test for a blank take DuckDB a time to plan that is quadratic in the columns.
  const trimmed = cells.map((cell, index) => `trim(${cell}) AS ${identifier(names[index] ?? '')}`);
  // Exports that were joined end to end repeat their header.
  const isHeader = input.header.slice(0, 2).map((name, index) => `c${index} IS NOT DISTINCT FROM ${literal(name)}`);
  const files = await Promise.all(
    input.files.map((file) => tidied(db, file, table, input.firstRows ? PREVIEW_BYTES : Infinity)),
  );
  const copies = files.filter((file) => !input.files.includes(file));
  await explainingErrors(
    input.path,
    db.define(`CREATE TABLE ${table} AS
SELECT nullif(COLUMNS(*), '') FROM (SELECT ${trimmed.join(', ')}
FROM read_csv(${textFileList(files)}, header = false, auto_detect = false, hive_partitioning = false,
  skip = ${layout.skip}, delim = ${literal(layout.delimiter)}, quote = ${literal(quote)}, escape = ${literal(quote)},
  columns = {${cells.map((cell) => `${cell}: 'VARCHAR'`).join(', ')}})
WHERE coalesce(${cells.join(', ')}) IS NOT NULL AND NOT (${isHeader.join(' AND ')})${limit(input.firstRows)})`),
  ).finally(() => Promise.all(copies.map((copy) => rm(copy))));
  const unnamed = names.filter((_, index) => input.header[index] === '');
  for (const name of unnamed) {
    const { filled } = await db.row<{ filled: number }>(`SELECT count(${identifier(name)}) AS filled FROM ${table}`);
    if (filled > 0) continue;
    await db.run(`ALTER TABLE ${table} DROP COLUMN ${identifier(name)}`);
    names.splice(names.indexOf(name), 1);
  }
  return names;
}

export function distinctNames(header: string[]): string[] {
  const taken = new Set<string>();
  return header.map((given, index) => {
    let name = given || `column_${index + 1}`;
    while (taken.has(name.toLowerCase())) name += `_${index + 1}`;
    taken.add(name.toLowerCase());
    return name;
  });
}

/** DuckDB follows the cause of a CSV error with advice about options that `load` does not have. */
async function explainingErrors<T>(path: string, reading: Promise<T>): Promise<T> {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const [cause = ''] = error.message.split(/\s*Possible (?:fixes|Solution)|\n\s*file ?=/i);
    throw new Error(`${path} cannot be read. ${cause.replace(/^(Original Line: .{200}).+$/m, '$1…')}`, {
      cause: error,
    });
  }
}
