import fc from 'fast-check';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { writeCsv } from '../../../src/engine/csv';
import { Results } from '../../../src/engine/results/results';
import { ALL_TYPES, ALL_TYPES_QUERY, ALL_TYPES_TEXT } from '../../support/allTypes';
import { openRunner } from '../../support/database';
import { tempFolder } from '../../support/files';
import { csvRows, gridOf, openParquet, writeParquet } from '../../support/tables';

async function openResult(sql) {
  const db = await openRunner();
  const results = new Results(db.connection);
  return { results, ...gridOf(results.handlers, await results.capture(db, sql)) };
}

async function exported({ results, ask }, format, request = {}) {
  const path = join(tempFolder(), 'out');
  results.chooseFile = async () => path;
  await ask('tableExport', { format, ...request });
  return path;
}

describe('exact values', () => {
  const names = ALL_TYPES.map(([name]) => name);

  test('are the same in pages, cells, the clipboard and CSV', async () => {
    const table = await openResult(ALL_TYPES_QUERY);
    expect(await table.rows()).toEqual([ALL_TYPES_TEXT]);
    for (const [column, text] of ALL_TYPES_TEXT.entries()) {
      expect(await table.ask('tableCell', { row: 0, column })).toEqual({ text });
    }
    let piped = '';
    await writeCsv(await openRunner(), ALL_TYPES_QUERY, async (text) => void (piped += text));
    const copied = await table.ask('tableCopy', { start: 0, count: 1, header: true, spreadsheet: false });
    for (const csv of [piped, copied.text, readFileSync(await exported(table, 'csv'), 'utf8')]) {
      expect(csvRows(csv)).toEqual([names, ALL_TYPES_TEXT]);
    }
  });

  test('survive an export to Parquet', async () => {
    const file = await openParquet(await exported(await openResult(ALL_TYPES_QUERY), 'parquet'));
    expect(file.output.columns.map(({ name }) => name)).toEqual(names);
    expect(await file.rows()).toEqual([ALL_TYPES_TEXT]);
  });

  test('find their own row when used as a filter', async () => {
    const { rows } = await openResult(ALL_TYPES_QUERY);
    for (const [column, value] of ALL_TYPES_TEXT.entries()) {
      if (value !== null) expect(await rows({ filters: [{ column, test: '=', value }] }), value).toHaveLength(1);
    }
  });

  test('of every power of two read back as that number in JavaScript', async () => {
    const { rows } = await openResult('SELECT -pow(2, range) FROM range(-1074, 1024)');
    let expected = -Number.MIN_VALUE;
    for (const [text] of await rows()) {
      expect(Number(text)).toBe(expected);
      expected *= 2;
    }
    expect(expected).toBe(-Infinity);
  });

  test("can be sorted and summarised for each of DuckDB's types", async () => {
    const { output, ask, rows } = await openResult('FROM test_all_types()');
    for (const [column, { name }] of output.columns.entries()) {
      expect(await ask('tableSummary', { column, exact: false }), name).toMatchObject({ rows: 3, nulls: 1 });
      expect((await rows({ sort: [{ column, descending: true }] }))[2][column], name).toBeNull();
    }
  });
});

describe('for a spreadsheet', () => {
  const sql = `SELECT unnest(['=1+1', ' +a', '-1.5', '-x', '@a', e'\\t=1', 'a;=1']) AS "=name"`;
  const inert = [["'=name"], ["'=1+1"], ["' +a"], ['-1.5'], ["'-x"], ["'@a"], ["'\t=1"], ['a;=1']];

  test('no cell starts a formula', async () => {
    const table = await openResult(sql);
    const csv = readFileSync(await exported(table, 'spreadsheet'), 'utf8');
    expect(csvRows(csv)).toEqual(inert);
    expect(csv).toContain('"a;=1"');
    const { text } = await table.ask('tableCopy', { start: 0, count: 7, header: true, spreadsheet: true });
    expect(csvRows(text)).toEqual(inert);
  });

  test('a number stays one, unless it is a word after a minus', async () => {
    const table = await openResult(
      `SELECT -1.5e-9 AS a, -7 AS b, '-inf'::FLOAT AS c, '-nan'::DOUBLE AS d, '-infinity'::DATE AS e`,
    );
    const cells = ['-1.5e-09', '-7', "'-inf", "'-nan", "'-infinity"];
    expect(csvRows(readFileSync(await exported(table, 'spreadsheet'), 'utf8'))[1]).toEqual(cells);
    expect(await table.ask('tableCopy', { start: 0, count: 1, spreadsheet: true })).toEqual({ text: cells.join('\t') });
  });
});

test('an export that fails leaves the file that was there', async () => {
  const folder = tempFolder({ 'out.csv': 'kept' });
  const { results, ask } = await openResult("SELECT if(range = 9000000, error('late'), 1) FROM range(9000001)");
  results.chooseFile = async () => join(folder, 'out.csv');
  await expect(ask('tableExport', { format: 'csv' })).rejects.toThrow('late');
  expect(readdirSync(folder)).toEqual(['out.csv']);
  expect(readFileSync(join(folder, 'out.csv'), 'utf8')).toBe('kept');
});

test('a long value is marked as cut in a page, and is whole as a cell', async () => {
  const { page, ask } = await openResult("SELECT repeat('🦆', 60000)");
  const { rows, cut } = await page(0);
  expect([rows, cut]).toEqual([[[`${'🦆'.repeat(50000)}…`]], [[0, 0]]]);
  expect((await ask('tableCell', { row: 0, column: 0 })).text).toBe('🦆'.repeat(60000));
});

test('a summary counts each kind of value', async () => {
  const { ask } = await openResult(`SELECT unnest(list_concat(range(32), [NULL, 'nan'::DOUBLE]))`);
  const { bars, ...facts } = await ask('tableSummary', { column: 0, exact: false });
  expect(facts).toEqual({ rows: 34, nulls: 1, distinct: 33, min: '0.0', max: '31.0' });
  expect(bars.map(({ count }) => count)).toEqual(Array(16).fill(2));
  expect(bars[0].label).toBe('0.0 to 1.0');
});

test('a summary of an unfinished result says that it is one, until it is made exact', async () => {
  const { ask, page } = await openResult('FROM range(3000000)');
  expect((await ask('tableSummary', { column: 0, exact: false })).sample).toMatch(/^the first/);
  expect(await ask('tableSummary', { column: 0, exact: true })).toMatchObject({ max: '2999999', sample: undefined });
  const view = { filters: [{ column: 0, test: '>=', value: '2000000' }] };
  await page(0, view);
  const sampled = { min: '2000000', sample: 'the first 1,000 rows' };
  expect(await ask('tableSummary', { view, column: 0, exact: false })).toMatchObject(sampled);
});

describe.each(['a result', 'a folder of parts'])('views of %s', (kind) => {
  const ROWS = 2500;
  const sql = `SELECT range AS id, nullif(range * 7 % 11, 3) AS n, 'Node' || range % 13 AS node FROM range(${ROWS})`;
  const data = Array.from({ length: ROWS }, (_, id) => [
    id,
    (id * 7) % 11 === 3 ? null : (id * 7) % 11,
    `Node${id % 13}`,
  ]);
  const texts = (rows) => rows.map((row) => row.map((value) => (value === null ? null : String(value))));
  async function open() {
    if (kind === 'a result') return openResult(sql);
    const cuts = [0, 950, 950, 1020, ROWS];
    const parts = cuts
      .slice(1)
      .map((end, part) => [`part-${part * 5}.parquet`, `${sql} WHERE id >= ${cuts[part]} AND id < ${end}`]);
    return openParquet(await writeParquet(Object.fromEntries(parts)));
  }

  const TESTS = {
    '>': (n, value) => n !== null && n > value,
    '<=': (n, value) => n !== null && n <= value,
    '=': (n, value) => n === value,
    '!=': (n, value) => n !== value,
    null: (n) => n === null,
  };
  const views = fc.record({
    sort: fc.uniqueArray(fc.record({ column: fc.constantFrom(1, 2), descending: fc.boolean() }), {
      selector: (key) => key.column,
    }),
    filters: fc.array(
      fc.record({
        column: fc.constant(1),
        test: fc.constantFrom(...Object.keys(TESTS)),
        value: fc.constantFrom('1.5', '4', '0'),
      }),
      { maxLength: 1 },
    ),
    search: fc.constantFrom('', '', 'dE1', '12'),
  });
  const holds = (value, text) => value !== null && String(value).toLowerCase().includes(text.toLowerCase());
  function bruteForce({ sort, filters, search }) {
    const compare = (a, b, { column, descending }) => {
      const [x, y] = [a[column], b[column]];
      return x === y ? 0 : x === null ? 1 : y === null ? -1 : x < y === descending ? 1 : -1;
    };
    return data
      .filter((row) => filters.every(({ test, value }) => TESTS[test](row[1], Number(value))))
      .filter((row) => row.some((value) => holds(value, search)))
      .sort((a, b) => sort.reduce((order, key) => order || compare(a, b, key), 0));
  }

  test('page, count, summarise and find as brute force does', async () => {
    const { rows, ask } = await open();
    const agrees = fc.asyncProperty(views, fc.nat(ROWS), fc.boolean(), async (view, start, backwards) => {
      const expected = bruteForce(view);
      expect(await rows(view)).toEqual(texts(expected));
      expect(await ask('tableCount', { view, patient: true })).toEqual({ rowCount: expected.length });
      const nulls = expected.filter(([, n]) => n === null).length;
      for (const exact of [false, true]) {
        const summary = await ask('tableSummary', { view, column: 1, exact });
        expect(summary).toMatchObject({ rows: expected.length, nulls, sample: undefined });
      }

      const from = { row: start % (expected.length || 1), column: 0 };
      const hits = expected.flatMap((cells, row) =>
        cells.flatMap((value, column) => (holds(value, '777') ? { row, column } : [])),
      );
      const place = backwards ? hits.findLast(({ row }) => row < from.row) : hits.find(({ row }) => row > from.row);
      expect(await ask('tableFind', { view, text: '777', from, backwards })).toEqual({ place });
    });
    await fc.assert(agrees, { seed: 4, numRuns: 12 });
  });

  test("take a filter's value as text, never as SQL", async () => {
    const { rows } = await open();
    expect(await rows({ filters: [{ column: 2, test: '=', value: "' OR true OR '\0" }] })).toEqual([]);
    await expect(rows({ filters: [{ column: 0, test: '=', value: '1 OR true' }] })).rejects.toThrow('Write a number');
  });

  test('export in order, with the columns asked for', async () => {
    const view = { sort: [{ column: 1, descending: true }], filters: [], search: 'node1' };
    const path = await exported(await open(), 'csv', { view, columns: [2, 0] });
    expect(csvRows(readFileSync(path, 'utf8')).slice(1)).toEqual(
      texts(bruteForce(view).map(([id, , node]) => [node, id])),
    );
  });
});
