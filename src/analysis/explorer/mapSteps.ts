import { identifier, literal, textList } from '../../engine/sql';
import type { TimeRange } from '../../protocol/chart';
import { FILTERS, type ExplorerView, type Filters, type Grid, type NodeRange } from '../../protocol/explorer';
import { coveredBy, interval, SECOND, timestamp } from './grid';
import type { Step } from './recipe';
import { STATE, type Survey } from './survey';

/* The SQL behind the map. It reads the common model by its public names, because users get it as a cell. */

export function nodesStep(hostList: string): Step {
  const hosts = `unnest(expand_hosts(${literal(hostList)})) named(host)`;
  const chosen = hostList && `\nSEMI JOIN ${hosts} ON node ${hostList.includes('*') ? 'GLOB' : '='} host`;
  return {
    name: 'explored_nodes',
    comment: 'The nodes in natural order (n2 before n10). A rack is a name without its last number.',
    query: String.raw`SELECT node, regexp_replace(node, '^(.*\d)\D+\d+\D*$|^(\D+?)[-_.]?\d+\D*$', '\1\2') AS rack,
  row_number() OVER (ORDER BY list_transform(regexp_extract_all(node, '\d+|\D+'),
    lambda part: if(part ~ '\d+', lpad(part, 20, '0'), part)), node) - 1 AS place
FROM (SELECT DISTINCT node FROM nodes)${chosen}`,
  };
}

export function filterTests(filters: Filters): string[] {
  return FILTERS.filter((name) => filters[name].length > 0).map(
    (name) => `${identifier(name)} IN ${textList(filters[name])}`,
  );
}

/** Whether a job is in a period. One that took no time is, at its start. */
export function during(start: string, end: string, time: TimeRange): string {
  const [from, to] = time.map(timestamp);
  return `${start} < ${to}
  AND (${end} > ${from}\n    OR ${start} = ${from})`;
}

export function jobsStep(tests: string[], time: TimeRange, { period, isCrowded }: Survey): Step {
  const end = `coalesce(held.end_time, ${timestamp(period[1])})`;
  return {
    name: 'explored_jobs',
    isView: isCrowded,
    comment: 'Each job on each of its nodes. One that is still running lasts to the end of the trace.',
    query: `SELECT node, run_id, held.job_id, ${STATE} AS state, "user", held.cores, held.start_time,
  ${end} AS end_time
FROM allocations held JOIN jobs USING (run_id)
WHERE ${[during('held.start_time', end, time), ...tests].join('\n  AND ')}`,
  };
}

export function heldStep(grid: Grid, { isCrowded }: Survey): Step {
  const [from, to] = coveredBy(grid).map(timestamp);
  const step = interval(grid.step);
  return {
    name: 'explored_held',
    isView: isCrowded,
    comment: 'The jobs cut into columns: the part of each column for which they held the node.',
    query: `SELECT node, state, cores, time,
  (epoch(least(end_time, time + ${step})) - epoch(greatest(start_time, time))) / ${grid.step / SECOND} AS part
FROM (
  SELECT *, unnest(range(
    time_bucket(${step}, greatest(start_time, ${from})),
    least(end_time, ${to}), ${step})) AS time
  FROM explored_jobs WHERE start_time < end_time)`,
  };
}

export function allocationStep({ step }: Grid, { knowsCores }: Survey): Step {
  return {
    name: 'explored_allocation',
    comment: `The mean number of ${knowsCores ? 'cores allocated' : 'jobs on nodes'} in the whole cluster, stacked by state.`,
    query: `SELECT time, time + ${interval(step)} AS until, state, sum(part${knowsCores ? ' * cores' : ''}) AS allocated,
  sum(allocated) OVER (PARTITION BY time ORDER BY state <> 'COMPLETED', state) AS high, high - allocated AS low
FROM explored_held GROUP BY time, state`,
  };
}

export function readingsStep(query: string): Step {
  return { name: 'explored_readings', comment: "Each node's mean in each column.", query };
}

export function powerStep({ step }: Grid): Step {
  return {
    name: 'explored_power',
    comment: 'The power of all the nodes that reported it.',
    query: `SELECT time, time + ${interval(step)} AS until, sum(watts) / 1000 AS kw, count(*) AS nodes
FROM explored_readings WHERE watts IS NOT NULL AND node IS NOT NULL GROUP BY time`,
  };
}

export function onPlaces([first, end]: NodeRange): string {
  return `place >= ${first} AND place < ${end}`;
}

export function cellsStep({ metric, filters }: ExplorerView, places: NodeRange, { nodesPerRow }: Grid): Step {
  const top = nodesPerRow === 1 ? 'place' : `place - (place - ${places[0]}) % ${nodesPerRow}`;
  if (metric === null) {
    return {
      name: 'explored_cells',
      comment: 'The map: the state of the jobs that took the most time in each cell.',
      query: `SELECT top, time, first(state ORDER BY round(total, 9) DESC, state) AS state
FROM (
  SELECT ${top} AS top, time, state, sum(part) AS total
  FROM explored_held JOIN explored_nodes USING (node)
  WHERE ${onPlaces(places)} GROUP BY ALL)
GROUP BY ALL`,
    };
  }
  const filtered = filterTests(filters).length > 0;
  return {
    name: 'explored_cells',
    comment: `The map: the mean in each cell${filtered ? ' that one of the jobs touches' : ''}.`,
    query: `SELECT ${top} AS top, time, avg(value) AS value
FROM explored_readings JOIN explored_nodes USING (node)${filtered ? '\nSEMI JOIN explored_held USING (node, time)' : ''}
WHERE ${onPlaces(places)} AND value IS NOT NULL
GROUP BY ALL`,
  };
}

/** `jobs` has the columns of `explored_jobs`, and a `place`. The bars take a `height` of its row, from `offset` down. */
export function barsStep(jobs: string, offset = 0.05, height = 0.9): Step {
  return {
    name: 'explored_bars',
    comment: 'The jobs as bars. Those that share a node get a lane each.',
    query: `SELECT run_id, job_id, state, "user", start_time, end_time,
  place + ${offset} + ${height} * lane / lanes AS top, top + ${height} / lanes AS bottom
FROM (
  SELECT unnest(with_lanes(list(job ORDER BY start_time, run_id)), recursive := true)
  FROM (FROM ${jobs}) job
  GROUP BY place)`,
  };
}
