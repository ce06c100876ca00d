import type { Runner } from '../../engine/runner';
import { store } from '../../engine/stored';
import { bucketed, HOUR, matches } from './match';
import { batchesOf, type JoinOptions, type TraceFacts } from './options';

/** Longer allocations are cut to the telemetry, which takes a scan of its times. */
const LONG = 'INTERVAL 30 DAYS';
const CENTURY = 3.2e9;
export const INSTANT = 'INTERVAL 1 MICROSECOND';

const NUMBERED = 'SELECT *, rowid AS allocation FROM hpcnb.allocations';

/**
 * Makes `hpcnb.spans`: the allocations that the rule joins, each with the period from `from_time` up to
 * `until_time` in which it takes samples.
 */
export async function createSpans(db: Runner, options: JoinOptions, facts: TraceFacts): Promise<void> {
  const { end, jobs, tolerance } = options;
  const { unbounded } = await db.row<{ unbounded: boolean | null }>(
    `SELECT bool_or(end_time IS NULL OR end_time > start_time + ${LONG}) AS unbounded FROM hpcnb.allocations`,
  );
  let from = 'start_time';
  let until = end === 'included' ? `end_time + ${INSTANT}` : 'end_time';
  let filter = '';
  if (unbounded || jobs === 'inside') {
    const { first, last } = await telemetryWindow(db);
    from = `greatest(${from}, ${first})`;
    until = `least(${until}, ${last} + ${INSTANT})`;
    // No job lies outside the job log's own period, so only the telemetry's can exclude one.
    if (jobs === 'inside') filter = `\nWHERE start_time >= ${first} AND end_time <= ${last}`;
  }
  const spans = `SELECT *,
  ${from} AS from_time,
  ${until} AS until_time
FROM (${facts.stacking?.numbered ?? NUMBERED})${filter}`;
  if (tolerance === undefined) return db.define(`CREATE OR REPLACE VIEW hpcnb.spans AS\n${spans}`);
  const bucket = await chooseBucket(db, `(${spans})`);
  const queries = batchesOf(facts).map((nodes) => reachingBack(spans, nodes, tolerance, bucket));
  await store(db, 'Finding earlier samples', 'hpcnb.spans', queries);
}

/**
 * The spans again. One that holds no sample begins at the latest before it, if that is recent enough. This is the
 * join turned round, with starts that fall within a sample's reach: DuckDB's ASOF JOIN took minutes for a million.
 */
function reachingBack(spans: string, nodes: string, seconds: number, bucket: number): string {
  const own = onNodes(`(${spans})`, nodes);
  const reaches = `(
  SELECT node, "timestamp" AS from_time, lead("timestamp") OVER (PARTITION BY node ORDER BY "timestamp") AS next_time,
    make_timestamp(least(epoch_us(next_time), epoch_us("timestamp") + ${Math.round(Math.min(seconds, CENTURY) * 1e6) + 1},
      (SELECT epoch_us(max(start_time)) + 1 FROM ${own}))) AS until_time
  FROM hpcnb.samples WHERE ${nodes})`;
  return `SELECT span.* EXCLUDE ("timestamp") REPLACE (
  coalesce(reach.from_time, span.from_time) AS from_time,
  greatest(span.until_time, reach.from_time + ${INSTANT}) AS until_time)
FROM (SELECT *, start_time AS "timestamp" FROM ${own}) span
LEFT JOIN (SELECT * REPLACE (coalesce(next_time, 'infinity') AS next_time) FROM (${bucketed(reaches, bucket)})) reach
ON ${matches('span', 'reach', bucket)} AND span.until_time <= reach.next_time`;
}

/**
 * A query for when each job was on each node, in spans that do not overlap: of each span, the part that no earlier
 * one of the job has.
 */
export function stays(spans: string): string {
  return `FROM (
  SELECT run_id, node, until_time, greatest(span.from_time, max(until_time) OVER (
    PARTITION BY node, run_id ORDER BY span.from_time ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)) AS from_time
  FROM ${spans} span WHERE span.from_time < until_time)
WHERE from_time < until_time`;
}

/** The rows of a relation on some nodes. */
export function onNodes(relation: string, nodes: string): string {
  return `(FROM ${relation} WHERE ${nodes})`;
}

/** SQL for the times of the first and last samples. With no samples, the period is empty. */
export async function telemetryWindow(
  db: Runner,
  times = 'FROM hpcnb.samples',
): Promise<{ first: string; last: string }> {
  const { first, last } = await db.row<{ first: string | null; last: string | null }>(
    `SELECT min(timestamp)::VARCHAR AS first, max(timestamp)::VARCHAR AS last FROM (${times})`,
  );
  return { first: `TIMESTAMP '${first ?? '9999-01-01'}'`, last: `TIMESTAMP '${last ?? '0001-01-01'}'` };
}

/** Parquet's footers have the answer. */
export async function countSamples(db: Runner): Promise<number> {
  return (await db.row<{ samples: number }>('SELECT count(*) AS samples FROM hpcnb.samples')).samples;
}

/** Storing a span in a bucket costs about as much as this many comparisons with a sample. */
const BUCKET_COST = 250;
/** About four seconds. */
const NARROWEST = 22;

/**
 * The bucket width that makes the join cheapest. Narrow buckets repeat each span more often; wide ones compare
 * each sample with more spans. The sum is least at the root of (mean span) x (sampling interval) x BUCKET_COST.
 */
export async function chooseBucket(db: Runner, spans: string): Promise<number> {
  const samples = await countSamples(db);
  if (samples === 0) return Math.round(Math.log2(HOUR));
  const { width } = await db.row<{ width: number | null }>(`
    SELECT sqrt(${BUCKET_COST} * avg(epoch_us(until_time) - epoch_us(from_time)) * least(${HOUR},
      approx_count_distinct(node) * (epoch_us(max(until_time)) - epoch_us(min(from_time)))::DOUBLE / ${samples})) AS width
    FROM ${spans} WHERE from_time < until_time`);
  return Math.max(NARROWEST, Math.round(Math.log2(width || HOUR)));
}
