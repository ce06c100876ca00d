import type { Runner } from '../../engine/runner';
import type { JobSource } from '../format';

/**
 * Keeps the latest record of each run in `hpcnb.runs`, and gives the number of the others. Exports whose periods overlap
 * list a job several times: pending, running, finished. `cluster` is SQL for the scope in which ids are unique.
 */
export async function dropRepeats(db: Runner, sources: JobSource[], cluster: string): Promise<number> {
  const strict = sources.flatMap(({ uniqueIds }, index) => (uniqueIds ? index : []));
  if (sources.length < 2 && strict.length === 0) return 0;
  // In other tables, like records may be different jobs, such as an array's tasks.
  const isStrict = `hpcnb_source IN [${strict.join(', ')}]`;
  const count = async (): Promise<number> => (await db.row<{ n: number }>('SELECT count(*) AS n FROM hpcnb.runs')).n;
  const before = await count();

  // A requeue resets the submit time. Where there is none, the state says that the job went back to the queue.
  await db.define(`DELETE FROM hpcnb.runs WHERE rowid IN (
SELECT rowid FROM hpcnb.runs
WHERE hash(job_id, submit_time) IN (SELECT hash(job_id, submit_time) AS job FROM hpcnb.runs GROUP BY job HAVING count(*) > 1)
QUALIFY rank() OVER (PARTITION BY ${cluster}, hpcnb_key, job_id, submit_time, start_time, list_sort(expand_hosts(host_list))
    ORDER BY state = 'RUNNING', end_time DESC, hpcnb_elapsed DESC, hpcnb_source, CASE WHEN ${isStrict} THEN rowid END) > 1
  OR (${isStrict} AND state = 'PENDING' AND bool_or(
    state <> 'PENDING' AND (submit_time IS NOT NULL OR state NOT IN ('REQUEUED', 'PREEMPTED', 'NODE_FAIL')))
    OVER (PARTITION BY ${cluster}, job_id, submit_time)))`);

  // The row of an array's waiting tasks is out of date once the first of them has left it.
  if (sources.length > 1 && strict.length > 0) {
    await db.define(String.raw`DELETE FROM hpcnb.runs WHERE rowid IN (
WITH tasks AS (
  SELECT rowid AS id, hpcnb_source, state, (${cluster}, split_part(job_id, '_', 1), submit_time) AS "array",
    contains(job_id, '_[') AS several, try_cast(regexp_extract(job_id, '_\[?(\d+)', 1) AS BIGINT) AS first
  FROM hpcnb.runs WHERE contains(job_id, '_')),
waiting AS (FROM tasks WHERE several AND state = 'PENDING')
SELECT id FROM waiting SEMI JOIN (FROM tasks WHERE NOT several) USING ("array", first)
UNION ALL
SELECT id FROM waiting SEMI JOIN (FROM tasks WHERE several) later
  ON later."array" = waiting."array" AND later.first > waiting.first AND later.hpcnb_source <> waiting.hpcnb_source)`);
  }
  return before - (await count());
}
