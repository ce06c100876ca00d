import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { Resource } from './effects';

/** Something in one of the session's own databases. Those of attached files are the user's, and never touched. */
export interface CatalogEntry {
  resource: Resource;
  /** As DROP says it. */
  noun: string;
  database: string;
  schema: string;
  name: string;
  /** Changes when the entry is replaced. */
  oid: number;
}

const LISTS: Record<string, [noun: string, list: string, column: string][]> = {
  table: [
    ["'TABLE'", 'tables', 'table'],
    ["'VIEW'", 'views', 'view'],
  ],
  function: [["if(function_type = 'table_macro', 'MACRO TABLE', 'MACRO')", 'functions', 'function']],
  type: [["'TYPE'", 'types', 'type']],
  sequence: [["'SEQUENCE'", 'sequences', 'sequence']],
  index: [["'INDEX'", 'indexes', 'index']],
  schema: [["'SCHEMA'", 'schemas', 'schema']],
};

/** The entries of a kind, as in `table`, outside the schemas that the product keeps for itself. */
export async function catalog(db: Runner, kind: string, name?: string): Promise<CatalogEntry[]> {
  const selects = (LISTS[kind] ?? []).map(([noun, list, column]) => {
    const isOwn = kind === 'sequence' || kind === 'index' ? '' : 'AND NOT internal';
    return `SELECT DISTINCT '${kind}:' || lower(${column}_name) AS resource, ${noun} AS noun, database_name AS database,
        schema_name AS schema, ${column}_name AS name, ${kind === 'schema' ? 'oid' : `${column}_oid`} AS oid
      FROM duckdb_${list}()
      WHERE database_name IN (SELECT database_name FROM duckdb_databases() WHERE coalesce(path, ':memory:') LIKE ':memory:%')
        AND NOT starts_with(schema_name, 'hpcnb') ${isOwn} ${name ? `AND lower(${column}_name) = ${literal(name)}` : ''}`;
  });
  return selects.length > 0 ? db.connection.deferred.bypass(() => db.rows(selects.join(' UNION ALL '))) : [];
}

/** The tables that are made when a statement first names them. */
export function offeredIn(db: Runner): Resource[] {
  return db.database.onDemand.offered.map(({ name }) => `table:${name.toLowerCase()}`);
}

/** The statement that would make a plain macro of the session again, if there is one of this name. */
export async function macroDefinition(db: Runner, name: string): Promise<string | undefined> {
  const [macro] = await db.connection.deferred.bypass(() =>
    db.rows<{ parameters: string[]; body: string }>(`SELECT parameters, macro_definition AS body FROM duckdb_functions()
      WHERE database_name = 'memory' AND schema_name = 'main' AND function_name = ${literal(name)}`),
  );
  return (
    macro && `CREATE MACRO memory.main.${identifier(name)}(${macro.parameters.map(identifier).join()}) AS ${macro.body}`
  );
}

export function fullName({ noun, database, schema, name }: CatalogEntry): string {
  return (noun === 'SCHEMA' ? [database, name] : [database, schema, name]).map(identifier).join('.');
}

/** Drops whatever has this name, and says whether other things may have gone with it. */
export async function drop(db: Runner, kind: string, name: string): Promise<boolean> {
  let cascades = kind === 'schema' || kind === 'sequence' || kind === 'type';
  for (const entry of await catalog(db, kind, name)) {
    // A foreign key holds its table in place.
    const children = entry.noun === 'TABLE' ? await referrers(db, entry) : [];
    for (const child of children) await drop(db, 'table', child);
    cascades ||= children.length > 0;
    await db.run(`DROP ${entry.noun} IF EXISTS ${fullName(entry)} CASCADE`);
  }
  if (kind === 'table') await db.run(`DROP TABLE IF EXISTS ${keptRows(name)}`);
  return cascades;
}

/** Where the rows of a checkpointed view are. */
export const KEPT_SCHEMA = 'memory.hpcnb_kept';

export function keptRows(view: string): string {
  return `${KEPT_SCHEMA}.${identifier(view)}`;
}

async function referrers(db: Runner, { database, name }: CatalogEntry): Promise<string[]> {
  const rows = await db.connection.deferred.bypass(() =>
    db.rows<{ child: string }>(`SELECT lower(table_name) AS child FROM duckdb_constraints()
      WHERE database_name = ${literal(database)} AND referenced_table = ${literal(name)} AND table_name <> referenced_table`),
  );
  return rows.map(({ child }) => child);
}
