import type { Runner } from '../../engine/runner';
import { selectList } from '../../engine/sql';
import type { AllocationSource } from '../format';
import { isOneHost } from '../functions';
import { inModelClock } from './clocks';
import { JOINED_COLUMNS, Names, SPAN_COLUMNS } from './names';

/** Only a job known to be running is open-ended. */
const HAS_PERIOD = "start_time <= end_time OR (start_time IS NOT NULL AND end_time IS NULL AND state = 'RUNNING')";

/** Makes `allocations` from the host lists of jobs and from sources of their own. Gives notes on rows left out. */
export async function createAllocations(db: Runner, sources: AllocationSource[]): Promise<string[]> {
  // Most jobs have one host, and are quicker without a list.
  const placed = (node: string, count: string): string => `SELECT run_id, job_id, ${node} AS node, start_time,
  coalesce(end_time, start_time + to_seconds(hpcnb_elapsed)) AS end_time, cores / ${count} AS cores, gpus / ${count} AS gpus`;
  const fromHostLists = `WITH ran AS NOT MATERIALIZED (
  SELECT run_id, job_id, start_time, end_time, hpcnb_elapsed, cores, gpus, host_list FROM hpcnb.runs
  WHERE (${HAS_PERIOD}) AND hpcnb_key IS NULL)
${placed('host_list', '1')}
FROM ran WHERE ${isOneHost('host_list')}
UNION ALL
${placed('unnest(hosts)', 'len(hosts)')}
FROM (SELECT *, list_distinct(expand_hosts(host_list)) AS hosts FROM ran WHERE NOT ${isOneHost('host_list')})`;

  if (sources.length > 0) await refuseRepeatedKeys(db);
  const names = new Names('allocation_', [...JOINED_COLUMNS, ...SPAN_COLUMNS, 'allocation'], sources);
  const listed = sources.map((source) => withJobs(source, names));
  const kept = listed.map(
    (rows) =>
      `SELECT * EXCLUDE (state) FROM (${rows}) WHERE run_id IS NOT NULL AND node IS NOT NULL AND (${HAS_PERIOD})`,
  );
  await db.define(`CREATE TABLE hpcnb.allocations AS\n${[fromHostLists, ...kept].join('\nUNION ALL BY NAME\n')}`);

  const notes: string[] = [];
  for (const [index, rows] of listed.entries()) {
    const left = await db.rows<{ reason: string; count: number }>(`
      SELECT CASE WHEN run_id IS NULL THEN 'name no known job' WHEN node IS NULL THEN 'name no node'
        WHEN start_time IS NULL THEN 'have no start' WHEN end_time < start_time THEN 'end before they start'
        WHEN (${HAS_PERIOD}) IS NOT TRUE THEN 'have no end, though their job is not running' END AS reason, count(*) AS count
      FROM (${rows}) WHERE reason IS NOT NULL GROUP BY reason ORDER BY reason`);
    for (const { reason, count } of left)
      notes.push(
        `${sources[index]?.table.input.path}: ${count.toLocaleString('en')} of its allocations ${reason}, and are not joined.`,
      );
  }
  return notes;
}

function withJobs(source: AllocationSource, names: Names): string {
  const { fields, times, others, from } = source;
  const columns = [
    `(${fields.job})::VARCHAR AS hpcnb_key`,
    `(${fields.node})::VARCHAR AS node`,
    `${inModelClock(times.start_time, source)} AS start_time`,
    `${inModelClock(times.end_time, source)} AS end_time`,
    `(${fields.cores ?? 'NULL'})::DOUBLE AS cores`,
    `(${fields.gpus ?? 'NULL'})::DOUBLE AS gpus`,
    ...names.select(others),
  ];
  return `SELECT run_id, job_id, state, listed.* EXCLUDE (hpcnb_key)
FROM (SELECT ${selectList(columns)}\nFROM ${from}) listed
LEFT JOIN (SELECT run_id, job_id, state, hpcnb_key FROM hpcnb.runs) USING (hpcnb_key)`;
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
