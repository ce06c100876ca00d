import { cp, mkdir, readdir, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join, sep } from 'node:path';
import { EXPORT_MARK as MANIFEST } from '../../engine/parquet/exportMark';

const OWNER = '_owner.json';

interface Manifest {
  /** Stands for the inputs and options; only an export with the same key can reuse the parts. */
  key: string;
  parts: string[];
}

/** The folder of an export. Parts gather in a hidden folder beside it, which takes its place once all are there. */
export class ExportFolder {
  /** Where parts are written. */
  readonly staging: string;
  private readonly replaced: string;

  private constructor(
    readonly path: string,
    private readonly key: string,
  ) {
    this.staging = join(dirname(path), `.${basename(path)}.partial`);
    this.replaced = join(dirname(path), `.${basename(path)}.replaced`);
  }

  /** Refuses a place that holds anything but an earlier export. Keeps the parts of an interrupted one with this key. */
  static async claim(path: string, key: string): Promise<ExportFolder> {
    await mkdir(dirname(path), { recursive: true });
    const folder = new ExportFolder((await ifThere(realpath(path))) ?? path, key);
    await folder.checkReplaceable();
    await mkdir(folder.staging, { recursive: true });
    await folder.lock();
    try {
      if ((await readJson<Manifest>(join(folder.staging, MANIFEST)))?.key !== key) {
        await folder.clearStaging(() => false);
        await folder.writeManifest([]);
      }
    } catch (error) {
      await folder.abandon();
      throw error;
    }
    return folder;
  }

  /** The names of the parts that are complete. */
  async parts(): Promise<string[]> {
    return (await readdir(this.staging)).filter((name) => /^part-.*\.parquet$/.test(name)).sort();
  }

  /** Puts the export in place, with these parts. */
  async publish(parts: string[]): Promise<void> {
    const hidden = await this.checkReplaceable();
    await this.clearStaging((name) => parts.includes(name));
    await this.writeManifest(parts);
    await writeFile(join(this.staging, '_SUCCESS'), '');
    for (const name of hidden) await cp(join(this.path, name), join(this.staging, name), { recursive: true });
    await rm(this.replaced, { recursive: true, force: true });
    await ifThere(rename(this.path, this.replaced));
    await rename(this.staging, this.path);
    await rm(join(this.path, OWNER));
    await rm(this.replaced, { recursive: true, force: true });
  }

  /** Leaves any finished parts for the next attempt. */
  async abandon(): Promise<void> {
    const parts = await this.parts();
    if (parts.length === 0) return rm(this.staging, { recursive: true, force: true });
    await this.clearStaging((name) => name === MANIFEST || parts.includes(name));
    await rm(join(this.staging, OWNER));
  }

  /** Gives the hidden files, such as `.gitignore`, that the new export must carry over. */
  private async checkReplaceable(): Promise<string[]> {
    const info = await ifThere(stat(this.path));
    if (!info) return [];
    if (!info.isDirectory()) throw new Error(`${this.path} is a file. An export is a folder: choose another name.`);
    if (info.dev !== (await stat(dirname(this.path))).dev) {
      throw new Error(`${this.path} is a mount point, which cannot be replaced. Export to a folder inside it.`);
    }
    const manifest = await readJson<Manifest>(join(this.path, MANIFEST));
    const ours = new Set(manifest ? [MANIFEST, OWNER, '_SUCCESS', ...manifest.parts] : []);
    const others = (await readdir(this.path, { recursive: !!manifest })).filter((name) => !ours.has(name));
    const [foreign] = others.filter((name) => !name.split(sep).some((level) => level.startsWith('.')));
    if (foreign)
      throw new Error(`${this.path} holds ${foreign}, which hpcnb did not write. Export to a new or empty folder.`);
    return others;
  }

  private async lock(): Promise<void> {
    const path = join(this.staging, OWNER);
    const owner = await readJson<{ host: string; pid: number }>(path);
    if (owner?.host === hostname() && !isRunning(owner.pid)) await rm(path);
    await writeFile(path, JSON.stringify({ host: hostname(), pid: process.pid }), { flag: 'wx' }).catch(
      async (error: NodeJS.ErrnoException) => {
        if (error.code === 'EEXIST')
          throw new Error(`Another export to ${this.path} is under way. If it is not, delete ${path} and try again.`);
        // A full disk leaves an empty lock, which nobody would ever lift.
        await rm(path, { force: true });
        throw error;
      },
    );
  }

  private async clearStaging(keep: (name: string) => boolean): Promise<void> {
    for (const name of await readdir(this.staging)) {
      if (name !== OWNER && !keep(name)) await rm(join(this.staging, name), { recursive: true });
    }
  }

  private writeManifest(parts: string[]): Promise<void> {
    return writeFile(join(this.staging, MANIFEST), JSON.stringify({ key: this.key, parts } satisfies Manifest));
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

function ifThere<T>(operation: Promise<T>): Promise<T | undefined> {
  return operation.catch((error: NodeJS.ErrnoException) =>
    error.code === 'ENOENT' ? undefined : Promise.reject(error),
  );
}

/** Undefined also for a file that a crash left half written. */
function readJson<T>(path: string): Promise<T | undefined> {
  return readFile(path, 'utf8')
    .then((text) => JSON.parse(text) as T)
    .catch(() => undefined);
}
