import type { Runner } from '../../engine/runner';
import { identifier } from '../../engine/sql';
import { store } from '../../engine/stored';
import { batchesOf, type TraceFacts } from '../join/options';
import { holdSamples, releaseSamples } from './held';

/**
 * As `holdSamples`, for the time that any metric observed. Metrics at different intervals are each held by their
 * own, since the steps between their merged samples are no interval at all.
 */
export async function holdObserved(db: Runner, message: string, facts: TraceFacts): Promise<string> {
  const batches = facts.sampleBatches ?? batchesOf(facts);
  const columns = await unlikeInTime(db, facts.ownTimes);
  if (columns.length < 2) return holdSamples(db, message, '1', batches);

  const ends: string[] = [];
  await db.run('CREATE OR REPLACE TABLE hpcnb.stretches (node VARCHAR, since BIGINT, until BIGINT)');
  for (const column of columns) {
    ends.push(await holdSamples(db, message, `CASE WHEN ${identifier(column)} IS NOT NULL THEN 1 END`, batches));
    await db.run(`INSERT INTO hpcnb.stretches ${united('hpcnb.held')}`);
    await releaseSamples(db);
  }
  await store(db, message, 'hpcnb.held', [`SELECT *, 1 AS value FROM (${united('hpcnb.stretches')})`]);
  await db.run('DROP TABLE hpcnb.stretches');
  return `greatest(${ends.join(', ')})`;
}

/** One of each set of columns that have values in the same samples. */
async function unlikeInTime(db: Runner, columns: string[]): Promise<string[]> {
  if (columns.length < 2) return columns;
  const prints = columns.map(
    (column) => `(sum(hash(node, timestamp)) FILTER (${identifier(column)} IS NOT NULL))::VARCHAR`,
  );
  const { found } = await db.row<{ found: (string | null)[] }>(
    `SELECT [${prints.join(', ')}] AS found FROM hpcnb.samples`,
  );
  return columns.filter((_, index) => found[index] && found.indexOf(found[index]) === index);
}

/** A query for each node's periods, with those that meet or overlap made one. */
function united(periods: string): string {
  return `SELECT node, min(since) AS since, max(until) AS until FROM (
    SELECT *, count(*) FILTER (begins) OVER (PARTITION BY node ORDER BY since) AS stretch FROM (
      SELECT node, since, until,
        since > max(until) OVER (PARTITION BY node ORDER BY since ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS begins
      FROM ${periods}))
    GROUP BY node, stretch`;
}
