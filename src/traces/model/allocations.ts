import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../engine/runner';
import { literal, readFiles, selectList, unionOf } from '../../engine/sql';
import { eachBatch, storeFolder } from '../../engine/stored';
import { counted } from '../../protocol/counted';
import type { AllocationSource } from '../format';
import { chooseBatches } from './batches';
import { inModelClock } from './clocks';
import { JOINED_COLUMNS, Names, PLACE_COLUMNS, SPAN_COLUMNS } from './names';

/** What the join needs to know where a job can hold several allocations on a node at once. */
export interface Stacking {
  batches: string[];
  numbered?: string;
  leftOut: Record<string, number>;
}

/** A suspended job has run on its nodes, and keeps them. */
const IS_RUNNING = "state IN ('RUNNING', 'SUSPENDED')";

/** Only what is known to be running is open-ended. */
const hasPeriod = (running: string): string =>
  `(start_time <= end_time OR (start_time IS NOT NULL AND end_time IS NULL AND ${running}))`;

/** Why a source's row is no allocation: the join report's finding, its test, and its words in a note. */
const FAULTS = [
  ['no job', 'run_id IS NULL', 'with no known job'],
  ['no node', 'node IS NULL', 'with no node'],
  ['no start time', 'start_time IS NULL', 'with no start'],
  ['ends before it starts', 'end_time < start_time', 'with an end before the start'],
  ['no end time', `${hasPeriod('hpcnb_running')} IS NOT TRUE`, 'with no end, though not running'],
] as const;
const FAULT = `CASE ${FAULTS.map(([finding, test]) => `WHEN ${test} THEN '${finding}'`).join('\n    ')} END`;

// Many jobs have the same hosts, so each list is expanded once.
const FROM_HOST_LISTS = `WITH ran AS NOT MATERIALIZED (
  SELECT run_id, job_id, start_time, end_time, hpcnb_elapsed, cores, gpus, host_list FROM hpcnb.runs
  WHERE ${hasPeriod(IS_RUNNING)} AND hpcnb_key IS NULL)
SELECT run_id, job_id, node, start_time, coalesce(end_time, start_time + to_seconds(hpcnb_elapsed)) AS end_time,
  cores / hosts AS cores, gpus / hosts AS gpus
FROM ran JOIN (
  SELECT host_list, unnest(names) AS node, len(names) AS hosts
  FROM (SELECT host_list, list_distinct(expand_hosts(host_list)) AS names FROM (SELECT DISTINCT host_list FROM ran))) USING (host_list)`;

/** Makes `allocations` from the host lists of jobs and from sources of their own. Gives notes on rows left out. */
export async function createAllocations(
  db: Runner,
  sources: AllocationSource[],
): Promise<{ notes: string[]; stacking?: Stacking }> {
  if (sources.length === 0) {
    await db.define(`CREATE TABLE hpcnb.allocations AS\n${FROM_HOST_LISTS}`);
    return { notes: [] };
  }
  await refuseRepeatedKeys(db);
  const taken = (await db.columns('FROM hpcnb.jobs, hpcnb.samples')).map(({ name }) => name);
  const reserved = [...JOINED_COLUMNS, ...SPAN_COLUMNS, ...PLACE_COLUMNS, 'allocation', 'rowid', ...taken];
  const names = new Names('allocation_', reserved, sources);
  const listed = sources.map((source) => withJobs(source, names));

  db.announce('Counting the allocations');
  const counts = listed.map(
    (rows, index) =>
      `SELECT ${index} AS source, node, ${FAULT} AS fault, count(*) AS allocations FROM (${rows}) GROUP BY ALL`,
  );
  await db.run(`CREATE TABLE hpcnb.allocation_counts AS ${counts.join(' UNION ALL ')}`);
  const batches = await chooseBatches(db, 'FROM hpcnb.allocation_counts WHERE fault IS NULL');

  const kept = listed.map((rows) => `SELECT * EXCLUDE (hpcnb_running) FROM (${rows})\nWHERE ${FAULT} IS NULL`);
  const query = unionOf([FROM_HOST_LISTS, ...kept]);
  let numbered: string | undefined;
  if (batches.length > 1) numbered = await keepOnDisk(db, query);
  else await db.define(`CREATE TABLE hpcnb.allocations AS\n${query}`);
  const { notes, leftOut } = await describeFaults(db, sources);
  return { notes, stacking: { batches, numbered, leftOut } };
}

/**
 * In files that are each sorted by node, so that a batch reads little but its own. One sort of them all would fill the
 * memory limit, and so would PARTITION_BY, which holds half a million rows for each partition.
 * Gives a query for the allocations with a number each, since a view has no `rowid`.
 */
async function keepOnDisk(db: Runner, query: string): Promise<string> {
  db.announce('Writing the allocations');
  const folder = await storeFolder(db);
  const unsorted = join(folder, 'unsorted');
  await db.define(`COPY (${query})
TO ${literal(unsorted)} (FORMAT parquet, COMPRESSION lz4_raw, PRESERVE_ORDER false, ROW_GROUPS_PER_FILE 10)`);
  const names = await readdir(unsorted);
  await eachBatch(db, 'Sorting the allocations by node', names, async (name) => {
    await db.run(`COPY (FROM ${readFiles([join(unsorted, name)])} ORDER BY node)
      TO ${literal(join(folder, name))} (FORMAT parquet, ROW_GROUP_SIZE 16384, WRITE_BLOOM_FILTER false)`);
    await rm(join(unsorted, name));
  });
  const files = readFiles(names.map((name) => join(folder, name)));
  await db.run(`CREATE VIEW hpcnb.allocations AS FROM ${files}`);
  return `SELECT *, (file_index::BIGINT << 40) + file_row_number AS allocation FROM ${files}`;
}

async function describeFaults(
  db: Runner,
  sources: AllocationSource[],
): Promise<{ notes: string[]; leftOut: Stacking['leftOut'] }> {
  const counts = await db.rows<{ source: number; fault: string; count: number }>(`
    SELECT source, fault, sum(allocations) AS count FROM hpcnb.allocation_counts WHERE fault IS NOT NULL GROUP BY ALL ORDER BY ALL`);
  const leftOut: Stacking['leftOut'] = {};
  const notes = counts.map(({ source, fault, count }) => {
    leftOut[fault] = (leftOut[fault] ?? 0) + count;
    const [, , words] = FAULTS.find(([finding]) => finding === fault) ?? [];
    return `${sources[source]?.table.input.path}: ${counted(count, 'allocation')} ${words} cannot be joined.`;
  });
  return { notes, leftOut };
}

function withJobs(source: AllocationSource, names: Names): string {
  const { fields, times, others, from } = source;
  const columns = [
    `(${fields.job})::VARCHAR AS hpcnb_key`,
    `(${fields.running ?? 'NULL'})::BOOLEAN AS hpcnb_running`,
    `(${fields.node})::VARCHAR AS node`,
    `${inModelClock(times.start_time, source)} AS start_time`,
    `${inModelClock(times.end_time, source)} AS end_time`,
    `(${fields.cores ?? 'NULL'})::DOUBLE AS cores`,
    `(${fields.gpus ?? 'NULL'})::DOUBLE AS gpus`,
    ...names.select(others),
  ];
  return `SELECT run_id, job_id, listed.* EXCLUDE (hpcnb_key) REPLACE (coalesce(hpcnb_running, hpcnb_job_runs) AS hpcnb_running)
FROM (SELECT ${selectList(columns)}\nFROM ${from}) listed
LEFT JOIN (SELECT run_id, job_id, ${IS_RUNNING} AS hpcnb_job_runs, hpcnb_key FROM hpcnb.runs) USING (hpcnb_key)`;
}

async function refuseRepeatedKeys(db: Runner): Promise<void> {
  const [repeated] = await db.rows<{ key: string }>(
    'SELECT hpcnb_key AS key FROM hpcnb.runs GROUP BY key HAVING count(hpcnb_key) > 1 ORDER BY key LIMIT 1',
  );
  if (repeated)
    throw new Error(
      `Several jobs go by "${repeated.key}", so its allocations could belong to any of them. Give the jobs a key that differs.`,
    );
}
