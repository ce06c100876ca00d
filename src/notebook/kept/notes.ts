import { randomUUID } from 'node:crypto';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { CACHE, cacheFolder } from '../../engine/cache';

/** A text file that the cache keeps for one notebook. */
export class NotebookNote {
  readonly path: string;

  constructor(
    private readonly notebook: string,
    private readonly kind: 'outputs' | 'runs',
  ) {
    this.path = join(dirname(notebook), CACHE, kind, `${basename(notebook)}.json`);
  }

  read(): Promise<string | undefined> {
    return readFile(this.path, 'utf8').catch(() => undefined);
  }

  /** A reader finds the old text or the new, never a part. */
  async write(text: string): Promise<void> {
    const draft = join(await cacheFolder(dirname(this.notebook), this.kind), `${randomUUID()}.draft`);
    try {
      await writeFile(draft, text);
      await rename(draft, this.path);
    } finally {
      await rm(draft, { force: true });
    }
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true });
  }
}
