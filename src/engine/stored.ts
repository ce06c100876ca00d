import { mkdir, mkdtemp, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from './runner';
import { literal, readFiles } from './sql';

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
