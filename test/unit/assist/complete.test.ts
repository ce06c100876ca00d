import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MODEL } from '../../../src/notebook/assist/model';
import { RESERVED } from '../../../src/notebook/assist/sql/words';
import { PER_PATH } from '../../../src/notebook/steps/loadReaders';
import { OPTIONS } from '../../../src/notebook/steps/options';
import { chart, cursorIn, editingHelp, sql, step } from '../../support/assist';
import { tempFolder } from '../../support/files';
import { openSession } from '../../support/session';
import { SMALL } from '../../support/smallTrace';

const open = await editingHelp();
const { labels, accept, subject, assistant } = open();
const TABLES = sql('CREATE TABLE t AS SELECT 1 AS a, 2 AS b; CREATE TABLE u (b INTEGER, "c d" TEXT, "order" INTEGER)');
const LOAD = step('load: [jobs.csv, samples.csv]');

describe('SQL, before anything has run', () => {
  test.each([
    ['SELECT ‸ FROM t', 'a,b'],
    ['SELECT x.‸ FROM t x JOIN u y USING (b)', 'a,b'],
    ['SELECT y.‸ FROM t AS x, u AS y', 'b,c d,order'],
    ['FROM x: t WHERE x.‸', 'a,b'],
    ['FROM t JOIN u USING (‸)', 'b'],
    ['SELECT sum(‸ FROM t', 'a,b'],
    ['SELECT extract(hour FROM ‸) FROM t', 'a,b'],
    ['FROM t WHERE a IS DISTINCT FROM ‸', 'a,b'],
    ['WITH w AS (SELECT a AS p, b + 1 q, r: a, t.b FROM t) SELECT ‸ FROM w', 'p,q,r,b'],
    ['WITH w(p) AS (FROM t), v AS (SELECT * EXCLUDE (b), 1 AS z FROM w) SELECT v.‸ FROM v', 'p,z'],
    ['WITH w AS (SELECT ‸ FROM t) FROM u', 'a,b'],
    ['SELECT s.‸ FROM (SELECT * RENAME (a AS k) FROM t) s', 'k,b'],
    ['FROM t WHERE EXISTS (FROM u WHERE ‸)', 'b,c d,order,a'],
    ['SELECT a FROM t UNION ALL SELECT ‸ FROM u', 'b,c d,order'],
    ['SELECT a + 1 AS next FROM t ORDER BY ‸', 'a,b,next'],
    ['CREATE VIEW v AS SELECT b AS k FROM t; SELECT ‸ FROM v; FROM u', 'k'],
    ['SELECT ‸ FROM range(3) r(i)', 'i'],
    ['UPDATE t SET ‸', 'a,b'],
    ["SELECT '‸' FROM t", ''],
    ['SELECT a -- ‸\nFROM t', ''],
  ])('%s', async (text, columns) => {
    expect((await labels('column', TABLES, sql(text))).join()).toBe(columns);
  });

  test('tables are those of CTEs, the cells above and the model', async () => {
    const tables = await labels(
      'table',
      TABLES,
      sql('DROP TABLE u'),
      sql('WITH w AS (FROM t) FROM ‸'),
      sql('CREATE TABLE z (a INT)'),
    );
    expect(tables.slice(0, 3)).toEqual(['w', 't', 'jobs']);
    expect(tables).not.toContain('u');
    expect(tables).not.toContain('z');
  });

  test("a path that names a built-in format brings in that format's columns", async () => {
    const query = sql('SELECT ‸ FROM job_summary');
    expect(await labels('column', step('load: demo:surf-lisa'), query)).toContain('node_power_usage_mean');
    expect(await labels('column', LOAD, query)).not.toContain('node_power_usage_mean');
    expect(await labels('column', LOAD, sql('SELECT ‸ FROM slurm_table_cleaned'))).toContain('numcores');
  });

  test('what is accepted replaces the word, in quotes where it needs them', async () => {
    expect(await accept('c d', [TABLES, sql('SELECT c‸x FROM u')])).toBe('SELECT "c d" FROM u');
    expect(await accept('order', [TABLES, sql('SELECT "o‸" FROM u')])).toBe('SELECT "order" FROM u');
    expect(await accept('date_trunc', [sql('SELECT date_‸')])).toBe('SELECT date_trunc($0)');
    expect(await accept('node', [step('params: {node: r1}'), sql('SELECT $n‸')])).toBe('SELECT $node');
  });

  test('functions are offered where their kind belongs', async () => {
    const macro = sql('CREATE MACRO twice(x) AS 2 * x');
    expect(await labels('function', macro, sql('SELECT ‸'))).toEqual(
      expect.arrayContaining(['twice', 'expand_hosts', 'avg']),
    );
    expect(await labels('function', sql('FROM ‸'))).toContain('read_parquet');
    expect(await labels('function', sql('FROM ‸'))).not.toContain('avg');
    expect(assistant.call(cursorIn([sql("SELECT date_trunc('day', ‸)")]))).toMatchObject({
      called: { name: 'date_trunc' },
      argument: 1,
    });
  });

  test('a name leads to where it is defined', async () => {
    const origin = async (...cells) => {
      const { cell, start, end } = (await subject(...cells)).origin;
      return [cell, cells[cell].text.slice(start, end)];
    };
    expect(await origin(LOAD, TABLES, sql('FROM ‸u'))).toEqual([1, 'u']);
    expect(await origin(LOAD, TABLES, sql('FROM jo‸bs'))).toEqual([0, 'load']);
    expect(await origin(TABLES, sql('WITH t AS (FROM u) FROM ‸t'))).toEqual([1, 't']);
    expect(await origin(TABLES, chart('data: {table: ‸u}'))).toEqual([0, 'u']);
    expect(await origin(step('params: {n: 1}'), sql('SELECT $‸n'))).toEqual([0, 'n']);
  });
});

describe('SQL, with a session', () => {
  test('columns come with the type, unit and meaning that the session knows', async () => {
    const help = open();
    const cells = await help.ran(
      await openSession(SMALL),
      step('load: {paths: [jobs.csv, samples.csv], roles: {cpu: load in cores}}'),
      sql(`CREATE TEMP TABLE raw AS FROM 'jobs.csv'; COMMENT ON COLUMN raw.nodes IS 'As logged';
        CREATE TABLE peaks AS SELECT node, max(power) AS peak FROM samples GROUP BY node`),
    );
    const about = async (text) => (await help.subject(...cells, sql(text))).about;
    expect(await help.labels('column', ...cells, sql('SELECT ‸ FROM samples'))).toEqual([
      'node',
      'timestamp',
      'power',
      'load',
    ]);
    expect(await about('SELECT ‸load_max FROM job_summary')).toMatchObject({
      paragraphs: [expect.stringMatching(/highest/), 'Unit: cores'],
    });
    expect((await about('SELECT ‸cpu FROM readings')).paragraphs).toEqual(['The metric load', 'Unit: cores']);
    expect(await about('SELECT r.‸nodes FROM raw r')).toEqual({
      code: 'raw.nodes VARCHAR',
      paragraphs: ['As logged', undefined],
    });
    expect((await about('SELECT ‸peak FROM peaks')).paragraphs).toContain('Unit: W');
    expect(help.assistant.tables(cells).map(({ name }) => name)).toEqual(
      expect.arrayContaining(['jobs', 'raw', 'peaks']),
    );
  });

  test('a running cell does not hide what the one before it made', async () => {
    const help = open();
    const { session, run } = await openSession();
    await run('sql cell', 'CREATE TABLE made (a INT)');
    const stop = new AbortController();
    const endless = run('sql cell', 'SELECT sum(hash(range)) FROM range(1000000000000000)', { signal: stop.signal });
    await new Promise((learnt) => void help.assistant.follow(session, () => learnt(true)).catch(() => {}));
    expect(await help.labels('column', sql('SELECT ‸ FROM made'))).toEqual(['a']);
    stop.abort();
    await expect(endless).rejects.toThrow();
  });

  test('what is assumed of the model and of DuckDB is so', async () => {
    const { step, rows } = await openSession(SMALL);
    await step(LOAD.text);
    for (const { name, columns } of MODEL) {
      const real = (await rows(`DESCRIBE ${name}`)).map((row) => `${row.column_name} ${row.column_type}`);
      // The type of run_id depends on the ids.
      const said = columns
        .filter((column) => column.name !== 'run_id')
        .map((column) => `${column.name} ${column.type}`);
      expect(real, name).toEqual(expect.arrayContaining(said));
    }
    const words = await rows(`FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')`);
    expect(RESERVED).toEqual(new Set(words.map((row) => row.keyword_name)));
  });
});

describe('steps', () => {
  test('options and choices are those that the steps read', async () => {
    expect(await labels('option', step('‸'))).toEqual(
      expect.arrayContaining(['params', 'load', 'join', 'explore', 'export']),
    );
    expect(await labels('option', step('join:\n  ‸'))).toEqual(Object.keys(OPTIONS.join));
    expect(await labels('option', step('join:\n  s‸\n  rule: default'))).not.toContain('rule');
    expect(await labels('option', step('load:\n  paths:\n    - {path: a, ‸}'))).toEqual(Object.keys(PER_PATH));
    expect(await labels('value', step('join: {split: ‸}'))).toEqual(['cores', 'gpus', 'equal', 'capacity']);
    expect(await labels('value', step('params: {day: {type: ‸}}'))).toContain('date');
    expect(await labels('table', TABLES, step('checkpoint: [‸]'))).toEqual(['t', 'u']);
    expect(await labels('value', step('join: ‸'))).toEqual(['default', 'published']);
    expect(await labels('column', step('load: demo:surf-lisa'), step('explore:\n  metric: ‸'))).toContain('node_load1');
    expect((await subject(step('join:\n  pr‸ice: 1'))).about.paragraphs[0]).toMatch(/kWh/);
  });

  test('what is accepted is valid YAML', async () => {
    const folder = tempFolder({ 'logs/a, b.csv': '' });
    expect(await accept('split', [step('join:\n  sp‸')])).toBe('join:\n  split: ');
    expect(await accept('split', [step('join:\r\n  sp‸: equal')])).toBe('join:\r\n  split: equal');
    expect(await accept('Europe/Amsterdam', [step('load: {timezone: Europe/‸}')])).toBe(
      'load: {timezone: Europe/Amsterdam}',
    );
    expect(await accept('logs/a, b.csv', [step('load: [x, logs/‸]')], folder)).toBe('load: [x, "logs/a, b.csv"]');
  });
});

describe('charts', () => {
  test.each([
    ['option', '‸', ['data', 'mark', 'encoding']],
    ['option', 'mark: bar\nencoding:\n  ‸', ['x', 'y', 'color']],
    ['option', 'layer:\n  - encoding: {x: {scale: {‸}}}', ['domain', 'zero']],
    ['option', 'data: {‸}', ['table', 'query']],
    ['value', 'mark: ‸', ['bar', 'line', 'boxplot']],
    ['value', 'encoding:\n  y: {aggregate: ‸}', ['mean', 'count']],
    ['table', 'data: {table: ‸}', ['t', 'jobs']],
  ])('%s in %j', async (kind, text, some) => {
    expect(await labels(kind, TABLES, chart(text))).toEqual(expect.arrayContaining(some));
  });

  test.each([
    ['data: {table: t}\nencoding: {x: {field: ‸}}', 'a,b'],
    [
      'data: {table: t}\nlayer:\n  - data: {query: SELECT b AS k FROM u}\n    encoding:\n      x:\n        field: ‸',
      'k',
    ],
    ['data: {table: t}\ntransform: [{calculate: 1, as: z}]\nencoding: {x: {field: ‸}}', 'z,a,b'],
    ['data: {table: t}\ntransform:\n  - filter: 1 < datum.‸', 'a,b'],
    ['data:\n  query: |\n    SELECT\n      ‸\n    FROM t\nmark: bar', 'a,b'],
  ])('the fields in %j', async (text, fields) => {
    expect((await labels('column', TABLES, chart(text))).join()).toBe(fields);
  });

  test('JSON gets its quotes, and a dot in a name its escape', async () => {
    const json = (text) => [sql('CREATE TABLE d AS SELECT 1 AS "a.b"'), { kind: 'json chart', text }];
    expect(await accept('mark', json('{‸}'))).toBe('{"mark": }');
    expect(await accept('bar', json('{"mark": "b‸"}'))).toBe('{"mark": "bar"}');
    const spec = await accept('a.b', json('{"data": {"table": "d"}, "encoding": {"x": {"field": "‸"}}}'));
    expect(JSON.parse(spec).encoding.x.field).toBe('a\\.b');
  });
});

test('no text, however broken, makes completion or a hover fail', async () => {
  const words =
    `SELECT FROM WITH AS JOIN UNION CREATE TABLE ALTER DROP RECURSIVE t u x . , ; : ( ) [ ] { } * $ " ' -- /* - ? &a *a
    data: query: table: load: join: params: constructor: __proto__: field: |`.split(/\s+/);
  const text = fc
    .array(fc.constantFrom(...words, ' ', '\n', '\n  '), { maxLength: 14 })
    .map((parts) => parts.join(' '));
  const cell = fc.tuple(fc.constantFrom(sql, step, chart), text, text, text);
  await fc.assert(
    fc.asyncProperty(cell, async ([make, above, before, after]) => {
      const cursor = cursorIn([TABLES, make(above), make(`${before}‸${after}`)]);
      const found = await assistant.complete(cursor);
      if (found) expect([found.start <= cursor.offset, cursor.offset <= found.end]).toEqual([true, true]);
      await assistant.subject(cursor);
    }),
    { seed: 9, numRuns: 600 },
  );
  expect(
    await labels('column', TABLES, sql(`SELECT ${'(SELECT '.repeat(5000)}1${')'.repeat(5000)}; SELECT ‸ FROM t`)),
  ).toEqual(['a', 'b']);
});
