import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import type { TraceFormat } from '../format';
import type { Trace } from '../load';
import { modelBasis, NOWHERE, schedulerBasis } from './basis';
import { COLLECTOR_OFFSET, hpcPack, isFromCollector } from './format';
import { hpcPackScheduler } from './scheduler';
import type { HpcPackOptions } from './tables';

/* Times here are milliseconds since 1970, as in the tables themselves. */

const HOUR = 3_600_000;

export type Queries = Record<
  'JobInfo' | 'JobCost' | 'TaskBill' | 'NodeAllocation' | 'ClusterUtility' | `pack_${'holdings' | 'nodes' | 'cores'}`,
  () => Promise<string> | string
>;

/** The names of the loaded tables of a format. */
export function tablesOf({ inputs }: Trace, wanted: TraceFormat): string[] {
  return inputs.flatMap(({ input, format }) =>
    format === wanted ? (format.schemaOf?.(input.header, input.path)?.name ?? []) : [],
  );
}

/** Whether the jobs come from several sources, whose ids and tables have nothing to do with each other. */
export async function isMixed(db: Runner): Promise<boolean> {
  return (await db.rows('SELECT DISTINCT hpcnb_source FROM hpcnb.runs')).length > 1;
}

export async function queries(
  db: Runner,
  trace: Trace,
  { core_prices: prices = [] }: HpcPackOptions,
): Promise<Queries> {
  const zone = trace.inputs.map(({ input }) => input.timezone && literal(input.timezone)).find(Boolean);
  // Hours that are derived must be those that the collector's own rows refer to.
  const isOwn = !zone && tablesOf(trace, hpcPack).includes('NodeAllocation');
  const offset = isOwn && (await isFromCollector(db, 'FROM NodeAllocation')) ? ` + ${COLLECTOR_OFFSET}` : '';
  const local = (instant: string): string =>
    zone ? `timezone(${zone}, timezone('UTC', epoch_ms(${instant})))` : `(epoch_ms(${instant})${offset})`;
  const tables = tablesOf(trace, hpcPackScheduler);
  const isScheduler = tables.some((name) => /^(Allocation|Job)History$/.test(name)) && !(await isMixed(db));
  const basis = isScheduler ? schedulerBasis((table) => tables.includes(table)) : modelBasis;

  return {
    // Rounding the running total keeps a job's cores whole where they do not divide among its nodes.
    pack_holdings:
      async () => `SELECT ${basis.jobId} AS JobId, node, ${await wasRetried(db)} AS retried, epoch_ms(start_time) AS since,
  epoch_ms(coalesce(end_time, (SELECT max(greatest(start_time, end_time)) FROM hpcnb.allocations))) AS until,
  greatest(1, round(sum(amount) OVER job) - round(sum(amount) OVER job - amount))::BIGINT AS cores${isScheduler ? ', core_ids' : ''}
FROM (
  SELECT held.*, coalesce(held.cores, hardware.cores, 1) AS amount
  FROM hpcnb.allocations held LEFT JOIN (SELECT node, max(cores) AS cores FROM hpcnb.hardware GROUP BY node) hardware USING (node)
  ${isScheduler ? '' : `UNION ALL BY NAME ${UNPLACED}`})
WINDOW job AS (PARTITION BY run_id ORDER BY start_time, node, end_time, amount ROWS UNBOUNDED PRECEDING)`,

    async pack_nodes() {
      for (const [pattern] of prices.filter(([pattern]) => pattern !== '*'))
        if ((await db.rows(`FROM hpcnb.nodes WHERE node GLOB ${literal(pattern)} LIMIT 1`)).length === 0)
          throw new Error(`No node fits "${pattern}" in core_prices. Write a name, or a pattern such as gpu*.`);
      const cases = prices.map(([pattern, price]) => `WHEN node GLOB ${literal(pattern)} THEN ${price}`);
      return `SELECT node,
  if(count(DISTINCT try_cast(node AS BIGINT)) OVER () = count(*) OVER (), try_cast(node AS BIGINT), row_number() OVER (ORDER BY length(node), node)) AS NodeId,
  if(node = ${NOWHERE}, NULL, coalesce(cores, nullif(peak, 0)))::BIGINT AS NodeSize,
  (${cases.length > 0 ? `CASE ${cases.join(' ')} ELSE 1 END` : '1'})::DECIMAL(24, 14) AS price
FROM (SELECT node, max(cores) AS cores FROM hpcnb.nodes GROUP BY node) FULL JOIN (
  SELECT node, max(held) AS peak FROM (
    SELECT node, sum(change) OVER (PARTITION BY node ORDER BY moment) AS held FROM (${CHANGES})
    ${isScheduler ? 'UNION ALL SELECT node, list_max(core_ids) + 1 FROM hpcnb.pack_holdings' : ''})
  GROUP BY node) USING (node)`;
    },

    pack_cores: async () => `SELECT node, JobId, since, until, core_ids FROM (${await basis.numbered(db)})`,

    JobInfo: () => `SELECT ${basis.jobId} AS JobId, coalesce("user", 'Nobody') AS "User",
  date_trunc('day', ${local('epoch_ms(submit_time)')})::TIMESTAMP AS SubmitDate, hour(${local('epoch_ms(submit_time)')}) AS SubmitTime,
  requeues::BIGINT AS RequeueCount, ${seconds('submit_time', 'start_time')} AS WaitingTime, ${seconds('start_time', 'end_time')} AS RunningTime
FROM (${basis.jobs})`,

    JobCost: () => `SELECT JobId, moment AS TimeMs,
  (sum(cores) OVER job - cores)::BIGINT AS CoresPrev, (sum(cores) OVER job)::BIGINT AS CoresCurr,
  (sum(rate) OVER job - rate)::DOUBLE AS PricePrev, (sum(rate) OVER job)::DOUBLE AS PriceCurr
FROM (SELECT JobId, moment, sum(change) AS cores, sum(change * price) AS rate FROM (${CHANGES}) JOIN hpcnb.pack_nodes USING (node) GROUP BY ALL)
WINDOW job AS (PARTITION BY JobId ORDER BY moment)`,

    TaskBill: () => basis.taskBill,

    NodeAllocation:
      () => `SELECT NodeId, NodeSize, unnest(core_ids) AS CoreId, JobId, since AS StartTimeMs, until AS EndTimeMs,
  date_trunc('hour', ${local('since')}) AS "Time"
FROM hpcnb.pack_cores JOIN hpcnb.pack_nodes USING (node)`,

    // Hours are counted from a local one, since some zones are half an hour off. A repeated local hour is one row.
    ClusterUtility: () => `WITH period AS (
  SELECT min(since) - epoch_ms(${local('min(since)')}) % ${HOUR} AS origin, (max(greatest(since, until - 1)) - origin) // ${HOUR} AS last_hour
  FROM hpcnb.pack_holdings),
events AS (${basis.nodeEvents}),
offline AS (
  SELECT NodeId, moment AS since, lead(moment, 1, 9e15::BIGINT) OVER (PARTITION BY NodeId ORDER BY moment, online) AS until, online FROM events
  UNION ALL SELECT NodeId, -9e15::BIGINT, min(moment), NOT arg_min(online, moment) FROM events GROUP BY NodeId),
loads AS (
  SELECT since, until, 0 AS capacity, cores AS usage FROM hpcnb.pack_holdings
  UNION ALL SELECT -9e15::BIGINT, 9e15::BIGINT, sum(NodeSize), 0 FROM hpcnb.pack_nodes
  UNION ALL SELECT since, until, -NodeSize, 0 FROM offline JOIN hpcnb.pack_nodes USING (NodeId) WHERE NOT online),
hourly AS (
  SELECT *, greatest(0, least(until, opening + ${HOUR}) - greatest(since, opening)) AS overlap FROM (
    SELECT loads.*, origin + ${HOUR} * unnest(generate_series(greatest(0, (since - origin) // ${HOUR}), least(last_hour, (until - origin) // ${HOUR}))) AS opening
    FROM loads, period WHERE origin IS NOT NULL))
SELECT *, if(Capacity = 0, 0, Usage / Capacity) AS Utility FROM (
  SELECT ${local('opening')} AS "Time", if(bool_and(capacity IS NOT NULL), sum(capacity * overlap) / ${HOUR}, NULL) AS Capacity,
    sum(usage * overlap) / ${HOUR} AS Usage FROM hourly GROUP BY 1)`,
  };
}

/** Where a job's parts are tried one by one, as in Alibaba and Spark, its allocations say which were run again. */
async function wasRetried(db: Runner): Promise<string> {
  const columns = await db.columns('FROM hpcnb.allocations');
  return columns.some(({ name, type }) => name === 'was_retried' && type === 'BOOLEAN')
    ? 'was_retried IS TRUE'
    : 'false';
}

/** Where a trace names no nodes, as in SWF, its jobs' own cores still give cost and usage. */
const UNPLACED = `SELECT run_id, ${NOWHERE} AS node, start_time, end_time, cores AS amount FROM hpcnb.jobs
  WHERE cores > 0 AND start_time <= end_time AND NOT EXISTS (FROM hpcnb.allocations)`;

const CHANGES =
  'SELECT JobId, node, unnest([since, until]) AS moment, unnest([cores, -cores]) AS change FROM hpcnb.pack_holdings';

/** Unknown, rather than negative, where a record's times are out of order. */
function seconds(from: string, until: string): string {
  return `if(${from} <= ${until}, epoch(${until} - ${from}), NULL)`;
}
