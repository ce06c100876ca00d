import type { Runner } from '../../engine/runner';
import { eachBatch } from '../../engine/stored';
import { bucketed, matches } from './match';
import { batchesOf, type JoinOptions, type TraceFacts } from './options';
import { onNodes } from './spans';

export interface Matches {
  samples: number;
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
  const found = { samples: 0, any: 0, earlier: 0 };

  await db.run('CREATE OR REPLACE TABLE hpcnb.matched_runs (run_id INTEGER)');
  await eachBatch(db, 'Checking the join', batchesOf(facts), async (nodes) => {
    const readings = `${onNodes('hpcnb.samples', nodes)} reading`;
    const spans = `(${bucketed(onNodes('hpcnb.spans', nodes), bucket)}) span ON ${matches('reading', 'span', bucket)}`;
    found.samples += await count(`FROM ${readings} SEMI JOIN ${spans}`);
    await db.run(`CREATE OR REPLACE TABLE hpcnb.matched AS
      SELECT DISTINCT span.run_id${byAllocation ? `, span.allocation, ${isEarlier} AS earlier` : ''} FROM ${readings} JOIN ${spans};
      CREATE OR REPLACE TABLE hpcnb.matched_runs AS FROM hpcnb.matched_runs UNION SELECT run_id FROM hpcnb.matched`);
    if (!byAllocation) return;
    found.any += await count('FROM hpcnb.matched');
    found.earlier += await count('FROM hpcnb.matched WHERE earlier');
  });
  await db.run('DROP TABLE hpcnb.matched');

  const { samples, any, earlier } = found;
  if (!byAllocation) return { samples, allocations: {} };
  const none = (await count('FROM hpcnb.allocations')) - any;
  return {
    samples,
    allocations: { matched: any - earlier, 'earlier sample': earlier, 'no sample': none, ...facts.stacking?.leftOut },
  };
}
