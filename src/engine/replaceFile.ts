import { randomUUID } from 'node:crypto';
import { chmod, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

type Write = (draft: string) => Promise<void>;

/** Has `write` make a file, which takes the place of `path` only once it is whole. A full disk leaves the old one. */
export async function writeWhole(path: string, write: Write): Promise<void> {
  const draft = join(dirname(path), `.hpcnb-${randomUUID()}`);
  try {
    await write(draft);
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    if (error instanceof Error && error.message.includes(draft)) error.message = error.message.split(draft).join(path);
    throw error;
  }
}

/** Likewise for a path that a user gave, which keeps its link and its mode. */
export async function replaceFile(path: string, write: Write): Promise<void> {
  const old = await stat(path).catch(() => undefined);
  if (!old) return writeWhole(path, write);
  // A pipe or a device, such as /dev/stdout, must stay what it is.
  if (!old.isFile()) return write(path);
  return writeWhole(await realpath(path), (draft) => write(draft).then(() => chmod(draft, old.mode)));
}

export function replaceContent(path: string, content: string | Uint8Array): Promise<void> {
  return replaceFile(path, (draft) => writeFile(draft, content));
}
