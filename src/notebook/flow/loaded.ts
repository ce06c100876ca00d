import { readdir, stat } from 'node:fs/promises';
import { dirname, join, sep } from 'node:path';
import type { Trace } from '../../traces/load';
import { isWithin, resolveFrom } from '../sql/paths';
import { isUrl, NOT_DATA, type Watch } from './files';

/** A partition or a Parquet table, below which `load` takes parts at any depth. */
const HOLDS_PARTS = /=|\.(parquet|parq|pq)$/i;

/**
 * What to watch for a loaded trace: the files that were read, those that were left and may become readable, the
 * entries of their folders, and any other file that the step's options name, such as a schema.
 */
export async function watchesOf(trace: Trace, given: string[], folder: string, scratch: string): Promise<Watch[]> {
  const named = given.filter((text) => text && !isUrl(text)).map((text) => resolveFrom(folder, text));
  const read = trace.inputs.flatMap(({ input: { files, emptyFiles = [] } }) => [...files, ...emptyFiles]);
  const paths = new Set([...named, ...read, ...trace.left.filter((path) => !NOT_DATA.test(path))]);
  const roots = [...named, ...trace.inputs.map(({ input }) => input.path)];
  const isInside = (path: string): boolean => roots.some((root) => isWithin(path, root));
  // A set also visits what is added to it.
  for (const path of paths) if (isInside(dirname(path))) paths.add(dirname(path));

  const files = new Set(read);
  const watches: Watch[] = [];
  for (const path of paths) {
    // The demo trace is made anew in each session, and always the same.
    if (path.startsWith(scratch + sep)) continue;
    const info = await stat(path).catch(() => undefined);
    if (info?.isDirectory() && !files.has(path)) {
      watches.push({ path, listing: true });
      // A partition that is still empty has no file to lead to it.
      for (const entry of await readdir(path, { withFileTypes: true }).catch(() => [])) {
        const below = join(path, entry.name);
        const isPartition = below
          .split(sep)
          .slice(-2)
          .some((name) => HOLDS_PARTS.test(name));
        if (entry.isDirectory() && isPartition && !NOT_DATA.test(below)) paths.add(below);
      }
    } else if (info ?? !named.includes(path)) watches.push({ path });
  }
  return watches.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Whether a watched folder has an entry that came after a time, in milliseconds, and leads to none of `except`. */
export async function gainedSince(watches: Watch[], time: number, except: string[]): Promise<boolean> {
  const isNew = async (path: string): Promise<boolean> => {
    const changed = Math.floor((await stat(path).catch(() => undefined))?.ctimeMs ?? 0);
    return changed > time && changed <= Date.now();
  };
  for (const { path, listing } of watches) {
    if (!listing || !(await isNew(path))) continue;
    for (const name of await readdir(path).catch(() => []))
      if (
        !NOT_DATA.test(name) &&
        !except.some((file) => isWithin(file, join(path, name))) &&
        (await isNew(join(path, name)))
      )
        return true;
  }
  return false;
}
