import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import tar from 'tar-stream';
import { expect, test } from 'vitest';
import { cli } from '../../support/cli';
import { root, tempFolder } from '../../support/files';
import { openNotebook, sql, step } from '../../support/notebook';
import { response, series } from '../../support/prometheus';
import { openSession } from '../../support/session';
import { SMALL } from '../../support/smallTrace';
import { openParquet, writeParquet } from '../../support/tables';
import { LAB, LAB_SCHEMA } from '../schema/samples';
import { ENERGY, WATT_HOURS } from './support';

/** Windows allows no quotation mark, star or question mark in a name. */
const ODD = `d'été [1] (é́) {a,b} $& 100% #; x=1 数${process.platform === 'win32' ? '' : ' "*?'}`;
const inOdd = (files) =>
  join(tempFolder(Object.fromEntries(Object.entries(files).map(([name, text]) => [join(ODD, name), text]))), ODD);
const write = (files) => (folder) =>
  Object.entries(files).forEach(([name, text]) => writeFileSync(join(folder, name), text));
const copy = (example) => (folder) => cpSync(join(root, 'notebooks', example), folder, { recursive: true });

async function archive(folder) {
  const pack = tar.pack();
  for (const name of ['runs.csv', 'meter.csv']) pack.entry({ name: `${ODD}/${name}` }, LAB[name]);
  pack.finalize();
  write({ [`${ODD}.tgz`]: gzipSync(await buffer(pack)), 'placements.jsonl': LAB['placements.jsonl'] })(folder);
}

const SACCT = 'JobID|State|Start|End|NodeList\n7|COMPLETED|2024-03-01T00:00:00|2024-03-01T01:00:00|n[1-2]\n';

/** How to fill a folder, and the jobs and samples that are then in it, where those are few enough to count by hand. */
const FORMATS = {
  CSV: [write({ [`${ODD} 1.csv`]: SMALL['jobs.csv'], [`${ODD} 2.csv.gz`]: gzipSync(SMALL['samples.csv']) }), [3, 230]],
  Parquet: [
    (folder) =>
      writeParquet(
        { [`${ODD}.parquet/part-0.parquet`]: "SELECT 'n' AS node, now()::TIMESTAMP AS time, 1 AS power" },
        folder,
      ),
    [0, 1],
  ],
  sacct: [write({ [`${ODD}.txt`]: SACCT }), [1, 0]],
  SWF: [write({ [`${ODD}.swf`]: '; Version: 2.2\n1 0 10 100 4 50 1024 4 600 2048 1 7 3 -1 1 2 -1 -1\n' }), [1, 0]],
  Prometheus: [write({ [`${ODD}.json`]: response([series('power', { instance: 'n1' }, [1, 2])]) }), [0, 2]],
  Grafana: [write({ [`${ODD}.csv`]: 'Time,power | n1,power | n2\n2024-03-01 00:00:00,1,2\n' }), [0, 2]],
  'a schema and an archive': [archive, [3, 4], { schema: `${ODD}.trace.yaml` }],
  Alibaba: [write({ 'machine_usage.csv': 'm_1,10,40,90,,,41.8,33.2,5\nm_1,20,41,91,,,41.8,33.2,5\n' }), [0, 2]],
  Batsim: [copy('batsim/runs')],
  'HPC Pack': [copy('hpc-pack/scheduler')],
  Spark: [copy('spark/spark-logs')],
};

test.each(Object.keys(FORMATS))('%s loads from an odd path, with an odd scratch folder', async (format) => {
  const [fill, expected, options] = FORMATS[format];
  const count = async (folder, name) => {
    write({ [`${ODD}.trace.yaml`]: LAB_SCHEMA })(folder);
    const data = join(folder, name);
    cpSync(tempFolder(), data, { recursive: true });
    await fill(data);
    const { step, rows } = await openSession({}, { folder, limits: { scratch: folder } });
    await step({ load: { paths: name, ...options } });
    return Object.values(
      (await rows('SELECT (SELECT count(*) FROM jobs) AS a, (SELECT count(*) FROM samples) AS b'))[0],
    );
  };
  const found = await count(inOdd({ a: '' }), ODD);
  expect(found).toEqual(expected ?? (await count(tempFolder(), 'plain')));
  expect(found).not.toEqual([0, 0]);
});

test('exports, checkpoints, saved outputs and SQL work in an odd folder, and under odd names', async () => {
  const folder = inOdd(SMALL);
  const text = (path) => `'${path.replaceAll("'", "''")}'`;
  const cells = {
    load: step('load: [jobs.csv, samples.csv]'),
    keep: step('checkpoint: job_summary'),
    energy: sql(ENERGY),
    copy: sql(
      `COPY jobs TO ${text(`${ODD}.csv`)}; COPY jobs TO 'j.csv'; SELECT count(*) FROM 'j.csv', read_csv('j.csv')`,
    ),
    ...Object.fromEntries(
      [undefined, 'batsim', 'hpc-pack'].map((format) => [format, step({ export: { format, to: `${ODD} ${format}` } })]),
    ),
  };
  const options = { folder, limits: { scratch: folder } };
  const first = openNotebook(cells, options);
  await first.runAll();
  expect(first.rows('copy')).toEqual([['9']]);
  expect(readdirSync(folder)).toContain(`${ODD}.csv`);
  expect((await openParquet(join(folder, `${ODD} undefined`))).output.rowCount).toBe(100);
  expect(
    readFileSync(join(folder, `${ODD} batsim`, 'jobs.csv'), 'utf8')
      .trim()
      .split('\n'),
  ).toHaveLength(4);
  expect(readdirSync(join(folder, `${ODD} hpc-pack`))).toContain('HpcDataset.json');
  await first.notebook.save();

  const second = openNotebook(cells, options);
  await second.notebook.restore();
  expect(await second.stale()).toEqual([]);
  await second.run('energy');
  expect(second.rows('energy')).toEqual(WATT_HOURS);
  expect(second.notes('keep').join()).toMatch(/checkpoint\.$/);
  writeFileSync(join(folder, 'jobs.csv'), SMALL['jobs.csv'].replace('ann', 'bob'));
  expect(await second.stale()).toContain('energy');
});

test('the command line runs a notebook with an odd name into an odd report', async () => {
  const cwd = inOdd({
    ...SMALL,
    [`${ODD}.hpcnb`]: '```yaml step\nload: jobs.csv\n```\n\n```sql cell\nSELECT max("user") FROM jobs\n```\n',
  });
  const ended = await cli(['run', `${ODD}.hpcnb`, '--html', `${ODD}.html`, '--scratch', ODD], { cwd });
  expect(ended).toMatchObject({ status: 0, stdout: expect.stringContaining("o'hara") });
  expect(readFileSync(join(cwd, `${ODD}.html`), 'utf8')).toContain('$&amp; 100%');
});
