import type { Runner } from '../../engine/runner';
import { HOUR } from './match';
import type { JoinOptions } from './options';

/** Longer allocations are cut to the telemetry, which takes a scan of its times. */
const LONG = 'INTERVAL 30 DAYS';

/**
 * Makes `hpcnb.spans`: the allocations that the rule joins, each with the period from `from_time` up to
 * `until_time` in which it takes samples.
 */
export async function createSpans(db: Runner, { end, jobs }: JoinOptions): Promise<void> {
  const { unbounded } = await db.row<{ unbounded: boolean | null }>(
    `SELECT bool_or(end_time IS NULL OR end_time > start_time + ${LONG}) AS unbounded FROM hpcnb.allocations`,
  );
  let from = 'start_time';
  let until = end === 'included' ? 'end_time + INTERVAL 1 MICROSECOND' : 'end_time';
  let filter = '';
  if (unbounded || jobs === 'inside') {
    const { first, last } = await telemetryWindow(db);
    from = `greatest(${from}, ${first})`;
    until = `least(${until}, ${last} + INTERVAL 1 MICROSECOND)`;
    // No job lies outside the job log's own period, so only the telemetry's can exclude one.
    if (jobs === 'inside') filter = `\nWHERE start_time >= ${first} AND end_time <= ${last}`;
  }
  await db.define(`CREATE OR REPLACE VIEW hpcnb.spans AS
SELECT *, rowid AS allocation,
  ${from} AS from_time,
  ${until} AS until_time
FROM hpcnb.allocations${filter}`);
}

/** SQL for the times of the first and last samples. With no samples, the period is empty. */
export async function telemetryWindow(db: Runner): Promise<{ first: string; last: string }> {
  const { first, last } = await db.row<{ first: string | null; last: string | null }>(
    'SELECT min(timestamp)::VARCHAR AS first, max(timestamp)::VARCHAR AS last FROM hpcnb.samples',
  );
  return { first: `TIMESTAMP '${first ?? '9999-01-01'}'`, last: `TIMESTAMP '${last ?? '0001-01-01'}'` };
}

/** Storing a span in a bucket costs about as much as this many comparisons with a sample. */
const BUCKET_COST = 250;

/**
 * The bucket width that makes the join cheapest. Narrow buckets repeat each span more often; wide ones compare
 * each sample with more spans. The sum is least at the root of (mean span) x (sampling interval) x BUCKET_COST.
 */
export async function chooseBucket(db: Runner, spans: string): Promise<number> {
  const { width } = await db.row<{ width: number | null }>(`
    SELECT sqrt(${BUCKET_COST} * avg(epoch_us(until_time) - epoch_us(from_time)) * least(${HOUR},
      approx_count_distinct(node) * (epoch_us(max(until_time)) - epoch_us(min(from_time)))::DOUBLE
        / greatest(1, (SELECT count(*) FROM hpcnb.samples)))) AS width
    FROM ${spans} WHERE from_time < until_time`);
  return HOUR * 2 ** Math.max(-10, Math.round(Math.log2((width || HOUR) / HOUR)));
}
