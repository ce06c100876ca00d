import { CLUSTER, clock, own } from './basis';
import type { Basis, HostState } from './tables';

const WASTEFUL: HostState[] = ['idle', 'switching_on', 'switching_off'];
const STATES: HostState[] = [...WASTEFUL, 'computing', 'sleeping'];

const WATTS_TOLERANCE = 0.01;

/** A real cluster's readings of power, in seconds, each with its node's joules before it. */
export function heldPower({ heldWatts }: Basis): string {
  return `SELECT node, (since - origin) / 1e6 AS time, (until - since) / 1e6 AS seconds, value::DOUBLE AS watts,
  sum(watts * seconds) OVER (PARTITION BY node ORDER BY since, until ROWS UNBOUNDED PRECEDING) - watts * seconds AS energy
FROM (${heldWatts}) JOIN hpcnb.monitor_runs ON simulation = ${CLUSTER}
WHERE until > since`;
}

/**
 * The platform's power as steps, each with the joules before it: measured where a real cluster has readings, and
 * otherwise from the watts of each state. A state that occurs and has no watts makes it unknown.
 */
export function powerSteps({ options: { watts = {} } }: Basis): string {
  const drawn = (state: HostState, as = state): string => {
    const count = state === 'idle' || state === 'computing' ? `nb_${state}` : `coalesce(nb_${state}, 0)`;
    return `if(${count} = 0, 0, ${count} * ${watts[as] ?? 'NULL'}::DOUBLE)`;
  };
  const sum = (states: HostState[]): string => states.map((state) => drawn(state)).join(' + ');
  return `WITH measured AS (
  SELECT ${CLUSTER} AS simulation, moment AS time,
    if(sum(sum(change)) OVER earlier > 0, sum(sum(change * watts)) OVER earlier, NULL) AS watts
  FROM (SELECT watts, round(unnest([time, time + seconds]), 6) AS moment, unnest([1, -1]) AS change FROM hpcnb.held_power)
  GROUP BY moment WINDOW earlier AS (ORDER BY moment)),
modelled AS (
  SELECT simulation, time, ${sum(STATES)} AS watts, ${sum(WASTEFUL)} AS wasted,
    ${sum([...WASTEFUL, 'sleeping'])} + ${drawn('computing', 'idle')} AS floor
  FROM hpcnb.host_states ANTI JOIN measured USING (simulation) WHERE ${Object.keys(watts).length > 0}),
steps AS (
  SELECT *, lead(time, 1, 'infinity') OVER (PARTITION BY simulation ORDER BY time) AS until
  FROM (SELECT *, true AS is_measured FROM measured UNION ALL BY NAME SELECT *, false AS is_measured FROM modelled))
SELECT *, if(is_measured OR bool_and(watts IS NOT NULL) OVER (PARTITION BY simulation),
  coalesce(sum(watts * (until - time)) OVER (PARTITION BY simulation ORDER BY time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0), NULL) AS energy
FROM steps`;
}

/**
 * Each node's meter whenever it gets its first job or loses its last, so the differences are what it drew for jobs.
 * DuckDB takes the edges to be few, and would run an ASOF join as a nested loop.
 */
function meterAtEdges(): string {
  return `WITH edges AS (
  SELECT node, least(time, makespan) AS time, change, makespan FROM hpcnb.busy_changes JOIN hpcnb.monitor_runs USING (simulation)
  WHERE simulation = ${CLUSTER} AND EXISTS (FROM hpcnb.held_power)),
in_turn AS (
  SELECT time, change, last_value(reading IGNORE NULLS) OVER (PARTITION BY node ORDER BY time, change NULLS FIRST ROWS UNBOUNDED PRECEDING) AS held
  FROM (
    SELECT node, time, change, NULL AS reading FROM edges
    UNION ALL SELECT node, makespan, -sum(change)::INTEGER, NULL FROM edges GROUP BY node, makespan
    UNION ALL SELECT node, time, NULL, {since: time, seconds: seconds, watts: watts, energy: energy} FROM hpcnb.held_power))
SELECT change, coalesce(held.energy + held.watts * least(time - held.since, held.seconds), 0) AS energy FROM in_turn WHERE change IS NOT NULL`;
}

/** Batsim counts energy from the first submission to the last job's end, and batsim-py over its whole clock. */
export function energyTotals(basis: Basis): string {
  const integral = (power: string): string =>
    `if(bool_and(is_measured OR ${power} IS NOT NULL), sum(${power} * (least(until, makespan) - greatest(time, since))), NULL)`;
  return `WITH filed AS (FROM ${own(basis, 'batsim_consumed_energy')}),
periods AS (
  SELECT simulation, run.makespan, if(by_python, 0, first_submission) AS since
  FROM hpcnb.monitor_runs run LEFT JOIN hpcnb.reported_summary USING (simulation)),
of_steps AS (
  SELECT simulation, ${integral('watts')} AS stepped, ${integral('wasted')} AS stepped_waste
  FROM hpcnb.power_steps JOIN periods USING (simulation) WHERE time <= makespan AND until > since GROUP BY simulation),
of_busy_nodes AS (SELECT ${CLUSTER} AS simulation, sum(-change * energy) AS busy FROM (${meterAtEdges()})),
-- Power is constant between two rows of the file.
of_file AS (
  SELECT simulation, writer, max(energy) FILTER (event_type = 'e') AS at_end,
    coalesce(max(time) FILTER (time <= since), 0) AS time_before, coalesce(max(energy) FILTER (time <= since), 0) AS before,
    min(time) FILTER (time > since) AS time_after, min(energy) FILTER (time > since) AS after,
    at_end - before - coalesce((after - before) * (since - time_before) / (time_after - time_before), 0) AS metered
  FROM filed JOIN periods USING (simulation) GROUP BY simulation, writer, since)
-- batsim-py's file stops at its last event, which may be before its clock does.
SELECT simulation, round(coalesce(if(writer = 'batsim', metered, NULL), reported.consumed_joules, metered, stepped), 6) AS consumed_joules,
  -- Watts that do not add up to the run's own energy are those of another platform.
  round(coalesce(if(abs(stepped - coalesce(reported.consumed_joules, metered)) > ${WATTS_TOLERANCE} * stepped, NULL, stepped_waste),
    stepped - busy, if(reported.consumed_joules > 0, reported.energy_waste, NULL)), 6) AS energy_waste
FROM periods LEFT JOIN of_steps USING (simulation) LEFT JOIN of_busy_nodes USING (simulation)
LEFT JOIN of_file USING (simulation) LEFT JOIN hpcnb.reported_summary reported USING (simulation)`;
}

/** The run's own file where it has one. `wattmin` is always a floor, so batsim-py's, which is a ceiling, is left out. */
export function consumedEnergyMonitor(basis: Basis): string {
  const gained = STATES.map((state) => `greatest(nb_${state} - lag(nb_${state}) OVER in_turn, 0)`).join(' + ');
  return `WITH filed AS (
  SELECT simulation, time, energy, event_type, if(writer = 'batsim', wattmin, NULL) AS wattmin, epower, file_row AS place
  FROM ${own(basis, 'batsim_consumed_energy')}),
events AS (
  SELECT simulation, unnest([${clock('start_time')}, ${clock('end_time')}]) AS time, unnest(['s', 'e']) AS event_type,
    unnest([2, if(start_time = end_time, 3, 0)]) AS place
  FROM hpcnb.monitor_jobs JOIN hpcnb.monitor_runs USING (simulation) WHERE fate = 'finished'
  UNION ALL
  SELECT simulation, time, unnest(repeat(['p'], hosts)), 1
  FROM (SELECT simulation, time, ${gained} AS hosts FROM hpcnb.host_states WINDOW in_turn AS (PARTITION BY simulation ORDER BY time))),
metered AS (
  SELECT event.simulation, event.time, event_type, floor AS wattmin, watts,
    round(energy + coalesce(watts, 0) * (event.time - step.time), 6) AS energy,
    row_number() OVER (PARTITION BY event.simulation ORDER BY event.time, place) AS place
  FROM (FROM events ANTI JOIN filed USING (simulation)) event
  ASOF LEFT JOIN hpcnb.power_steps step ON step.simulation = event.simulation AND step.time <= event.time)
FROM (
  FROM filed
  UNION ALL BY NAME
  SELECT *, round(CASE WHEN time > lag(time, 1, 0) OVER in_turn
    THEN nullif(energy - lag(energy, 1, 0) OVER in_turn, if(watts IS NULL, 0, NULL)) / (time - lag(time, 1, 0) OVER in_turn)
    ELSE watts END, 6) AS epower
  FROM metered WINDOW in_turn AS (PARTITION BY simulation ORDER BY place))
ORDER BY simulation, place`;
}
