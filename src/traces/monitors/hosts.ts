import type { Runner } from '../../engine/runner';
import { defineIntervalSets } from '../batsim/intervals';
import { clock, own } from './basis';
import type { Basis } from './tables';

/** The states that a table of jobs cannot show. */
const POWER_STATES = ['sleeping', 'switching_on', 'switching_off'];

const each = (write: (state: string) => string, separator = ', '): string => POWER_STATES.map(write).join(separator);

const SIZES = 'sizes AS (SELECT simulation, count(*) AS hosts FROM hpcnb.numbered_hosts GROUP BY simulation)';

/** When each node gets its first job (+1) or loses its last (-1). Jobs may share a node. */
export function busyChanges(): string {
  return `WITH steps AS (
  SELECT node, moment, (sum(sum(change)) OVER (PARTITION BY node ORDER BY moment) > 0)::INTEGER AS busy
  FROM (SELECT node, unnest([start_time, end_time]) AS moment, unnest([1, -1]) AS change FROM hpcnb.allocations)
  WHERE moment IS NOT NULL GROUP BY node, moment)
SELECT simulation, node, ${clock('moment')} AS time, busy - lag(busy, 1, 0) OVER (PARTITION BY node ORDER BY moment) AS change
FROM steps JOIN hpcnb.numbered_hosts USING (node) JOIN hpcnb.monitor_runs USING (simulation)
QUALIFY change <> 0`;
}

/** Each host's changes of power state. The platform gives the numbers their meaning, so sleep is what follows a -2. */
export async function hostPowerStates(basis: Basis, db: Runner): Promise<string> {
  await defineIntervalSets(db);
  return `WITH changes AS (
  SELECT *, lag(new_pstate) OVER (PARTITION BY simulation, host ORDER BY file_row) AS old_pstate
  FROM (SELECT *, unnest(expand_intervals(machine_id)) AS host FROM ${own(basis, 'batsim_pstate_changes')})),
states AS (
  SELECT *, CASE WHEN new_pstate = -2 THEN 'switching_off' WHEN new_pstate = -1 THEN 'switching_on'
    WHEN if(old_pstate IS NULL, bool_or(old_pstate = -2) OVER (PARTITION BY simulation, new_pstate), old_pstate = -2) THEN 'sleeping'
    ELSE 'awake' END AS state
  FROM changes)
SELECT simulation, time, state, lag(state, 1, 'awake') OVER (PARTITION BY simulation, host ORDER BY file_row) AS old_state,
  new_pstate < 0 OR (old_pstate >= 0 AND old_pstate <> new_pstate) AS starts_switch
FROM states`;
}

/** The run's own file where it has one. Otherwise, and before that file's first row, from jobs and power states. */
export function hostStates(basis: Basis): string {
  const asleep = each((state) => `coalesce(nb_${state}, 0)`, ' + ');
  return `WITH ${SIZES},
filed AS (
  SELECT simulation, time, ${each((state) => `nb_${state}`)}, nb_idle, nb_computing,
    coalesce(nb_unavailable, hosts - ${each((state) => `nb_${state}`, ' - ')} - nb_idle - nb_computing) AS nb_unavailable
  FROM ${own(basis, 'batsim_machine_states')} JOIN sizes USING (simulation)
  QUALIFY file_row = max(file_row) OVER (PARTITION BY simulation, time)),
facts AS (
  SELECT simulation, hosts, first_filed,
    first_filed IS NOT NULL OR simulation IN (SELECT simulation FROM hpcnb.busy_changes) AS knows_jobs,
    first_filed IS NOT NULL OR simulation IN (SELECT simulation FROM hpcnb.host_power_states)
      OR ${each((state) => `time_${state}`, ' + ')} = 0 AS knows_power
  FROM sizes LEFT JOIN (SELECT simulation, min(time) AS first_filed FROM filed GROUP BY simulation) USING (simulation)
  LEFT JOIN hpcnb.reported_summary USING (simulation)),
changes AS (
  SELECT simulation, time, 'computing' AS state, change FROM hpcnb.busy_changes
  UNION ALL SELECT simulation, time, unnest([state, old_state]), unnest([1, -1]) FROM hpcnb.host_power_states WHERE state <> old_state
  UNION ALL SELECT simulation, 0, '', 0 FROM hpcnb.monitor_runs),
counts AS (
  SELECT simulation, time, ${[...POWER_STATES, 'computing'].map((state) => `sum(sum(if(state = '${state}', change, 0))) OVER earlier AS ${state}`).join(',\n    ')}
  FROM changes GROUP BY simulation, time WINDOW earlier AS (PARTITION BY simulation ORDER BY time)),
derived AS (
  SELECT simulation, time, ${each((state) => `if(knows_power, ${state}, NULL) AS nb_${state}`)},
    if(knows_jobs, computing, NULL) AS nb_computing, if(knows_power, 0, NULL) AS nb_unavailable,
    -- Where a summary says that hosts slept, and nothing says when, a host without a job is not known to be idle.
    if(knows_power IS NOT FALSE, hosts - nb_computing - (${asleep}), NULL) AS nb_idle
  FROM counts JOIN facts USING (simulation) WHERE time < coalesce(first_filed, 'infinity'))
SELECT simulation, time, COLUMNS('^nb_')::INTEGER, lead(time, 1, 'infinity') OVER (PARTITION BY simulation ORDER BY time) AS until
FROM (FROM filed UNION ALL BY NAME FROM derived) ORDER BY simulation, time`;
}

/** Host-seconds in each state up to the makespan. Batsim's series have six digits, so jobs give the time spent computing. */
export function hostTimes(): string {
  const integral = (state: string): string =>
    `sum(nb_${state} * (least(until, makespan) - time)) FILTER (time <= makespan) AS ${state}`;
  return `WITH integrated AS (
  SELECT simulation, ${[...POWER_STATES, 'idle', 'computing'].map(integral).join(',\n    ')}
  FROM hpcnb.host_states JOIN hpcnb.monitor_runs USING (simulation) GROUP BY simulation),
of_jobs AS (
  SELECT simulation, sum(change * (makespan - time)) AS busy
  FROM hpcnb.busy_changes JOIN hpcnb.monitor_runs USING (simulation) WHERE time <= makespan GROUP BY simulation),
${SIZES},
switches AS (SELECT simulation, count(*) FILTER (starts_switch) AS switches FROM hpcnb.host_power_states GROUP BY simulation)
SELECT simulation, hosts,
  -- batsim-py has no row for a job that still ran at the end, and its series have every digit.
  round(coalesce(if(by_python, computing, busy), computing, reported.time_computing), 6) AS time_computing,
  round(coalesce(idle + if(by_python, 0, coalesce(computing - busy, 0)), if(by_python, reported.time_idle, NULL)), 6) AS time_idle,
  ${each((state) => `round(coalesce(${state}, if(by_python, reported.time_${state}, NULL)), 6) AS time_${state}`, ',\n  ')},
  coalesce(switches, nb_machine_switches, reported.nb_switches) AS nb_switches
FROM hpcnb.monitor_runs LEFT JOIN sizes USING (simulation) LEFT JOIN integrated USING (simulation) LEFT JOIN of_jobs USING (simulation)
LEFT JOIN switches USING (simulation) LEFT JOIN hpcnb.reported_summary reported USING (simulation)`;
}

export function hostMonitor(): string {
  return `SELECT *, hosts AS nb_computing_machines FROM hpcnb.host_times JOIN hpcnb.energy_totals USING (simulation) ORDER BY simulation`;
}

export function simulationMonitor(): string {
  return `FROM scheduler_monitor JOIN host_monitor USING (simulation)
LEFT JOIN (SELECT simulation, simulation_time FROM hpcnb.reported_summary) USING (simulation) ORDER BY simulation`;
}

export function hostStateSwitchMonitor(): string {
  return 'FROM hpcnb.host_states';
}

/** A change joins the row before it if both time and state are the same. */
export async function powerStateSwitchMonitor(basis: Basis, db: Runner): Promise<string> {
  await defineIntervalSets(db);
  return `WITH marked AS (
  SELECT *, (time, new_pstate) IS DISTINCT FROM lag((time, new_pstate)) OVER (PARTITION BY simulation ORDER BY file_row) AS starts_row
  FROM ${own(basis, 'batsim_pstate_changes')})
SELECT simulation, time, new_pstate, interval_set(flatten(list(expand_intervals(machine_id)))) AS machine_id
FROM (SELECT *, count(*) FILTER (starts_row) OVER (PARTITION BY simulation ORDER BY file_row) AS place FROM marked)
GROUP BY simulation, place, time, new_pstate ORDER BY simulation, place`;
}
