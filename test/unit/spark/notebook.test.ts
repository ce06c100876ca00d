import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readLive } from '../../../src/notebook/assist/live';
import { joinOptions } from '../../../src/notebook/steps/options';
import { needsOf } from '../../../src/traces/spark/log/needs';
import { ALL_TABLES } from '../../../src/traces/spark/tables/layout';
import { itemsOf, layOut } from '../../support/charts';
import { cli } from '../../support/cli';
import { root } from '../../support/files';
import { openSession } from '../../support/session';
import { sparkExample } from '../../support/sparkExample.mjs';
import { runNotebook } from '../study/notebooks';

const data = join(root, 'notebooks/spark/spark-logs');

test('the shipped logs are what their generator writes', () => {
  for (const [name, text] of Object.entries(sparkExample())) {
    const bytes = readFileSync(join(data, name));
    const shipped = name.endsWith('.gz') ? gunzipSync(bytes).toString() : `${JSON.stringify(JSON.parse(bytes))}\n`;
    expect(shipped === text, name).toBe(true);
  }
});

test('the notebook finds the troubles that were put in the first run', async () => {
  const { rows, charts, needs } = await runNotebook('spark/application.hpcnb', {});
  expect(needs).toEqual([]);
  expect(charts).toHaveLength(6);
  for (const chart of charts) expect(itemsOf(await layOut(chart)).flat().length).toBeGreaterThan(0);
  expect(await rows('SELECT DISTINCT appIndex, stageId FROM shuffle_skew_check ORDER BY ALL')).toEqual([
    { appIndex: 1, stageId: 1 },
    { appIndex: 1, stageId: 4 },
  ]);
  expect(
    await rows('SELECT count(DISTINCT lane) AS lanes, (SELECT count(*) FROM paired) AS paired FROM timeline'),
  ).toEqual([{ lanes: 4, paired: 12 }]);
  expect(await rows("SELECT appIndex FROM recommendation_comments WHERE comment LIKE '%skewed%'")).toEqual([
    { appIndex: 1 },
  ]);
});

test('the explorer draws the shipped logs, and jobs get the energy of their tasks on the hosts', async () => {
  const { step, rows, session } = await openSession();
  const { id, frame } = (await step({ load: data, explore: 'node_power_watts' })).find(
    ({ kind }) => kind === 'explorer',
  );
  expect(frame.nodeCount).toBe(3);
  const jobs = await rows('SELECT run_id AS run, energy_kwh AS kwh FROM job_summary');
  for (const { run, kwh } of jobs)
    expect((await session.handlers.explorerEnergy({ id, run }, new AbortController().signal)).energy_kwh).toBeCloseTo(
      kwh,
      9,
    );

  // Each millisecond in which a host has a task, at the host's latest reading.
  const tasks = await rows('SELECT host, launchTime, finishTime FROM spark_tasks');
  let joules = 0;
  for (const { metric, values } of JSON.parse(readFileSync(join(data, 'power.json'), 'utf8')).data.result) {
    const busy = new Set();
    for (const { launchTime, finishTime } of tasks.filter(({ host }) => metric.instance.startsWith(host.split('.')[0])))
      for (let ms = launchTime; ms < finishTime; ms++) busy.add(ms - values[0][0] * 1000);
    for (const ms of busy) joules += values[Math.floor(ms / 5000)][1] / 1000;
  }
  expect(jobs.reduce((total, { kwh }) => total + kwh, 0)).toBeCloseTo(joules / 3.6e6, 9);
});

test('editing help knows the columns of a table that has not been computed', async () => {
  const { step, session, rows } = await openSession();
  await step({ load: data });
  const { tables } = await session.connection.use({}, (db) => readLive(db, session.workspace.require('read').trace));
  const { columns } = tables.find(({ name }) => name === 'io_metrics');
  expect(columns.find(({ name }) => name === 'sw_bytesWritten_sum')).toMatchObject({ type: 'BIGINT', unit: 'B' });
  expect(await rows("FROM duckdb_tables() WHERE table_name = 'io_metrics'")).toEqual([]);
});

test(
  'a one-off query, for which less of a log is parsed, gives what a notebook does',
  { timeout: 60_000 },
  async () => {
    const logs = readdirSync(data).flatMap((name) => (name === 'power.json' ? [] : join(data, name)));
    const whole = await openSession();
    await whole.step({ load: logs });
    const digests = (names) =>
      names
        .map((name) => `SELECT '${name}' AS name, sum(hash(t))::VARCHAR AS digest FROM ${name} t`)
        .join(' UNION ALL ');
    const expectSame = async (names) => {
      const session = await openSession();
      const { workspace, connection } = session.session;
      const options = { paths: logs.map((path) => ({ path })), onlyFor: names };
      await connection.use({}, (db) => workspace.load(db, options, joinOptions(null, {})));
      expect(await session.rows(digests(names))).toEqual(await whole.rows(digests(names)));
    };
    const accumulated = ALL_TABLES.filter((name) => needsOf({ onlyFor: [name] }).depth === 'accumulators');
    await expectSame(ALL_TABLES.filter((name) => needsOf({ onlyFor: [name], alone: true }).depth === 'sums'));
    await expectSame(ALL_TABLES.filter((name) => !accumulated.includes(name)));
    await expectSame(['jobs', 'io_metrics']);
  },
);

test('a one-off query finds accumulators by a name that is put together', async () => {
  const sql = "SELECT count(DISTINCT name) AS n FROM query_table /**/ ('stage_level_' || 'all' || '_metrics')";
  expect((await cli(['query', sql, data])).stdout).toBe('n\n18\n');
});
