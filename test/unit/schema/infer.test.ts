import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inferFile } from '../../../src/notebook/schema/inferFile';
import { parseSchema } from '../../../src/notebook/schema/schemaFile';
import { realDataTest, shared, tempFolder } from '../../support/files';
import { openSession } from '../../support/session';
import { writeParquet } from '../../support/tables';
import { LAB } from './samples';

async function infer(folder) {
  const { text } = await inferFile([folder], {}, {});
  const { schema, problems } = parseSchema(text);
  expect(problems).toEqual([]);
  const types = (index) => Object.fromEntries(schema.tables[index].columns.map(({ name, type }) => [name, type]));
  return { schema, text, types };
}

async function query(folder, text, sql) {
  writeFileSync(join(folder, 'a.trace.yaml'), text);
  const { step, rows } = await openSession({}, { folder });
  await step({ load: { paths: '.', schema: 'a.trace.yaml' } });
  return rows(sql);
}

test('CSV and JSON Lines give keys, a relationship and a mapping that yields the right energy', async () => {
  const folder = tempFolder(LAB);
  const { schema, text } = await infer(folder);
  expect(schema.tables.map(({ name, key }) => `${name}: ${key}`)).toEqual([
    'meter: host,time',
    'placements: run_id,host',
    'runs: run_id',
  ]);
  expect(schema.relationships).toEqual([{ from: 'placements', columns: ['run_id'], to: 'runs' }]);
  expect(await query(folder, text, 'SELECT job_id, round(energy_kwh, 9) AS kwh FROM job_summary ORDER BY 1')).toEqual([
    { job_id: '1', kwh: 0.4 },
    { job_id: '2', kwh: 0.2 },
    { job_id: '3', kwh: null },
  ]);
});

test('text gets the narrowest type that loses nothing', async () => {
  const row = { n: 1, x: 2, zip: '007', big: '1'.repeat(22), ok: true, at: '2024-01-02T03:04:05Z', end: 1.7e12 };
  const more = { x: 2.5, end: 0, hosts: ['a'], loads: [0.5], tags: { a: 1 }, v: '1.2.3', none: null };
  const lines = [row, { ...row, ...more }].map((each) => JSON.stringify(each)).join('\n');
  const { types, schema, text } = await infer(tempFolder({ 'a.jsonl': lines, 'b.csv': 'id;kw\n1;1,5\n2;2\n' }));
  expect(types(0)).toEqual({
    ...{ n: 'BIGINT', x: 'DOUBLE', zip: 'VARCHAR', big: 'VARCHAR', ok: 'BOOLEAN', at: 'TIMESTAMP', end: 'TIMESTAMP' },
    ...{ hosts: 'VARCHAR[]', loads: 'DOUBLE[]', tags: 'JSON', v: 'VARCHAR', none: 'VARCHAR' },
  });
  expect(schema.tables[0].columns[6].invalid).toEqual([0]);
  expect(schema.tables[1].columns[1]).toEqual({ name: 'kw', type: 'DOUBLE', unit: 'kW' });
  expect(text).not.toContain('do not load');
});

test('one slip does not make numbers text, and what needs a decision is said', async () => {
  const rows = Array.from({ length: 40 }, (_, index) => `n1,01/02/2024 10:${10 + index},${index ? index : 'oops'}\n`);
  const { types, text } = await infer(
    tempFolder({ 'a.csv': `node,time,w\n${rows.join('')}`, 'b.csv': 'id,power\n1,5 W\n' }),
  );
  expect(types(0)).toEqual({ node: 'VARCHAR', time: 'TIMESTAMP', w: 'DOUBLE' });
  expect(text).toContain('# power is taken for text');
  expect(text).toContain('# Give time a format');
});

test('Parquet parts, and a series of files with no header, are one table each', async () => {
  const folder = tempFolder({ 'load-01.csv': 'm1,10,0.5\n', 'load-02.csv': 'm1,20,0.7\nm2,20,0.1\n' });
  await writeParquet(
    {
      'jobs/part-0.parquet': "SELECT 1::INTEGER AS job, 0 AS start_s, 60 AS end_s, ['m1'] AS hosts, {a: 1} AS tags",
      'jobs/part-1.parquet':
        "SELECT 2::INTEGER AS job, 60 AS start_s, 90 AS end_s, ['m1', 'm2'] AS hosts, {a: 2} AS tags",
      'machines.parquet': "SELECT 'm' || range AS machine_id, 8 AS cpus FROM range(1, 4)",
    },
    folder,
  );
  const { schema, text, types } = await infer(folder);
  expect(types(0)).toEqual({ job: 'INTEGER', start_s: 'INTEGER', end_s: 'INTEGER', hosts: 'VARCHAR[]', tags: 'JSON' });
  expect(schema).toMatchObject({
    calendar: false,
    tables: [{ name: 'jobs' }, { name: 'load', header: false, files: ['load-*.csv'] }, { name: 'machines' }],
    relationships: [{ from: 'load', columns: ['column_1'], to: 'machines' }],
    model: { nodes: { from: 'machines', node: 'machine_id', cores: 'cpus' } },
  });
  const counts = 'SELECT (SELECT count(*) FROM load) AS load, (SELECT count(*) FROM allocations) AS allocations';
  expect(await query(folder, text, counts)).toEqual([{ load: 3, allocations: 3 }]);
});

test('a folder with no table is refused', async () => {
  await expect(infer(tempFolder({ 'README.md': 'a' }))).rejects.toThrow('There is no CSV, JSON Lines or Parquet table');
});

realDataTest("HPC Pack's tables give the relationships that its dataset declares", async () => {
  const { schema } = await infer(shared('hpc-pack/worked-example/expected'));
  expect(schema.relationships.map(({ from, columns, to }) => `${from}.${columns} ${to}`).sort()).toEqual([
    'JobCost.JobId JobInfo',
    'NodeAllocation.JobId JobInfo',
    'NodeAllocation.Time ClusterUtility',
    'TaskBill.JobId JobInfo',
  ]);
});
