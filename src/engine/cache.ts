import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';

export const CACHE = '.hpcnb-cache';

/** Makes a folder, beside the notebook, for files that can be made again. Git ignores it. */
export async function cacheFolder(notebookFolder: string, name: string): Promise<string> {
  const folder = join(notebookFolder, CACHE, name);
  await mkdir(folder, { recursive: true });
  await writeFile(join(notebookFolder, CACHE, '.gitignore'), '*\n');
  return folder;
}
