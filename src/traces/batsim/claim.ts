import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { EXPORT_MARK } from '../../engine/parquet/exportMark';
import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { Claim, Entry, Input, Table, TraceFormat } from '../format';
import { BATSIM_NAME } from './runs';

/** A flat object whose first lines have a key of `schedule.json` or `real_exec_info.json`. */
const SUMMARY = /^\s*\{[^{]*"(nb_jobs_finished|time_in_edc_seconds)"\s*:/;

/** Batsim 5 writes its summaries as JSON. */
export async function claimJson(path: string, head: Buffer): Promise<Claim | undefined> {
  if (!/\.json$/i.test(path) || !SUMMARY.test(head.toString())) return undefined;
  return { inputs: [{ path, files: [path], header: Object.keys(await readSummary(path)) }] };
}

export async function openJson(db: Runner, input: Input, relation: string): Promise<Table> {
  const cells = Object.entries(await readSummary(input.path)).map(
    ([name, value]) => `${value === null ? 'NULL::VARCHAR' : literal(String(value))} AS ${identifier(name)}`,
  );
  await db.run(`CREATE TABLE ${relation} AS SELECT ${cells.join(', ')}`);
  return { input, relation, types: new Map(input.header.map((name) => [name, 'VARCHAR'])) };
}

async function readSummary(path: string): Promise<Record<string, string | number | null>> {
  try {
    return JSON.parse(await readFile(path, 'utf8')) as Record<string, string | number | null>;
  } catch (error) {
    throw new Error(`${path} cannot be read as a Batsim summary: ${(error as Error).message}.`, { cause: error });
  }
}

/**
 * Takes what `load` would pass over: a run in a subfolder of the folder that was named, and files whose names start
 * with an underscore, which is what an empty prefix gives.
 */
export async function claimFolder(db: Runner, entry: Entry, format: TraceFormat): Promise<Claim | undefined> {
  const names = (entry.names ?? []).filter((name) => !name.startsWith('.'));
  const signs = names.filter((name) => BATSIM_NAME.test(name) && (!entry.named || name.startsWith('_')));
  if (signs.length === 0 || (!entry.named && entry.names?.includes(EXPORT_MARK))) return undefined;

  const { textInput } = await import('../input/text');
  const read = async (name: string): Promise<Input[]> => {
    const path = join(entry.path, name);
    if (/(schedule|real_exec_info)\.json$/i.test(name))
      return (await claimJson(path, await readFile(path)))?.inputs ?? [];
    if (!/\.csv(\.gz)?$/i.test(name)) return [];
    const input = await textInput(db, path, undefined, [format]);
    return format.recognises?.(input.header) ? [input] : [];
  };
  let isRun = false;
  // Some other tool's jobs.csv, which nobody asked for, need not even be readable.
  for (const name of signs) isRun ||= (await read(name).catch(() => [])).length > 0;
  if (!isRun) return undefined;

  const claim: Required<Claim> = { inputs: [], left: [] };
  for (const name of names) {
    const inputs = await read(name);
    if (inputs.length > 0) claim.inputs.push(...inputs);
    else claim.left.push(join(entry.path, name));
  }
  return claim;
}
