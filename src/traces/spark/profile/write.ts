import { groupBy } from 'es-toolkit';
import { appendFile, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { inertText } from '../../../engine/results/text';
import type { Column, Runner } from '../../../engine/runner';
import { identifier, literal, textList } from '../../../engine/sql';
import type { Trace } from '../../load';
import { UNSUPPORTED } from '../driverLog';
import { spark } from '../format';
import { PROPERTY_TABLES } from '../tables/application';
import { COLUMNS, MATCHING_TABLES } from '../tables/layout';
import { PROFILE_LOG, recommendationsText } from './recommendations';

const STATUS = 'profiling_status';
const NOT_OF_ONE_APPLICATION = new RegExp(`^(${STATUS}|${UNSUPPORTED}|recommend.*|spark_(tasks|stages|executors))$`);

/** Where the profiler writes a missing value as null, and not as "". */
const NULLS: Record<string, string> = {
  Duration: 'null',
  'Executor CPU Time Percent': 'null',
  'Potential Problems': '"null"',
};

/** Every log has these, and programs need them exact. With no `(`, `|` or `!`, a spreadsheet can call nothing in them. */
const JAVA_OPTIONS = '-[-DX][^(|!]*';

interface Application {
  appIndex: number;
  folder: string;
}

/** Writes the folder that release 24.08 of the profiler would. A table with no rows has no file. */
export async function writeProfile(db: Runner, trace: Trace, to: string): Promise<void> {
  if (!trace.inputs.some(({ format }) => format === spark))
    throw new Error('No Spark application is loaded. Load an event log, or a folder of the RAPIDS profiler.');
  const root = join(to, 'rapids_4_spark_profile');
  // An id comes from the log, and must not lead out of the folder.
  const applications = await db.rows<Application>(String.raw`
    SELECT appIndex, if(count(*) OVER (PARTITION BY lower(name)) > 1 OR lower(name) IN ('', 'driver', 'compare', 'combined'),
      name || '-' || appIndex, name) AS folder
    FROM (SELECT appIndex, left(regexp_replace(coalesce(appId, ''), '^[._]|[^\w.-]', '-', 'g'), 200) AS name FROM application_information)`);

  const folders = new Map(applications.map(({ appIndex, folder }) => [appIndex, join(root, folder)]));
  await db.connection.deferred.bypass(async () => {
    for (const table of [...COLUMNS.keys()].filter((name) => !NOT_OF_ONE_APPLICATION.test(name))) {
      db.announce(`Writing ${table}`);
      await writeCsv(
        db,
        table,
        table in PROPERTY_TABLES ? propertyRows(table) : ownRows(table),
        (app) => folders.get(app) ?? root,
      );
    }
    const writeWhole = (table: string, folder: string): Promise<void> =>
      writeCsv(db, table, `SELECT *, 0 AS hpcnb_app FROM ${table}`, () => join(root, folder));
    await writeRecommendations(db, root, applications);
    await writeWhole(UNSUPPORTED, 'driver');
    await writeWhole(STATUS, '');
    if (applications.length < 2) return;
    const matching = await db.rows<{ name: string }>(
      `SELECT view_name AS name FROM duckdb_views() WHERE name IN ${textList(MATCHING_TABLES)}`,
    );
    for (const { name } of matching) await writeWhole(name, 'compare');
  });
}

const ownRows = (table: string): string => `SELECT * REPLACE (1 AS appIndex), appIndex AS hpcnb_app FROM ${table}`;

const propertyRows = (
  table: string,
): string => `SELECT propertyName, value AS appIndex_1, name[10:]::INTEGER AS hpcnb_app
  FROM (UNPIVOT ${table} ON COLUMNS(* EXCLUDE propertyName)) ORDER BY hpcnb_app, propertyName`;

function field(table: string, { name, type }: Column): string {
  const value = identifier(name);
  // That file has no quotes, so a spreadsheet starts a cell at each comma.
  if (table === STATUS)
    return String.raw`array_to_string([${inertText('part')}
      FOR part IN split(regexp_replace(replace(coalesce(${value}, ''), '"', ''''), '\s+', ' ', 'g'), ',')], ',')`;
  if (/^task.*(Sec|MB)$|^avg.*MB$/.test(name)) return `coalesce(printf('%.2f', ${value}), '""')`;
  const inert = `if(regexp_full_match(${value}, '${JAVA_OPTIONS}'), ${value}, ${inertText(value)})`;
  const text = type === 'VARCHAR' ? `'"' || replace(${inert}, '"', '""') || '"'` : `${value}::VARCHAR`;
  return `coalesce(${text}, ${literal(NULLS[name] ?? '""')})`;
}

/** Writes each row to the folder of its `hpcnb_app`. */
async function writeCsv(db: Runner, table: string, query: string, folderOf: (app: number) => string): Promise<void> {
  const columns = COLUMNS.get(table) ?? (await db.columns(`FROM ${table}`));
  const header = columns.map(({ name }) => name.replace(/[,"\r\n]/g, '-')).join();
  const begun = new Set<number>();
  const line = `concat_ws(',', ${columns.map((column) => field(table, column)).join(', ')})`;
  await db.stream(`SELECT hpcnb_app::INTEGER, ${line} FROM (${query})`, async (result) => {
    for await (const chunk of result) {
      const byApp = groupBy(chunk.getRows() as [number, string][], ([app]) => app);
      for (const rows of Object.values(byApp)) {
        const [app, text] = [rows[0]![0], rows.map(([, line]) => `${line}\n`).join('')];
        await mkdir(folderOf(app), { recursive: true });
        await appendFile(join(folderOf(app), `${table}.csv`), begun.has(app) ? text : `${header}\n${text}`);
        begun.add(app);
      }
    }
  });
}

async function writeRecommendations(db: Runner, root: string, applications: Application[]): Promise<void> {
  const settings = await db.rows<{ appIndex: number; pair: [string, string] }>(
    'SELECT appIndex, [propertyName, recommendedValue] AS pair FROM recommended_properties',
  );
  const remarks = await db.rows<{ appIndex: number; comment: string }>('FROM recommendation_comments');
  for (const { appIndex, folder } of applications) {
    const properties = settings.filter((row) => row.appIndex === appIndex).map(({ pair }) => pair);
    const comments = remarks.filter((row) => row.appIndex === appIndex).map(({ comment }) => comment);
    if (properties.length + comments.length > 0)
      await writeFile(join(root, folder, PROFILE_LOG), recommendationsText({ properties, comments }));
  }
}
