import type { Runner } from '../runner';

interface PlanNode {
  name: string;
  children: PlanNode[];
}

export interface Plan {
  /** Changes when the views, variables or settings behind the query do. */
  fingerprint: string;
  /** Whether every run gives the same rows in the same order, at the cost of only the rows that are read. */
  isScan: boolean;
}

const KEEPS_ORDER =
  /^(PROJECTION|FILTER|UNION|UNNEST|(STREAMING_)?LIMIT|(SEQ|TABLE|PARQUET)_SCAN|READ_(PARQUET|CSV(_AUTO)?)|RANGE|GENERATE_SERIES)$/;
/** A sample, or a deferred column, behind which the real plan has a join. */
const HIDES_DISORDER = /Sample Method|error\(|hpcnb_needs_/;
const RANDOM = /\b(random|uuid\w*|gen_random_uuid)\s*\(/i;

export async function readPlan(db: Runner, query: string): Promise<Plan> {
  return db.connection.deferred.bypass(async () => {
    const { explain_value: json } = await db.row<{ explain_value: string }>(`EXPLAIN (FORMAT json) ${query}`);
    const { ordered, zone } = await db.row<{ ordered: boolean; zone: string }>(
      `SELECT current_setting('preserve_insertion_order') AS ordered, current_setting('TimeZone') AS zone`,
    );
    const keepsOrder = (node: PlanNode): boolean =>
      KEEPS_ORDER.test(node.name.trim()) && node.children.every(keepsOrder);
    const repeatable = ordered && !HIDES_DISORDER.test(json) && !RANDOM.test(json + query);
    return { fingerprint: zone + json, isScan: repeatable && (JSON.parse(json) as PlanNode[]).every(keepsOrder) };
  });
}

/** The names and types of a query's columns, for comparing. */
export async function readShape(db: Runner, query: string): Promise<string> {
  return JSON.stringify(await db.columns(`FROM (${query}\n)`));
}
