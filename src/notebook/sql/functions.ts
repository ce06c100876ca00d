import { defineLanes } from '../../analysis/explorer/lanes';
import type { Runner } from '../../engine/runner';
import { defineTraceFunctions } from '../../traces/functions';

/** Adds the SQL functions that a cell can call, beyond DuckDB's own. */
export async function defineFunctions(db: Runner): Promise<void> {
  await defineTraceFunctions(db);
  await defineLanes(db);
}
