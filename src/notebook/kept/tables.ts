import { exactText } from '../../engine/results/text';
import type { Column, Runner } from '../../engine/runner';
import { fileList, identifier, literal, readFiles } from '../../engine/sql';
import { catalog, drop, fullName, KEPT_SCHEMA, keptRows, type CatalogEntry } from '../flow/catalog';

/** What a checkpoint's footer says of its table. */
interface Manifest {
  columns: Column[];
  /** The statement that makes it, empty. A view has none. */
  definition?: string | undefined;
}

/** Parquet would round these, or give back another type. They are kept as text. */
const INEXACT = /\b(U?HUGEINT|BIGNUM|INTERVAL|BIT|TIME WITH TIME ZONE|TIME_NS|UNION|VARIANT)\b/;

/** Finds the table that a checkpoint step names. A view is replaced by one of its rows, which are computed now. */
export async function settle(db: Runner, name: string): Promise<CatalogEntry> {
  await db.columns(`FROM ${identifier(name)}`);
  const [entry, ...others] = await catalog(db, 'table', name.toLowerCase());
  if (!entry || others.length > 0 || entry.schema !== 'main' || !/^(memory|temp)$/.test(entry.database))
    throw new Error(`${name} must be one table or view of the notebook's own, outside any schema, to be kept.`);
  if (entry.noun === 'VIEW') await freeze(db, name, `FROM ${fullName(entry)}`);
  return entry;
}

async function freeze(db: Runner, name: string, query: string): Promise<void> {
  const draft = `${KEPT_SCHEMA}.hpcnb_draft`;
  await db.run(`CREATE SCHEMA IF NOT EXISTS ${KEPT_SCHEMA}`);
  await db.run(`CREATE OR REPLACE TABLE ${draft} AS ${query}`);
  await drop(db, 'table', name.toLowerCase());
  await db.run(
    `ALTER TABLE ${draft} RENAME TO ${identifier(name)}; CREATE VIEW ${identifier(name)} AS FROM ${keptRows(name)}`,
  );
}

/** Writes a table as Parquet, and fails unless that reads back as the same rows. */
export async function writeTable(db: Runner, entry: CatalogEntry, path: string): Promise<void> {
  const table = fullName(entry);
  const columns = await db.columns(`FROM ${table}`);
  const [made] = await db.rows<{ sql: string }>(`SELECT sql FROM duckdb_tables() WHERE table_oid = ${entry.oid}`);
  const manifest: Manifest = { columns, definition: made?.sql };
  const stored = columns.map(({ name, type }) =>
    INEXACT.test(type) ? `${exactText(identifier(name), type)} AS ${identifier(name)}` : identifier(name),
  );
  await db.run(`COPY (SELECT ${stored.join(', ')} FROM ${table}) TO ${literal(path)}
    (FORMAT parquet, COMPRESSION zstd, USE_TMP_FILE false, KV_METADATA {hpcnb: ${literal(JSON.stringify(manifest))}})`);
  const sum = (rows: string): string =>
    `(SELECT (count(*), sum(hash(${columns.map(({ name }) => identifier(name)).join(', ')}))) FROM ${rows})`;
  const { same } = await db.row<{ same: boolean }>(
    `SELECT ${sum(table)} IS NOT DISTINCT FROM ${sum(`(${rowsOf(path, columns)})`)} AS same`,
  );
  if (!same) throw new Error('Parquet cannot hold its values exactly');
}

export async function readTable(db: Runner, name: string, path: string): Promise<void> {
  const { json } = await db.row<{ json: string }>(
    `SELECT decode(value) AS json FROM parquet_kv_metadata(${fileList([path])}) WHERE key = 'hpcnb'`,
  );
  const { columns, definition } = JSON.parse(json) as Manifest;
  if (!definition) return freeze(db, name, rowsOf(path, columns));
  await drop(db, 'table', name.toLowerCase());
  await db.transaction(() => db.run(`${definition}; INSERT INTO ${identifier(name)} ${rowsOf(path, columns)}`));
}

function rowsOf(path: string, columns: Column[]): string {
  const casts = columns.map(({ name, type }, index) => `CAST(#${index + 1} AS ${type}) AS ${identifier(name)}`);
  return `SELECT ${casts.join(', ')} FROM ${readFiles([path])}`;
}
