import { isSupplied } from '../../engine/deferred';
import type { Runner } from '../../engine/runner';
import { store } from '../../engine/stored';
import { bucketed, matches } from './match';
import { batchesOf, type Split, type Stacking } from './options';
import { CONTRIBUTIONS, pieces, segments, shareOf, TOTALS, weighed, type Total } from './sharing';
import { chooseBucket, countSamples, INSTANT, onNodes } from './spans';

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

/** Fewer pieces are quick whatever the samples, and a sample with its totals costs about as much as four. */
const PIECES = { few: 500_000, perSample: 4 };

export async function createShares(db: Runner, split: Split, bucket: number, stacking?: Stacking): Promise<Shares> {
  return stacking || (await isQuickerBySample(db))
    ? sharesBySample(db, split, bucket, stacking)
    : sharesBySegment(db, split, bucket);
}

/** So it is where the jobs' pieces would far outnumber the samples. Each job on a node cuts its neighbours twice. */
async function isQuickerBySample(db: Runner): Promise<boolean> {
  const samples = await countSamples(db);
  if (samples === 0) return true;
  const { pieces } = await db.row<{ pieces: number | null }>(`SELECT sum(2 * spans * at_once) AS pieces FROM (
    SELECT count(*) AS spans,
      sum(epoch_us(until_time) - epoch_us(from_time)) / (epoch_us(max(until_time)) - epoch_us(min(from_time))) AS at_once
    FROM hpcnb.spans WHERE from_time < until_time GROUP BY node)`);
  return (pieces ?? 0) > Math.max(PIECES.few, PIECES.perSample * samples);
}

function either(plain: string, shared: string): string {
  return `(
    FROM ${plain} WHERE NOT ${isSupplied(SHARES)}
    UNION ALL BY NAME FROM ${shared} WHERE ${isSupplied(SHARES)})`;
}

/** Cuts the spans wherever a neighbour starts or ends, which reads no sample. */
async function sharesBySegment(db: Runner, split: Split, bucket: number): Promise<Shares> {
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
      await db.run(`CREATE OR REPLACE TABLE hpcnb.shares AS ${pieces(spans, 'hpcnb_segments', split)};
        DROP TABLE hpcnb_segments`);
      await db.run(`SET VARIABLE ${SHARE_BUCKET} = ${await chooseBucket(db, SHARED_SPANS)}`);
    },
  };
}

/**
 * Gives each sample the totals over its allocations. Where jobs divide a node equally, each divides its part equally
 * among its stacked allocations.
 */
async function sharesBySample(db: Runner, split: Split, bucket: number, stacking?: Stacking): Promise<Shares> {
  const totalsOn = (nodes: string): string => withTotals(nodes, split, bucket, !!stacking);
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
    fill: (db) => store(db, MESSAGE, 'hpcnb.shared_samples', batchesOf({ stacking }).map(totalsOn)),
  };
}

/** A query for the matched samples with their totals, and a map from job to its allocations where those count. */
function withTotals(nodes: string, split: Split, bucket: number, stacked: boolean): string {
  const ofJob = (value: string): string => (stacked ? `sum(${value})::BIGINT` : value);
  const weights = TOTALS.filter((name) => name !== 'jobs');
  const samples = onNodes('hpcnb.samples', nodes);
  return `FROM ${samples} JOIN (
  SELECT node, "timestamp", count(*) AS hpcnb_jobs, ${weights.map((name) => `sum(${name})::BIGINT AS hpcnb_${name}`).join(', ')},
    CASE WHEN ${split === 'equal'} OR hpcnb_without_cores > 0 THEN map_from_entries(list((run_id, stack)) FILTER (stack > 1)) END AS hpcnb_stacks
  FROM (
    SELECT reading.node, reading.timestamp, run_id, ${ofJob('1')} AS stack,
      ${weights.map((name) => `${ofJob(CONTRIBUTIONS[name])} AS ${name}`).join(', ')}
    FROM (SELECT DISTINCT node, "timestamp" FROM ${samples}) reading
    JOIN (${bucketed(onNodes('hpcnb.spans', nodes), bucket)}) span ON ${matches('reading', 'span', bucket)}
    ${stacked ? 'GROUP BY ALL' : ''})
  GROUP BY node, "timestamp") USING (node, "timestamp")`;
}
