import { sum } from 'es-toolkit';
import { basename, join, relative } from 'node:path';
import { firstOf } from '../../protocol/counted';
import type { TableColumn } from '../../protocol/table';
import { SqlError } from '../errors';
import { countRows, tableColumn } from '../results/table';
import type { Runner } from '../runner';
import { fileList, readFiles } from '../sql';
import { diagnose, ENCRYPTED, type Listing, type PartFile } from './files';
import { int96Unit } from './int96';
import { copyWithMapsAsLists } from './keyOnlyMaps';
import { partitionOptions } from './partitions';

export interface Part extends PartFile {
  rows: number;
  /** The rows of all earlier parts. */
  before: number;
}

/** A Parquet file, or a folder of parts that have the same columns. */
export interface Dataset {
  path: string;
  parts: Part[];
  rows: number;
  columns: TableColumn[];
  /** Named options of `read_parquet`, as SQL. */
  options: string[];
  /** The columns that are INT96 times read as microseconds. */
  int96: Set<number>;
  /** What the user should know about how the data is read. */
  notices: string[];
}

/** Reads the footers. Fails with a message that names the file and what is wrong with it. */
export async function openDataset(db: Runner, path: string, listing: Listing): Promise<Dataset> {
  const { isFolder, parts, left } = listing;
  const [first] = parts;
  const name = (part: string): string => relative(path, part) || basename(part);
  if (!first) throw new Error(`${basename(path)} holds no Parquet parts. Open a file in it, or one of its folders.`);
  try {
    const dataset = await readFooters(db, path, listing, name);
    if (left.length > 0) dataset.notices.push(`Not read: ${firstOf(left.map(name), 5)}.`);
    return dataset;
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const copy = join(db.database.scratch, 'lists.parquet');
    if (!isFolder && error.message.includes('MAP_KEY_VALUE') && (await copyWithMapsAsLists(first, copy))) {
      const dataset = await readFooters(db, path, { ...listing, parts: [{ ...first, path: copy }] }, name);
      return { ...dataset, notices: [...dataset.notices, 'A map that has no values shows as a list of its keys.'] };
    }
    for (const part of parts) {
      const fault = (await diagnose(part)) ?? (await footerFault(db, part));
      if (fault) throw new Error(`${name(part.path)} ${fault}`, { cause: error });
    }
    throw new Error(`${basename(path)} cannot be read. ${error.message}`, { cause: error });
  }
}

export function scanOf(paths: string[], options: string[]): string {
  return `read_parquet(${[fileList(paths), ...options].join(', ')})`;
}

async function readFooters(
  db: Runner,
  path: string,
  listing: Listing,
  name: (part: string) => string,
): Promise<Dataset> {
  const paths = listing.parts.map((part) => part.path);
  const firstOnly = paths.slice(0, 1);
  const rows = await rowsOfParts(db, paths, name);
  await refuseMixedSchemas(db, paths, name);

  // Without `can_have_nan`, statistics that leave NaN out would hide it from some filters and not from others.
  const options = [...partitionOptions(path, listing.isFolder ? paths : []), 'can_have_nan = true'];
  const times = await db.rows<{ name: string }>(
    `SELECT name FROM parquet_schema(${fileList(firstOnly)}) WHERE type = 'INT96'`,
  );
  const { nanoseconds, notice } = times.length > 0 ? await int96Unit(db, paths) : { nanoseconds: false };
  if (nanoseconds) options.push("int96_as = 'timestamp_ns'");
  const columns = (await db.columns(`FROM ${scanOf(firstOnly, options)}`)).map((each) =>
    tableColumn(each.name, each.type),
  );
  const int96 = columns.flatMap((column, index) =>
    column.type === 'TIMESTAMP' && times.some((time) => time.name === column.name) ? index : [],
  );

  let total = 0;
  const parts = listing.parts.map((part, index) => {
    const before = total;
    total += rows[index] ?? 0;
    return { ...part, rows: total - before, before };
  });
  return { path, parts, rows: total, columns, options, int96: new Set(int96), notices: notice ? [notice] : [] };
}

async function rowsOfParts(db: Runner, paths: string[], name: (part: string) => string): Promise<number[]> {
  const footers = await db.rows<{ file: string; rows: number; cipher: string | null }>(
    `SELECT file_name AS file, num_rows AS rows, encryption_algorithm AS cipher FROM parquet_file_metadata(${fileList(paths)})`,
  );
  const encrypted = footers.find(({ cipher }) => cipher);
  if (encrypted) throw new Error(`${name(encrypted.file)} ${ENCRYPTED}`);
  const count = (some: string[]): Promise<number> => countRows({ db, sql: readFiles(some) });
  const stated = new Map(footers.map(({ file, rows }) => [file, rows]));
  const rows = paths.map((path) => stated.get(path) ?? 0);
  if (sum(rows) === (await count(paths))) return rows;
  // Some writers leave the footer's total at 0. A count goes by the row groups.
  for (const [index, path] of paths.entries()) rows[index] = await count([path]);
  return rows;
}

/** DuckDB would cast every part to the first one's types, which can round values, and drop its other columns. */
async function refuseMixedSchemas(db: Runner, paths: string[], name: (part: string) => string): Promise<void> {
  if (paths.length === 1) return;
  const kinds = await db.rows<{ file: string; fields: string[] }>(`
    SELECT min(file_name) AS file, fields FROM (
      SELECT file_name, list(concat_ws(' ', name, duckdb_type, if(type = 'INT96', '(INT96)', NULL)) ORDER BY column_id) AS fields
      FROM parquet_schema(${fileList(paths)}) WHERE column_id > 0 GROUP BY file_name)
    GROUP BY fields ORDER BY file LIMIT 2`);
  const [one, other] = kinds;
  if (!one || !other) return;
  const at = [...one.fields, ''].findIndex((field, index) => field !== other.fields[index]);
  const [has, otherHas] = kinds.map(({ file, fields }) => `${name(file)} has ${fields[at] ?? 'no more columns'}`);
  throw new Error(
    `The parts have different schemas: where ${has}, ${otherHas}. ` +
      'Open one part, or read them in a notebook with read_parquet(..., union_by_name = true).',
  );
}

async function footerFault(db: Runner, { path }: PartFile): Promise<string | undefined> {
  try {
    await db.columns(`FROM ${readFiles([path])}`);
    return undefined;
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    return /encrypt/i.test(error.message.replace(path, ''))
      ? ENCRYPTED
      : `has a footer that cannot be read: ${error.message}`;
  }
}
