import { createHash, randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { CACHE, cacheFolder, cacheSeal } from '../../engine/cache';
import { fileStamp } from '../../engine/fileStamp';
import { parseBytes } from '../../engine/limits';
import { ifAbsent } from '../flow/files';
import { ENDINGS } from './notes';

const NAME = 'checkpoints';
/** The folder may be a link to one that holds other files, and those are never removed. */
const OURS = /^[\da-f]{32}\.[\da-f-]{32,36}\.(parquet|draft)$/;
const DEFAULT_LIMIT = '10GB';
/** A draft that nothing has written to for this long was left by a process that died. */
const ABANDONED_MS = 3600_000;

/** A checkpoint could not be read, so its table has to be computed after all. */
export class LostCheckpoint extends Error {
  constructor(readonly path: string) {
    super(`${path} cannot be read.`);
  }
}

/**
 * The checkpoint files of a folder's notebooks, which any number of processes can share. Each is named
 * `KEY.CHECKSUM.parquet`, and gets that name in one step once it is whole.
 */
export class Shelf {
  private readonly path: string;
  /** The state of each file when its checksum was last found right. */
  private readonly checked = new Map<string, string>();

  constructor(
    private readonly folder: string,
    private readonly limit?: () => string | undefined,
  ) {
    this.path = join(folder, CACHE, NAME);
  }

  /** The file of a key, if there is a sound one. A damaged one is removed. */
  async find(key: string): Promise<string | undefined> {
    for (const name of await readdir(this.path).catch(() => [])) {
      const [start, checksum, end] = name.split('.');
      if (start !== key || end !== 'parquet') continue;
      const path = join(this.path, name);
      if (await this.isSound(path, checksum).catch(() => false)) return path;
      await this.remove(path);
    }
    return undefined;
  }

  /** Has `write` make the file of a key, and makes room for it. */
  async add(key: string, write: (draft: string) => Promise<void>): Promise<void> {
    const limit = parseBytes(this.limit?.() ?? DEFAULT_LIMIT, 'checkpoint');
    const draft = join(await cacheFolder(this.folder, NAME), `${key}.${randomUUID()}.draft`);
    try {
      await write(draft);
      if ((await stat(draft)).size > limit) throw new Error('it is larger than the limit for checkpoints');
      await rename(draft, join(this.path, `${key}.${await this.checksumOf(draft)}.parquet`));
    } finally {
      await this.remove(draft);
    }
    await this.trim(limit);
  }

  /** Puts a file last in the line for removal. A folder that is read-only keeps its order. */
  async touch(path: string): Promise<void> {
    await utimes(path, new Date(), new Date()).catch(() => undefined);
  }

  async remove(path: string): Promise<void> {
    this.checked.delete(path);
    await rm(path, { force: true }).catch(() => undefined);
  }

  private async isSound(path: string, checksum: string | undefined): Promise<boolean> {
    const state = await fileStamp(path);
    if (this.checked.get(path) !== state && (await this.checksumOf(path)) !== checksum) return false;
    this.checked.set(path, state);
    return true;
  }

  private async checksumOf(path: string): Promise<string> {
    const hash = createHash('sha256').update(await cacheSeal(this.folder));
    for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20 })) hash.update(chunk as Buffer);
    return hash.digest('hex').slice(0, 32);
  }

  private async trim(limit: number): Promise<void> {
    const files = [];
    for (const name of (await readdir(this.path)).filter((each) => OURS.test(each))) {
      const info = await stat(join(this.path, name)).catch(() => undefined);
      if (info) files.push({ path: join(this.path, name), bytes: info.size, used: info.mtimeMs });
    }
    let total = 0;
    for (const { path, bytes, used } of files.sort((a, b) => b.used - a.used)) {
      const goes = path.endsWith('.draft') ? Date.now() - used > ABANDONED_MS : (total += bytes) > limit;
      if (goes) await this.remove(path);
    }
  }
}

/** Removes the checkpoints and saved outputs of a folder's notebooks. */
export async function clearKept(folder: string): Promise<void> {
  for (const kind of [NAME, 'outputs']) {
    const path = join(folder, CACHE, kind);
    for (const name of await readdir(path).catch(ifAbsent([])))
      if (OURS.test(name) || name.endsWith(ENDINGS.outputs)) await rm(join(path, name), { force: true });
  }
}
