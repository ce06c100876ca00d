import type { Runner } from '../../engine/runner';
import { noRows } from '../../engine/sql';
import { LONGEST_ELAPSED } from '../../protocol/elapsed';
import schema from '../batsim/batsim.trace.yaml';
import { REAL_CLUSTER } from '../batsim/runs';
import type { Basis } from './tables';

/* What every monitor starts from: the common model by simulation, and whatever else a Batsim run has brought. */

export const CLUSTER = `'${REAL_CLUSTER}'`;

/** One of Batsim's own tables, which is empty if no file held it. */
export function own({ trace }: Basis, name: string): string {
  if (trace.inputs.some(({ input, format }) => format.schemaOf?.(input.header)?.name === name)) return name;
  return `(${noRows(schema.tables.find((table) => table.name === name)?.columns ?? [])})`;
}

function hasSimulations({ trace }: Basis): boolean {
  return trace.schemas.some(({ name }) => name === schema.name);
}

/** Seconds from the start of a row of `hpcnb.monitor_runs`. */
export function clock(time: string): string {
  return `(epoch_us(${time}) - origin) / 1e6`;
}

/** Each job, with the same columns whatever its format. */
export async function monitorJobs(basis: Basis, db: Runner): Promise<string> {
  const types = await db.types('FROM hpcnb.jobs');
  const simulated = (name: string, type = 'VARCHAR'): string =>
    `${hasSimulations(basis) && types.has(name) ? name : 'NULL'}::${type}`;
  const walltimes = ['time_limit_seconds', 'requested_time']
    .filter((name) => types.has(name))
    .map((name) => `nullif(greatest(try_cast(${name} AS DOUBLE), 0), 0)`);
  return `SELECT run_id, coalesce(${simulated('simulation')}, ${CLUSTER}) AS simulation, job_id, submit_time, start_time, end_time, state,
  ${simulated('workload_name')} AS workload_name, ${simulated('profile')} AS profile, ${simulated('final_state')} AS final_state,
  ${simulated('execution_time', 'DOUBLE')} AS written_runtime, ${simulated('consumed_energy', 'DOUBLE')} AS consumed_energy,
  coalesce(node_count, nullif(hosts, 0), cores) AS resources, coalesce(${walltimes.join(', ') || 'NULL::DOUBLE'}) AS walltime,
  CASE WHEN state IN ('PENDING', 'RUNNING', 'SUSPENDED') THEN 'open'
    -- Slurm gives a job that was cancelled in the queue a start, and no nodes.
    WHEN state IN ('CANCELLED', 'DEADLINE') AND (start_time IS NULL OR (start_time = end_time AND host_list = '')) THEN 'rejected'
    WHEN start_time <= end_time THEN 'finished' ELSE 'open' END AS fate
FROM hpcnb.jobs LEFT JOIN (SELECT run_id, count(DISTINCT node) AS hosts FROM hpcnb.allocations GROUP BY run_id) USING (run_id)`;
}

/** A run's own summaries, as one row. `by_python` marks batsim-py's, whose times and means are complete. */
export function reportedSummary(basis: Basis): string {
  return `SELECT simulation, bool_or(writer = 'batsim-py') AS by_python, max(COLUMNS(* EXCLUDE (simulation, writer)))
FROM (FROM ${own(basis, 'batsim_schedule')} UNION ALL BY NAME FROM ${own(basis, 'batsim_hosts')}
  UNION ALL BY NAME SELECT simulation, time_in_simu_seconds AS simulation_time FROM ${own(basis, 'batsim_real_exec_info')})
GROUP BY simulation`;
}

/**
 * Each simulation's period, in seconds from its `origin`: 0 if it has no calendar, and else its first job.
 * `makespan` is the last job's end, unless batsim-py says that its clock ran on.
 */
export function monitorRuns(basis: Basis): string {
  const series = ['batsim_machine_states', 'batsim_pstate_changes', 'batsim_consumed_energy'];
  return `WITH of_jobs AS (
  SELECT simulation, min(least(submit_time, start_time)) AS first, max(end_time) FILTER (fate = 'finished') AS last,
    if(abs(epoch_ms(first)) < ${LONGEST_ELAPSED}, 0, epoch_us(first)) AS origin
  FROM hpcnb.monitor_jobs GROUP BY simulation),
of_series AS (
  SELECT simulation, max(time) AS last_row
  FROM (${series.map((name) => `SELECT simulation, time FROM ${own(basis, name)}`).join(' UNION ALL ')}) GROUP BY simulation)
SELECT simulation, coalesce(origin, 0) AS origin, coalesce(${clock('first')}, 0) AS first_submission,
  coalesce(greatest(${clock('last')}, if(by_python, reported.makespan, NULL)), reported.makespan, last_row) AS makespan
FROM of_jobs FULL JOIN hpcnb.reported_summary reported USING (simulation) FULL JOIN of_series USING (simulation)`;
}

/** A number for each node. A real cluster's count from 0, in the natural order of their names. */
export async function numberedHosts(basis: Basis, db: Runner): Promise<string> {
  const listed =
    hasSimulations(basis) && (await db.columns('FROM hpcnb.hardware')).some(({ name }) => name === 'simulation');
  const padded = String.raw`list_transform(regexp_extract_all(node, '\d+|\D+'), lambda part: if(part ~ '\d+', lpad(part, 20, '0'), part))`;
  const none = 'SELECT NULL::VARCHAR AS node, NULL::VARCHAR AS simulation, NULL::INTEGER AS host LIMIT 0';
  return `WITH simulated AS (${listed ? 'SELECT node, simulation, host::INTEGER AS host FROM hpcnb.hardware WHERE simulation IS NOT NULL' : none})
FROM simulated
UNION ALL
SELECT node, ${CLUSTER}, (row_number() OVER (ORDER BY ${padded}, node) - 1)::INTEGER FROM hpcnb.nodes ANTI JOIN simulated USING (node)`;
}

export function hostNumbers(): string {
  return 'FROM hpcnb.numbered_hosts';
}
