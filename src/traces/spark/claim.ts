import { partition } from 'es-toolkit';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Runner } from '../../engine/runner';
import { fileList } from '../../engine/sql';
import type { Claim, Entry, Input } from '../format';
import { headLines } from '../input/lines';
import { codecOf, isRolling, rollingParts } from './log/files';

export interface SparkInput extends Input {
  kind: 'event log' | 'driver log' | 'profile';
}

const input = (kind: SparkInput['kind'], path: string, files: string[]): SparkInput => ({
  kind,
  path,
  files,
  header: [],
});

const EVENT = /"Event"\s*:\s*"(SparkListener|DBCEvent|org\.apache\.spark\.)/;
const LOG_NAME =
  /^(application_\d+_\d+|app-\d{14}-\d+|local-\d+|spark-[\da-f]{32})(_\d+)?$|^[^.]+\.(zstd|lz4|snappy|lzf)$|\.inprogress$/;
const DRIVER_LINE =
  /^[\d/-]{8,10}[ T]\d\d:\d\d:\d\d\S* .*\b(INFO|WARN)\b.*(Spark|spark\.|Rapids)|cannot run on GPU because/m;

/** Files that lie beside event logs and are none. */
export const BYSTANDER = /^[._]|stdout|stderr|log4j|\.log\./;

export const APPLICATIONS = 'application_information.csv';
const PROFILE_ROOTS = ['rapids_4_spark_profile', 'raw_metrics'];
const OF_ALL_APPLICATIONS = ['combined', 'compare'];

export async function claim({ path, named, head, names }: Entry, db: Runner): Promise<Claim | undefined> {
  if (names && isRolling(names)) {
    const { parts, left } = rollingParts(names);
    const within = (list: string[]): string[] => list.map((name) => join(path, name));
    return { inputs: [input('event log', path, within(parts))], left: within(left) };
  }
  if (names) return claimProfiles(path, names);
  if (!named && BYSTANDER.test(basename(path))) return undefined;
  // One that is named like a log is taken whatever it holds, so that its fault is reported.
  if (LOG_NAME.test(basename(path)) || (await holdsEvents(db, path, head)))
    return { inputs: [input('event log', path, [path])] };
  return DRIVER_LINE.test(head.toString()) ? { inputs: [input('driver log', path, [path])] } : undefined;
}

async function holdsEvents(db: Runner, path: string, head: Buffer): Promise<boolean> {
  const isEvent = (text: string): boolean => /^\s*\{/.test(text) && EVENT.test(text);
  const codec = codecOf(head);
  if (codec === 'plain') return isEvent(head.toString());
  if (codec === 'gzip') return isEvent(headLines(head).join('\n'));
  if (codec !== 'zstd') return true;
  try {
    const first = `FROM read_ndjson_objects(${fileList([path])}, compression = 'zstd', ignore_errors = true) LIMIT 1`;
    const [row] = await db.fork((aside) => aside.rows<{ json: string | null }>(first));
    return isEvent(row?.json ?? '');
  } catch {
    // What cannot be unpacked is not known to be a log.
    db.task.signal.throwIfAborted();
    return false;
  }
}

/** Takes one application's folder, or the profiler's folder of them. */
async function claimProfiles(path: string, all: string[]): Promise<Claim | undefined> {
  const names = all.filter((name) => !/^[._]/.test(name));
  const profile = (folder: string, entries: string[]): SparkInput => {
    const files = entries.filter((name) => /^[^.].*\.csv$|^profile\.log$/.test(name));
    return input(
      'profile',
      folder,
      files.map((name) => join(folder, name)),
    );
  };
  if (names.includes(APPLICATIONS)) return { inputs: [profile(path, names)] };
  if (!names.includes('profiling_status.csv') && !PROFILE_ROOTS.includes(basename(path))) return undefined;

  const inputs: SparkInput[] = [];
  const taken = new Set<string>();
  const [ofAll, ofOne] = partition(names, (name) => OF_ALL_APPLICATIONS.includes(name));
  for (const name of [...ofOne, ...ofAll]) {
    const entries = await readdir(join(path, name)).catch((): string[] => []);
    const matches = entries.filter((entry) => entry.startsWith('matching_'));
    if (name !== 'driver' && !entries.includes(APPLICATIONS) && matches.length === 0) continue;
    // These repeat the applications of the folders before them, so only their tables of matching ids are new.
    const repeats =
      ofAll.includes(name) && inputs.some(({ files }) => files.some((file) => file.endsWith(APPLICATIONS)));
    inputs.push(profile(join(path, name), repeats ? matches : entries));
    taken.add(name);
  }
  const status: string[] = names.filter((name) => name === 'profiling_status.csv');
  const left = names.filter((name) => !taken.has(name) && !status.includes(name));
  return {
    inputs: [...inputs, profile(path, status)].filter(({ files }) => files.length > 0),
    left: left.map((name) => join(path, name)),
  };
}
