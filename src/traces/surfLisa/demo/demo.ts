import { chunk, sortBy } from 'es-toolkit';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../../engine/runner';
import { identifier, literal, selectList } from '../../../engine/sql';
import type { TableSchema } from '../../schema/types';
import { hardwareTable, jobTable, sampleTable } from '../schema';
import { activityQuery } from './activity';
import { TELEMETRY_START } from './calendar';
import { hardwareRow, hosts, hostsInService, type Host } from './hardware';
import { sampleMetrics } from './metrics';
import { Random } from './random';
import { recordsQuery } from './records';
import { jobRow, schedule, type Job } from './scheduler';
import { spellsOf } from './spells';
import { submitBatches } from './workload';

const SEED = 2022;
const LABEL = 'Made up by hpcnb to resemble SURF Lisa (Chu et al., ICPADS 2024). Nothing here was measured.';
const HOSTS_PER_PART = 17;
/** Parts that are written at once. Each is held in memory until it is complete. */
const WRITERS = 2;

/** Writes a synthetic trace, the same at every call, in the layout of the real download. */
export async function writeDemoTrace(db: Runner, folder: string): Promise<void> {
  const message = 'Generating the demo trace';
  db.announce(message, 0);
  const path = (table: TableSchema, ...rest: string[]): string => join(folder, `${table.name}.parquet`, ...rest);
  const part = (table: TableSchema, index: number): string =>
    path(table, `part-${String(index).padStart(5, '0')}-c000.snappy.parquet`);
  for (const table of [jobTable, sampleTable]) await mkdir(path(table), { recursive: true });

  const random = new Random(SEED);
  const jobs = schedule(submitBatches(random), random);
  const observed = jobs.filter(({ end }) => end > TELEMETRY_START);
  const groups = chunk(sortBy(hostsInService, ['name']), HOSTS_PER_PART);
  const files: [path: string, query: () => string][] = [
    [path(hardwareTable), () => tableQuery(hardwareTable, hosts.map(hardwareRow))],
    [part(jobTable, 0), () => tableQuery(jobTable, jobs.map(jobRow))],
    ...groups.map((group, index): [string, () => string] => [
      part(sampleTable, index),
      () => samplesQuery(group, observed),
    ]),
  ];

  let written = 0;
  const queue = files.values();
  const write = async (writer: Runner): Promise<void> => {
    for (const [file, query] of queue) {
      await writer.run(`COPY (${query()}) TO ${literal(file)}
        (FORMAT parquet, COMPRESSION snappy, KV_METADATA {synthetic: ${literal(LABEL)}})`);
      db.announce(message, ++written / files.length);
    }
  };
  // Every writer has ended before a failure is passed on, so the caller can remove the folder.
  const writers = await Promise.allSettled(Array.from({ length: WRITERS }, () => db.fork(write)));
  for (const writer of writers) if (writer.status === 'rejected') throw writer.reason;
  for (const table of [jobTable, sampleTable]) await writeFile(path(table, '_SUCCESS'), '');
}

function samplesQuery(group: Host[], jobs: Job[]): string {
  const jobsOn = (host: Host): Job[] => jobs.filter((job) => job.hosts.includes(host));
  const activity = activityQuery(group.map((host) => [host, spellsOf(host, jobsOn(host))]));
  const columns = sampleTable.columns.map(
    ({ name, type }) => `(${sampleMetrics[name]})::${type} AS ${identifier(name)}`,
  );
  return `SELECT ${selectList(columns)} FROM (${activity})`;
}

/** `rows` give their times in epoch seconds. */
function tableQuery({ columns }: TableSchema, rows: object[]): string {
  const types = Object.fromEntries(columns.map(({ name, type }) => [name, type === 'TIMESTAMP' ? 'BIGINT' : type]));
  const items = columns.map(({ name, type }) =>
    type === 'TIMESTAMP' ? `make_timestamp(${name} * 1000000) AS ${name}` : name,
  );
  return `SELECT ${selectList(items)} FROM (${recordsQuery(rows, types)})`;
}
