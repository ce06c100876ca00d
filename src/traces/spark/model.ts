import type { Runner } from '../../engine/runner';
import { identifier } from '../../engine/sql';
import type { AllocationSource, JobSource, Mapped, Table, Time } from '../format';
import { setting } from './tables/entities';

const time = (milliseconds: string): Time => ({ sql: `epoch_ms(${milliseconds})`, local: false });
const kept = (...names: string[]): Mapped[] => names.map((name) => ({ name, sql: identifier(name) }));
const KEY = "'spark ' || appIndex || '/' || jobID";

/**
 * The job that each stage attempt worked for, and what each of its tasks held. Of several jobs that list the stage,
 * it is the lowest that was running at the first launch. A job whose start Spark dropped lists no stages, so one that
 * no job lists goes to the first such job that ended after it.
 */
const CREDITS = `SELECT DISTINCT ON (appIndex, stageId, stageAttemptId) appIndex, stageId, stageAttemptId,
  coalesce(listing.jobID, startless.jobID) AS jobID, launch, hosts,
  coalesce(nullif(taskCpu, 0), cpus, 1) AS cores, taskGpu AS gpus
FROM (
  SELECT appIndex, stageId, stageAttemptId, min(launchTime) AS launch, -max(finishTime) AS backwards, list(DISTINCT host) AS hosts
  FROM hpcnb.spark_parsed WHERE kind = 'TaskEnd' GROUP BY ALL)
LEFT JOIN hpcnb.spark_job_stages listing USING (appIndex, stageId)
ASOF LEFT JOIN (SELECT appIndex, jobID, -endTime AS backwards FROM hpcnb.spark_jobs WHERE startTime IS NULL) startless
  USING (appIndex, backwards)
LEFT JOIN (
  SELECT appIndex, stageId, stageAttemptId, coalesce(resourceProfileId, 0) AS resourceProfileId
  FROM hpcnb.spark_stage_attempts) USING (appIndex, stageId, stageAttemptId)
LEFT JOIN hpcnb.spark_resource_profiles USING (appIndex, resourceProfileId)
LEFT JOIN (
  SELECT appIndex, try_cast(${setting('spark.task.cpus')} AS DOUBLE) AS cpus FROM hpcnb.spark_settings GROUP BY appIndex) USING (appIndex)
ORDER BY (startTime <= launch AND launch <= coalesce(endTime, launch)) DESC, jobID`;

/** A log may name one host both ways. A short name takes the domain of the one host that extends it. */
const NODES = `WITH named AS (SELECT DISTINCT unnest(hosts) AS host FROM hpcnb.spark_credits)
SELECT short.host, if(count(long.host) = 1, any_value(long.host), short.host) AS node
FROM named short LEFT JOIN named long ON split_part(long.host, '.', 1) = short.host AND long.host <> short.host
GROUP BY short.host`;

/** A success may be followed by a speculative copy, and is still the attempt that counts. */
const WAS_RETRIED =
  'NOT successful AND attempt < max(attempt) OVER (PARTITION BY appIndex, stageId, stageAttemptId, taskIndex)';

/** A Spark job is a job, and a task attempt an allocation. */
export async function logSources(db: Runner, table: Table): Promise<[JobSource, AllocationSource]> {
  await db.define(`CREATE TABLE hpcnb.spark_credits AS\n${CREDITS}`);
  await db.define(`CREATE TABLE hpcnb.spark_hosts AS\n${NODES}`);
  const jobs = `(
  SELECT appIndex, appId, appName, sparkUser, jobID, sqlID, job.startTime AS submitTime,
    coalesce(job.startTime, launch) AS startTime, job.endTime, hosts,
    CASE WHEN jobResult = 'JobSucceeded' THEN 'COMPLETED' WHEN jobResult IS NOT NULL THEN 'FAILED'
      WHEN NOT ended THEN 'RUNNING' END AS state
  FROM hpcnb.spark_jobs job JOIN hpcnb.spark_apps USING (appIndex)
  LEFT JOIN (
    SELECT appIndex, jobID, min(launch) AS launch, list_sort(list(DISTINCT node)) AS hosts
    FROM (SELECT *, unnest(hosts) AS host FROM hpcnb.spark_credits) JOIN hpcnb.spark_hosts USING (host) GROUP BY ALL) USING (appIndex, jobID))`;
  const source = jobSource(table, jobs);
  return [
    { ...source, fields: { ...source.fields, node_count: 'len(hosts)', host_list: "array_to_string(hosts, ',')" } },
    {
      holds: 'allocations',
      table,
      // A resubmission repeats the interval of an earlier success.
      from: `(SELECT *, ${WAS_RETRIED} AS was_retried
  FROM hpcnb.spark_task_runs JOIN hpcnb.spark_credits USING (appIndex, stageId, stageAttemptId)
  LEFT JOIN hpcnb.spark_hosts USING (host) WHERE reason IS DISTINCT FROM 'Resubmitted')`,
      fields: { job: KEY, node: 'node', cores: 'cores', gpus: 'gpus', running: 'false' },
      times: { start_time: time('launchTime'), end_time: time('nullif(finishTime, 0)') },
      others: kept('stageId', 'stageAttemptId', 'taskId', 'executorId', 'was_retried'),
    },
  ];
}

/** The profiler's tables name no host, so their jobs have no allocations. */
export function profileJobs(table: Table, query: (table: string) => string): JobSource {
  return jobSource(
    table,
    `(
  SELECT appIndex, appId, appName, sparkUser, jobID, job.sqlID, job.startTime AS submitTime, job.startTime, job.endTime,
    CASE WHEN jobResult IS NOT NULL THEN 'FAILED' WHEN job.endTime IS NOT NULL THEN 'COMPLETED' END AS state
  FROM (${query('job_information')}) job JOIN (${query('application_information')}) USING (appIndex)
  LEFT JOIN (${query('failed_jobs')}) USING (appIndex, jobID))`,
  );
}

function jobSource(table: Table, from: string): JobSource {
  return {
    holds: 'jobs',
    table,
    from,
    key: KEY,
    fields: { job_id: 'jobID', state: 'state', user: 'sparkUser' },
    times: { submit_time: time('submitTime'), start_time: time('startTime'), end_time: time('endTime') },
    others: kept('appIndex', 'appId', 'appName', 'sqlID'),
  };
}
