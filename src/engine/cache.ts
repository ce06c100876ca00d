import { lstat, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export const CACHE = '.hpcnb-cache';

/** Makes a folder, beside the notebook, for files that can be made again. Git ignores it. */
export async function cacheFolder(notebookFolder: string, name: string): Promise<string> {
  const folder = join(notebookFolder, CACHE, name);
  await mkdir(folder, { recursive: true });
  await writeFile(ignoreFile(notebookFolder), '*\n', { flag: 'wx' }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw error;
  });
  return folder;
}

/** Goes into the checksum of what is kept, so that a cache which was copied, unpacked or cloned is never believed. */
export async function cacheSeal(notebookFolder: string): Promise<string> {
  const { ino, ctimeNs } = await lstat(ignoreFile(notebookFolder), { bigint: true });
  return `${ino} ${ctimeNs}`;
}

function ignoreFile(notebookFolder: string): string {
  return join(notebookFolder, CACHE, '.gitignore');
}
