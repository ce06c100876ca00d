import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { csvFormatRows, csvParseRows } from 'd3-dsv';
import { expect, onTestFinished, test } from 'vitest';
import { fieldOf } from '../../../src/charts/fieldName';
import { identifier } from '../../../src/engine/sql';
import { launchBrowser } from '../../support/browser.mjs';
import { itemsOf, layOut, openCharts } from '../../support/charts';
import { cli } from '../../support/cli';
import { tempFolder } from '../../support/files';
import { response, series } from '../../support/prometheus';
import { openSession } from '../../support/session';
import { DAY, iso } from '../../support/smallTrace';
import { application, logText } from '../../support/sparkLog.mjs';
import { gridOf } from '../../support/tables';
import { contents } from './support';

/** Without what parts the hosts of a list. */
const odd = (name) => `=${name}'"<b/id=injected>$&\\--;`;
const [JOB, NODE, USER, EXTRA] = ['job', 'node', 'user', 'extra'].map(odd);
const METRIC = odd('metric').replace('\\', '.');

const FILES = {
  'jobs.csv': csvFormatRows([
    ['job_id', 'user', 'partition', 'state', 'submit_time', 'start_time', 'end_time', 'nodes', 'cores', EXTRA],
    [JOB, USER, USER, 'COMPLETED', iso(DAY), iso(DAY), iso(DAY + 3600), NODE, 2, USER],
  ]),
  'samples.csv': csvFormatRows([
    ['node', 'time', METRIC],
    ...[0, 1800].map((second) => [NODE, iso(DAY + second), 1000]),
  ]),
};
const LOAD = { load: { paths: ['jobs.csv', 'samples.csv'], power: METRIC } };

/** The cells of a folder's CSV files, of which none may start a formula. */
function inertCells(folder) {
  const files = Object.entries(contents(folder)).filter(([name]) => name.endsWith('.csv'));
  const cells = files.flatMap(([, text]) => csvParseRows(text).flat());
  expect(cells.filter((cell) => /^\s*[-=+@]/.test(cell) && !Number.isFinite(Number(cell)))).toEqual([]);
  return cells;
}

test('odd names pass through the model, the join and its export unchanged', async () => {
  const { step, rows, shown } = await openSession(FILES);
  await step({ ...LOAD, export: 'out' });
  const names = `job_id, node, "user", ${identifier(EXTRA)}, ${identifier(METRIC)}::INTEGER`;
  for (const source of ['job_samples', "'out/*.parquet'"])
    expect(await shown(`SELECT DISTINCT ${names} FROM ${source}`)).toEqual([[JOB, NODE, USER, USER, '1000']]);
  expect(await rows('FROM job_summary')).toMatchObject([{ job_id: JOB, energy_kwh: 1, [`${METRIC}_max`]: 1000 }]);
  expect(await rows('FROM join_report')).not.toEqual([]);
});

test.each([
  [
    'sacct',
    `JobID|JobName|State|Start|End|NodeList\n7|${JOB}|FAILED|${iso(DAY)}|${iso(DAY + 1)}|${NODE}\n`,
    'SELECT node, JobName FROM allocations JOIN jobs USING (run_id)',
    JOB,
  ],
  [
    'Prometheus',
    response([series(METRIC, { node: NODE }, [5])]),
    `SELECT node, ${identifier(METRIC)}::INTEGER FROM samples`,
    '5',
  ],
  [
    'Grafana',
    csvFormatRows([
      ['Time', `${METRIC} | ${NODE}1`, `${METRIC} | ${NODE}2`],
      [iso(DAY), 5, 5],
    ]),
    `SELECT DISTINCT node[:-2], ${identifier(METRIC)}::INTEGER FROM samples`,
    '5',
  ],
])('and through %s', async (_, text, query, value) => {
  const { step, shown } = await openSession({ 'a.txt': text });
  await step('load: a.txt');
  expect(await shown(query)).toEqual([[NODE, value]]);
});

test.each([
  ['batsim', JOB],
  ['hpc-pack', USER],
])('the export %s holds no formula', async (format, name) => {
  const { step, folder } = await openSession(FILES);
  await step({ ...LOAD, export: { format, to: 'out' } });
  expect(inertCells(join(folder, 'out'))).toContain(`'${name}`);
});

test("nor does a grid's export for a spreadsheet", async () => {
  const out = tempFolder();
  const { step, run, session } = await openSession(FILES, { dialogs: { chooseFile: async () => join(out, 'a.csv') } });
  await step(LOAD);
  const [output] = await run('sql cell', 'FROM job_samples');
  await gridOf(session.handlers, output).ask('tableExport', { format: 'spreadsheet' });
  expect(inertCells(out)).toEqual(expect.arrayContaining([JOB, NODE, METRIC].map((name) => `'${name}`)));
});

test("nor does a Spark profile, and loading it gives the log's own text", async () => {
  const log = application({ id: 'a,=1', name: JOB, start: DAY * 1000, queries: 1, tasks: 4, hosts: [NODE], seed: 1 });
  const { step, shown, folder } = await openSession({ log: logText(log) });
  const to = "o'ut [é]";
  await step({ load: 'log', export: { format: 'spark-profile', to } });
  expect(inertCells(join(folder, to))).toContain(`'${JOB}`);
  await step({ load: to });
  expect(await shown('SELECT appName FROM application_information')).toEqual([[JOB]]);
});

test('a chart draws a column with an odd name, and refuses the backslash that Vega-Lite would lose', async () => {
  const { prepare } = await openCharts(
    `CREATE TABLE t AS SELECT 5 AS ${identifier(METRIC)}, 5 AS ${identifier(EXTRA)}`,
  );
  const bar = (name) =>
    prepare({ data: { table: 't' }, mark: 'bar', encoding: { x: { field: fieldOf(name), aggregate: 'mean' } } });
  expect(itemsOf(await layOut(await bar(METRIC)))[0][0].tooltip).toEqual({ [`Mean of ${METRIC}`]: '5' });
  await expect(bar(EXTRA)).rejects.toThrow('backslash');
});

test('a report shows them as text in tables, charts and the explorer', async () => {
  const cell = (kind, text) => `\`\`\`${kind}\n${typeof text === 'string' ? text : JSON.stringify(text)}\n\`\`\`\n`;
  const encoding = {
    y: { field: 'node' },
    x: { field: fieldOf(METRIC), aggregate: 'mean' },
    color: { field: 'job_id' },
  };
  const notebook = [
    cell('yaml step', LOAD),
    cell('sql cell', `SELECT job_id, ${identifier(METRIC)} FROM job_samples`),
    cell('json chart', { data: { table: 'job_samples' }, mark: 'bar', encoding }),
    cell('yaml step', 'explore:'),
  ];
  const cwd = tempFolder({ ...FILES, 'n.hpcnb': notebook.join('\n') });
  const { status, stderr } = await cli(['run', 'n.hpcnb', '--html', 'r.html'], { cwd });
  expect(status, stderr).toBe(0);

  const browser = await launchBrowser();
  onTestFinished(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1200, height: 2400 } });
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  await page.goto(pathToFileURL(join(cwd, 'r.html')).href);
  await page.getByRole('cell', { name: JOB }).first().waitFor();
  await page.getByRole('columnheader', { name: METRIC }).waitFor();
  await expect
    .poll(() => page.locator('[data-output] :is(svg.marks, canvas)').count(), { timeout: 30_000 })
    .toBeGreaterThan(1);
  expect([await page.locator('#injected').count(), errors]).toEqual([0, []]);
});
