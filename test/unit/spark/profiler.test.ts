import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import schema from '../../../src/traces/spark/spark.trace.yaml';
import { realDataTest, shared } from '../../support/files';
import { openSession, parseCsv } from '../../support/session';

const profiles = (release) => shared('spark/profiles', release, 'rapids_4_spark_profile');
const [OLD, NEW] = ['24.08.2', '26.04.4'];

const NO_FILE = /^(spark_(tasks|stages|executors)|recommend|profiling_status|unsupported_operators)/;
const TABLES = schema.tables.filter(({ name }) => !NO_FILE.test(name));
/** Release 24.08 gets these wrong. */
const AGGREGATES = /_aggregated_|^io_metrics|^sql_duration/;
const RETRIED = 'local-1798886110396';

function fileRows(root, appId, table) {
  const path = join(root, appId, `${table}.csv`);
  return existsSync(path) ? parseCsv(readFileSync(path, 'utf8')) : [];
}

/** Rows as sorted lines, with each spelling of a missing value, a number and a set made one. */
function comparable(rows, columns, table) {
  const text = (row, { name, type }) => {
    const value = String(row[name] ?? row[`${name}_sum`] ?? row.propertyValue ?? '').replace(/^null$/, '');
    if (name === 'stageIds' && table !== 'job_information') return value.split(',').sort().join();
    return value && (type === 'DOUBLE' || type === 'BIGINT') ? Number(value) : value;
  };
  return rows.map((row) => columns.map((column) => `${column.name}=${text(row, column)}`).join(' ')).sort();
}

/** Compares every table of every loaded application with the rows that `expected` gives. */
async function compareAll({ rows }, expected, ignored = []) {
  const applications = await rows('FROM application_information');
  expect(applications).toHaveLength(16);
  for (const { name, columns } of TABLES) {
    const all = await rows(`FROM ${name}`);
    const compared = columns.filter((column) => !['appIndex', ...ignored].includes(column.name));
    for (const { appIndex, appId } of applications) {
      const own =
        columns[0].name === 'appIndex'
          ? all.filter((row) => row.appIndex === appIndex)
          : all
              .map((row) => ({ propertyName: row.propertyName, appIndex_1: row[`appIndex_${appIndex}`] }))
              .filter((row) => row.appIndex_1 !== null);
      expect
        .soft(comparable(own, compared, name), `${name} of ${appId}`)
        .toEqual(comparable(expected(appId, name), compared, name));
    }
  }
}

async function loaded(...paths) {
  const session = await openSession();
  await session.step({ load: paths });
  return session;
}

function rightRows(appId, table) {
  const rows = fileRows(profiles(AGGREGATES.test(table) ? NEW : OLD), appId, table);
  // The later release takes the mean of the attempts' means.
  const retried = appId === RETRIED && table.startsWith('stage_level_agg');
  return rows.map((row) => (retried && row.duration_avg === '47.4' ? { ...row, duration_avg: '56.2' } : row));
}

realDataTest('every table of every log equals the profiler’s', { timeout: 120_000 }, async () => {
  const logs = await loaded(shared('spark/logs'));
  await compareAll(logs, rightRows, ['eventLogPath']);

  const advice = await logs.rows(`SELECT appId, '--conf ' || propertyName || '=' || recommendedValue AS line
    FROM recommended_properties JOIN application_information USING (appIndex)`);
  const comments = await logs.rows(
    'SELECT appId, comment FROM recommendation_comments JOIN application_information USING (appIndex)',
  );
  for (const appId of readdirSync(profiles(OLD)).filter((name) => /\d/.test(name))) {
    const log = readFileSync(join(profiles(OLD), appId, 'profile.log'), 'utf8');
    expect
      .soft(
        advice
          .filter((row) => row.appId === appId)
          .map(({ line }) => line)
          .sort(),
        appId,
      )
      .toEqual(log.match(/^--conf .*/gm) ?? []);
    const ours = comments.flatMap((row) => (row.appId === appId ? row.comment : [])).join('\n');
    expect.soft(ours.match(/'.*' was not set/g)?.sort(), appId).toEqual(log.match(/'.*' was not set/g) ?? undefined);
    for (const [mine, theirs] of [
      ['(GC)', 'JVM GC time is very high'],
      ['stages spilled', 'spilling occurred'],
    ])
      expect.soft(ours.includes(mine), `${theirs} in ${appId}`).toBe(log.includes(theirs));
  }
  const operators = fileRows(profiles(OLD), 'driver', 'unsupported_operators_in_driver_log');
  expect(await logs.rows('FROM unsupported_operators_in_driver_log')).toEqual(
    operators.map((row) => ({ ...row, count: Number(row.count) })),
  );

  const perHost =
    await logs.rows(`SELECT node, count(*) AS tasks, sum(epoch_ms(a.end_time) - epoch_ms(a.start_time)) AS ms
    FROM allocations a JOIN jobs USING (run_id) WHERE appId = 'application_1603128018386_7846' GROUP BY node ORDER BY node`);
  expect(perHost.map(({ tasks, ms }) => `${tasks}/${ms}`)).toEqual([
    '1153/8931',
    '747/9428',
    '2215/18539',
    '1147/9130',
    '2138/17916',
    '1180/9235',
  ]);
  const coreSeconds = await logs.rows(`SELECT appId, ceil(sum(coreSeconds::DECIMAL(18, 3)))::BIGINT AS total
    FROM spark_executors JOIN application_information USING (appIndex) GROUP BY appId`);
  for (const { appId, total } of coreSeconds)
    expect
      .soft(String(total), appId)
      .toBe(fileRows(profiles(NEW), appId, 'application_information')[0].totalCoreSeconds);
});

realDataTest.each([OLD, NEW])(
  'the folders of release %s load into the same tables',
  { timeout: 60_000 },
  async (release) => {
    const session = await loaded(shared('spark/profiles', release));
    await compareAll(session, (appId, table) => fileRows(profiles(release), appId, table));
    expect(
      await session.rows(
        "SELECT count(*) AS n FROM profiling_status WHERE Status = 'SUCCESS' AND AppID IN (SELECT appId FROM jobs)",
      ),
    ).toEqual([{ n: 16 }]);
  },
);

realDataTest('an export has the profiler’s files, byte for byte where it is right', { timeout: 60_000 }, async () => {
  const session = await loaded(shared('spark/logs/retry_skew_eventlog'));
  await session.step({ export: { format: 'spark-profile', to: 'out' } });
  const [ours, theirs] = [join(session.folder, 'out/rapids_4_spark_profile', RETRIED), join(profiles(OLD), RETRIED)];
  const files = readdirSync(theirs).filter((name) => name.endsWith('.csv'));
  expect(readdirSync(ours)).toEqual(files);
  for (const file of files) {
    const lines = (folder) =>
      readFileSync(join(folder, file), 'utf8')
        .split('\n')
        .slice(0, AGGREGATES.test(file) || /path|^sql_to|^sql_plan/.test(file) ? 1 : undefined);
    expect.soft(lines(ours), file).toEqual(lines(theirs));
  }
});
