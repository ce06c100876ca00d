import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { root } from '../../../.tools/paths.mjs';
import { parseNotebook } from '../../../src/notebook/file/parse';
import { chart, editingHelp, sql, step } from '../../support/assist';
import { tempFolder } from '../../support/files';
import { openSession } from '../../support/session';
import { SMALL } from '../../support/smallTrace';

const open = await editingHelp();
const { underlined, check } = open();
const TABLE = sql("CREATE TABLE t AS SELECT 1 AS a, 'x' AS b");
const LOAD = step('load: [jobs.csv, samples.csv]');

test.each([
  ["SELECT 'é😀' FRM t x", 't'],
  ["SELECT 1;\nSELECT 'é😀', c FROM t", 'c'],
  ['SELECT t.c FROM t', 't.c'],
  ['FROM missing', 'missing'],
  ['FROM jobs', 'jobs'],
  ['SELECT nope(a) FROM t', 'nope(a)'],
  ['SELECT sum(b) FROM t', 'sum(b)'],
  ['SELECT b, count(*) FROM t', 'b'],
  ['SELECT $unknown', 'unknown'],
  ['CREATE VIEW v(k) AS SELECT a FROM t; SELECT a FROM v', 'a'],
  ['CREATE TEMP TABLE u (k INT); SELECT a FROM u', 'a'],
  ['CREATE MACRO m(x) AS x + 1; SELECT m(c) FROM t', 'c'],
  ['FROM t; DROP TABLE t; SELECT 1 FROM t', 't'],
  ["COPY (SELECT c FROM t) TO 'out.csv'", 'c'],
  ['INSERT INTO t (c) VALUES (1)', 'c'],
  ['DELETE FROM t WHERE c = 1', 'c'],
  ["SET TimeZone = 'UTC'; SELECT c FROM t", 'c'],
])('%j is underlined, and fails when it runs', async (text, mark) => {
  expect(await underlined(TABLE, sql(text))).toEqual([mark]);
  const { run } = await openSession();
  await run(TABLE.kind, TABLE.text);
  await expect(run('sql cell', text)).rejects.toThrow();
});

test.each([
  "CREATE TABLE f AS FROM 'jobs.csv'; CREATE TABLE g AS FROM f; SELECT state FROM g",
  "SELECT state FROM read_csv('jobs.csv'); FROM jobs.csv",
  'CREATE TABLE p AS PIVOT t ON b USING sum(a); SELECT x FROM p',
  'ALTER TABLE t ADD COLUMN c INT; ALTER TABLE t RENAME TO u; SELECT c FROM u',
  'CREATE SCHEMA s; CREATE TABLE s.u (k INT); SELECT k FROM s.u; USE s; FROM u',
  "ATTACH ':memory:' AS other; CREATE TABLE other.u (k INT); FROM other.u; FROM memory.t; FROM main.t",
  "CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE u (m mood); SELECT m, 'ok'::mood FROM u",
  "CREATE SEQUENCE q; SELECT nextval('q')",
  "SET VARIABLE v = 'a'; SELECT $v, COLUMNS(getvariable('v')) FROM t",
  'CREATE TABLE k (a INT PRIMARY KEY); INSERT INTO k VALUES (1) ON CONFLICT DO NOTHING',
  'CREATE MACRO some_rows() AS TABLE FROM t; SELECT a FROM some_rows()',
  "CREATE MACRO in_file() AS TABLE FROM 'jobs.csv'; SELECT state FROM in_file()",
  'CREATE TABLE n AS SELECT NULL AS z, a, a FROM t; SELECT z + 1, a_1 FROM n',
  'CREATE OR REPLACE TABLE t AS SELECT a AS c FROM t; SELECT c FROM t',
  "WITH w AS (FROM t) INSERT INTO t FROM w; SUMMARIZE t; DESCRIBE t; EXPLAIN FROM t; SELECT expand_hosts('n[1-2]')",
  'CREATE TABLE IF NOT EXISTS t AS SELECT 1 AS z; SELECT a FROM t',
  'CREATE TEMP TABLE t AS SELECT 1 AS z; DROP TABLE t; SELECT a FROM t',
  'CREATE VIEW v AS FROM t; CREATE VIEW w AS FROM v; ALTER TABLE t ADD z INT; SELECT z FROM w',
  'CREATE VIEW v AS FROM t; CREATE OR REPLACE TABLE t AS SELECT 1 AS z; SELECT z FROM v',
  'SELECT memory.main.t.a FROM t; CREATE SCHEMA s; CREATE MACRO s.m() AS 1; SELECT s.m()',
  'SET integer_division = true; SELECT a / 2 << 1 FROM t',
  'SELECT 1; BEGIN; DROP TABLE t; ROLLBACK; FROM t',
  'BEGIN; UPDATE t SET a = 2; COMMIT; PRAGMA version; SELECT unnest(with_lanes([{start_time: now(), end_time: now()}]))',
])('%j runs, and is not underlined', async (text) => {
  expect(await underlined(TABLE, sql(text))).toEqual([]);
  const { run } = await openSession(SMALL);
  await run('sql cell', `${TABLE.text}; ${text}`);
});

test('until a load has run, only what is wrong for any files is an error, and a likely slip is a doubt', async () => {
  expect(
    await underlined(LOAD, sql('SELECT anything FROM jobs; FROM own_table; SELECT cpus, nodes FROM job_samples')),
  ).toEqual([]);
  const [, problems] = await check([
    LOAD,
    sql('SELECT sum(state) FROM jobs; FROM jbos; SELECT enrgy_kwh FROM job_summary'),
  ]);
  expect(problems.map(({ isDoubt }) => !!isDoubt)).toEqual([false, true, true]);
  expect(problems[2].message).toMatch(/Did you mean energy_kwh/);
});

test('once it has run its columns are known, until it is edited', async () => {
  const help = open();
  const [load] = await help.ran(await openSession(SMALL), LOAD);
  const cells = [sql('CREATE TABLE s AS FROM samples'), sql('SELECT power, volts FROM s; FROM own_table')];
  expect(await help.underlined(load, ...cells)).toEqual(['volts', 'own_table']);
  expect(await help.underlined(load, sql('-- needs: samples.volts\nSELECT volts FROM samples'))).toEqual([]);
  expect(await help.underlined(step('load: other.csv'), ...cells)).toEqual([]);
});

test('checking runs nothing', async () => {
  const folder = tempFolder({ 'a.csv': 'x\n1' });
  const help = open();
  const session = await openSession({}, { folder });
  const cells = await help.ran(session, TABLE);
  const endless = 'SELECT sum(hash(range)) AS total FROM range(1000000000000000)';
  const text = `COPY (FROM t) TO '${folder}/b.csv'; ATTACH '${folder}/c.db'; EXPORT DATABASE '${folder}/d'; DELETE FROM t;
    CREATE TABLE e AS ${endless}; EXPLAIN ANALYZE ${endless}; INSERT INTO e ${endless}; SELECT nope FROM '${folder}/a.csv'; DROP TABLE t`;
  expect(await help.underlined(...cells, sql(text), step(`export: ${folder}/f`))).toEqual([]);
  expect(readdirSync(folder)).toEqual(['a.csv']);
  expect(await session.rows('FROM t')).toEqual([{ a: 1, b: 'x' }]);
});

test.each([
  ['laod: a.csv', 'laod'],
  ['join:\n  splt: cores', 'splt'],
  ['join:\n  split: evenly', 'evenly'],
  ['load: $nowhere', '$nowhere'],
  ['load:', 'load'],
])('the step %j is underlined', async (text, mark) => {
  expect(await underlined(step(text))).toEqual([mark]);
});

test.each([
  ['data: {table: t}\nmark: lien', 'lien'],
  ['data: {table: t}\nmark: bar\nencoding: {x: {field: c}}', 'c'],
  ['data: {table: t}\nmark: bar\nencoding: {x: {feild: a}}', 'feild'],
  ['data: {table: t}\nmark: bar\nencoding: {x: {field: a, aggregate: avrage}}', 'avrage'],
  ['data: {table: t}\nmark: bar\nencoding: {colour: {field: a}}', 'colour'],
  ['data: {table: nowhere}\nmark: bar', 'nowhere'],
  ['data:\n  query: >\n    SELECT a,\n    zz FROM t\nmark: bar', 'zz'],
  ['data: {url: a.csv}\nmark: bar', 'url'],
])('the chart %j is underlined', async (text, mark) => {
  expect(await underlined(TABLE, chart(text))).toEqual([mark]);
});

const shipped = readdirSync(join(root, 'notebooks'), { recursive: true, encoding: 'utf8' }).filter((name) =>
  name.endsWith('.hpcnb'),
);

test.each(shipped)('nothing is underlined in %s', async (name) => {
  const { cells } = parseNotebook(readFileSync(join(root, 'notebooks', name)));
  expect((await check(cells)).flat()).toEqual([]);
});
