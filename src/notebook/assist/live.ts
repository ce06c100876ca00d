import type { Runner } from '../../engine/runner';
import type { Trace } from '../../traces/load';
import { MARK } from '../../traces/published';
import { MODEL } from './model';
import { ownTables, statisticsOf } from './schemas';
import type { KnownFunction } from './sql/functions';
import { lookUpIn, named } from './sql/words';
import type { KnownColumn, KnownTable } from './types';

export interface LiveTable extends KnownTable {
  isTemporary: boolean;
  isLoaded: boolean;
}

/** What a session holds, as of the last cell that ended. */
export interface Live {
  tables: LiveTable[];
  macros: KnownFunction[];
}

interface Listed {
  name: string;
  isTemporary: boolean;
  comment: string | null;
  /** DuckDB knows none of a view that reads a table which is yet to be made. */
  columns: { name: string; type: string; comment: string | null }[] | null;
}

const USERS = (name: string): string =>
  `NOT internal AND NOT starts_with(schema_name, 'hpcnb') AND NOT starts_with(${name}, 'hpcnb_')`;

/** Reads the catalog and no rows of any file. */
export async function readLive(db: Runner, trace: Trace | undefined): Promise<Live> {
  const listed = await db.rows<Listed>(`
    SELECT concat_ws('.', nullif(nullif(database_name, current_database()), 'temp'), nullif(schema_name, 'main'), table_name) AS name,
      database_name = 'temp' AS "isTemporary", any_value(owner.comment) AS comment,
      list({name: column_name, type: data_type, comment: part.comment} ORDER BY column_index)
        FILTER (column_name IS NOT NULL) AS "columns"
    FROM (FROM duckdb_columns() WHERE ${USERS('table_name')}) part
    JOIN (SELECT table_oid, comment FROM duckdb_tables() UNION ALL SELECT view_oid, comment FROM duckdb_views()) owner
      USING (table_oid)
    GROUP BY ALL ORDER BY name`);
  const macros = await db.rows<KnownFunction>(`
    SELECT function_name AS name, function_type = 'table_macro' AS "givesTable", list(parameters) AS forms,
      any_value(comment) AS meaning
    FROM duckdb_functions() WHERE ${USERS('function_name')} GROUP BY ALL`);
  const documented = trace ? await loadedTables(db, trace) : [];
  const tables = listed.map(({ name, isTemporary, comment, columns }): LiveTable => {
    const table = named(documented, name);
    const inTable = lookUpIn(table?.columns ?? []);
    const isLoaded = !!table || !!comment?.startsWith(MARK);
    return {
      name,
      meaning: isLoaded ? table?.meaning : (comment ?? undefined),
      columns:
        columns?.map(({ name, type, comment }) => {
          const { unit, meaning } = inTable(name) ?? {};
          return { name, type, unit, meaning: comment ?? meaning };
        }) ??
        table?.columns ??
        [],
      certain: !!columns,
      isTemporary,
      isLoaded,
    };
  });
  for (const { name, meaning, columns } of trace ? db.database.onDemand.offered : []) {
    const offered = { name, meaning, columns: columns.map((name) => ({ name })), certain: false };
    if (!named(tables, name)) tables.push({ ...offered, isTemporary: false, isLoaded: true });
  }
  const rank = ({ name }: KnownTable): number => MODEL.findIndex((view) => view.name === name) + 1 || Infinity;
  return { tables: tables.sort((a, b) => rank(a) - rank(b) || 0), macros };
}

type Metric = Record<'name' | 'unit' | 'role' | 'role_unit' | 'meaning', string | null>;

/** The tables of a trace, each with every description that one of its columns could have, the best first. */
async function loadedTables(db: Runner, { schemas, sampleSchema }: Trace): Promise<KnownTable[]> {
  // This view has the units that the user gave. Nothing stops a cell from dropping it.
  const rows = await db.rows<Metric>('SELECT name, unit, role, role_unit, meaning FROM metrics').catch(() => []);
  const metrics: KnownColumn[] = rows.map(({ name, unit, role, meaning }) => ({
    name: name ?? '',
    unit: unit ?? undefined,
    meaning: meaning ?? (role ? `Has the role ${role}` : undefined),
  }));
  const roles = rows.flatMap(({ name, role, role_unit: unit }) =>
    role && !role.startsWith('slot_') ? { name: role, unit: unit ?? undefined, meaning: `The metric ${name}` } : [],
  );
  const own = ownTables(schemas);
  const others = [...metrics, ...sampleSchema, ...statisticsOf(metrics), ...own.flatMap(({ columns }) => columns)];
  const described = (view: KnownTable): KnownTable => ({
    ...view,
    columns: [...(view.name.endsWith('readings') ? roles : []), ...view.columns, ...others],
  });
  return [...MODEL.map(described), ...own];
}
