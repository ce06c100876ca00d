import { createHash } from 'node:crypto';
import { open, readdir, stat } from 'node:fs/promises';
import { basename, join, sep } from 'node:path';
import { CACHE } from '../../engine/cache';
import { stampOf } from '../../engine/fileStamp';
import { isWithin, resolveFrom } from '../sql/paths';
import { hashOf } from './hash';

/** Files whose change would change a result. */
export interface Watch {
  /** A file, or a folder with all that is below it. */
  path: string;
  /** Only the files below that match this glob. */
  pattern?: string;
  /** Only the names of the folder's entries. */
  listing?: true;
}

export interface FileState {
  path: string;
  bytes?: number;
  /** The change time, in milliseconds. Unlike the modification time, it cannot be put back. */
  changed?: number;
  fingerprint: string;
}

/** Holds a Parquet footer's end, and all of a small file. */
const TAIL_BYTES = 32_768;
/** Two writes this close may get the same change time, on a coarse file system. */
const SETTLED_MS = 2000;
/** Notebooks and reports lie among the data, and are none. */
export const NOT_DATA = /(^|[/\\])\.[^/\\]*$|\.(hpcnb|html)$/;

export function isUrl(path: string): boolean {
  return /^[a-z][\w+.-]+:\/\//i.test(path);
}

/** What to watch for a path in SQL, which may be a glob. */
export function watchOf(folder: string, path: string): Watch {
  const [, before, pattern] = /^((?:[^*?[]*[/\\])?)([^/\\]*[*?[].*)$/s.exec(path) ?? [];
  return pattern ? { path: resolveFrom(folder, before ?? ''), pattern } : { path: resolveFrom(folder, path) };
}

/** Whether writing the file or folder `written` can change what is watched. */
export function touches(written: string, { path, pattern }: Watch): boolean {
  if (isWithin(path, written)) return true;
  if (!isWithin(written, path)) return false;
  const [name = ''] = written.slice(path.length + 1).split(sep);
  return !pattern || matches(pattern.split(/[/\\]/)[0] ?? '', name);
}

/** A set of characters is taken for any one, since watching too much does no harm. */
function matches(glob: string, name: string): boolean {
  const source = glob.replace(/\[.[^\]]*\]|[^\w]/gs, (part) =>
    part === '*' ? '.*' : part === '?' || part.length > 1 ? '.' : `\\${part}`,
  );
  return new RegExp(`^${source}$`, 'is').test(name);
}

/** Tells whether files have changed, reading no more than the end of each, and that once. */
export class Fingerprints {
  private readonly settled = new Map<string, { stamp: string; state: FileState }>();

  /** Gives nothing for what cannot be fingerprinted, such as a pipe. */
  async of({ path, pattern, listing }: Watch): Promise<FileState[] | undefined> {
    try {
      if (!listing) return await this.below(path, pattern?.split(/[/\\]/) ?? []);
      const names = (await readdir(path).catch(ifAbsent([]))).filter((name) => !NOT_DATA.test(name));
      return [{ path: path + sep, fingerprint: hashOf(names.sort()) }];
    } catch {
      return undefined;
    }
  }

  private async below(path: string, globs: string[]): Promise<FileState[]> {
    const info = await stat(path, { bigint: true }).catch(ifAbsent(undefined));
    if (!info) return [];
    if (info.isDirectory()) {
      const [glob = '**', ...rest] = globs;
      if (glob === '.' || glob === '..') throw new Error('This cannot be listed.');
      const names = (await readdir(path)).filter((name) => matches(glob, name) && name !== CACHE).sort();
      const states: FileState[] = [];
      for (const name of names) states.push(...(await this.below(join(path, name), glob === '**' ? globs : rest)));
      return states;
    }
    if (globs.length > 0 && !(globs[0] === '**' && matches(globs.at(-1) ?? '', basename(path)))) return [];
    if (!info.isFile() || /^\/(proc|sys)\//.test(path)) throw new Error('This has no fingerprint.');

    const stamp = stampOf(info);
    const known = this.settled.get(path);
    if (known?.stamp === stamp) return [known.state];
    const [bytes, changed] = [Number(info.size), Number(info.ctimeMs)];
    const isSettled = Date.now() - changed > SETTLED_MS;
    const state = { path, bytes, changed, fingerprint: hashOf(stamp, await tailHash(path, bytes)) };
    if (isSettled) this.settled.set(path, { stamp, state });
    return [state];
  }
}

export function ifAbsent<T>(value: T): (error: NodeJS.ErrnoException) => T {
  return (error) => {
    if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return value;
    throw error;
  };
}

async function tailHash(path: string, bytes: number): Promise<string> {
  const buffer = Buffer.alloc(Math.min(bytes, TAIL_BYTES));
  const file = await open(path);
  await file.read(buffer, 0, buffer.length, bytes - buffer.length).finally(() => file.close());
  return createHash('sha256').update(buffer).digest('hex');
}
