import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadOptions } from '../../../src/notebook/steps/options';
import { checkTrace } from '../../../src/traces/schema/check/check';
import { cli } from '../../support/cli';
import { realDataTest, shared, tempFolder } from '../../support/files';
import { openSession } from '../../support/session';
import { writeParquet } from '../../support/tables';
import { LAB, LAB_SCHEMA } from './samples';

async function checkIn(folder, paths = ['.'], settings = { schema: 'lab.trace.yaml' }) {
  const { session } = await openSession({}, { folder });
  return session.connection.use({}, async (db) =>
    checkTrace(db, await session.workspace.loadRequest(db, loadOptions(paths, settings))),
  );
}
const labFolder = (files = {}) => tempFolder({ ...LAB, 'lab.trace.yaml': LAB_SCHEMA, ...files });
const check = (files, paths) => checkIn(labFolder(files), paths);
const summary = ({ findings }) =>
  findings.map(({ table, kind, count, examples }) => [
    table,
    kind,
    count,
    examples?.rows.map(([place]) => place).join(' '),
  ]);

test('NULLs, invalid values, bounds and empty tables are no violations', async () => {
  const report = await check({
    'meter.csv': `${LAB['meter.csv']}n3,,0\nn3,,1000\n,,-1\n,,-1.0\n,,off\n,,NaN\nn4,N/A,\n`,
    'meter-2.csv': 'host,time,watts\n',
    'placements.jsonl': `${LAB['placements.jsonl']}{"run_id": null, "host": "n1"}\n`,
  });
  expect(report.findings).toEqual([]);
  expect(report.tables.map(({ name, rows }) => `${name} ${rows}`)).toEqual(['runs 3', 'placements 4', 'meter 11']);
  expect((await check({ 'meter.csv': '' }, ['meter.csv', 'runs.csv'])).findings).toEqual([]);
});

test('each kind of violation is counted, with the lines of its examples', async () => {
  const report = await check({
    'runs.csv': `${LAB['runs.csv']}\n1,ok,,\n1,lost,,\n4.5,ok,yesterday,\n`,
    'placements.jsonl': `${LAB['placements.jsonl']}{"run_id": 9, "host": "login"}\n`,
    'meter.csv': `${LAB['meter.csv']}n5,,-2\n${'n6,,1000.5\n'.repeat(7)}n7,,high\n`,
    'meter-2.csv': 'host,time,watts\nn2,2024-03-01T10:00:00,1\n',
  });
  expect(summary(report)).toEqual([
    ['runs', 'type', 1, 'runs.csv:8'],
    ['runs', 'range', 1, 'runs.csv:7'],
    ['runs', 'type', 1, 'runs.csv:8'],
    ['runs', 'duplicate key', 2, 'runs.csv:2 runs.csv:6 runs.csv:7'],
    ['placements', 'range', 1, 'placements.jsonl:4'],
    ['meter', 'type', 1, 'meter.csv:14'],
    ['meter', 'range', 1, 'meter.csv:6'],
    ['meter', 'range', 7, 'meter.csv:7 meter.csv:8 meter.csv:9 meter.csv:10 meter.csv:11'],
    ['meter', 'duplicate key', 1, 'meter-2.csv:2 meter.csv:4'],
    ['placements', 'orphan', 1, 'placements.jsonl:4'],
  ]);
  expect(report.findings[0].examples).toEqual({
    columns: ['place', 'run_id', 'outcome', 'began', 'finished'],
    rows: [['runs.csv:8', '4.5', 'ok', 'yesterday', null]],
  });
});

test('a row goes by its number where lines would mislead, and in Parquet', async () => {
  const folder = labFolder({ 'runs.csv': 'run_id,outcome,began,finished,note\n1,ok,,,"a\nb"\n2,lost,,,\n' });
  await writeParquet(
    { 'more.parquet': "SELECT 'n9' AS host, NULL::TIMESTAMP AS time, unnest([1, 'NaN'::DOUBLE, 2000]) AS watts" },
    folder,
  );
  expect(summary(await checkIn(folder))).toEqual([
    ['runs', 'range', 1, 'runs.csv, row 2'],
    ['meter', 'range', 1, 'more.parquet, row 3'],
  ]);
});

test('a table that is absent or unreadable makes no orphans', async () => {
  const alone = await check({}, ['placements.jsonl']);
  expect(alone.findings).toEqual([]);
  expect(alone.notes).toContain('Orphans in placements were not sought, since runs is not among the files.');
  const torn = await check({ 'runs.csv': `${LAB['runs.csv']}4,ok\n` });
  expect(torn.findings).toMatchObject([
    { kind: 'unreadable', message: expect.stringMatching(/runs.csv[^]*line:? 5/i) },
  ]);
});

test('computed columns are checked, and so is the mapping', async () => {
  const computed = "      - {name: hours, type: DOUBLE, min: 2, sql: 'epoch(finished - began) / 3600 + file_row'}\n";
  const schema = LAB_SCHEMA.replace('\n  - name: placements', `${computed}$&`).replace(
    'job_id: run_id',
    'job_id: nope',
  );
  const report = await check({ 'lab.trace.yaml': schema });
  expect(summary(report)).toEqual([
    ['runs', 'range', 1, 'runs.csv:2'],
    ['load', 'unreadable', undefined, undefined],
  ]);
  expect(report.findings[1].message).toContain('nope');
});

test('a format with no schema is held to the common model', async () => {
  const folder = tempFolder({
    'jobs.csv': 'job_id,start,end\n1,2024-01-01 10:00,2024-01-01 09:00\n2,2024-01-01 10:00,\n',
    'power.csv': 'node,time,w\na,2024-01-01 10:00,1\na,2024-01-01 10:00,2\n',
  });
  const report = await checkIn(folder, ['.'], {});
  expect(summary(report)).toEqual([
    ['jobs', 'range', 1, '1'],
    ['samples', 'duplicate key', 1, 'a a'],
  ]);
  expect(report.notes.join()).toContain('No schema describes jobs.csv, power.csv');
});

test('Parquet samples that repeat exactly are a violation, though a load leaves them out', async () => {
  const { folder, run } = await openSession();
  await run(
    'sql cell',
    "COPY (SELECT 'a' AS node, TIMESTAMP '2024-01-01' AS time, 1 AS w FROM range(2)) TO 'power.parquet'",
  );
  expect(summary(await checkIn(folder, ['power.parquet'], {}))).toEqual([['samples', 'duplicate key', 1, 'a a']]);
});

test('files that the given schema does not describe cannot pass for it', async () => {
  await expect(check({ 'x.csv': 'node,time,w\n' }, ['x.csv'])).rejects.toThrow('None of these files');
});

realDataTest('the real SURF Lisa trace passes its built-in schema', async () => {
  const report = await checkIn(shared('surf-lisa/trace'), ['.'], {});
  expect(report.findings).toEqual([]);
  expect(report.tables.map(({ name }) => name)).toEqual(['slurm_table_cleaned', 'prom_table_cleaned']);
});

realDataTest.each([
  ['swf/hpc2n-excerpt.swf', 'swf'],
  ['spark/logs/dataset_eventlog', 'job_information'],
  ['batsim/v3-shutdown', 'batsim_jobs'],
])('%s passes, though only its format can read it', async (path, table) => {
  const report = await checkIn(tempFolder(), [shared(path)], {});
  expect(report.findings).toEqual([]);
  expect(report.tables.find(({ name }) => name === table).rows).toBeGreaterThan(0);
});

test('hpcnb check prints the report, and fails on a violation only', async () => {
  const run = (files) => cli(['check', '.', '--set', 'schema=lab.trace.yaml'], { cwd: labFolder(files) });
  expect(await run()).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('No violations in 10 rows of 3 tables.'),
  });
  const { status, stdout } = await run({ 'meter.csv': 'host,time,watts\nn1,,\u001b[2J\n' });
  expect(status).toBe(1);
  expect(stdout).toContain(`meter, type: In 1 row, watts cannot be read as DOUBLE.
  place        host  time  watts
  meter.csv:2  n1    NULL  \\u001b[2J
`);
  expect((await cli(['check'])).status).toBe(2);
  expect((await cli(['check', join(labFolder(), 'none')])).status).toBe(1);
});
