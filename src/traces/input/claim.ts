import { open, readdir, stat } from 'node:fs/promises';
import type { Runner } from '../../engine/runner';
import type { Claim, Entry, PathOptions, TraceFormat } from '../format';

const HEAD_BYTES = 8192;

/** Offers a file or folder to the formats that read more than plain tables. */
export async function claimPath(
  db: Runner,
  formats: readonly TraceFormat[],
  path: string,
  options: PathOptions,
): Promise<(Claim & { format: TraceFormat }) | undefined> {
  const entry: Entry = { path, named: path === options.path, options, ...(await contents(path)) };
  for (const format of formats) {
    const claim = await format.claim?.(entry, db);
    if (claim) return { ...claim, format };
  }
  return undefined;
}

async function contents(path: string): Promise<Pick<Entry, 'head' | 'names'>> {
  const head = Buffer.alloc(0);
  const info = await stat(path).catch(() => undefined);
  if (info?.isDirectory()) return { head, names: (await readdir(path)).sort() };
  // Reading a pipe would use up its start.
  if (!info?.isFile()) return { head };
  const file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES)).finally(() => file.close());
  return { head: buffer.subarray(0, bytesRead) };
}
