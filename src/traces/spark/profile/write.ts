import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Runner } from '../../../engine/runner';
import { identifier, literal } from '../../../engine/sql';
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

  for (const table of [...COLUMNS.keys()].filter((name) => !NOT_OF_ONE_APPLICATION.test(name))) {
    db.announce(`Writing ${table}`);
    await withRows(db, `FROM ${table}`, async () => {
      for (const { appIndex, folder } of applications) {
        const rows =
          table in PROPERTY_TABLES
            ? `SELECT propertyName, appIndex_${appIndex} AS appIndex_1 FROM ${ROWS} WHERE appIndex_${appIndex} IS NOT NULL`
            : `SELECT * REPLACE (1 AS appIndex) FROM ${ROWS} WHERE appIndex = ${appIndex}`;
        await writeCsv(db, join(root, folder), table, rows);
      }
    });
  }
  await writeRecommendations(db, root, applications);
  await writeCsv(db, join(root, 'driver'), UNSUPPORTED, `FROM ${UNSUPPORTED}`);
  await writeCsv(db, root, STATUS, `FROM ${STATUS}`);
  if (applications.length < 2) return;
  for (const table of MATCHING_TABLES) {
    const known = await db.rows(`FROM duckdb_views() WHERE view_name = '${table}' AND schema_name = 'main'`);
    if (known.length > 0) await writeCsv(db, join(root, 'compare'), table, `FROM ${table}`);
  }
}

const ROWS = 'hpcnb_profile_rows';

/** Computes a table once for all applications. */
async function withRows(db: Runner, query: string, work: () => Promise<void>): Promise<void> {
  await db.run(`CREATE OR REPLACE TEMP TABLE ${ROWS} AS ${query}`);
  await work();
  await db.run(`DROP TABLE ${ROWS}`);
}

async function writeCsv(db: Runner, folder: string, table: string, query: string): Promise<void> {
  if ((await db.rows(`SELECT 1 FROM (${query}) LIMIT 1`)).length === 0) return;
  const columns = COLUMNS.get(table) ?? (await db.columns(query));
  const fields = columns.map(({ name, type }) => {
    const value = identifier(name);
    if (table === STATUS) return String.raw`regexp_replace(coalesce(${value}, ''), '\s+', ' ', 'g')`;
    if (/^task.*(Sec|MB)$|^avg.*MB$/.test(name)) return `printf('%.2f', ${value})`;
    const text = type === 'VARCHAR' ? `'"' || replace(${value}, '"', '""') || '"'` : `${value}::VARCHAR`;
    return `coalesce(${text}, ${literal(NULLS[name] ?? '""')})`;
  });
  const header = identifier(
    columns.map(({ name }) => name.replace(/[,"\s]/g, (character) => (character === ' ' ? ' ' : '-'))).join(),
  );
  await mkdir(folder, { recursive: true });
  await db.run(`COPY (SELECT concat_ws(',', ${fields.join(', ')}) AS ${header} FROM (${query}))
    TO ${literal(join(folder, `${table}.csv`))} (HEADER, QUOTE '', ESCAPE '')`);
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
