import { defineTextFunction } from '../engine/functions';
import type { Runner } from '../engine/runner';
import { expandHosts } from './hostlist';

/** Adds the SQL functions that notebooks can call. */
export async function defineTraceFunctions(db: Runner): Promise<void> {
  // One string crosses to DuckDB far faster than a list of them.
  await defineTextFunction(db.connection, 'hpcnb_hosts_with_commas', (list) => expandHosts(list).join());
  // Most jobs have one host, and never reach JavaScript.
  await db.run(`CREATE MACRO expand_hosts(list) AS CASE
    WHEN regexp_full_match(list, '[A-Za-z0-9_.-]+') THEN [list]
    ELSE list_filter(string_split(hpcnb_hosts_with_commas(list), ','), lambda host: host <> '') END`);
}
