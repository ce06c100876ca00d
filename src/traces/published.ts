import type { Runner } from '../engine/runner';
import { identifier } from '../engine/sql';

/** On the views that `load` made, which the next one replaces. */
export const MARK = 'Made by the load step';

/** Makes a view for users. It is bound only when it is used, which is quicker, and lets it read tables on demand. */
export function publish(db: Runner, name: string, query: string): Promise<void> {
  const view = `memory.main.${identifier(name)}`;
  return db.run(
    `CREATE OR REPLACE VIEW ${view} WITH (DEFER_BINDING) AS ${query}; COMMENT ON VIEW ${view} IS '${MARK}'`,
  );
}

/** Drops all that `load` made, whichever database is in use. */
export async function dropModel(db: Runner): Promise<void> {
  const earlier = await db.rows<{ kind: string; name: string }>(`
    SELECT 'VIEW' AS kind, view_name AS name FROM duckdb_views() WHERE comment = '${MARK}' AND database_name = 'memory'
    UNION ALL
    SELECT 'SCHEMA', schema_name FROM duckdb_schemas()
    WHERE regexp_full_match(schema_name, 'hpcnb(_input_\\d+)?') AND database_name = 'memory'`);
  const drops = earlier.map(({ kind, name }) => `DROP ${kind} memory.${identifier(name)} CASCADE`);
  if (drops.length > 0) await db.run(drops.join(';'));
}
