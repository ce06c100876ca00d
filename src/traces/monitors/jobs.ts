import type { Runner } from '../../engine/runner';
import { defineIntervalSets } from '../batsim/intervals';
import { clock } from './basis';
import { JOB_FIGURES, type Basis } from './tables';

/** In seconds: the usual threshold. */
const SLOWDOWN_BOUND = 10;

/** Unlike batsim-py, this puts no floor of a second under a runtime. Batsim writes 0.00001 for none, and divides by that. */
export function jobMetrics({ options }: Basis): string {
  const since = (from: string, to: string): string =>
    `if(fate = 'finished' AND ${from} <= start_time, (epoch_us(${to}) - epoch_us(${from})) / 1e6, NULL)`;
  const atLeastOne = (value: string): string => `if(${value} < 1, 1, ${value})`;
  const bound = options.slowdown_bound ?? SLOWDOWN_BOUND;
  return `SELECT *, ${atLeastOne('runtime_stretch')} AS slowdown,
  ${atLeastOne(`turnaround_time / nullif(greatest(execution_time, ${bound}), 0)`)} AS bounded_slowdown,
  ${atLeastOne('runtime_stretch / nullif(resources, 0)')} AS pp_slowdown,
  if(waiting_time = 0, 0, waiting_time / coalesce(walltime, divisor)) AS walltime_stretch
FROM (
  SELECT *, ${since('submit_time', 'start_time')} AS waiting_time, ${since('start_time', 'end_time')} AS execution_time,
    ${since('submit_time', 'end_time')} AS turnaround_time,
    nullif(if(execution_time = 0, written_runtime, execution_time), 0) AS divisor, turnaround_time / divisor AS runtime_stretch
  FROM hpcnb.monitor_jobs)`;
}

export async function jobMonitor(basis: Basis, db: Runner): Promise<string> {
  await defineIntervalSets(db);
  return `SELECT * REPLACE (coalesce(final_state, CASE WHEN fate = 'rejected' THEN 'REJECTED'
    WHEN state = 'COMPLETED' THEN 'COMPLETED_SUCCESSFULLY'
    WHEN state IN ('TIMEOUT', 'DEADLINE') THEN 'COMPLETED_WALLTIME_REACHED'
    WHEN state IN ('CANCELLED', 'PREEMPTED', 'REQUEUED') THEN 'COMPLETED_KILLED'
    WHEN state IS NOT NULL THEN 'COMPLETED_FAILED' END) AS final_state),
  ${clock('submit_time')} AS submission_time, resources AS requested_number_of_resources, walltime AS requested_time,
  (fate = 'finished' AND state = 'COMPLETED')::INTEGER AS success, walltime_stretch AS stretch,
  if(fate = 'finished', ${clock('start_time')}, NULL) AS starting_time, if(fate = 'finished', ${clock('end_time')}, NULL) AS finish_time
FROM (${jobMetrics(basis)}) JOIN hpcnb.monitor_runs USING (simulation)
LEFT JOIN (
  SELECT run_id, interval_set(list(host)) AS allocated_resources
  FROM hpcnb.allocations JOIN hpcnb.numbered_hosts USING (node) GROUP BY run_id) USING (run_id)
WHERE fate <> 'open'
ORDER BY simulation, coalesce(end_time, submit_time), run_id`;
}

/** Means are over the jobs that finished. A run with no file of jobs has its summary's figures, on the same footing. */
export function schedulerMonitor(basis: Basis): string {
  const figures = {
    slowdown: 'slowdown',
    stretch: 'walltime_stretch',
    waiting_time: 'waiting_time',
    turnaround_time: 'turnaround_time',
  };
  const computed = Object.entries(figures).map(([name, of]) => `max(${of}) AS max_${name}, avg(${of}) AS mean_${name}`);
  const either = (name: string, scale = ''): string =>
    `if(counted.nb_jobs IS NULL, reported.${name}${scale}, counted.${name}) AS ${name}`;
  const perFinished = ' * if(by_python, 1, reported.nb_jobs / nullif(reported.nb_jobs_finished, 0))';
  const columns = [
    ...Object.keys(figures).flatMap((name) => [either(`max_${name}`), either(`mean_${name}`, perFinished)]),
    ...['mean_pp_slowdown', 'nb_jobs_finished', 'nb_jobs_killed', 'nb_jobs_success'].map((name) => either(name)),
  ];
  const finished = (test: string): string =>
    `if(nb_jobs_finished > 0 AND count(state) = 0, NULL, count(*) FILTER (fate = 'finished' AND ${test}))`;
  return `WITH counted AS (
  SELECT simulation, ${computed.join(', ')}, avg(pp_slowdown) AS mean_pp_slowdown, count(*) AS nb_jobs,
    count(*) FILTER (fate = 'finished') AS nb_jobs_finished, count(*) FILTER (fate = 'rejected') AS nb_jobs_rejected,
    ${finished("state <> 'COMPLETED'")} AS nb_jobs_killed, ${finished("state = 'COMPLETED'")} AS nb_jobs_success
  FROM (${jobMetrics(basis)}) GROUP BY simulation)
SELECT simulation, run.makespan, ${columns.join(',\n  ')},
  -- Only the summary knows of jobs that have no row.
  greatest(counted.nb_jobs, reported.nb_jobs) AS nb_jobs,
  if(counted.nb_jobs >= coalesce(reported.nb_jobs, 0), counted.nb_jobs_rejected, reported.nb_jobs_rejected) AS nb_jobs_rejected
FROM hpcnb.monitor_runs run LEFT JOIN counted USING (simulation) LEFT JOIN hpcnb.reported_summary reported USING (simulation)
ORDER BY simulation`;
}

export function scheduleMetrics(basis: Basis): string {
  return `SELECT *, time_computing / nullif(hosts * makespan, 0) AS utilisation
FROM hpcnb.monitor_runs JOIN (SELECT simulation, hosts, time_computing FROM hpcnb.host_times) USING (simulation)
JOIN (
  SELECT simulation, count(*) FILTER (fate = 'finished') AS finished_jobs,
    epoch(max(end_time) FILTER (fate = 'finished') - min(least(submit_time, start_time)) FILTER (fate = 'finished')) AS active_makespan,
    ${JOB_FIGURES.map((name) => `avg(${name}) AS mean_${name}, max(${name}) AS max_${name}`).join(',\n    ')}
  FROM (${jobMetrics(basis)}) GROUP BY simulation) USING (simulation)
ORDER BY simulation`;
}

export function queueLength(): string {
  return `WITH queued AS (
  SELECT simulation, resources, submit_time AS since, coalesce(start_time, end_time) AS until FROM hpcnb.monitor_jobs
  WHERE since <= until OR (since IS NOT NULL AND until IS NULL AND state = 'PENDING'))
SELECT simulation, ${clock('moment')} AS time,
  (sum(sum(change)) OVER earlier)::BIGINT AS jobs, (sum(sum(change * resources)) OVER earlier)::BIGINT AS hosts
FROM (SELECT *, unnest([since, until]) AS moment, unnest([1, -1]) AS change FROM queued) JOIN hpcnb.monitor_runs USING (simulation)
WHERE moment IS NOT NULL GROUP BY simulation, origin, moment WINDOW earlier AS (PARTITION BY simulation ORDER BY moment)
ORDER BY simulation, time`;
}
