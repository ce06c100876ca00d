import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { literal } from '../../../src/engine/sql';
import { openRunner } from '../../support/database';
import { realDataTest, shared, tempFolder } from '../../support/files';
import { openParquet, writeParquet } from '../../support/tables';

describe('bad input names its cause', () => {
  const whole = async () => readFileSync(join(await writeParquet({ 'a.parquet': 'FROM range(1000)' }), 'a.parquet'));

  test.each([
    ['is empty', () => ''],
    ['is cut short', async () => (await whole()).subarray(0, 500)],
    ['is a Git LFS pointer', () => 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n'],
    ['is not a Parquet file: it looks like plain text', () => 'node,time\nr1n1,0\n'],
    ['is encrypted', () => `PARE${'\x01'.repeat(40)}\x08\0\0\0PARE`],
    [
      'has a footer that cannot be read',
      async () => (await whole()).fill(255, (await whole()).length - 200, (await whole()).length - 8),
    ],
  ])('%s', async (cause, content) => {
    const folder = await writeParquet(
      { 'part-0.parquet': 'FROM range(1)' },
      tempFolder({ 'part-1.parquet': await content() }),
    );
    await expect(openParquet(join(folder, 'part-1.parquet'))).rejects.toThrow(`part-1.parquet ${cause}`);
    await expect(openParquet(folder)).rejects.toThrow(`part-1.parquet ${cause}`);
  });

  test.each([
    ['SELECT 1 AS a, 1.5::DOUBLE AS b', 'where part-0.parquet has b INTEGER, part-1.parquet has b DOUBLE'],
    ['SELECT 1 AS a, 2 AS b, 3 AS c', 'where part-0.parquet has no more columns, part-1.parquet has c INTEGER'],
  ])('parts with different schemas: %s', async (other, message) => {
    const folder = await writeParquet({ 'part-0.parquet': 'SELECT 1 AS a, 2 AS b', 'part-1.parquet': other });
    await expect(openParquet(folder)).rejects.toThrow(message);
  });

  test.each([
    ['holds no Parquet parts', { _SUCCESS: '' }],
    ['is a Delta table', { '_delta_log/0.json': '' }],
  ])('a folder that %s', async (message, files) => {
    await expect(openParquet(tempFolder(files))).rejects.toThrow(message);
  });
});

test('a Hive folder gets its keys as columns, spelt as they are', async () => {
  const folder = await writeParquet(
    {
      'day=2/node=007/a.parquet': 'SELECT 1 AS x',
      'day=10/node=a%2Fb/000000_0': 'SELECT 2 AS x',
      'day=__HIVE_DEFAULT_PARTITION__/node=8/a.parquet': 'SELECT 3 AS x',
    },
    tempFolder({ _SUCCESS: '', '.a.crc': '', 'notes.txt': '' }),
  );
  const { rows, dataset } = await openParquet(folder);
  expect(await rows({ sort: [{ column: 1, descending: true }] })).toEqual([
    ['2', '10', 'a/b'],
    ['1', '2', '007'],
    ['3', null, '8'],
  ]);
  expect(await rows({ filters: [{ column: 1, test: '=', value: '10' }] })).toEqual([['2', '10', 'a/b']]);
  expect(dataset.notices).toEqual(['Not read: notes.txt.']);
  expect(await (await openParquet(join(folder, 'day=2/node=007/a.parquet'))).rows()).toEqual([['1']]);
  expect(await (await openParquet(join(folder, 'day=2'))).rows()).toEqual([['1', '2', '007']]);
});

test("names that collide with DuckDB's own, or with patterns, are only names", async () => {
  const sql =
    'SELECT 9 - range AS file_row_number, 7 AS file_index, range AS c0, 5 AS position, 6 AS part FROM range(2)';
  const folder = await writeParquet({ "it's [1].parquet": sql, "it's 1.parquet": 'SELECT 0' });
  const { rows } = await openParquet(join(folder, "it's [1].parquet"));
  const both = [
    ['9', '7', '0', '5', '6'],
    ['8', '7', '1', '5', '6'],
  ];
  expect(await rows()).toEqual(both);
  expect(await rows({ sort: [{ column: 0, descending: false }] })).toEqual(both.toReversed());
});

realDataTest('INT96 keeps its nanoseconds', async () => {
  // The file's first time is stored plainly: 8 bytes of nanoseconds, here 0, and then Julian day 2454892.
  const content = readFileSync(shared('parquet/alltypes_plain.parquet'));
  const stored = Buffer.alloc(12);
  stored.writeUInt32LE(2454892, 8);
  content.writeUInt32LE(123456789, content.indexOf(stored));
  const { rows } = await openParquet(join(tempFolder({ 'a.parquet': content }), 'a.parquet'));
  expect((await rows())[0].at(-1)).toBe('2009-03-01 00:00:00.123456789');
});

test('a damaged column is marked while the others show', async () => {
  const path = join(
    await writeParquet({ 'a.parquet': 'SELECT range AS a, md5(range::TEXT) AS b FROM range(500)' }),
    'a.parquet',
  );
  const db = await openRunner();
  const { at } = await db.row(
    `SELECT data_page_offset AS "at" FROM parquet_metadata(${literal(path)}) WHERE column_id = 1`,
  );
  writeFileSync(path, readFileSync(path).fill(255, at, at + 40));
  const { page } = await openParquet(path);
  const { rows, problems } = await page(400);
  expect([rows[0][0], Object.keys(problems)]).toEqual(['400', ['1']]);
});

test('a big file is summarised from a sample, and deep pages of a sort are right', async () => {
  const ROWS = 2_100_000;
  const { ask, page } = await openParquet(await writeParquet({ 'a.parquet': `FROM range(${ROWS})` }));
  expect(await ask('tableSummary', { column: 0, exact: false })).toMatchObject({
    rows: 80_000,
    max: String(ROWS - 1),
    sample: '80,000 rows from 32 evenly spaced places',
  });
  const above = (value) => ({ column: 0, exact: false, view: { filters: [{ column: 0, test: '>', value }] } });
  expect(await ask('tableSummary', above('2099989'))).toMatchObject({ rows: 10, min: '2099990', sample: undefined });
  expect(await ask('tableSummary', above('9'))).toMatchObject({ min: '10', sample: expect.stringContaining('32') });
  const view = { sort: [{ column: 0, descending: true }] };
  for (const start of [0, 5000, 1_999_900])
    expect((await page(start, view)).rows[1]).toEqual([String(ROWS - start - 2)]);

  const stopped = new AbortController();
  const sorting = ask(
    'tablePage',
    { start: 2_000_000, view: { sort: [{ column: 0, descending: false }] } },
    stopped.signal,
  );
  setImmediate(() => stopped.abort());
  await expect(sorting).rejects.toMatchObject({ name: 'AbortError' });
  expect((await page(0, view)).rows[0]).toEqual([String(ROWS - 1)]);
});

test('deep pages of a view are those of a full sort, with ties, NULL, NaN and nesting', async () => {
  const rows = (from, to) => `SELECT range AS id, [NULL, 'nan'::DOUBLE, -0.0::DOUBLE, 0, 1][range % 5 + 1] AS few,
    nullif([nullif(range % 3, 0), nullif(range % 7, 0)], [1, 1]) AS list, 'n' || range * 7919 % 1000 AS text,
    hash(range) % 500 AS unmarked, [INTERVAL 1 MONTH, INTERVAL 30 DAY, INTERVAL 31 DAY, INTERVAL 730 HOUR][range % 4 + 1] AS span
    FROM range(${from}, ${to})`;
  const folder = await writeParquet({ 'a.parquet': rows(0, 250_000), 'b.parquet': rows(250_000, 500_000) });
  const { db, page } = await openParquet(folder);
  const [up, down] = [false, true].map((descending) => (column) => ({ column, descending }));
  for (const [view, clauses] of [
    [{ sort: [down(1), up(3)] }, 'ORDER BY few DESC, text, id'],
    [{ sort: [up(1)] }, 'ORDER BY few, id'],
    [{ sort: [down(2)] }, 'ORDER BY list DESC, id'],
    [{ sort: [up(5)] }, 'ORDER BY span, id'],
    // The rows that are sampled all come first, so the first guess is wrong.
    [{ sort: [up(4)] }, 'ORDER BY unmarked, id'],
    [{ filters: [{ column: 1, test: 'notNull', value: '' }] }, 'WHERE few NOT NULL ORDER BY id'],
  ]) {
    for (const start of [30_000, 399_950]) {
      const expected = await db.rows(`SELECT id FROM (${rows(0, 500_000)}) ${clauses} LIMIT 100 OFFSET ${start}`);
      const ids = (await page(start, view)).rows.map(([id]) => ({ id: Number(id) }));
      expect(ids, clauses).toEqual(expected);
    }
    expect(await page(900_000, view)).toMatchObject({ rows: [], rowCount: view.sort ? 500_000 : 400_000 });
  }
});
