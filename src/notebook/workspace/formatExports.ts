import { readdir } from 'node:fs/promises';
import { relative, join } from 'node:path';
import { ExportFolder } from '../../analysis/export/folder';
import type { Runner } from '../../engine/runner';
import { counted } from '../../protocol/counted';
import type { Trace } from '../../traces/load';
import { readSteadily } from './steady';

/** Writes the loaded trace's files into `folder`, which holds none yet, and may give notes for the user. */
export type FormatWriter = (db: Runner, trace: Trace, folder: string) => Promise<string[] | void>;

/** The formats that a trace can be exported in. */
export const FORMAT_WRITERS: Record<string, () => Promise<FormatWriter>> = {
  batsim: async () => (await import('../../traces/monitors/export')).writeMonitors,
  'hpc-pack': async () => (await import('../../traces/hpcPack/export')).writeDataset,
  'spark-profile': async () => (await import('../../traces/spark/profile/write')).writeProfile,
};

/** All the tables that a format's writer reads, if it needs no others. */
export async function tablesExported(format: string): Promise<string[] | undefined> {
  return format === 'spark-profile' ? (await import('../../traces/spark/tables/layout')).ALL_TABLES : undefined;
}

/** Writes a folder that appears whole or not at all, and replaces nothing but an earlier export. */
export async function exportFormat(db: Runner, trace: Trace, format: string, path: string): Promise<string[]> {
  const loadWriter = Object.hasOwn(FORMAT_WRITERS, format) && FORMAT_WRITERS[format];
  if (!loadWriter)
    throw new Error(`There is no format "${format}". The formats are: ${Object.keys(FORMAT_WRITERS).join(', ')}.`);
  // Such an export is never resumed, so its key is its own.
  const folder = await ExportFolder.claim(path, crypto.randomUUID());
  try {
    const ours = await readdir(folder.staging);
    const notes = await readSteadily(trace, async () => (await loadWriter())(db, trace, folder.staging));
    const entries = await readdir(folder.staging, { recursive: true, withFileTypes: true });
    const written = entries.filter(({ name }) => !ours.includes(name));
    await folder.publish(written.map(({ parentPath, name }) => relative(folder.staging, join(parentPath, name))));
    return [...(notes ?? []), `Wrote ${counted(written.filter((entry) => entry.isFile()).length, 'file')} to ${path}.`];
  } catch (error) {
    await folder.abandon().catch(() => undefined);
    throw error;
  }
}
