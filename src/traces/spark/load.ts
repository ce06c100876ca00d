import { sumBy } from 'es-toolkit';
import { basename, dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Runner } from '../../engine/runner';
import { literal, unionOf } from '../../engine/sql';
import { counted } from '../../protocol/counted';
import type { Input, LoadContext, Mapping, Table } from '../format';
import { BYSTANDER, type SparkInput } from './claim';
import { UNSUPPORTED, unsupportedOperators } from './driverLog';
import { readLogs, type Outcome } from './log/applications';
import { needsOf, type Needs } from './log/needs';
import { createEntities, createTaskViews, logQueries, workTables } from './log/views';
import { logSources, profileJobs } from './model';
import { readProfiles } from './profile/read';
import { PROPERTY_TABLES } from './tables/application';
import { COLUMNS, ordered, shaped, valuesOf } from './tables/layout';

const MOST_NOTES = 10;

/** What one kind of input gives. */
interface Share extends Omit<Mapping, 'views'> {
  /** Queries, by the name of the table that they add to. */
  queries: Record<string, string>;
  applications: number;
}

const NOTHING: Share = { sources: [], tables: [], queries: {}, applications: 0 };

export async function loadSpark(db: Runner, inputs: Input[], context: LoadContext): Promise<Mapping> {
  const of = (kind: SparkInput['kind']): Input[] => inputs.filter((input) => (input as SparkInput).kind === kind);
  const needs = needsOf(context);
  const logs = await fromEventLogs(db, of('event log'), needs, context.left ?? [], inputs.length);
  const shares = [
    logs,
    await fromProfiles(db, of('profile'), logs.applications),
    await fromDriverLogs(db, of('driver log')),
  ];
  const applications = sumBy(shares, (share) => share.applications);

  const views: Record<string, string> = {};
  for (const table of needs.tables) {
    const rows = unionOf(shares.flatMap(({ queries }) => (queries[table] ? `(${queries[table]})` : [])));
    if (rows) views[table] = ordered(table, table in PROPERTY_TABLES ? columnPerApplication(rows, applications) : rows);
    else if (COLUMNS.has(table)) views[table] = shaped(table);
  }
  return {
    views,
    withoutModel: !needs.model,
    sources: shares.flatMap(({ sources }) => sources),
    tables: shares.flatMap(({ tables }) => tables),
    notes: shares.flatMap(({ notes = [] }) => notes),
    onDemand: logs.onDemand ?? [],
  };
}

function columnPerApplication(rows: string, applications: number): string {
  const columns = Array.from(
    { length: applications },
    (_, index) => `any_value(CASE appIndex WHEN ${index + 1} THEN value END) AS appIndex_${index + 1}`,
  );
  return `SELECT name AS propertyName, ${columns.join(', ')} FROM (${rows}) GROUP BY name`;
}

/** An input as the view `sources` lists it, with the columns of one of the profiler's tables. */
function tableOf(input: Input, query: string, like = 'job_information'): Table {
  return { input, relation: `(${query})`, types: new Map(COLUMNS.get(like)?.map(({ name, type }) => [name, type])) };
}

async function fromEventLogs(
  db: Runner,
  inputs: Input[],
  needs: Needs,
  left: string[],
  allInputs: number,
): Promise<Share> {
  if (inputs.length === 0) return NOTHING;
  const outcomes = await readLogs(db, inputs, needs.depth);
  const troubles = outcomes.flatMap(({ input, status, problem }) =>
    problem
      ? `${input.path}${{ SUCCESS: '', FAILURE: ' was not loaded', SKIPPED: ' was skipped' }[status]}: ${problem}`
      : [],
  );
  const notes = troubles.slice(0, MOST_NOTES);
  if (troubles.length > MOST_NOTES)
    notes.push(`profiling_status lists ${counted(troubles.length - MOST_NOTES, 'more such log')}.`);
  const queries = { profiling_status: status([...outcomes, ...strays(inputs, left)]) };

  const read = outcomes.flatMap(({ input, appIndex, appId = '' }) =>
    appIndex ? { input, appIndex, appId, path: input.path } : [],
  );
  if (!read[0] && allInputs === inputs.length) throw new Error(notes.join('\n'));
  if (!read[0]) return { ...NOTHING, queries, notes };
  const tables = read.map(({ input, appIndex }) => ({
    holds: 'jobs',
    table: tableOf(input, `FROM hpcnb.spark_jobs WHERE appIndex = ${appIndex}`),
  }));
  const whole = read.length === 1 ? read[0].input : { ...read[0].input, path: `${read[0].path} and the other logs` };
  if (needs.depth !== 'sums') await createTaskViews(db);
  if (needs.model) await createEntities(db);
  return {
    queries: { ...logQueries(read), ...queries },
    sources: needs.model ? await logSources(db, tableOf(whole, 'FROM hpcnb.spark_jobs')) : [],
    tables,
    notes,
    applications: read.length,
    onDemand: workTables(read, needs.model),
  };
}

/** What lies among the logs with no extension, as a log would, and is none. */
function strays(logs: Input[], left: string[]): Outcome[] {
  const folders = new Set(logs.map(({ path }) => dirname(path)));
  return left
    .filter((path) => folders.has(dirname(path)) && !basename(path).includes('.') && !BYSTANDER.test(basename(path)))
    .map((path) => ({
      input: { path, files: [], header: [] },
      status: 'FAILURE',
      problem: 'It does not start with a Spark event.',
    }));
}

function status(outcomes: Outcome[]): string {
  const rows = outcomes.map(({ input, status, appId = 'N/A', problem = 'Complete.' }) =>
    [pathToFileURL(input.path).href, status, appId, problem].map(literal),
  );
  return valuesOf(['Event Log', 'Status', 'AppID', 'Description'], rows);
}

async function fromProfiles(db: Runner, inputs: Input[], after: number): Promise<Share> {
  if (!inputs[0]) return NOTHING;
  db.announce("Reading the profiler's tables");
  const files = inputs.flatMap((input) => input.files);
  const { queries, applications, left } = await readProfiles(db, files, after);
  const query = (table: string): string => queries[table] ?? shaped(table);
  const jobsOf = ({ path }: Input): string => `FROM (${query('job_information')})
    WHERE appIndex IN (SELECT hpcnb_app FROM hpcnb.profile_apps WHERE hpcnb_folder = ${literal(path)})`;
  return {
    queries,
    applications,
    sources: [profileJobs(tableOf(inputs[0], query('job_information')), query)],
    tables: inputs.map((input) => ({ holds: 'jobs', table: tableOf(input, jobsOf(input)) })),
    notes: left.length > 0 ? [`Not loaded, since release 24.08 has no such table: ${left.join(', ')}.`] : [],
  };
}

async function fromDriverLogs(db: Runner, inputs: Input[]): Promise<Share> {
  if (!inputs[0]) return NOTHING;
  const files = inputs.map(({ path }) => path);
  await db.run(`CREATE TABLE hpcnb.spark_unsupported AS ${await unsupportedOperators(files, db.task.signal)}`);
  const query = 'FROM hpcnb.spark_unsupported';
  return {
    ...NOTHING,
    queries: { [UNSUPPORTED]: query },
    tables: [{ holds: UNSUPPORTED, table: tableOf({ ...inputs[0], files }, query, UNSUPPORTED) }],
  };
}
