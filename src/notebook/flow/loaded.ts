import { stat } from 'node:fs/promises';
import { dirname, sep } from 'node:path';
import type { Trace } from '../../traces/load';
import { resolveFrom } from '../sql/paths';
import { isUrl, NOT_DATA, type Watch } from './files';

/**
 * What to watch for a loaded trace: the files that were read, those that were left and may become readable, the
 * entries of their folders, and any other file that the step's options name, such as a schema.
 */
export async function watchesOf(trace: Trace, given: string[], folder: string, scratch: string): Promise<Watch[]> {
  const named = given.filter((text) => text && !isUrl(text)).map((text) => resolveFrom(folder, text));
  const read = trace.inputs.flatMap(({ input }) => input.files);
  const paths = new Set([...named, ...read, ...trace.left.filter((path) => !NOT_DATA.test(path))]);
  const roots = [...named, ...trace.inputs.map(({ input }) => input.path)];
  const isInside = (path: string): boolean => roots.some((root) => `${path}${sep}`.startsWith(`${root}${sep}`));
  // A set also visits what is added to it.
  for (const path of paths) if (isInside(dirname(path))) paths.add(dirname(path));

  const watches: Watch[] = [];
  for (const path of [...paths].sort()) {
    // The demo trace is made anew in each session, and always the same.
    if (path.startsWith(scratch + sep)) continue;
    const info = await stat(path).catch(() => undefined);
    if (info?.isDirectory() && !read.includes(path)) watches.push({ path, listing: true });
    else if (info ?? !named.includes(path)) watches.push({ path });
  }
  return watches;
}
