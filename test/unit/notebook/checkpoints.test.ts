import { cpSync, readdirSync, readFileSync, statSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clearKept } from '../../../src/notebook/kept/shelf';
import { tempFolder } from '../../support/files';
import { openNotebook, sql, step } from '../../support/notebook';

const CELLS = {
  params: step({ params: { times: 2, unused: 0 } }),
  raw: sql("CREATE TABLE raw AS FROM 'n.csv'"),
  make: sql('CREATE TABLE t AS SELECT x * $times AS x FROM raw'),
  keep: step({ checkpoint: 't' }),
  read: sql('FROM t'),
};
const FROM_SCRATCH = Object.keys(CELLS);
const shelf = (folder) => join(folder, '.hpcnb-cache/checkpoints');
const kept = (folder) => readdirSync(shelf(folder)).map((name) => join(shelf(folder), name));

/** Runs the last cell in a new session. */
async function read(folder, cells = CELLS, options = {}) {
  const editor = openNotebook(cells, { folder, ...options });
  const ran = await editor.run('read');
  await editor.close();
  return { ran, rows: editor.rows('read'), notes: editor.notes('keep') };
}

test('a checkpoint stands for the cells above it, until its SQL, a parameter or an input changes', async () => {
  const folder = tempFolder({ 'n.csv': 'x\n1\n' });
  const file = join(folder, 'n.csv');
  utimesSync(file, 1e9, 1e9);
  expect(await read(folder)).toEqual({ ran: FROM_SCRATCH, rows: [['2']], notes: ['t is kept as a checkpoint.'] });
  expect(await read(folder)).toEqual({ ran: ['keep', 'read'], rows: [['2']], notes: ['t comes from its checkpoint.'] });
  expect(readFileSync(join(folder, '.hpcnb-cache/.gitignore'), 'utf8')).toBe('*\n');

  expect((await read(folder, CELLS, { parameters: new Map([['unused', '1']]) })).ran).toEqual(['keep', 'read']);
  expect((await read(folder, CELLS, { parameters: new Map([['times', '3']]) })).rows).toEqual([['3']]);
  expect((await read(folder, { ...CELLS, raw: sql("CREATE TABLE raw AS SELECT -x AS x FROM 'n.csv'") })).rows).toEqual([
    ['-2'],
  ]);
  writeFileSync(file, 'x\n4\n');
  utimesSync(file, 1e9, 1e9);
  expect((await read(folder)).rows).toEqual([['8']]);
});

test('the statement that made a table is answered from its checkpoint', async () => {
  const folder = tempFolder({ 'n.csv': 'x\n1\n' });
  await read(folder);
  const editor = openNotebook(CELLS, { folder });
  expect(await editor.run('make')).toEqual(['make']);
  expect(await editor.peek('FROM t')).toEqual([{ x: 2 }]);
});

test('a view of the model is kept, and comes back with no trace loaded', async () => {
  const folder = tempFolder({
    'jobs.csv': 'job_id,nodes,start,end\n1,n1,2024-01-01 00:00:00,2024-01-01 01:00:00\n',
    'power.csv': 'node,time,power\nn1,2024-01-01 00:00:00,1000\nn1,2024-01-01 00:30:00,3000\n',
  });
  const cells = {
    load: step({ load: '.' }),
    keep: step({ checkpoint: 'job_summary' }),
    read: sql('SELECT energy_kwh FROM job_summary'),
  };
  const first = openNotebook(cells, { folder });
  await first.runAll();
  await first.runAll();
  await first.notebook.save();
  expect([first.rows('read'), await first.stale()]).toEqual([[['2.0']], []]);

  const second = openNotebook(cells, { folder });
  await second.notebook.restore();
  expect([await second.run('read'), second.rows('read')]).toEqual([['keep', 'read'], [['2.0']]]);
});

test('values, types, order and constraints come back exactly', async () => {
  const folder = tempFolder();
  const cells = {
    make: sql(`CREATE TABLE t (id INTEGER PRIMARY KEY, big HUGEINT, gap INTERVAL, e ENUM('b', 'a'), s TIMESTAMP_S,
        nested STRUCT(h HUGEINT, d DOUBLE)[], "a ""b" VARCHAR COLLATE nocase, z TIMETZ);
      INSERT INTO t VALUES (2, 170141183460469231731687303715884105727, INTERVAL '-1 month 1 microsecond', 'a', '2024-01-01',
        [{h: 9007199254740993, d: 'nan'}], 'X', '12:00:00+05'), (1, NULL, NULL, NULL, NULL, NULL, '', NULL)`),
    keep: step({ checkpoint: 't' }),
    read: sql(`INSERT OR IGNORE INTO t (id) VALUES (1); SELECT *, typeof(COLUMNS(*)), "a ""b" = 'x' FROM t`),
  };
  const [first, second] = [await read(folder, cells), await read(folder, cells)];
  expect(first.rows[0].slice(0, 2)).toEqual(['2', '170141183460469231731687303715884105727']);
  expect(second).toMatchObject({ ran: ['keep', 'read'], rows: first.rows });
});

test.each([
  'CREATE TABLE t AS SELECT random() AS x',
  'CREATE TABLE t AS FROM range(100) USING SAMPLE 3',
  'CREATE MACRO m() AS now(); CREATE VIEW v AS SELECT m() AS x; CREATE TABLE t AS FROM v',
  'CREATE TABLE t (x UUID DEFAULT uuid()); INSERT INTO t DEFAULT VALUES',
  'SET VARIABLE v = current_date; CREATE TABLE t AS SELECT $v AS x',
  "CREATE TABLE t AS FROM read_csv(lower('N.CSV'))",
  "CREATE TABLE t AS FROM read_csv(['n.csv'] || ['n.csv'])",
  "CREATE TABLE t AS FROM query('FROM range(1)')",
  "ATTACH 'own.duckdb'; CREATE TABLE own.u AS SELECT 1; CREATE TABLE t AS FROM own.u",
])('nothing is kept of %s', async (text) => {
  const folder = tempFolder({ 'n.csv': 'x\n1\n' });
  const { notes } = await read(folder, { make: sql(text), keep: CELLS.keep, read: CELLS.read });
  expect(notes).toEqual([expect.stringContaining('t was not kept')]);
  expect(() => kept(folder)).toThrow('ENOENT');
});

test('a checkpoint with a changed byte, or cut short, is rebuilt', async () => {
  const folder = tempFolder({ 'n.csv': 'x\n1\n' });
  await read(folder);
  for (const damage of [(bytes) => bytes.fill(7, 30, 31), (bytes) => bytes.subarray(0, 50)]) {
    writeFileSync(kept(folder)[0], damage(readFileSync(kept(folder)[0])));
    expect(await read(folder)).toMatchObject({ ran: FROM_SCRATCH, rows: [['2']] });
    expect((await read(folder)).ran).toEqual(['keep', 'read']);
  }
});

test('a cache that came with a copy of the folder is not believed', async () => {
  const cells = { make: sql('CREATE TABLE t AS SELECT 1'), keep: CELLS.keep, read: CELLS.read };
  const theirs = openNotebook(cells);
  await theirs.runAll();
  await theirs.notebook.save();
  const ours = openNotebook(cells);
  cpSync(theirs.folder, ours.folder, { recursive: true, preserveTimestamps: true });
  await ours.notebook.restore();
  expect(await ours.standings()).toEqual({});
  expect(await ours.run('read')).toEqual(['make', 'keep', 'read']);
});

test.skipIf(process.platform === 'win32')('a cache that links to other files leaves them alone', async () => {
  const mine = { '.gitignore': 'a\n', 'checkpoints/model.parquet': 'b'.repeat(9000), 'outputs/n.json': 'c' };
  const [folder, other] = [tempFolder({ 'n.csv': 'x\n1\n' }), tempFolder(mine)];
  symlinkSync(other, join(folder, '.hpcnb-cache'));
  expect((await read(folder, CELLS, { checkpointLimit: () => '5KB' })).notes).toEqual(['t is kept as a checkpoint.']);
  await clearKept(folder);
  expect(kept(folder)).toHaveLength(1);
  for (const [name, text] of Object.entries(mine)) expect(readFileSync(join(other, name), 'utf8')).toBe(text);
});

test('a table whose checkpoint cannot be read back is computed', async () => {
  const folder = tempFolder();
  const cells = {
    make: sql('CREATE TABLE t (x INTEGER, y AS (x + 1)); INSERT INTO t VALUES (1)'),
    keep: CELLS.keep,
    read: CELLS.read,
  };
  await read(folder, cells);
  expect((await read(folder, cells)).rows).toEqual([['1', '2']]);
});

test('past the limit, the checkpoints unused for longest go', async () => {
  const folder = tempFolder({ 'n.csv': 'x\n1\n' });
  await read(folder);
  const limit = (files) => () => `${(files * statSync(kept(folder)[0]).size) / 1000}KB`;
  const times = (n, files = 2.5) =>
    read(folder, CELLS, { parameters: new Map([['times', n]]), checkpointLimit: limit(files) });
  for (const n of ['3', '2', '4']) await times(n);
  expect(kept(folder)).toHaveLength(2);
  expect([(await times('2')).ran.length, (await times('3')).ran.length]).toEqual([2, 5]);
  expect((await times('5', 0.5)).notes).toEqual(['t was not kept: it is larger than the limit for checkpoints.']);
});
