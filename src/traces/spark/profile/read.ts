import { groupBy, mapAsync, mapValues } from 'es-toolkit';
import { readFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { SqlError } from '../../../engine/errors';
import type { Runner } from '../../../engine/runner';
import { identifier, literal, selectList, unionOf } from '../../../engine/sql';
import { APPLICATIONS } from '../claim';
import { maskedProperty, maskedText } from '../secrets';
import { PROPERTY_TABLES } from '../tables/application';
import { ALL_TABLES, COLUMNS, shaped, valuesOf } from '../tables/layout';
import { byHeader, cell, refuseMissing, typed, type Csv } from './csv';
import { parseRecommendations, PROFILE_LOG } from './recommendations';

/** What later releases dropped, and where it can still be had. */
const REPLACED: Record<string, string> = {
  executorCPUTime: 'executorCPUTime_sum',
  executorRunTime: 'executorRunTime_sum',
  AppID: 'App ID',
};

/** What either release may call the columns of a table. */
const namesIn = (table: string): string[] => [
  ...(COLUMNS.get(table) ?? []).flatMap(({ name }) => [name, REPLACED[name] ?? name]),
  'propertyName',
  'propertyValue',
];

interface Profiles {
  /** A query for each table that some folder has. Those of properties have a row for each application. */
  queries: Record<string, string>;
  applications: number;
  /** The names of files that are of no known table. */
  left: string[];
}

/** Reads the profiler's files, of either release. Their applications are numbered on from `after`. */
export async function readProfiles(db: Runner, files: string[], after: number): Promise<Profiles> {
  const { [PROFILE_LOG]: logs = [], ...byName } = groupBy(files, (file) => basename(file));
  const applications = await numberApplications(db, byName[APPLICATIONS] ?? [], after);
  const selects = await recommendations(logs);
  const left: string[] = [];
  for (const [name, own] of Object.entries(byName)) {
    const table = basename(name, '.csv');
    if (!ALL_TABLES.includes(table)) left.push(name);
    else {
      const kinds = await byHeader(db, own, namesIn(table));
      const select = (csv: Csv): Promise<string> => selectFrom(db, table, csv).catch(blaming(name));
      selects[table] = unionOf(await mapAsync(kinds, select, { concurrency: 1 }));
    }
  }
  for (const [table, query] of Object.entries(selects))
    await db.run(`CREATE TABLE hpcnb.profile_${table} AS ${query}`).catch(blaming(`${table}.csv`));
  return { queries: mapValues(selects, (_, table) => `FROM hpcnb.profile_${table}`), applications, left };
}

/** Rethrows DuckDB's error without its advice on options, which users cannot give. */
const blaming =
  (file: string) =>
  (error: Error): never => {
    if (!(error instanceof SqlError)) throw error;
    const [cause] = error.message.split(/\n\s*(?:Original Line|Possible|file =)/);
    throw new Error(`${file} is not as the profiler writes it: ${cause?.trim()}`, { cause: error });
  };

/** Makes `hpcnb.profile_apps`, which gives each folder's applications numbers of their own. Gives their count. */
async function numberApplications(db: Runner, files: string[], after: number): Promise<number> {
  const selects = (await byHeader(db, files, namesIn(basename(APPLICATIONS, '.csv')))).map((csv) => {
    refuseMissing(csv, ['appId', 'startTime']);
    return `SELECT hpcnb_folder, ${ownIndex(csv)} AS hpcnb_index, try_cast(startTime AS BIGINT) AS startTime FROM (${csv.rows})`;
  });
  const none = "SELECT '' AS hpcnb_folder, '' AS hpcnb_index, 0 AS startTime LIMIT 0";
  await db
    .run(
      `CREATE TABLE hpcnb.profile_apps AS
    SELECT hpcnb_folder, hpcnb_index, ${after} + row_number() OVER (ORDER BY first, hpcnb_folder, length(hpcnb_index), hpcnb_index) AS hpcnb_app
    FROM (SELECT DISTINCT hpcnb_folder, hpcnb_index, min(startTime) OVER (PARTITION BY hpcnb_folder) AS first
      FROM (${selects.join(' UNION ALL ') || none}))`,
    )
    .catch(blaming(APPLICATIONS));
  return (await db.row<{ count: number }>('SELECT count(*) AS count FROM hpcnb.profile_apps')).count;
}

const ownIndex = ({ header }: Csv): string =>
  header.includes('appIndex') ? `(${cell('appIndex', 'BIGINT')})::VARCHAR` : "'1'";

/** Rows with `hpcnb_app`. One of an application that its folder does not list is an error. */
const withApp = (rows: string): string => `SELECT * REPLACE (coalesce(hpcnb_app,
    error(hpcnb_folder || ' lists no application ' || coalesce(hpcnb_index, '') || ' in ${APPLICATIONS}')) AS hpcnb_app)
  FROM (${rows}) LEFT JOIN hpcnb.profile_apps USING (hpcnb_folder, hpcnb_index)`;

async function selectFrom(db: Runner, table: string, csv: Csv): Promise<string> {
  if (table in PROPERTY_TABLES) return properties(csv);
  const known = COLUMNS.get(table) ?? [];
  const sourceOf = (name: string): string => (csv.header.includes(name) ? name : (REPLACED[name] ?? name));
  const own = known.filter(({ name }) => name !== 'appIndex');
  refuseMissing(
    csv,
    own.map(({ name }) => sourceOf(name)),
  );
  const taken = [...known.map(({ name }) => name), ...own.map(({ name }) => sourceOf(name))];
  const extra = await typed(
    db,
    csv,
    csv.header.filter((name) => !taken.includes(name)),
  );
  const select = [...own, ...extra].map(({ name, type }) => `${cell(sourceOf(name), type)} AS ${identifier(name)}`);
  if (own.length === known.length) return `SELECT ${selectList(select)} FROM (${csv.rows})`;
  return `SELECT hpcnb_app AS appIndex, ${selectList(select)}
    FROM (${withApp(`SELECT *, ${ownIndex(csv)} AS hpcnb_index FROM (${csv.rows})`)})`;
}

function properties(csv: Csv): string {
  const columns = csv.header.filter((name) => /^(appIndex_\d+|propertyValue)$/.test(name));
  refuseMissing(csv, ['propertyName', columns[0] ?? 'propertyValue']);
  // Only where applications stand side by side does "null" say that one lacks the property.
  const values = columns.map((name) => {
    const value = columns.length > 1 ? `nullif(${identifier(name)}, 'null')` : identifier(name);
    return `{hpcnb_index: '${/\d+/.exec(name)?.[0] ?? 1}', given: ${value}}`;
  });
  return `SELECT hpcnb_app AS appIndex, propertyName AS name, ${maskedProperty('propertyName', 'given')} AS value
    FROM (${withApp(`SELECT hpcnb_folder, propertyName, unnest([${values.join(', ')}], recursive := true) FROM (${csv.rows})`)})
    WHERE given IS NOT NULL`;
}

async function recommendations(files: string[]): Promise<Record<string, string>> {
  const rows = { recommended_properties: [] as string[][], recommendation_comments: [] as string[][] };
  for (const file of files) {
    const { properties, comments } = parseRecommendations(await readFile(file, 'utf8'));
    const row = (...texts: string[]): string[] => [dirname(file), '1', ...texts].map(literal);
    rows.recommended_properties.push(...properties.map((pair) => row(...pair)));
    rows.recommendation_comments.push(...comments.map((comment) => row('', comment)));
  }
  return Object.fromEntries(
    Object.entries(rows).flatMap(([table, own]) => {
      const given = withApp(valuesOf(['hpcnb_folder', 'hpcnb_index', 'propertyName', 'text'], own));
      const masked = `SELECT hpcnb_app AS appIndex, propertyName, ${maskedProperty('propertyName', 'text')} AS recommendedValue,
        ${maskedText('text')} AS comment FROM (${given})`;
      return own.length > 0 ? [[table, shaped(table, masked)]] : [];
    }),
  );
}
