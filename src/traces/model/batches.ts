import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';

/** Sorting this many wide rows takes a few hundred megabytes. */
const MOST_ROWS = 1_500_000;
const BYTES_PER_ROW = 1000;
/** A sample meets every job on its node. */
const SAMPLE_WEIGHT = 3;

/**
 * Cuts the nodes into ranges with few enough rows to work on at once, given a query for each node's number of
 * `allocations`. Gives SQL conditions on `node`, by which readers of Parquet can skip row groups.
 */
export async function chooseBatches(db: Runner, allocations: string): Promise<string[]> {
  const rows = Math.ceil(Math.min(MOST_ROWS, db.database.limits.memory / BYTES_PER_ROW));
  const firsts = await db.rows<{ first: string }>(`
    SELECT min(node) AS first FROM (
      SELECT node, (sum(sum(weight)) OVER (ORDER BY node) - sum(weight)) // ${rows} AS batch
      FROM (SELECT node, allocations AS weight FROM (${allocations})
        UNION ALL SELECT node, ${SAMPLE_WEIGHT} * count(*) FROM hpcnb.samples GROUP BY node)
      WHERE node IS NOT NULL GROUP BY node)
    GROUP BY batch ORDER BY first`);
  if (firsts.length < 2) return ['true'];
  return firsts.map(({ first }, index) => {
    const next = firsts[index + 1]?.first;
    const bounds = [index > 0 && `node >= ${literal(first)}`, next !== undefined && `node < ${literal(next)}`];
    return bounds.filter(Boolean).join(' AND ');
  });
}
