import { chunk } from 'es-toolkit';
import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from './runner';
import { literal, readFiles, unionOf } from './sql';

/*
 * The database is in memory, and DuckDB fills all that it is allowed before it spills. Results that grow with a
 * big table are therefore worked out in batches, and kept as Parquet in the scratch folder.
 */

/** Runs `work` on each batch in turn, and shows how far it is. */
export async function eachBatch<T>(
  db: Runner,
  message: string,
  batches: readonly T[],
  work: (batch: T, index: number) => Promise<unknown>,
): Promise<void> {
  for (const [index, batch] of batches.entries()) {
    db.announce(batches.length > 1 ? `${message}: part ${index + 1} of ${batches.length}` : message);
    await work(batch, index);
  }
}

/** Makes `view` give the rows of the queries: from memory if there is one, and otherwise from a file for each. */
export async function store(db: Runner, message: string, view: string, queries: readonly string[]): Promise<void> {
  if (queries.length === 1) {
    db.announce(message);
    await db.define(`CREATE OR REPLACE TABLE ${view}_rows AS ${queries[0]}`);
    return db.run(`CREATE OR REPLACE VIEW ${view} AS FROM ${view}_rows`);
  }
  const folder = await storeFolder(db);
  const file = (index: number): string => join(folder, `${index}.parquet`);
  await eachBatch(db, message, queries, (query, index) =>
    db[index === 0 ? 'define' : 'run'](`COPY (${query}) TO ${literal(file(index))}`),
  );
  await db.run(`CREATE OR REPLACE VIEW ${view} AS FROM ${readFiles(queries.map((_, index) => file(index)))}`);
}

const MOST_UNITED = 32;

/**
 * A query for the rows of a query for each file. The time to plan a union grows with the square of its expressions, so
 * the rows of many files are first put into a few `tables`, named after `stem`.
 */
export async function unionOfMany(
  db: Runner,
  stem: string,
  queries: string[],
): Promise<{ query: string; tables: string[] }> {
  if (queries.length <= MOST_UNITED) return { query: unionOf(queries), tables: [] };
  const groups = chunk(queries, MOST_UNITED).map((group, index) => ({ table: `${stem}_${index}`, group }));
  for (const { table, group } of groups) await db.define(`CREATE TABLE ${table} AS\n${unionOf(group)}`);
  const tables = groups.map(({ table }) => table);
  return { query: unionOf(tables.map((table) => `FROM ${table}`)), tables };
}

/** A new folder for files behind a view. Earlier ones go once no view names them, nor would after a rollback. */
export async function storeFolder(db: Runner): Promise<string> {
  const root = join(db.database.scratch, 'stored');
  await mkdir(root, { recursive: true });
  const views = (own: Runner): Promise<unknown[]> => own.rows('SELECT sql FROM duckdb_views() WHERE NOT internal');
  const earlier = await readdir(root);
  const named = earlier.length > 0 ? JSON.stringify([await views(db), await db.fork(views)]) : '';
  for (const name of earlier) if (!named.includes(name)) await rm(join(root, name), { recursive: true, force: true });
  return mkdtemp(join(root, 'rows-'));
}
