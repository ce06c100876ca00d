import type { Runner } from '../../engine/runner';
import { identifier, literal, selectList } from '../../engine/sql';
import { counted } from '../../protocol/counted';
import type { Input, TextLayout } from '../format';
import { byteLinesOf, decoded, firstLines } from '../input/lines';
import { distinctNames, HEADER_LINES } from '../input/text';
import { readLines, scratchCopy, tidied } from '../input/tidy';
import { exportCommand, isFreeText, isJobId } from './fields';
import { HELD_BREAK, HELD_DELIMITER, Mender } from './mend';

/** Between the fields of a scratch copy that was made of another shape. */
export const SEPARATOR = '\x1D';

/** Any shape of export as a query with sacct's fields, all text. */
export interface Records {
  query: string;
  /** The same, but quicker as it leaves out most steps. */
  jobs?: string;
  /** Where there is one, the query's `hpcnb_broken` marks the lines that are no whole record, and this reads those too. */
  mend?: () => Promise<Records>;
  notes?: string[];
}

/** Whether a file is as sacct wrote it. One that a spreadsheet or a person has saved is read as any other table. */
export async function isVerbatim(db: Runner, { path, header }: Input, text: TextLayout): Promise<boolean> {
  const { delimiter, skip, quotedHeader, jsonLines } = text;
  if (!header.some(isJobId)) return false;
  if (jsonLines || quotedHeader || delimiter === ',' || header.slice(0, -1).includes('')) return false;
  const lines = (await firstLines(db, path, skip + HEADER_LINES)).slice(Math.max(skip - 1, 0));
  const rows = lines.map((line) => line.split(delimiter));
  const isPadded = (cell: string, index: number): boolean =>
    !isFreeText(header[index] ?? '') && /^ +\S|\S +$/.test(cell);
  const isQuoted = (cell: string): boolean => /^[;\t]$/.test(delimiter) && cell.startsWith('"');
  return !rows.some((cells) => cells.some(isQuoted) || (cells.length === header.length && cells.some(isPadded)));
}

/** The output of `sacct -P` or `sacct -p`. */
export async function readDelimited(db: Runner, input: Input, { delimiter, skip }: TextLayout): Promise<Records> {
  const { path, header } = input;
  const queries = (file: string, options = {}): Records => ({
    query: splitLines(file, header, delimiter, options),
    jobs: splitLines(file, header, delimiter, { ...options, jobsOnly: true }),
  });
  return {
    ...queries(await tidied(db, path), { skip, checksId: isJobId(header[0] ?? '') }),
    async mend() {
      const mender = new Mender(path, header, delimiter, skip);
      const copy = await scratchCopy(
        db,
        path,
        'mended',
        mended(mender, byteLinesOf(db, path), skip, header.join(delimiter)),
      );
      const { length, 0: first } = mender.ambiguous;
      const note =
        `In ${counted(length, 'record')}, the first on line ${first}, "${delimiter}" could belong to several ` +
        `fields of free text. Those values are NULL. To keep them, export with: ${exportCommand(header.filter(Boolean))} --delimiter='^|^'`;
      return { ...queries(copy), notes: length > 0 ? [note] : [] };
    },
  };
}

async function* mended(
  mender: Mender,
  batches: AsyncIterable<string[]>,
  skip: number,
  heading: string,
): AsyncGenerator<string> {
  for await (const lines of batches) {
    const records = lines.slice(skip).map((line) => mender.add(line === heading ? '' : decoded(line)));
    yield records.join('');
    skip = Math.max(skip - lines.length, 0);
  }
  yield mender.finish();
}

/** A query for the fields of a file's lines. Where only one field is free text, surplus pieces belong to it. */
export function splitLines(
  file: string,
  header: string[],
  delimiter: string,
  { skip = 0, checksId = false, jobsOnly = false } = {},
): string {
  const names = distinctNames(header);
  const mark = literal(delimiter);
  const [free = header.length, ...rivals] = header.flatMap((field, index) => (isFreeText(field) ? index : []));
  const absorbs = free < header.length && rivals.length === 0;
  const fromEnd = (index: number): number => index - header.length;
  const cell = (index: number): string => {
    if (!absorbs || index < free) return `cells[${index + 1}]`;
    if (index > free) return `cells[${fromEnd(index)}]`;
    return `CASE WHEN len(cells) = ${header.length} THEN cells[${index + 1}]
      ELSE array_to_string(cells[${index + 1}:${fromEnd(index)}], ${mark}) END`;
  };
  const restored = (text: string): string =>
    `replace(replace(${text}, chr(${HELD_DELIMITER.charCodeAt(0)}), ${mark}), chr(${HELD_BREAK.charCodeAt(0)}), chr(10))`;
  const columns = header.flatMap((field, index) =>
    field
      ? `nullif(${isFreeText(field) ? restored(cell(index)) : cell(index)}, '') AS ${identifier(names[index] ?? '')}`
      : [],
  );
  // The rest of a record that a line break has cut can have as many pieces as a whole one.
  const startsBadly = checksId ? " OR line < '0' OR line >= ':'" : '';
  // Exports that were joined end to end repeat their header.
  const others = [header.join(delimiter), delimiter.repeat(header.length - 1)].map(
    (other) => `line <> ${literal(other)}`,
  );
  const isBroken = `len(cells) ${absorbs ? '<' : '<>'} ${header.length}${startsBadly}`;
  // Most steps show in the first few characters of their line, which then need not be split.
  const isSkipped = jobsOnly && isJobId(header[0] ?? '');
  const noSteps = isSkipped ? String.raw` AND NOT regexp_matches(line, '^[\d_+]+\.(batch|extern|\d+)\W')` : '';
  return `SELECT ${selectList([...columns, `${isBroken} AS hpcnb_broken`])}
FROM (SELECT line, string_split(line, ${mark}) AS cells FROM ${readLines(file, skip)} WHERE ${others.join(' AND ')}${noSteps})`;
}
