import { readdirSync, readFileSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ParquetViewer } from '../../../src/notebook/parquet/viewer';
import { Session } from '../../../src/notebook/session';
import { previewRows } from '../../../src/protocol/tableRows';
import { realDataTest, shared, tempFolder } from '../../support/files';
import { runCell } from '../../support/runCell';
import { csvRows, gridOf, writeParquet } from '../../support/tables';

function view(path, given = {}) {
  const notebooks = [];
  const host = { limits: () => ({}), isTrusted: () => true, isVisible: () => true, ...given };
  const viewer = new ParquetViewer(path, { ...host, showNotebook: async (cells) => void notebooks.push(cells) });
  onTestFinished(() => viewer.close());
  const ask = (name, body = {}) => viewer.handlers[name](body, new AbortController().signal);
  const open = async () => {
    const opened = await ask('parquetOpen');
    return { ...opened, ...gridOf(viewer.handlers, opened.table) };
  };
  return { viewer, ask, open, notebooks };
}

/** Runs cells in a notebook that is somewhere else, and gives its tables. */
async function run(cells) {
  const session = await Session.open({ folder: tempFolder() });
  onTestFinished(() => session.close());
  const tables = [];
  for (const cell of cells) {
    for (const output of await runCell(session, cell))
      if (output.kind === 'table') tables.push(gridOf(session.handlers, output));
  }
  return tables;
}

const SAMPLES = `SELECT 'n' || range % 3 AS node, TIMESTAMP '2024-02-29' + to_minutes(range) AS time, range AS "the watts" FROM range(60)`;

test('SQL reads the file as data, and places its errors', async () => {
  const folder = await writeParquet({ 'a.parquet': SAMPLES, 'b.parquet': 'SELECT 7 AS k' });
  const { ask, open } = view(join(folder, 'a.parquet'));
  await open();
  const { table } = await ask('parquetSql', {
    sql: `SET VARIABLE v = 2; SELECT count(*) * $v + max(k) FROM data, 'b.parquet'`,
  });
  expect(previewRows(table)).toEqual([['127']]);
  expect((await ask('parquetSql', { sql: 'SELECT 1; SELECT nope FROM data' })).error).toMatchObject({
    start: 17,
    end: 21,
  });
});

test('in an untrusted workspace viewing works, and SQL does not until it is trusted', async () => {
  const folder = await writeParquet({ 'a.parquet': SAMPLES });
  let trusted = false;
  const { ask, open } = view(join(folder, 'a.parquet'), { isTrusted: () => trusted });
  expect(await (await open()).rows({ search: 'n1' })).toHaveLength(20);
  await expect(ask('parquetSql', { sql: "COPY data TO 'out.csv'" })).rejects.toThrow('trusted workspace');
  expect(readdirSync(folder)).toEqual(['a.parquet']);
  trusted = true;
  await ask('parquetChanged');
  expect((await open()).trusted).toBe(true);
});

test('a new part, or the loss of the folder, is noticed', async () => {
  const folder = await writeParquet({ 'part-0.parquet': 'SELECT 1' });
  const { ask, open } = view(folder);
  await open();
  await writeParquet({ 'part-1.parquet': 'SELECT 2 AS "1"' }, folder);
  await ask('parquetChanged');
  expect(await (await open()).rows()).toEqual([['1'], ['2']]);
  rmSync(folder, { recursive: true });
  await ask('parquetChanged');
  await expect(open()).rejects.toThrow('no longer exists');
});

test('a file rewritten with its size and time is noticed', async () => {
  const folder = await writeParquet({ 'a.parquet': 'SELECT 1 AS x', 'b.parquet': 'SELECT 2 AS x' });
  const path = join(folder, 'a.parquet');
  utimesSync(path, 1e9, 1e9);
  const { ask, open } = view(path);
  await open();
  writeFileSync(path, readFileSync(join(folder, 'b.parquet')));
  utimesSync(path, 1e9, 1e9);
  await ask('parquetChanged');
  expect(await (await open()).rows()).toEqual([['2']]);
});

test('a folder of many parts shows its first rows, uncounted, before the whole', async () => {
  const parts = (rows) => Array.from({ length: 17 }, (_, part) => [`part-${part}.parquet`, `FROM range(${rows})`]);
  const { open } = view(await writeParquet(Object.fromEntries(parts(150))));
  const first = await open();
  expect(first).toMatchObject({ glimpse: true, parts: 17, table: { rowCount: undefined } });
  expect(previewRows(first.table)[99]).toEqual(['99']);
  expect(await open()).toMatchObject({ glimpse: false, table: { rowCount: 2550 } });
  const short = view(await writeParquet(Object.fromEntries(parts(2))));
  expect(await short.open()).toMatchObject({ glimpse: false, table: { rowCount: 34 } });
});

test('closing stops what runs, and leaves no scratch files', async () => {
  const scratch = tempFolder();
  const { viewer, ask, open } = view(await writeParquet({ 'a.parquet': SAMPLES }), { limits: () => ({ scratch }) });
  await open();
  await ask('parquetSql', { sql: 'SELECT 1' });
  const endless = ask('parquetSql', { sql: 'SELECT max(hash(range)) FROM range(1000000000000)' }).catch(
    (error) => error,
  );
  await new Promise((resolve) => setTimeout(resolve, 50));
  await viewer.close();
  expect((await endless).name).toBe('AbortError');
  expect(readdirSync(scratch)).toEqual([]);
});

test('an export never replaces the open file', async () => {
  const path = join(await writeParquet({ 'a.parquet': SAMPLES }), 'a.parquet');
  const link = join(tempFolder(), 'link');
  symlinkSync(dirname(path), link, 'junction');
  for (const target of [path, join(link, 'a.parquet')]) {
    const { ask } = await view(path, { chooseFile: async () => target }).open();
    await expect(ask('tableExport', { format: 'parquet', columns: [0] })).rejects.toThrow('another name');
  }
});

test('the notebook of a view gives the rows of that view', async () => {
  const folder = await writeParquet(
    Object.fromEntries(['01/a', '02/a', '02/_draft', '02/._a'].map((name) => [`it[s]/rack=${name}.parquet`, SAMPLES])),
  );
  const { ask, open, notebooks } = view(join(folder, 'it[s]'));
  await open();
  const filters = [
    { column: 3, test: '=', value: '02' },
    { column: 1, test: '>', value: '2024-02-29 00:52:00' },
  ];
  await ask('parquetNotebook', {
    view: { sort: [{ column: 2, descending: true }], filters, search: 'N2' },
    columns: [3, 2],
  });
  const [table] = await run(notebooks[0]);
  expect(await table.rows()).toEqual(['59', '56', '53'].map((watts) => ['02', watts]));
});

test('parts are listed in their order, whatever the name of the folder', async () => {
  const folder = await writeParquet({ '[a]/part-10.parquet': 'SELECT 1', '[a]/part-2.parquet': 'SELECT 1' });
  const { ask, open } = view(join(folder, '[a]'));
  await open();
  const { table } = await ask('parquetLayout', { section: 'Row groups' });
  expect(previewRows(table).map(([name]) => name)).toEqual(['part-2.parquet', 'part-10.parquet']);
});

test('a plain table of samples is known, and finds the jobs beside it', async () => {
  const jobs = 'job_id,start,end,nodes\n1,2024-02-29 00:00:00,2024-02-29 00:10:00,n[0-1]\n';
  const folder = await writeParquet(
    { 'power.parquet': SAMPLES, 'more.parquet': SAMPLES },
    tempFolder({ 'bad.parquet': 'x', 'jobs.csv': jobs }),
  );
  const { ask, open } = view(join(folder, 'power.parquet'));
  expect((await open()).format).toBe('sample table');
  expect(await ask('parquetTrace')).toEqual({
    holds: 'samples',
    from: '2024-02-29 00:00:00',
    to: '2024-02-29 00:59:00',
    nodes: 3,
  });
  expect(await ask('parquetPartner')).toEqual({ name: 'jobs.csv' });
});

test('an exported join is not taken for a table of jobs', async () => {
  const folder = await writeParquet({
    'part-0.parquet': `SELECT 1 AS job_id, time AS start, time AS "end", * FROM (${SAMPLES})`,
  });
  expect((await view(folder).open()).format).toBe('job table');
  writeFileSync(join(folder, '_hpcnb.json'), '{}');
  for (const path of [folder, join(folder, 'part-0.parquet')]) expect((await view(path).open()).format).toBeUndefined();
});

test('the nodes of a job table are counted from its host lists', async () => {
  const sql = `SELECT range AS job_id, TIMESTAMP '2024-01-01' + to_days(range) AS start, start + to_hours(1) AS "end",
    ['n[1-3]', 'n[3-4]', NULL][range + 1] AS nodes FROM range(3)`;
  const { ask, open } = view(join(await writeParquet({ 'jobs.parquet': sql }), 'jobs.parquet'));
  await open();
  expect(await ask('parquetTrace')).toEqual({
    holds: 'jobs',
    from: '2024-01-01 00:00:00',
    to: '2024-01-03 01:00:00',
    nodes: 4,
  });
  expect(await ask('parquetPartner')).toEqual({ name: undefined });
});

realDataTest('a SURF Lisa table has units and meanings, and its join has the expected rows', async () => {
  const { ask, open, notebooks } = view(shared('surf-lisa/trace/prom_table_cleaned.parquet'));
  const { format, table } = await open();
  expect(format).toBe('SURF Lisa');
  expect(table.columns.find(({ name }) => name === 'node_power_usage')).toMatchObject({
    unit: 'W',
    meaning: expect.any(String),
  });
  expect(await ask('parquetPartner')).toEqual({ name: 'slurm_table_cleaned.parquet' });
  await ask('parquetJoin');
  const joined = (await run(notebooks[0])).at(-2);
  const expected = csvRows(readFileSync(shared('surf-lisa/expected-join.csv'), 'utf8')).length - 1;
  expect(await joined.ask('tableCount', { patient: true })).toEqual({ rowCount: expected });
});
