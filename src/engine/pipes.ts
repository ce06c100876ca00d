import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, existsSync } from 'node:fs';
import { mkdir, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { writeWhole } from './replaceFile';
import type { Runner } from './runner';

const STDIN = '/dev/stdin';

/** `path`, or a copy in the scratch folder if it is a pipe. Inputs are read more than once, and a pipe would then be empty. */
export async function rereadable(db: Runner, path: string): Promise<string> {
  if (path !== STDIN && !(await stat(path).catch(() => undefined))?.isFIFO()) return path;
  const copy = join(db.database.scratch, `piped-${createHash('sha256').update(path).digest('hex')}`, basename(path));
  // Only a named pipe can be filled again.
  if (/^\/(dev\/(stdin$|fd\/)|proc\/)/.test(path) && existsSync(copy)) return copy;
  await mkdir(dirname(copy), { recursive: true });
  const source = path === STDIN ? process.stdin : createReadStream(path);
  await writeWhole(copy, (draft) => pipeline(source, createWriteStream(draft), { signal: db.task.signal }));
  return copy;
}
