import { createReadStream, createWriteStream } from 'node:fs';
import { mkdtemp, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type { Runner } from '../engine/runner';

export const STDIN = '/dev/stdin';

/** `path`, or a copy in the scratch folder if it is a pipe. Inputs are read more than once, and a pipe would then be empty. */
export async function rereadable(db: Runner, path: string): Promise<string> {
  if (path !== STDIN && !(await stat(path).catch(() => undefined))?.isFIFO()) return path;
  const copy = join(await mkdtemp(join(db.database.scratch, 'piped-')), basename(path));
  const source = path === STDIN ? process.stdin : createReadStream(path);
  await pipeline(source, createWriteStream(copy), { signal: db.task.signal });
  return copy;
}
