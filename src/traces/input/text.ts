import { dsvFormat } from 'd3-dsv';
import { SqlError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import { fileList, identifier, limit, literal } from '../../engine/sql';
import type { Input, TextLayout } from '../format';
import { formats, recognise } from '../formats';

const DELIMITERS = [',', ';', '\t', '|'];
/** How far down a header is looked for, past titles and blank lines. */
const HEADER_LINES = 30;

/**
 * A text file whose header is the first line that a format recognises, or else its first line.
 * `columns` stands in for a header that the file lacks.
 */
export async function textInput(db: Runner, path: string, columns?: string[], among = formats): Promise<Input> {
  const lines = await firstLines(db, path);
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
    for (const delimiter of DELIMITERS) {
      const fields = first.split(delimiter);
      // `sacct -p` closes each line with a delimiter.
      const header = fields.length === columns.length + 1 && fields.at(-1) === '' ? [...columns, ''] : columns;
      if ([fields, split(first, delimiter)].some(({ length }) => length === header.length))
        return input(header, delimiter, 0);
    }
    throw new Error(
      `${path} has no header, and its first line does not have the ${columns.length} fields of "columns".`,
    );
  }
  const [delimiter = ','] = DELIMITERS.toSorted((a, b) => first.split(b).length - first.split(a).length);
  return input(split(first, delimiter), delimiter, 1);
}

async function firstLines(db: Runner, path: string): Promise<string[]> {
  const rows = await explainingErrors(
    path,
    db.rows<{ line: string | null }>(`FROM read_csv(${fileList([path])}, columns = {line: 'VARCHAR'}, header = false,
      auto_detect = false, delim = chr(1), quote = '', escape = '', strict_mode = false, buffer_size = 4_000_000,
      hive_partitioning = false) LIMIT ${HEADER_LINES}`),
  );
  return rows.map(({ line }) => line ?? '');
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
  const trimmed = cells.map((cell, index) => `nullif(trim(${cell}), '') AS ${identifier(names[index] ?? '')}`);
  // Exports that were joined end to end repeat their header.
  const isHeader = input.header.slice(0, 2).map((name, index) => `c${index} IS NOT DISTINCT FROM ${literal(name)}`);
  await explainingErrors(
    input.path,
    db.define(`CREATE TABLE ${table} AS
SELECT ${trimmed.join(', ')}
FROM read_csv(${fileList(input.files)}, header = false, auto_detect = false, hive_partitioning = false,
  skip = ${layout.skip}, delim = ${literal(layout.delimiter)}, quote = ${literal(quote)}, escape = ${literal(quote)},
  columns = {${cells.map((cell) => `${cell}: 'VARCHAR'`).join(', ')}})
WHERE coalesce(${cells.join(', ')}) IS NOT NULL AND NOT (${isHeader.join(' AND ')})${limit(input.firstRows)}`),
  );
  const unnamed = names.filter((_, index) => input.header[index] === '');
  for (const name of unnamed) {
    const { filled } = await db.row<{ filled: number }>(`SELECT count(${identifier(name)}) AS filled FROM ${table}`);
    if (filled > 0) continue;
    await db.run(`ALTER TABLE ${table} DROP COLUMN ${identifier(name)}`);
    names.splice(names.indexOf(name), 1);
  }
  return names;
}

function distinctNames(header: string[]): string[] {
  const taken = new Set<string>();
  return header.map((given, index) => {
    let name = given || `column_${index + 1}`;
    while (taken.has(name.toLowerCase())) name += `_${index + 1}`;
    taken.add(name.toLowerCase());
    return name;
  });
}

const ADVICE: [sign: RegExp, advice: string][] = [
  [/unicode|utf-?8|utf-?16/i, '\nSave it as UTF-8 text.'],
  [/RFC 4180/, '\nThe usual cause is a mix of CRLF and LF line ends. Save it with one kind.'],
];

/** DuckDB follows the cause of a CSV error with advice about options that `load` does not have. */
async function explainingErrors<T>(path: string, reading: Promise<T>): Promise<T> {
  try {
    return await reading;
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const [cause = ''] = error.message.split(/\s*Possible (?:fixes|Solution)|\n\s*file ?=/i);
    const advice = ADVICE.find(([sign]) => sign.test(cause))?.[1] ?? '';
    throw new Error(`${path} cannot be read. ${cause.replace(/^(Original Line: .{200}).+$/m, '$1…')}${advice}`, {
      cause: error,
    });
  }
}
