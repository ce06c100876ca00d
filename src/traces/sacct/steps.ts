import type { Runner } from '../../engine/runner';
import type { JobRecords } from './jobs';
import { amount, isPositive, seconds, tres, whole } from './values';

/** A narrow table with a row for each job and step of an export, and what it shows. */
export interface Marks {
  table: string;
  rows: number;
  steps: number;
  broken: number;
  runaways: number;
  cutArrays: number;
}

/** CPU times stay text here, since only the few jobs that lack their own total need them read. */
export async function markRows(db: Runner, records: JobRecords, broken: string, table: string): Promise<Marks> {
  const cell = (names: string): string => records.cell(names) ?? 'NULL::VARCHAR';
  const id = cell('JobID');
  await db.define(`CREATE TABLE ${table} AS
SELECT ${records.isStep} AS step, ${records.job} AS job, hash(${records.id}) AS id, CASE WHEN NOT ${broken} THEN ${records.start} END AS start,
  ${records.cpuTime} AS cpu,
  ${whole(amount(cell('MaxRSS')))} AS max_rss, ${whole(amount(tres(cell('TRESUsageInTot'), 'mem')))} AS total_rss,
  ${records.cell('MaxRSS') ? `${cell('MaxRSS')} IS NOT NULL` : 'true'} AS measured,
  ${broken} AS broken, ${records.isRunaway} AS runaway,
  CASE WHEN contains(${id}, '[') THEN contains(${id}, '...') OR NOT regexp_matches(${id}, '[]+]$') END AS cut_array
FROM ${records.table.relation}`);
  const counts = await db.row<Omit<Marks, 'table'>>(`
    SELECT count(*) AS "rows", count(*) FILTER (step) AS steps, count(*) FILTER (broken) AS broken,
      count(*) FILTER (runaway) AS runaways, count(*) FILTER (cut_array) AS cutArrays FROM ${table}`);
  return { table, ...counts };
}

/**
 * Makes a table of what each run's steps used, from the marks of all exports, and gives the number of steps that have
 * no run. A step belongs to the latest run of its job that began before it; local times can be an hour out.
 * Only the few jobs that ran again are sorted.
 */
export async function createUsage(db: Runner, marks: string[], usage: string): Promise<number> {
  const rows = `(${marks.map((table) => `FROM ${table}`).join(' UNION ALL ')})`;
  const placed = (runs: string): string => `(FROM ${rows} WHERE step) steps JOIN ${runs} ON steps.job = runs.job
    AND coalesce(steps.start, '9999-01-01') >= runs.first AND coalesce(steps.start, '9999-01-01') < runs.next`;
  await db.define(`CREATE TABLE ${usage} AS
WITH starts AS NOT MATERIALIZED (
  SELECT job, start, ${isPositive('cpu')} IS NOT TRUE AS lacks_cpu FROM ${rows} WHERE NOT step AND start IS NOT NULL),
jobs AS (SELECT job, min(start) AS earliest, max(start) > earliest AS reran, bool_or(lacks_cpu) AS lacks_cpu FROM starts GROUP BY job),
runs AS (
  SELECT job, hash(job, start) AS run, lacks_cpu, if(start = earliest, start - INTERVAL 1 HOUR, start) AS first, coalesce(next, 'infinity') AS next
  FROM (
    SELECT job, earliest AS start, lacks_cpu, earliest, NULL AS next FROM jobs WHERE NOT reran
    UNION ALL
    SELECT job, start, bool_or(starts.lacks_cpu), earliest, lead(start) OVER (PARTITION BY job ORDER BY start)
    FROM starts JOIN (FROM jobs WHERE reran) USING (job) GROUP BY job, start, earliest)),
memory AS (
  SELECT run, count(*) AS steps, max(max_rss) AS max_rss, max(total_rss) AS total_rss FROM ${placed('runs')} GROUP BY run),
processor AS (
  SELECT run, sum(used) AS used FROM (
    SELECT run, max(${seconds('cpu')}) AS used, bool_or(measured) AS measured
    FROM ${placed('(FROM runs WHERE lacks_cpu) runs')} GROUP BY run, id)
  WHERE used > 0 OR measured GROUP BY run)
SELECT run AS hpcnb_run, steps AS hpcnb_steps, max_rss AS hpcnb_max_rss, total_rss AS hpcnb_total_rss, used AS hpcnb_cpu
FROM memory LEFT JOIN processor USING (run)`);
  const { strays } = await db.row<{ strays: number }>(
    `SELECT (SELECT count(*) FROM ${rows} WHERE step) - coalesce(sum(hpcnb_steps), 0) AS strays FROM ${usage}`,
  );
  for (const table of marks) await db.run(`DROP TABLE ${table}`);
  return strays;
}
