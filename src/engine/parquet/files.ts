import { open, readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { stampOf } from '../fileStamp';

export interface PartFile {
  path: string;
  bytes: number;
  stamp: string;
}

/** What is on disk at a path. It differs after any change to the data. */
export interface Listing {
  isFolder: boolean;
  parts: PartFile[];
  /** Entries that are neither parts nor a writer's bookkeeping. */
  left: string[];
}

/** Hive and Impala give their parts no extension. */
const PART = /\.(parquet|parq|pq)$|^(part-)?[\da-f]+[-_][^.]*$/i;
const PARTITION = /^[^=]+=/;
const inNumberOrder = new Intl.Collator('en', { numeric: true }).compare;

export async function listParts(path: string): Promise<Listing> {
  const info = await stat(path).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'ENOENT' ? new Error(`${basename(path)} no longer exists.`) : error;
  });
  const isFolder = info.isDirectory();
  const { paths, left } = isFolder ? await walk(path) : { paths: [path], left: [] };
  const parts = paths.map(async (part) => {
    const state = await stat(part, { bigint: true });
    return { path: part, bytes: Number(state.size), stamp: stampOf(state) };
  });
  return { isFolder, parts: await Promise.all(parts), left };
}

async function walk(folder: string): Promise<{ paths: string[]; left: string[] }> {
  const names = await readdir(folder);
  if (names.includes('_delta_log')) {
    throw new Error(`${basename(folder)} is a Delta table, whose parts can hold deleted rows. Open one of its files.`);
  }
  const found = { paths: [] as string[], left: [] as string[] };
  for (const name of names.filter((each) => !/^(\.|_[^=]*$)/.test(each)).sort(inNumberOrder)) {
    const path = join(folder, name);
    const isPart = PART.test(name);
    if ((isPart || PARTITION.test(name)) && (await stat(path)).isDirectory()) {
      const below = PARTITION.test(name) ? await walk(path) : { paths: [], left: [path] };
      found.paths.push(...below.paths);
      found.left.push(...below.left);
    } else {
      (isPart ? found.paths : found.left).push(path);
    }
  }
  return found;
}

/** What is wrong with a file, going by its first and last bytes, as the rest of a sentence that starts with its name. */
export async function diagnose({ path, bytes }: PartFile): Promise<string | undefined> {
  if (bytes === 0) return 'is empty (0 bytes). Write or copy it again.';
  const file = await open(path);
  try {
    const read = async (position: number, length: number): Promise<string> => {
      const { buffer, bytesRead } = await file.read(Buffer.alloc(length), 0, length, Math.max(0, position));
      return buffer.toString('latin1', 0, bytesRead);
    };
    const [start, end] = [await read(0, 64), await read(bytes - 4, 4)];
    if (start.startsWith('version https://git-lfs')) return 'is a Git LFS pointer. Run "git lfs pull" to get the data.';
    if (end === 'PARE') return ENCRYPTED;
    if (!/^PAR[1E]/.test(start)) return `is not a Parquet file: it ${lookalike(start)}.`;
    if (end !== 'PAR1' || bytes < 12)
      return 'is cut short: its footer is missing. Copy it again, or let its writer finish.';
    return undefined;
  } finally {
    await file.close();
  }
}

export const ENCRYPTED = 'is encrypted. Decrypt it with the tool and key that wrote it.';

const LOOKALIKES: [string, string][] = [
  ['\x1f\x8b', 'gzip data'],
  ['PK', 'a zip archive'],
  ['ARROW1', 'an Arrow file'],
  ['ORC', 'an ORC file'],
  ['<', 'a web page'],
];

function lookalike(start: string): string {
  const known = LOOKALIKES.find(([magic]) => start.startsWith(magic))?.[1];
  const kind = known ?? (/^[\t\n\r -~]*$/.test(start) ? 'plain text' : undefined);
  return kind ? `looks like ${kind}` : 'does not start with PAR1';
}
