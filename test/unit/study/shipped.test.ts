import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { Database } from '../../../src/engine/database';
import { writeDemoTrace } from '../../../src/traces/surfLisa/demo/demo';
import { itemsOf, layOut } from '../../support/charts';
import { realDataTest, root, shared, tempFolder } from '../../support/files';
import { runNotebook } from './notebooks';

const shipped = readdirSync(join(root, 'notebooks'), { recursive: true })
  .filter((name) => name.endsWith('.hpcnb') && !/^(spark|alibaba)/.test(name))
  .map((name) => name.replaceAll('\\', '/'));
const study = shipped.filter((name) => name.startsWith('study/'));
const DOWNLOAD = 'Needs the real SURF Lisa download.';

let demo;
beforeAll(async () => {
  demo = mkdtempSync(join(tmpdir(), 'hpcnb-test-'));
  const database = await Database.open({});
  await (await database.connect()).use({}, (db) => writeDemoTrace(db, demo));
  await database.close();
  return () => rmSync(demo, { recursive: true });
});

/** Vega runs each chart without an error, and puts marks from the data in it. */
async function expectDrawn(charts) {
  for (const chart of charts) {
    const view = await layOut(chart);
    expect(itemsOf(view).flat().length).toBeGreaterThan(0);
    expect(await view.toSVG()).not.toMatch(/NaN|undefined/);
  }
}

test.for(shipped)('%s runs on the demo trace', async (name) => {
  const output = join(tempFolder(), 'joined');
  const { cells, charts, needs } = await runNotebook(name, { trace: demo, output });
  // The demo's job log has no users, accounts or requests.
  if (name !== 'my-cluster.hpcnb')
    expect(new Set(needs)).toEqual(new Set(name === 'study/published.hpcnb' ? [DOWNLOAD] : []));
  expect(charts).toHaveLength(cells.filter(({ kind }) => kind.endsWith('chart')).length);
  await expectDrawn(charts);
});

test("every published figure has one of ours on a trace in Lisa's layout", async () => {
  const { rows } = await runNotebook('study/published.hpcnb', { trace: demo, any_trace: 'true' });
  // No GPU job of the demo runs out of memory on a busy node that it shares.
  expect(await rows(`FROM comparison WHERE ours IS NULL AND figure <> 'OUT_OF_MEMORY with itself (r)'`)).toEqual([]);
  expect(await rows('SELECT count(*) AS figures FROM side_by_side')).toEqual([{ figures: 51 }]);
});

const nocona = (...files) => files.map((file) => shared('ttu-nocona-2021-08-11', file)).join();
const NOCONA = {
  'study/cluster.hpcnb': { charts: 2, needs: ['Needs a hardware table, such as node_hardware_info.'] },
  'study/jobs.hpcnb': { charts: 7, needs: [] },
  'study/outcomes.hpcnb': { charts: 2, needs: ['Needs GPU nodes or jobs to compare with the generic ones.'] },
  'study/published.hpcnb': { charts: 0, needs: [DOWNLOAD] },
  'study/utilisation.hpcnb': {
    charts: 2,
    needs: ['Needs metrics with the roles slot_power, slot_temperature, and ambient_temperature.'],
  },
};

for (const name of study) {
  realDataTest(`${name} runs on Nocona`, async () => {
    const trace = nocona(
      'jobs.sacct.txt',
      'power.csv',
      'cpu-usage.csv',
      'memory-usage.csv',
      'cpu-power.csv',
      'cpu1-temp.csv',
    );
    const roles = 'cpu: CPU_usage in %, memory: Memory_usage in %, cpu_temperature: CPU1_Temp';
    const { charts, needs } = await runNotebook(name, { trace }, { roles });
    expect({ charts: charts.length, needs: [...new Set(needs)] }).toEqual(NOCONA[name]);
    await expectDrawn(charts);
  });
}

realDataTest('data-integration.hpcnb runs on Nocona', async () => {
  const files = ['jobs.sacct.txt', 'power.csv', 'cpu-usage.csv'];
  const trace = tempFolder(Object.fromEntries(files.map((file) => [file, readFileSync(nocona(file))])));
  const parameters = { trace, node: 'cpu-24-50', output: join(tempFolder(), 'joined') };
  const { charts, needs } = await runNotebook('data-integration.hpcnb', parameters);
  expect(needs).toEqual(["Needs files in SURF Lisa's layout."]);
  expect(charts).toHaveLength(1);
  await expectDrawn(charts);
});

realDataTest("Nocona's energy is that of its meters", async () => {
  const { rows } = await runNotebook('study/outcomes.hpcnb', { trace: nocona('jobs.sacct.txt', 'power.csv') });
  expect(await rows('SELECT meter_kwh, (SELECT sum(kwh) FROM by_state) AS jobs_kwh FROM metered')).toEqual([
    { meter_kwh: expect.closeTo(336.5124, 3), jobs_kwh: expect.closeTo(335.9934, 3) },
  ]);
});

test.for([
  ['a bare job log', 'job_id,start,end\n1,2024-01-01 00:00:00,2024-01-01 01:00:00'],
  ['one sample', 'node,time,fan\nn1,2024-01-01 00:00:00,3'],
])('with only %s, every notebook of the study says what it needs', async ([, text]) => {
  const trace = tempFolder({ 'only.csv': text });
  for (const name of study) {
    const { charts, needs } = await runNotebook(name, { trace });
    expect(needs).not.toEqual([]);
    expect(charts.length, name).toBe(0);
  }
});
