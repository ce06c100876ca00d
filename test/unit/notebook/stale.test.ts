import fc from 'fast-check';
import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { splitStatements } from '../../../src/engine/statements';
import { OWN_MACROS } from '../../../src/notebook/flow/effects';
import { effectsOf } from '../../../src/notebook/sql/effects';
import { PLAIN_VIEW } from '../../../src/protocol/table';
import { pageColumns } from '../../../src/protocol/tableRows';
import { openRunner } from '../../support/database';
import { root } from '../../support/files';
import { openNotebook, sql, step } from '../../support/notebook';

const TRACE = {
  'trace/jobs.csv': 'job_id,nodes,start,end\n1,n1,2024-01-01 00:00:00,2024-01-01 00:01:00\n',
  'trace/power.csv': 'node,time,power\nn1,2024-01-01 00:00:00,100\nn1,2024-01-01 00:01:00,200\n',
};
const effects = (text) => effectsOf(splitStatements(text)[0].tokens);

test.each([
  ['SELECT a, b AS c FROM t x JOIN u USING (d), v WHERE e IN (FROM w) ORDER BY f, g', 't u v w'],
  ['FROM t JOIN u ON t.a = u.b, (v CROSS JOIN "W"), x: y', 't u v w y'],
  ['WITH t AS (FROM t), u(a) AS (FROM t) FROM u, v', 't v'],
  ['FROM (WITH t AS (SELECT 1) FROM t), t', 't'],
  ["SELECT extract(year FROM a), b IS DISTINCT FROM c, trim(d FROM e) FROM s.t, 'u'", 't u'],
  ['SELECT DISTINCT a FROM t UNPIVOT (b FOR c IN (d, e)), u', 't u'],
  ['PIVOT t ON a, b USING sum(c)', 't'],
  ['SUMMARIZE t', 't'],
  ['SELECT * FROM (DESCRIBE t) UNION ALL TABLE u', 't u'],
  ['DELETE FROM t USING u, v WHERE a', 't u v'],
  ['UPDATE t SET a = 1, b = 2 FROM u', 'u'],
  ['MERGE INTO t USING u ON a WHEN MATCHED THEN UPDATE SET a = 1, b = 2', 'u'],
  ['CREATE TABLE t AS SELECT u FROM range(3), unnest([v, w])', ''],
  ["COPY t TO 'out.csv'", 't'],
])('%s reads %j', (text, tables) => {
  expect([...new Set(effects(text).reads.tables)].sort().join(' ')).toBe(tables);
});

test('any run of tokens is analysed without a failure', () => {
  const words = `CREATE OR REPLACE TABLE VIEW MACRO INDEX ON COLUMN COMMENT DROP ALTER RENAME TO COPY FROM WITH AS INSERT INTO
    EXPLAIN ANALYZE SET VARIABLE ATTACH USE EXPORT PIVOT JOIN USING read_csv query_table nextval t 'a.csv' " ' $ ( ( ) ) [ , . : *`;
  const soup = fc.array(fc.constantFrom(...words.split(/\s+/)), { minLength: 1, maxLength: 12 });
  fc.assert(
    fc.property(soup, (tokens) => void expect(effects(tokens.join(' ')).reads.tables).toBeInstanceOf(Array)),
    { seed: 9, numRuns: 3000 },
  );
});

test('every function that DuckDB calls inconsistent is taken as volatile', async () => {
  const db = await openRunner();
  const names = await db.rows(
    `SELECT DISTINCT function_name AS name FROM duckdb_functions() WHERE stability <> 'CONSISTENT'`,
  );
  expect(names.length).toBeGreaterThan(10);
  const missed = names.map(({ name }) => name).filter((name) => !effects(`SELECT ${name}()`).reads.volatile);
  // The one gives no value at all, and the other is followed as a variable.
  expect(missed.sort()).toEqual(['error', 'getvariable']);
});

const chain = (files) =>
  openNotebook(
    {
      params: step({ params: { low: 1, high: 3 } }),
      a: sql('CREATE TABLE a AS SELECT $low AS x'),
      b: sql("CREATE TABLE b AS SELECT x + $high AS y FROM 'n.csv'"),
      view: sql('CREATE VIEW v AS SELECT x AS b FROM a'),
      fromView: sql('SELECT b FROM v'),
      fromB: sql('SELECT y AS a FROM b'),
    },
    { files: { 'n.csv': 'x\n10\n', ...files } },
  );

test('an edit, a parameter and a file each mark their dependants, and no other cell', async () => {
  const editor = chain();
  await editor.runAll();
  expect(await editor.stale()).toEqual([]);

  const { text } = editor.cells[1];
  editor.edit('a', sql('CREATE TABLE a AS SELECT 7 AS x'));
  expect(await editor.stale()).toEqual(['a', 'view', 'fromView']);
  editor.edit('a', sql(text));
  expect(await editor.stale()).toEqual([]);

  editor.edit('params', step({ params: { low: 1, high: 4 } }));
  expect(await editor.stale()).toEqual(['params', 'b', 'fromB']);
  expect(await editor.runStale()).toEqual(['params', 'b', 'fromB']);
  expect(editor.rows('fromB')).toEqual([['14']]);

  writeFileSync(join(editor.folder, 'n.csv'), 'x\n20\n');
  expect(await editor.stale()).toEqual(['b', 'fromB']);
});

test('a cell first runs what it needs, once', async () => {
  const editor = chain();
  expect(await editor.run('fromView')).toEqual(['params', 'a', 'view', 'fromView']);
  expect(await editor.run('fromView')).toEqual(['fromView']);
});

test('running a cell twice is harmless, and a cell sees nothing from below', async () => {
  const editor = openNotebook({
    early: sql('FROM t'),
    make: sql('CREATE TABLE t (x INTEGER PRIMARY KEY)'),
    before: sql('SELECT count(*) FROM t'),
    add: sql('INSERT INTO t VALUES (1); SELECT count(*) FROM t'),
    child: sql('CREATE TABLE u (x INTEGER REFERENCES t (x)); INSERT INTO u VALUES (1); FROM u'),
  });
  for (const id of ['make', 'make', 'child', 'add', 'add', 'before', 'child']) await editor.run(id);
  expect(['before', 'add', 'child'].map(editor.rows)).toEqual([[['0']], [['1']], [['1']]]);
  await expect(editor.run('early')).rejects.toThrow('t does not exist');
  expect(await editor.stale()).toEqual(['early']);
});

test("a deleted cell's tables, macros and variables go, and a deleted load's model", async () => {
  const editor = openNotebook(
    {
      load: step({ load: 'trace' }),
      own: sql(
        'CREATE TABLE t AS SELECT 1; CREATE MACRO m() AS 1; SET VARIABLE v = 1; CREATE SCHEMA s; CREATE TABLE s.u (x INT)',
      ),
      stays: sql('CREATE TABLE stays AS SELECT 1'),
    },
    { files: TRACE },
  );
  await editor.runAll();
  await editor.remove('own');
  await editor.remove('load');
  expect(await editor.peek('SELECT name FROM (SHOW ALL TABLES)')).toEqual([{ name: 'stays' }]);
  expect(await editor.peek("SELECT getvariable('v') AS v")).toEqual([{ v: null }]);
  await expect(editor.peek('SELECT m()')).rejects.toThrow('does not exist');
});

test.each(["CREATE OR REPLACE MACRO expand_hosts(list) AS ['mine']", 'DROP MACRO expand_hosts'])(
  'our macro is there above %s, and once that is deleted',
  async (text) => {
    const editor = openNotebook({ load: step({ load: 'trace' }), own: sql(text) }, { files: TRACE });
    await editor.runAll();
    await editor.run('load');
    expect(await editor.peek('SELECT node FROM allocations')).toEqual([{ node: 'n1' }]);
    await editor.run('own');
    await editor.remove('own');
    expect(await editor.peek("SELECT expand_hosts('n[1-2]') AS hosts")).toEqual([{ hosts: ['n1', 'n2'] }]);
  },
);

test('every macro of a session with a Batsim run is known as ours, and comes back as it was', async () => {
  const editor = openNotebook({ load: step({ load: join(root, 'notebooks/batsim/runs') }) });
  await editor.runAll();
  const macros = () =>
    editor.peek(`SELECT function_name AS name, parameters, macro_definition FROM duckdb_functions()
      WHERE NOT internal AND schema_name = 'main' AND function_name NOT LIKE 'hpcnb%' ORDER BY 1`);
  const before = await macros();
  expect(before.map(({ name }) => `function:${name}`)).toEqual(OWN_MACROS.toSorted());
  editor.cells.push({
    id: 'own',
    ...sql(before.map(({ name }) => `CREATE OR REPLACE MACRO ${name}() AS 1`).join(';')),
  });
  await editor.run('own');
  await editor.remove('own');
  expect(await macros()).toEqual(before);
});

test("a cell that replaced one of Batsim's macros can be deleted together with the load", async () => {
  const editor = openNotebook({
    load: step({ load: join(root, 'notebooks/batsim/runs') }),
    own: sql('CREATE OR REPLACE MACRO expand_intervals(text) AS 1'),
    last: sql('SELECT 2'),
  });
  await editor.runAll();
  editor.cells.shift();
  await editor.remove('own');
  await editor.run('last');
  expect(editor.rows('last')).toEqual([['2']]);
});

test('a cell that needs 20,000 statements, each the one before, is planned', async () => {
  const { notebook } = openNotebook({
    rows: sql(`CREATE TABLE t (n INT); ${'INSERT INTO t VALUES (1);'.repeat(20_000)}`),
    read: sql('FROM t'),
  });
  await expect(notebook.run('read', 'all', ({ id }) => Promise.reject(new Error(`at ${id}`)))).rejects.toThrow(
    'at rows',
  );
});

test('outputs are marked, and still saved, once their notebook is too large to analyse', async () => {
  const editor = openNotebook({ one: sql('SELECT 1'), many: sql('') });
  await editor.run('one');
  editor.edit('many', sql('1;'.repeat(100_000)));
  expect(await editor.standings()).toEqual({ one: 'stale' });
  await editor.notebook.save();
  await expect(editor.run('one')).rejects.toThrow('at most 100,000 statements');
  editor.edit('many', sql(''));
  expect(await editor.standings()).toEqual({ one: 'fresh' });
});

test('a load is stale when a file of its folder changes or comes, and a join touches only what it makes', async () => {
  const editor = openNotebook(
    {
      load: step({ params: { other: 1 }, load: 'trace' }),
      before: sql('SELECT count(*) FROM job_samples'),
      join: step({ join: { end: 'included' } }),
      jobs: sql('SELECT count(*) FROM jobs'),
      after: sql('SELECT count(*) FROM job_samples'),
      alone: sql('FROM range(1) r JOIN range(1) s ON r.range = s.range'),
    },
    { files: TRACE },
  );
  expect(await editor.run('after')).toEqual(['load', 'join', 'after']);
  await editor.runAll();
  await editor.run('before');
  await editor.run('after');
  expect([editor.rows('before'), editor.rows('after'), await editor.stale()]).toEqual([[['1']], [['2']], []]);

  const loaded = () => editor.peek("SELECT view_oid FROM duckdb_views() WHERE view_name = 'jobs'");
  const earlier = await loaded();
  editor.edit('load', step({ params: { other: 2 }, load: 'trace' }));
  editor.edit('join', step({ join: { end: 'excluded' } }));
  expect(await editor.runStale()).toEqual(['load', 'join', 'after']);
  expect(await loaded()).toEqual(earlier);

  writeFileSync(join(editor.folder, 'trace/fans.csv'), '');
  expect(await editor.stale()).toEqual(['load', 'before', 'join', 'jobs', 'after']);
  await editor.runStale();
  writeFileSync(join(editor.folder, 'trace/fans.csv'), 'node,time,fan\nn1,2024-01-01 00:00:30,1\n');
  await editor.run('after');
  expect(editor.rows('after')).toEqual([['2']]);
});

test("a view put in place of one of the model's reaches the views that read it", async () => {
  const editor = openNotebook(
    {
      load: step({ load: 'trace' }),
      mine: sql('CREATE OR REPLACE VIEW job_samples AS FROM hpcnb.samples LIMIT 0'),
      below: sql('FROM job_readings'),
    },
    { files: TRACE },
  );
  await editor.run('mine');
  await expect(editor.run('below')).rejects.toThrow();
  await editor.remove('mine');
  await editor.run('below');
  expect(editor.rows('below')).toHaveLength(1);
});

test.each(["'n.parquet'", "read_parquet(lower('N.parquet'))"])(
  '%s is read anew when it is rewritten with its size and time',
  async (from) => {
    const editor = openNotebook({ read: sql(`SELECT x FROM ${from} WHERE x > 1`) });
    const write = async (x) => {
      await editor.peek(`COPY (SELECT ${x} AS x) TO '${editor.folder}/new.parquet'`);
      writeFileSync(join(editor.folder, 'n.parquet'), readFileSync(join(editor.folder, 'new.parquet')));
      utimesSync(join(editor.folder, 'n.parquet'), 1e9, 1e9);
    };
    await write(1);
    await editor.runAll();
    await write(2);
    expect(await editor.runStale()).toEqual(['read']);
    expect(editor.rows('read')).toEqual([['2']]);
  },
);

test('a glob is stale when a file comes to match it, and a computed path may always be', async () => {
  const editor = openNotebook(
    {
      params: step({ params: { days: 'days' } }),
      glob: sql("SELECT sum(x) FROM read_csv($days || '/**/*.csv')"),
      computed: sql("CREATE TABLE t AS FROM read_csv(lower('DAYS/1.csv'))"),
      below: sql('FROM t'),
    },
    { files: { 'days/1.csv': 'x\n1\n', 'days/more/notes.txt': '' } },
  );
  await editor.runAll();
  writeFileSync(join(editor.folder, 'days/more/notes.txt'), 'changed');
  expect(await editor.standings()).toEqual({ params: 'fresh', glob: 'fresh', computed: 'unsure', below: 'unsure' });
  writeFileSync(join(editor.folder, 'days/more/2.csv'), 'x\n2\n');
  writeFileSync(join(editor.folder, 'days/1.csv'), 'x\n5\n');
  await editor.runStale();
  expect([editor.rows('glob'), editor.rows('below')]).toEqual([[['7']], [['5']]]);
});

test('a cell that reads a file needs the cell that writes it', async () => {
  const editor = openNotebook({
    write: sql("COPY (SELECT 1 AS x) TO 'out.csv'"),
    other: sql("COPY (SELECT 2 AS x) TO 'other.csv'"),
    read: sql("FROM 'out.csv'"),
  });
  expect(await editor.run('read')).toEqual(['write', 'read']);
  expect(await editor.run('read')).toEqual(['read']);
  rmSync(join(editor.folder, 'out.csv'));
  expect(await editor.stale()).toEqual(['write', 'read']);
});

test('a random table makes its readers stale each time that it is drawn', async () => {
  const editor = openNotebook({ draw: sql('CREATE TABLE t AS SELECT random() AS x; FROM t'), read: sql('FROM t') });
  await editor.runAll();
  await editor.run('read');
  expect([await editor.stale(), editor.rows('read')]).toEqual([[], editor.rows('draw')]);
  await editor.run('draw');
  expect(await editor.stale()).toEqual(['read']);
});

test.each([
  [
    "a column's default",
    "CREATE SEQUENCE s; CREATE TABLE t (x INT DEFAULT nextval('s'))",
    'INSERT INTO t VALUES (DEFAULT)',
  ],
  ['a macro', "CREATE SEQUENCE s; CREATE MACRO n() AS nextval('main.s')", 'CREATE TABLE t AS SELECT n()'],
  ['a seed', 'SELECT setseed(0.5)', 'CREATE TABLE t AS SELECT random()'],
])('numbers drawn through %s are the same when their cell runs again', async (_, begin, draw) => {
  const editor = openNotebook({ begin: sql(begin), draw: sql(draw), read: sql('FROM t') });
  await editor.runAll();
  const first = editor.rows('read');
  await editor.run('draw');
  expect([await editor.run('read'), editor.rows('read')]).toEqual([['read'], first]);
});

test("a table of the notebook's own wins over one that is made on demand, from its place down", async () => {
  const editor = openNotebook(
    {
      load: step({ load: 'trace' }),
      above: sql('SELECT nb_computing_machines FROM simulation_monitor'),
      copy: sql('CREATE TABLE hosts AS SELECT * REPLACE (7 AS nb_computing_machines) FROM host_monitor'),
      own: sql('CREATE TABLE host_monitor AS FROM hosts'),
      below: sql('SELECT nb_computing_machines FROM simulation_monitor'),
    },
    { files: TRACE },
  );
  await editor.runAll();
  await editor.run('above');
  await editor.run('below');
  expect([editor.rows('above'), editor.rows('below')]).toEqual([[['1']], [['7']]]);
  await editor.remove('own');
  expect(await editor.stale()).toEqual(['below']);
});

test('a load is stale when an empty partition gains a part, or a file comes while it runs', async () => {
  const editor = openNotebook({ load: step({ load: 'trace' }) }, { files: TRACE });
  const partition = join(editor.folder, 'trace/more/day=1/hour=1');
  mkdirSync(partition, { recursive: true });
  let comes = true;
  const arrive = () => {
    if (comes) writeFileSync(join(editor.folder, 'trace/late.csv'), TRACE['trace/jobs.csv']);
    comes = false;
  };
  await editor.run('load', 'all', { onProgress: ({ message }) => /^Mapping/.test(message) && arrive() });
  expect([comes, await editor.stale()]).toEqual([false, ['load']]);
  await editor.runStale();
  expect(await editor.stale()).toEqual([]);
  writeFileSync(join(partition, 'part-0.parquet'), '');
  expect(await editor.stale()).toEqual(['load']);
});

test('what was read from an attached file in an earlier session may be stale, and its writes are not repeated', async () => {
  const cells = {
    attach: sql("ATTACH 'my.db'; CREATE TABLE IF NOT EXISTS my.t (x INT); INSERT INTO my.t VALUES (1)"),
    read: sql('SELECT sum(x) FROM my.t'),
  };
  const first = openNotebook(cells);
  await first.runAll();
  await first.notebook.save();
  await first.peek('INSERT INTO my.t VALUES (10)');
  await first.close();
  const second = openNotebook(cells, { folder: first.folder });
  await second.notebook.restore();
  expect((await second.standings()).read).toBe('unsure');
  await second.runStale();
  expect([second.rows('read'), await second.stale()]).toEqual([[['11']], []]);
});

test('settings and transactions hold from their place down', async () => {
  const zone = sql("SELECT TIMESTAMPTZ '2024-01-01 00:00:00+00'::TEXT");
  const editor = openNotebook({
    above: zone,
    set: sql("SET TimeZone = 'Asia/Tokyo'; CREATE TABLE t AS SELECT 1 AS x"),
    begin: sql('BEGIN; DELETE FROM t'),
    inside: sql('SELECT count(*) FROM t'),
    end: sql('ROLLBACK'),
    count: sql('SELECT count(*) FROM t'),
    below: zone,
  });
  for (const id of ['count', 'inside', 'above', 'below', 'inside', 'count']) await editor.run(id);
  expect(['above', 'inside', 'count', 'below'].flatMap(editor.rows).flat()).toEqual([
    '2024-01-01 00:00:00+00',
    '0',
    '1',
    '2024-01-01 09:00:00+09',
  ]);
  expect(await editor.stale()).toEqual([]);
});

test('a transaction in which a query failed is made again', async () => {
  const editor = openNotebook({
    begin: sql('CREATE TABLE t (x INTEGER); BEGIN; INSERT INTO t VALUES (1)'),
    fails: sql("SELECT error('no') FROM t"),
    end: sql('COMMIT; SELECT count(*) FROM t'),
  });
  await expect(editor.run('fails')).rejects.toThrow('no');
  await editor.run('end');
  expect(editor.rows('end')).toEqual([['1']]);
});

test("an attached file's tables are never dropped, nor added to unasked", async () => {
  const editor = openNotebook({
    top: sql('SELECT 1'),
    attach: sql("ATTACH 'my.duckdb'; CREATE TABLE IF NOT EXISTS my.log (x INTEGER)"),
    add: sql('BEGIN; INSERT INTO my.log VALUES (1); COMMIT'),
    read: sql('SELECT count(*) FROM my.log'),
  });
  for (const id of ['read', 'top', 'read', 'attach', 'read']) await editor.run(id);
  expect(editor.rows('read')).toEqual([['1']]);
  await editor.remove('add');
  await editor.run('read');
  expect(editor.rows('read')).toEqual([['1']]);
});

test('a load under another database says what to do', async () => {
  const editor = openNotebook(
    { use: sql("ATTACH ':memory:' AS other; USE other"), load: step({ load: 'trace' }) },
    { files: TRACE },
  );
  await expect(editor.run('load')).rejects.toThrow('other.main is in use. Put USE memory before this step.');
  editor.edit('use', sql("ATTACH ':memory:' AS other; USE other; USE memory"));
  await editor.run('load');
  expect(await editor.stale()).toEqual([]);
});

test('a large output never pages into the rows of a later cell', async () => {
  const editor = openNotebook({
    make: sql('CREATE TABLE t AS FROM range(3000000)'),
    read: sql('FROM t'),
    change: sql('CREATE OR REPLACE TABLE t AS SELECT -range AS range FROM t'),
  });
  await editor.run('read');
  const { handlers } = await editor.open();
  const [{ id }] = editor.notebook.shown.outputsOf('read');
  const page = () =>
    handlers.tablePage({ id, view: PLAIN_VIEW, start: 2_999_000, columns: [0] }, new AbortController().signal);
  expect(pageColumns(await page())[0][0]).toBe('2999000');
  await editor.run('change');
  await expect(page()).rejects.toThrow('have changed');
});

test('a cell that was stopped is stale', async () => {
  const editor = openNotebook({ slow: sql('SELECT 1; SELECT sum(hash(range)) FROM range(1000000000000000)') });
  await expect(editor.run('slow', 'all', { signal: AbortSignal.timeout(300) })).rejects.toThrow();
  expect(await editor.standings()).toEqual({ slow: 'stale' });
});

test('reopening restores outputs without a session, and tells which still hold', async () => {
  const first = chain();
  await first.runAll();
  await first.notebook.save();
  writeFileSync(join(first.folder, 'n.csv'), 'x\n20\n');

  const second = openNotebook(Object.fromEntries(first.cells.map((cell) => [cell.id, cell])), { folder: first.folder });
  await second.notebook.restore();
  expect(await second.standings()).toMatchObject({ fromView: 'restored', fromB: 'stale' });
  expect([second.rows('fromB'), second.hasSession()]).toEqual([[['13']], false]);
});

test('typed parameters reach SQL with their types', async () => {
  const params = {
    day: { type: 'date', default: '2024-02-29' },
    until: { type: 'timestamp' },
    ids: { type: 'list of integer', default: [] },
    label: { type: 'text', default: 7 },
  };
  const cells = { params: step({ params }), read: sql('SELECT $day + 1, typeof($until), list_sum($ids), $label || 1') };
  const editor = openNotebook(cells, { parameters: new Map([['ids', '1,2']]) });
  await editor.run('read');
  expect(editor.rows('read')).toEqual([['2024-03-01', 'TIMESTAMP', '3', '71']]);
  for (const [name, text, words] of [
    ['day', '2023-02-29', 'a date'],
    ['ids', '1,2.5', 'a whole number'],
    ['until', "2024-01-01'; --", 'a time'],
  ]) {
    await expect(openNotebook(cells, { parameters: new Map([[name, text]]) }).run('params')).rejects.toThrow(
      `${name} is ${words}`,
    );
  }
});
