import type { Split } from './options';
import { stays } from './spans';

/*
 * Who shares a node is worked out on the allocations alone. Each node's time is cut at every start and end into
 * segments, within which the jobs present do not change.
 */

/** Whole billionths, so that running sums return to exactly zero. */
const weight = (column: string): string => `(${column} * 1e9)::BIGINT`;
export const WEIGHT_PER_CORE = 1e9;

/** What one span adds to each total over the jobs on a node. */
export const CONTRIBUTIONS = {
  jobs: '1',
  core_weight: `coalesce(${weight('cores')}, 0)`,
  without_cores: `(coalesce(${weight('cores')}, 0) <= 0)::INTEGER`,
  gpu_weight: `coalesce(${weight('gpus')}, 0)`,
  without_gpus: '(gpus IS NULL)::INTEGER',
};

export type Total = keyof typeof CONTRIBUTIONS;
export const TOTALS = Object.keys(CONTRIBUTIONS) as Total[];

/**
 * The spans with their contributions, as `own_jobs` and so on. Stacked ones bring their cores and GPUs, while their
 * job is counted once, by rows of its own that have no `allocation`.
 */
export function weighed(spans: string, stacked = false): string {
  const select = (value: (name: Total) => string): string =>
    `SELECT run_id, node, from_time, until_time, ${TOTALS.map((name) => `${value(name)} AS own_${name}`).join(', ')}`;
  if (!stacked) return `(${select((name) => CONTRIBUTIONS[name])}, allocation FROM ${spans})`;
  return `(${select((name) => (name === 'jobs' ? '0' : CONTRIBUTIONS[name]))}, allocation FROM ${spans}
  UNION ALL ${select((name) => (name === 'jobs' ? '1' : '0'))}, NULL FROM (${stays(spans)}))`;
}

/** SQL for a span's share of its node, given SQL for its own contributions and for the totals. Shares add up to 1. */
export function shareOf(split: Split, own: (name: Total) => string, total: (name: Total) => string): string {
  return byDivisor(split, total, (name) => `${own(name)} / ${total(name)}`);
}

/** SQL that is `part` of the total by which the jobs present divide a node. */
function byDivisor(split: Split, total: (name: Total) => string, part: (name: Total) => string): string {
  const rules = [
    split === 'gpus' && `WHEN ${total('without_gpus')} = 0 AND ${total('gpu_weight')} > 0 THEN ${part('gpu_weight')}`,
    split !== 'equal' && `WHEN ${total('without_cores')} = 0 THEN ${part('core_weight')}`,
  ].filter(Boolean);
  return rules.length > 0 ? `CASE ${rules.join(' ')} ELSE ${part('jobs')} END` : part('jobs');
}

/** A query for the segments of some `weighed` spans, with totals over the jobs present. */
export function segments(spans: string): string {
  return `SELECT node, row_number() OVER timeline AS segment, moment AS from_time, lead(moment) OVER timeline AS until_time,
  ${TOTALS.map((name) => `(sum(${name}) OVER timeline)::BIGINT AS ${name}`).join(',\n  ')}
FROM (
  SELECT node, CASE sign WHEN 1 THEN from_time ELSE until_time END AS moment,
    ${TOTALS.map((name) => `sum(sign * own_${name})::BIGINT AS ${name}`).join(',\n    ')}
  FROM ${spans}, (VALUES (1), (-1)) edges(sign) WHERE from_time < until_time GROUP BY ALL)
WINDOW timeline AS (PARTITION BY node ORDER BY moment ROWS UNBOUNDED PRECEDING)`;
}

/** A query with a row for each `weighed` span in each of its segments, and the span's share there. */
export function pieces(spans: string, segmentTable: string, split: Split): string {
  const share = shareOf(split, (name) => `own_${name}`, String);
  return `SELECT allocation, from_time, until_time, jobs::INTEGER AS jobs_on_node, ${share} AS share
FROM (
  SELECT allocation, span.node, COLUMNS('^own_'), unnest(range(opening.segment, closing.segment)) AS segment
  FROM ${spans} span
  JOIN ${segmentTable} opening ON opening.node = span.node AND opening.from_time = span.from_time
  JOIN ${segmentTable} closing ON closing.node = span.node AND closing.from_time = span.until_time)
JOIN ${segmentTable} USING (node, segment)`;
}

/**
 * A query for each job's `amount`: the sum over its `weighed` spans of those in `amounts`, a relation of segments.
 * With a `split` the job gets its share of each. A window adds them up in a tree, where `pieces` would grow with the
 * square of the jobs on a node. Each further window function costs as much again, hence the partition by divisor.
 */
export function sumByJob(spans: string, amounts: string, split?: Split): string {
  const divisor = (part: (name: Total) => string): string => byDivisor(split ?? 'equal', String, part);
  const own = `CASE divisor ${TOTALS.map((name) => `WHEN '${name}' THEN own_${name}`).join(' ')} END`;
  return `WITH rates AS MATERIALIZED (
  SELECT node, ${divisor((name) => `'${name}'`)} AS divisor, epoch_us(from_time) AS since, 0 AS reach,
    amount${split ? ` / ${divisor(String)}` : ''} AS rate
  FROM ${amounts})
SELECT run_id, sum(amount) AS amount FROM (
  SELECT run_id, own * sum(rate) OVER (
    PARTITION BY node, divisor ORDER BY since RANGE BETWEEN CURRENT ROW AND reach FOLLOWING) AS amount
  FROM (
    FROM rates UNION ALL BY NAME
    SELECT node, divisor, epoch_us(from_time) AS since, epoch_us(until_time) - since - 1 AS reach, run_id, ${own} AS own
    FROM ${spans} JOIN (SELECT DISTINCT node, divisor FROM rates) USING (node) WHERE from_time < until_time))
WHERE run_id IS NOT NULL GROUP BY run_id`;
}
