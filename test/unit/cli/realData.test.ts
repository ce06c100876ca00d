import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { cli } from '../../support/cli';
import { realDataTest as test, root, shared, tempFolder } from '../../support/files';
import { parseCsv } from '../../support/session';

const nocona = (name) => shared('ttu-nocona-2021-08-11', name);
const readCsv = (path) => parseCsv(readFileSync(path, 'utf8'));
const CHICAGO = ['--set', 'timezone=America/Chicago'];

async function query(sql, ...args) {
  const { status, stdout, stderr } = await cli(['query', sql, ...args]);
  expect(status, stderr).toBe(0);
  return [...parseCsv(stdout)];
}

const lisa = shared('surf-lisa/trace');
const printedRows = () => [...readCsv(shared('surf-lisa/expected-join.csv'))];
const keysIn = (folder) => query(`SELECT node, timestamp, prom_id, slurm_id FROM '${folder}/*.parquet'`);

test('query gives the SURF Lisa rows that the study printed', async () => {
  const sql =
    'SELECT node, timestamp, id AS prom_id, job_id AS slurm_id FROM job_samples ORDER BY node, timestamp, start_time, run_id';
  expect(await query(sql, lisa)).toEqual(printedRows());
});

test('integrate writes them in the published layout', async () => {
  const out = join(tempFolder(), 'joined');
  expect(await cli(['integrate', lisa, '--out', out])).toMatchObject({ status: 0, stdout: '' });
  expect(await keysIn(out)).toEqual(printedRows());
  const describe = async (folder) =>
    (await query(`DESCRIBE '${folder}/*.parquet'`)).map((row) => `${row.column_name} ${row.column_type}`);
  const [, ...metrics] = await describe(join(lisa, 'prom_table_cleaned.parquet'));
  const jobs =
    'slurm_id INTEGER;submit_date TIMESTAMP;start_date TIMESTAMP;end_date TIMESTAMP;nodetypes VARCHAR;numnodes INTEGER;numcores INTEGER;state VARCHAR;slurm_nodes VARCHAR[]';
  expect(await describe(out)).toEqual(['prom_id DECIMAL(20,0)', ...metrics, ...jobs.split(';')]);
});

test('run does the integration notebook on them, given one parameter', async () => {
  const out = join(tempFolder(), 'joined');
  const { status, stderr } = await cli([
    'run',
    join(root, 'notebooks/data-integration.hpcnb'),
    '--param',
    `trace=${lisa}`,
    '--param',
    `output=${out}`,
  ]);
  expect(status, stderr).toBe(0);
  expect(await keysIn(out)).toEqual(printedRows());
});

test('the Nocona jobs, in either form, meet their power samples', async () => {
  const expected = readCsv(nocona('expected-per-job.csv')).filter((row) => row.node_samples !== '0');
  const sql =
    'SELECT job_id, count(*) AS n, count(*) FILTER (jobs_on_node > 1) AS shared, sum(share * power_consumption) / 60000 AS kwh FROM job_samples GROUP BY 1';
  for (const args of [
    [nocona('jobs.sacct.txt')],
    [nocona('jobs.csv'), ...CHICAGO],
    [nocona('jobs.csv'), nocona('jobs.sacct.txt'), ...CHICAGO],
  ]) {
    const found = await query(sql, nocona('power.csv'), ...args);
    expect(found.reduce((total, { n }) => total + Number(n), 0)).toBe(59_670);
    expect(Object.fromEntries(found.map((row) => [row.job_id, [row.n, row.shared, Number(row.kwh)]]))).toEqual(
      Object.fromEntries(
        expected.map((row) => [
          row.job_id,
          [row.node_samples, row.shared_node_samples, expect.closeTo(Number(row.kwh_core_share), 5)],
        ]),
      ),
    );
  }
});

test('epoch times beside local ones ask for the zone', async () => {
  const result = await cli(['query', 'FROM job_samples', nocona('jobs.csv'), nocona('power.csv')]);
  expect(result).toEqual({ status: 1, stdout: '', stderr: expect.stringContaining('--set timezone=') });
});

test("the join agrees with the site's own record", async () => {
  const recorded = new Set(
    readCsv(nocona('node-jobs.csv')).flatMap(({ time, name, jobs }) =>
      (jobs.match(/\d+/g) ?? []).map((job) => `${time} ${name} ${job}`),
    ),
  );
  const keys = async (file) =>
    (
      await query(
        "SELECT concat_ws(' ', timestamp, node, job_id) AS key FROM job_samples",
        nocona('jobs.sacct.txt'),
        nocona(file),
      )
    ).map(({ key }) => key);
  expect((await keys('power.csv')).filter((key) => !recorded.has(key))).toHaveLength(3);
  // Memory is sampled on all 232 nodes, and for one more minute than the publisher's counts cover.
  const everyNode = (await keys('memory-usage.csv')).filter((key) => key < '2021-08-11 03:00:00');
  expect(everyNode.filter((key) => !recorded.has(key))).toHaveLength(3);
});

test('the Nocona meter is divided between jobs and idle time', async () => {
  const sql =
    'SELECT round(sum(meter_kwh), 4) AS meter, round(sum(unallocated_kwh), 4) AS idle, (SELECT round(sum(energy_kwh), 4) FROM job_summary) AS jobs FROM node_energy';
  expect(await query(sql, nocona('jobs.sacct.txt'), nocona('power.csv'))).toEqual([
    { meter: '336.5124', jobs: '335.9934', idle: '0.519' },
  ]);
});

test('integrate and run give the Nocona rows too', async () => {
  const paths = [nocona('jobs.sacct.txt'), nocona('power.csv')];
  const folder = tempFolder({
    'n.hpcnb': `\`\`\`yaml step\nload: ${JSON.stringify(paths)}\n\`\`\`\n\`\`\`sql cell\nSELECT count(*) FROM job_samples\n\`\`\`\n`,
  });
  expect((await cli(['run', join(folder, 'n.hpcnb')])).stdout).toMatch(/\b59670\n/);
  expect((await cli(['integrate', ...paths, '--out', join(folder, 'out')])).status).toBe(0);
  expect(await query(`FROM '${folder}/out/*.parquet'`)).toEqual(
    await query('FROM job_samples ORDER BY node, timestamp, start_time, run_id', ...paths),
  );
});

test('the 2023 Nocona set loads as plain tables', async () => {
  const paths = ['jobs.csv', 'telemetry.csv.gz'].map((name) => shared('ttu-nocona-2023-05-01', name));
  const sql =
    'SELECT (SELECT count(*) FROM jobs) AS jobs, count(power_w) AS readings, round(sum(power_w) * 300 / 3.6e6, 4) AS kwh FROM samples';
  expect(await query(sql, ...paths)).toEqual([{ jobs: '4630', readings: '127638', kwh: '6185.7248' }]);
});
