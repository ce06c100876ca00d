import { existsSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { EXPORT_MARK } from '../../engine/parquet/exportMark';
import { formats } from '../formats';

/** A file, or a folder of Parquet parts. */
export interface Candidate {
  path: string;
  files: string[];
  parquet: boolean;
  /** Whether the user named it, rather than the folder that it is in. */
  named: boolean;
}

export interface Found {
  candidates: Candidate[];
  /** Entries of a folder that are not read. */
  left: string[];
}

const PARQUET = /\.(parquet|parq|pq)$/i;
const PARTITION = /^[^=]+=/;

/** What there is to read at a path. */
export async function findCandidates(path: string): Promise<Found> {
  const info = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? new Error(`There is no file or folder ${path}.`) : error;
  });
  if (!info.isDirectory()) return { candidates: [file(path, true)], left: [] };

  const { table, rest, skipped } = await splitFolder(path, true);
  const wanted = layoutEntries(rest);
  const found: Found = { candidates: table ? [table] : [], left: skipped };
  for (const name of rest) {
    const entry = join(path, name);
    const named = wanted !== undefined;
    if (wanted && !wanted.includes(name)) found.left.push(entry);
    else if (!(await isFolder(entry))) found.candidates.push(file(entry, named));
    else {
      // An export has the columns of a job table, and would add a job for each of its rows.
      const inner = existsSync(join(entry, EXPORT_MARK)) ? undefined : await splitFolder(entry, named);
      if (inner?.table) {
        found.candidates.push(inner.table);
        found.left.push(...inner.skipped, ...inner.rest.map((each) => join(entry, each)));
      } else found.left.push(entry);
    }
  }
  return found;
}

function file(path: string, named: boolean): Candidate {
  return { path, files: [path], parquet: PARQUET.test(path), named };
}

/** The entries to take from a folder that has a format's layout. Of two copies of a table, Parquet wins. */
function layoutEntries(names: string[]): string[] | undefined {
  const entry = (table: string): string | undefined =>
    [`${table}.parquet`, table, `${table}.csv`].find((name) => names.includes(name));
  const layout = formats.find(({ folder }) => folder?.required.every(entry))?.folder;
  return layout && [...layout.required, ...layout.optional].flatMap((table) => entry(table) ?? []);
}

interface Split {
  /** The parts that Spark or a partitioned export writes, as one table. */
  table: Candidate | undefined;
  /** The names of the folder's other entries. */
  rest: string[];
  /** Files among the parts that are not Parquet. */
  skipped: string[];
}

async function splitFolder(path: string, named: boolean): Promise<Split> {
  const names = await visibleEntries(path);
  const whole = { table: undefined, rest: names, skipped: [] };
  if (layoutEntries(names)) return whole;
  const isTable = PARQUET.test(basename(path));
  const below: string[] = [];
  const rest: string[] = [];
  for (const name of names) {
    const entry = join(path, name);
    const isPart = PARQUET.test(name) && (isTable || name.startsWith('part-'));
    if (isPart) below.push(entry);
    else if ((isTable || PARTITION.test(name)) && (await isFolder(entry))) below.push(...(await filesBelow(entry)));
    else rest.push(name);
  }
  const files = below.filter((each) => PARQUET.test(each));
  if (files.length === 0) return whole;
  return { table: { path, files, parquet: true, named }, rest, skipped: below.filter((each) => !PARQUET.test(each)) };
}

async function filesBelow(folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const name of await visibleEntries(folder)) {
    const path = join(folder, name);
    if (!PARQUET.test(name) && (await isFolder(path))) files.push(...(await filesBelow(path)));
    else files.push(path);
  }
  return files;
}

/** Without checksums, `_SUCCESS` and the like. */
async function visibleEntries(folder: string): Promise<string[]> {
  return (await readdir(folder)).filter((name) => !/^[._]/.test(name)).sort();
}

async function isFolder(path: string): Promise<boolean> {
  return (await stat(path)).isDirectory();
}
