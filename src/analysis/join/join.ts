import type { Runner } from '../../engine/runner';
import { COVERAGE, createEnergy, ENERGY, Meter } from '../energy/energy';
import { createJobSamples, joinedColumns, type JoinedColumn } from './jobSamples';
import { createJobSummary, STATISTICS } from './jobSummary';
import { batchesOf, type JoinOptions, type TraceFacts } from './options';
import { createReport, fillReport, REPORT } from './report';
import { createShares, SHARES } from './shares';
import { chooseBucket, createSpans } from './spans';

export interface Join {
  options: JoinOptions;
  /** The bucket width for `hpcnb.spans`, in bits. */
  bucket: number;
  /** Whether a job can hold several allocations on a node at once. */
  stacked: boolean;
  /** SQL conditions on `node` that cut the spans into as many as can be sorted at once. */
  batches: string[];
  /** The columns of `job_samples`. */
  columns: JoinedColumn[];
  /** How to compute the costly columns, for the connection to call on first use. */
  deferred: Record<string, (db: Runner) => Promise<void>>;
}

/** Makes the views that join the loaded jobs and samples. No sample is read until one of them is. */
export async function createJoin(db: Runner, options: JoinOptions, facts: TraceFacts): Promise<Join> {
  await createSpans(db, options, facts);
  const bucket = await chooseBucket(db, 'hpcnb.spans');
  const sampleColumns = await db.columns('FROM hpcnb.samples');
  const columns = joinedColumns(
    sampleColumns,
    await db.columns('FROM hpcnb.allocations'),
    await db.columns('FROM hpcnb.jobs'),
  );
  const { stacking } = facts;
  const shares = await createShares(db, options.split, bucket, stacking);
  await createJobSamples(db, columns, shares);
  await db.run(`CREATE OR REPLACE VIEW job_readings WITH (DEFER_BINDING) AS
    SELECT node, "timestamp", run_id, job_id, jobs_on_node, share, ${facts.roleColumns.join(', ')} FROM job_samples`);
  await createEnergy(db, options);
  const fillStatistics = await createJobSummary(db, sampleColumns, options, facts, bucket);
  await createReport(db);

  const meter = new Meter(options, facts, bucket);
  const deferred: Join['deferred'] = {
    [SHARES]: shares.fill,
    [STATISTICS]: fillStatistics,
    [ENERGY]: (db) => meter.fillEnergy(db),
    [COVERAGE]: (db) => meter.fillCoverage(db),
    [REPORT]: (db) => fillReport(db, options, facts, bucket),
  };
  return { options, bucket, stacked: !!stacking, batches: batchesOf(facts), columns, deferred };
}
