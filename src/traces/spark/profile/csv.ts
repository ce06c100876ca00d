import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { EXPORT_MARK } from '../../../engine/parquet/exportMark';
import { originalText } from '../../../engine/results/text';
import type { Runner } from '../../../engine/runner';
import { fileList, identifier, literal } from '../../../engine/sql';
import { firstLines } from '../../input/lines';
import type { ColumnSchema } from '../../schema/types';
import { maskedText } from '../secrets';

/** Files with one header. */
export interface Csv {
  files: string[];
  header: string[];
  /** Their rows, all as text, with `hpcnb_file` and `hpcnb_folder`. */
  rows: string;
}

/** How many empty rows may lie above a header. */
const MOST_ABOVE = 20;
const FILLED = '[^,;\\s"]';

/** Groups files by their header, which gets the letter case of the `known` names. */
export async function byHeader(db: Runner, files: string[], known: string[]): Promise<Csv[]> {
  const groups = new Map<string, string[]>();
  for (const file of files) {
    const isOurs = ['../..', '../../..'].some((up) => existsSync(join(file, up, EXPORT_MARK)));
    const lines = await firstLines(db, file, MOST_ABOVE + 1);
    const skip = Math.max(
      0,
      lines.findIndex((line) => line.match(FILLED)),
    );
    const kind = JSON.stringify([lines[skip] ?? '', skip, isOurs]);
    groups.set(kind, [...(groups.get(kind) ?? []), file]);
  }
  return [...groups].map(([kind, files]) => {
    const [line, skip, isOurs] = JSON.parse(kind) as [string, number, boolean];
    // A spreadsheet may have saved the file again. No column's name holds any of these.
    const delimiter = /[,;\t]/.exec(line)?.[0] ?? ',';
    const header = line
      .split(delimiter)
      .map((name, index) => name.trim().replace(/^"(.*)"$/, '$1') || `column${index + 1}`)
      .map(
        (name) =>
          known.find((each) => each.toLowerCase() === name.toLowerCase()) ?? name.replace(/^appIndex_/i, 'appIndex_'),
      );
    // In the first release's status file nothing is quoted, and the last field may hold commas.
    const loose = delimiter === ',' && header.includes('AppID') && header.at(-1) === 'Description';
    const read = (
      columns: string[],
      dialect: string,
    ): string => `read_csv(${fileList(files)}, auto_detect = false, header = true, skip = ${skip},
      ${dialect}, allow_quoted_nulls = false, hive_partitioning = false, filename = 'hpcnb_file', max_line_size = ${2 ** 24},
      buffer_size = ${2 ** 24}, columns = {${columns.map((name) => `${literal(name)}: 'VARCHAR'`).join(', ')}})`;
    const fields = `regexp_extract(line, '^(.*?),(SUCCESS|FAILURE|SKIPPED|UNKNOWN),([^,]*),(.*)$', ['Event Log', 'Status', 'AppID', 'Description'])`;
    const from = loose
      ? `(SELECT unnest(${fields}), hpcnb_file FROM ${read(['line'], "delim = chr(1), quote = ''")} WHERE regexp_matches(line, '${FILLED}'))`
      : `${read(header, `delim = ${literal(delimiter)}, quote = '"', escape = '"'`)}
      WHERE ${header.map((name) => `${identifier(name)} <> ''`).join(' OR ')}`;
    // Our own export guards text against spreadsheets.
    const cells = isOurs ? `${originalText('COLUMNS(*)')} AS '\\0'` : '*';
    return { files, header, rows: `SELECT ${cells}, ${folderOf('hpcnb_file')} AS hpcnb_folder FROM ${from}` };
  });
}

const folderOf = (path: string): string => String.raw`regexp_replace(${path}, '[/\\][^/\\]*$', '')`;

export function refuseMissing({ files, header }: Csv, wanted: string[]): void {
  const missing = wanted.filter((name) => !header.includes(name));
  if (missing.length === 0) return;
  throw new Error(
    `${files[0]} lacks the column ${missing[0]}. Its first line must name the columns as the profiler writes it.`,
  );
}

const present = (name: string): string => `nullif(nullif(trim(${identifier(name)}), ''), 'null')`;

/** The profiler writes at most two decimals, so a comma before three digits is no decimal comma, and is refused. */
const withPoint = (value: string): string => String.raw`regexp_replace(${value}, '^(-?\d+),(\d\d?)$', '\1.\2')`;

export function cell(name: string, type: string): string {
  if (type === 'VARCHAR') return maskedText(name === 'Potential Problems' ? present(name) : identifier(name));
  const value = type === 'DOUBLE' ? withPoint(present(name)) : present(name);
  const fits = type === 'BIGINT' ? `regexp_full_match(${value}, '-?\\d+')` : 'true';
  return `CASE WHEN ${value} IS NOT NULL THEN coalesce(CASE WHEN ${fits} THEN try_cast(${value} AS ${type}) END,
    error(hpcnb_file || ${literal(` has in ${name} "`)} || ${maskedText(value)} || '", which is no ${type}.')) END`;
}

/** Columns that later releases added, as numbers or truth values where all their values are such. */
export async function typed(db: Runner, { rows }: Csv, names: string[]): Promise<ColumnSchema[]> {
  if (names.length === 0) return [];
  const all = (name: string, pattern: string): string =>
    `bool_and(regexp_full_match(${present(name)}, '${pattern}')) IS NOT FALSE`;
  const tests = names.map(
    (name) =>
      `CASE WHEN ${all(name, '-?\\d{1,18}')} THEN 'BIGINT' WHEN ${all(name, 'true|false')} THEN 'BOOLEAN' ELSE 'VARCHAR' END`,
  );
  const { types } = await db.row<{ types: string[] }>(`SELECT [${tests.join(', ')}] AS types FROM (${rows})`);
  return names.map((name, index) => ({ name, type: types[index] ?? 'VARCHAR' }));
}
