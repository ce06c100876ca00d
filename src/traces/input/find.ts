import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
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
  const table = info.isDirectory() ? await partsFolder(path, true) : file(path, true);
  if (table) return { candidates: [table], left: [] };

  const names = await visibleEntries(path);
  const wanted = layoutEntries(names);
  const found: Found = { candidates: [], left: [] };
  for (const name of names) {
    const entry = join(path, name);
    const named = wanted !== undefined;
    const candidate =
      (!wanted || wanted.includes(name)) &&
      ((await isFolder(entry)) ? await partsFolder(entry, named) : file(entry, named));
    if (candidate) found.candidates.push(candidate);
    else found.left.push(entry);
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

/** The folder as one table, if it holds the parts that Spark or a partitioned export writes. */
async function partsFolder(path: string, named: boolean): Promise<Candidate | undefined> {
  const names = await visibleEntries(path);
  const isTable =
    PARQUET.test(basename(path)) || names.some((name) => name.startsWith('part-') || PARTITION.test(name));
  const files = isTable && !layoutEntries(names) ? await parts(path) : [];
  return files.length > 0 ? { path, files, parquet: true, named } : undefined;
}

async function parts(folder: string): Promise<string[]> {
  const files: string[] = [];
  for (const name of await visibleEntries(folder)) {
    const path = join(folder, name);
    if (PARTITION.test(name) && (await isFolder(path))) files.push(...(await parts(path)));
    else if (PARQUET.test(name)) files.push(path);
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
