import { isSupplied } from '../../engine/deferred';
import type { Runner } from '../../engine/runner';
import { store } from '../../engine/stored';
import { bucketed, matches } from './match';
import type { Split, Stacking } from './options';
import { CONTRIBUTIONS, pieces, segments, shareOf, TOTALS, weighed, type Total } from './sharing';
import { chooseBucket, INSTANT, onNodes } from './spans';

/* What `jobs_on_node` and `share` need is worked out once, and kept on the smaller side of the join. */

export const SHARES = 'shares';
/** Once the shares are filled: the spans, cut so that each has one `jobs_on_node` and `share`. */
export const SHARED_SPANS = 'hpcnb.shared_spans';

const SHARE_BUCKET = 'hpcnb_share_bucket';
const MESSAGE = 'Working out which jobs share nodes';

/** The two sides of `job_samples`, and how it comes by its shares. */
export interface Shares {
  readings: string;
  spans: string;
  /** The columns of a `span` that its `holder` keeps for `values`. */
  carried: string[];
  width: string | number;
  /** SQL over a `reading` and a `holder`. */
  values: Record<'jobs_on_node' | 'share', string>;
  fill: (db: Runner) => Promise<void>;
}

function either(plain: string, shared: string): string {
  return `(
    FROM ${plain} WHERE NOT ${isSupplied(SHARES)}
    UNION ALL BY NAME FROM ${shared} WHERE ${isSupplied(SHARES)})`;
}

/** Cuts the spans wherever a neighbour starts or ends, which reads no sample. */
export async function sharesBySegment(db: Runner, split: Split, bucket: number): Promise<Shares> {
  await db.run(`CREATE OR REPLACE TABLE hpcnb.shares (
      allocation BIGINT, from_time TIMESTAMP, until_time TIMESTAMP, jobs_on_node INTEGER, share DOUBLE);
    CREATE OR REPLACE VIEW ${SHARED_SPANS} AS SELECT span.* EXCLUDE (from_time, until_time), piece.* EXCLUDE (allocation)
    FROM hpcnb.shares piece JOIN hpcnb.spans span USING (allocation)`);
  return {
    readings: 'hpcnb.samples',
    spans: either('hpcnb.spans', SHARED_SPANS),
    carried: ['span.jobs_on_node', 'span.share'],
    width: `(CASE WHEN ${isSupplied(SHARES)} THEN getvariable('${SHARE_BUCKET}') ELSE ${bucket} END)::BIGINT`,
    values: { jobs_on_node: 'holder.jobs_on_node', share: 'holder.share' },
    async fill(db) {
      db.announce(MESSAGE);
      const spans = weighed('hpcnb.spans');
      await db.run(`CREATE OR REPLACE TEMP TABLE hpcnb_segments AS ${segments(spans)}`);
      await db.run(`CREATE OR REPLACE TABLE hpcnb.shares AS
        SELECT allocation, from_time, until_time, jobs_on_node, share FROM (${pieces(spans, 'hpcnb_segments', split)});
        DROP TABLE hpcnb_segments`);
      await db.run(`SET VARIABLE ${SHARE_BUCKET} = ${await chooseBucket(db, SHARED_SPANS)}`);
    },
  };
}

/**
 * Gives each sample the totals over its allocations. Stacked ones would cut each other into too many pieces. Where
 * jobs divide a node equally, each divides its part equally among its allocations.
 */
export async function sharesBySample(db: Runner, split: Split, bucket: number, { batches }: Stacking): Promise<Shares> {
  const totalsOn = (nodes: string): string => withTotals(nodes, split, bucket);
  const total = (name: Total): string => `reading.hpcnb_${name}`;
  const own = (name: Total): string =>
    name === 'jobs'
      ? '(1 / coalesce(reading.hpcnb_stacks[holder.run_id], 1))'
      : CONTRIBUTIONS[name].replace(/\b(cores|gpus)\b/, 'holder.$1');
  const values = { jobs_on_node: `${total('jobs')}::INTEGER`, share: shareOf(split, own, total) };
  await db.run(`CREATE OR REPLACE VIEW hpcnb.shared_samples AS ${totalsOn('false')};
    CREATE OR REPLACE VIEW ${SHARED_SPANS} AS
    SELECT holder.* EXCLUDE (bucket, from_time, until_time), reading.timestamp AS from_time, reading.timestamp + ${INSTANT} AS until_time,
      ${values.jobs_on_node} AS jobs_on_node, ${values.share} AS share
    FROM (SELECT DISTINCT node, "timestamp", COLUMNS('^hpcnb_') FROM hpcnb.shared_samples) reading
    JOIN (${bucketed('hpcnb.spans', bucket)}) holder ON ${matches('reading', 'holder', bucket)}`);
  return {
    readings: either('hpcnb.samples', 'hpcnb.shared_samples'),
    spans: 'hpcnb.spans',
    carried: [],
    width: bucket,
    values,
    fill: (db) => store(db, MESSAGE, 'hpcnb.shared_samples', batches.map(totalsOn)),
  };
}

/** A query for the matched samples with their totals, and a map from job to its allocations where those count. */
function withTotals(nodes: string, split: Split, bucket: number): string {
  const weights = TOTALS.filter((name) => name !== 'jobs');
  const samples = onNodes('hpcnb.samples', nodes);
  return `FROM ${samples} JOIN (
  SELECT node, "timestamp", count(*) AS hpcnb_jobs, ${weights.map((name) => `sum(${name})::BIGINT AS hpcnb_${name}`).join(', ')},
    CASE WHEN ${split === 'equal'} OR hpcnb_without_cores > 0 THEN map_from_entries(list((run_id, stack)) FILTER (stack > 1)) END AS hpcnb_stacks
  FROM (
    SELECT reading.node, reading.timestamp, run_id, count(*) AS stack,
      ${weights.map((name) => `sum(${CONTRIBUTIONS[name]})::BIGINT AS ${name}`).join(', ')}
    FROM (SELECT DISTINCT node, "timestamp" FROM ${samples}) reading
    JOIN (${bucketed(onNodes('hpcnb.spans', nodes), bucket)}) span ON ${matches('reading', 'span', bucket)}
    GROUP BY ALL)
  GROUP BY node, "timestamp") USING (node, "timestamp")`;
}
