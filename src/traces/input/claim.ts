import { open, readdir, stat } from 'node:fs/promises';
import type { Runner } from '../../engine/runner';
import type { Claim, Entry, Input, PathOptions, TraceFormat } from '../format';
import { isArchive } from './names';
import type { Recognised } from './open';

const HEAD_BYTES = 8192;

/** Offers a file or folder to the formats that read more than plain tables. An archive goes by what is in it. */
export async function claimPath(
  db: Runner,
  formats: readonly TraceFormat[],
  path: string,
  options: PathOptions,
  formatOf: (input: Input, among: readonly TraceFormat[]) => Recognised | undefined,
): Promise<(Claim & { format: TraceFormat }) | undefined> {
  const entry: Entry = { path, named: path === options.path, options, ...(await contents(path)) };
  for (const format of formats) {
    const claim = await format.claim?.(entry, db);
    if (claim) return { ...claim, format };
  }
  if (entry.names || entry.head.length === 0 || !isArchive(path, entry.head)) return undefined;
  const described = formats.filter(({ readsArchives }) => readsArchives);
  const { recogniseArchive } = await import('./peek');
  const found = await recogniseArchive(db, path, described, (input) => formatOf(input, described));
  if (found || !entry.named) return found && { inputs: [found.input], format: found.format };
  throw new Error(
    `The archive ${path} holds no text table that a trace schema describes. Unpack it, or give a schema with the option "schema".`,
  );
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
