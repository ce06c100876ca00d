import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readLive } from '../../../src/notebook/assist/live';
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
  expect(await rows('SELECT max(lane) AS lanes, (SELECT count(*) FROM paired) AS paired FROM timeline')).toEqual([
    { lanes: 4, paired: 12 },
  ]);
  expect(await rows("SELECT appIndex FROM recommendation_comments WHERE comment LIKE '%skewed%'")).toEqual([
    { appIndex: 1 },
  ]);
});

test('editing help knows the columns of a table that has not been computed', async () => {
  const { step, session, rows } = await openSession();
  await step({ load: data });
  const { tables } = await session.connection.use({}, (db) => readLive(db, session.workspace.require('read').trace));
  const { columns } = tables.find(({ name }) => name === 'io_metrics');
  expect(columns.find(({ name }) => name === 'sw_bytesWritten_sum')).toMatchObject({ type: 'BIGINT', unit: 'B' });
  expect(await rows("FROM duckdb_tables() WHERE table_name = 'io_metrics'")).toEqual([]);
});

test('a one-off query gets accumulators if it names a table of them, and otherwise an error', async () => {
  const query = (sql) => cli(['query', sql, data]);
  expect((await query('SELECT count(DISTINCT name) AS n FROM stage_level_all_metrics')).stdout).toBe('n\n18\n');
  expect((await query('FROM hpcnb.spark_stage_updates')).stderr).toMatch(/accumulators were not read/);
});
