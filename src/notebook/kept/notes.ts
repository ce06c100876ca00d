import { readFile, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { version } from '../../../package.json';
import { CACHE, cacheFolder, cacheSeal } from '../../engine/cache';
import { writeWhole } from '../../engine/replaceFile';
import { hashOf } from '../flow/hash';

export const ENDINGS = { outputs: '.shown', runs: '.json' };

/** A text file that the cache keeps for one notebook. */
export class NotebookNote {
  readonly path: string;

  constructor(
    protected readonly notebook: string,
    private readonly kind: keyof typeof ENDINGS,
  ) {
    this.path = join(dirname(notebook), CACHE, kind, basename(notebook) + ENDINGS[kind]);
  }

  read(): Promise<string | undefined> {
    return readFile(this.path, 'utf8').catch(() => undefined);
  }

  /** A reader finds the old text or the new, never a part. A link that came with the folder is not followed. */
  async write(text: string): Promise<void> {
    await cacheFolder(dirname(this.notebook), this.kind);
    await writeWhole(this.path, (draft) => writeFile(draft, text));
  }

  remove(): Promise<void> {
    return rm(this.path, { force: true });
  }
}

/** A notebook's outputs, which are read back only if this version wrote them in this place, and they are whole. */
export class SavedOutputs extends NotebookNote {
  constructor(notebook: string) {
    super(notebook, 'outputs');
  }

  override async read(): Promise<string | undefined> {
    const [checksum, text] = (await super.read())?.split(/\n(.*)/s) ?? [];
    return text && checksum === (await this.checksumOf(text).catch(() => undefined)) ? text : undefined;
  }

  override async write(text: string): Promise<void> {
    await cacheFolder(dirname(this.notebook), 'outputs');
    await super.write(`${await this.checksumOf(text)}\n${text}`);
  }

  private async checksumOf(text: string): Promise<string> {
    return hashOf(version, await cacheSeal(dirname(this.notebook)), text);
  }
}
