import type { Runner } from '../../engine/runner';
import { eachBatch } from '../../engine/stored';
import { bucketed, matches } from './match';
import { batchesOf, type JoinOptions, type TraceFacts } from './options';
import { onNodes } from './spans';

export interface Matches {
  samples: number;
  /** The samples that have the node and time of another. */
  repeats: number;
  /** By finding. Empty where the jobs' findings say it all. */
  allocations: Record<string, number>;
}

/** Counts what the join matches, and lists the jobs among that in `hpcnb.matched_runs`. */
export async function countMatches(
  db: Runner,
  options: JoinOptions,
  facts: TraceFacts,
  bucket: number,
): Promise<Matches> {
  const count = async (query: string): Promise<number> =>
    (await db.row<{ n: number }>(`SELECT count(*) AS n FROM (${query})`)).n;
  const byAllocation = !!facts.stacking || options.tolerance !== undefined;
  const isEarlier = `reading.timestamp < span.start_time${options.end === 'excluded' ? ' OR (reading.timestamp = span.end_time) IS TRUE' : ''}`;
  const found = { samples: 0, repeats: 0, any: 0, earlier: 0 };

  await db.run('CREATE OR REPLACE TABLE hpcnb.matched_runs (run_id INTEGER)');
  await eachBatch(db, 'Checking the join', batchesOf(facts), async (nodes) => {
    const readings = `${onNodes('hpcnb.samples', nodes)} reading`;
    const spans = `(${bucketed(onNodes('hpcnb.spans', nodes), bucket)}) span ON ${matches('reading', 'span', bucket)}`;
    found.samples += await count(`FROM ${readings} SEMI JOIN ${spans}`);
    if (facts.mayRepeat) {
      const { repeats } = await db.row<{
        repeats: number;
      }>(`SELECT count(*) - count(DISTINCT (node, timestamp)) AS repeats
        FROM ${readings} WHERE node IS NOT NULL AND timestamp IS NOT NULL`);
      found.repeats += repeats;
    }
    await db.run(`CREATE OR REPLACE TABLE hpcnb.matched AS
      SELECT DISTINCT span.run_id${byAllocation ? `, span.allocation, ${isEarlier} AS earlier` : ''} FROM ${readings} JOIN ${spans};
      CREATE OR REPLACE TABLE hpcnb.matched_runs AS FROM hpcnb.matched_runs UNION SELECT run_id FROM hpcnb.matched`);
    if (!byAllocation) return;
    found.any += await count('FROM hpcnb.matched');
    found.earlier += await count('FROM hpcnb.matched WHERE earlier');
  });
  await db.run('DROP TABLE hpcnb.matched');

  const { samples, repeats, any, earlier } = found;
  if (!byAllocation) return { samples, repeats, allocations: {} };
  const none = (await count('FROM hpcnb.allocations')) - any;
  return {
    samples,
    repeats,
    allocations: { matched: any - earlier, 'earlier sample': earlier, 'no sample': none, ...facts.stacking?.leftOut },
  };
}
