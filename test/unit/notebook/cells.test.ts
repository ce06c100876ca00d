import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { previewRows } from '../../../src/protocol/tableRows';
import { tempFolder } from '../../support/files';
import { openSession } from '../../support/session';

async function failure(running, text) {
  const { message, span } = await running.then(
    () => expect.unreachable(),
    (error) => error,
  );
  return { message, marked: span && text.slice(span.start, span.end) };
}

test('a cell shows each statement that has rows', async () => {
  const { run } = await openSession();
  const outputs = await run('sql cell', "CREATE TABLE t AS SELECT 1 AS x;\r\nFROM t; -- one;\r\nSELECT ';' FROM t;");
  expect(outputs.map(previewRows)).toEqual([[['1']], [[';']]]);
});

test.each([
  ['sql cell', '-- later\n/* more */'],
  ['sql cell', ''],
  ['yaml step', '# later'],
  ['yaml chart', '# later'],
])('a %s with only comments does nothing', async (kind, text) => {
  expect(await (await openSession()).run(kind, text)).toEqual([]);
});

test.each([
  ["SELECT 'é😀';\r\nSELECT 1, missing FROM range(1)", 'missing'],
  ["SELECT 1;\nSELECT a FROM 'a.csv' WHERE wrong > 1", 'wrong'],
  ["SELECT a FROM read_csv('a.csv') WHERE wrong > 1", 'wrong'],
  ['SELECT 1;\nSELECT 2 FORM t;\nSELECT 3', 't'],
  ["SELECT 1;\nCOPY (SELECT 1) TO 'absent/x.csv';\nSELECT 3", "COPY (SELECT 1) TO 'absent/x.csv'"],
])('an error in %j is placed', async (text, marked) => {
  const { run } = await openSession({ 'a.csv': 'a\n1' });
  expect(await failure(run('sql cell', text), text)).toMatchObject({ marked });
});

test.each([
  ['lode: a.csv', 'There is no step "lode"', 'a.csv'],
  ['load:\n  paths: a.csv\n  zone: UTC', 'There is no option "zone"', 'UTC'],
  ['join: {end: yes}', 'end must be one of excluded, included', 'yes'],
  ['load: $absent', 'There is no parameter absent', '$absent'],
  ['load: a.csv\nload: b.csv', 'unique', 'l'],
  ['join:', 'Run a load step first', undefined],
])('a mistake in the step %j is named', async (text, message, marked) => {
  const { step } = await openSession();
  expect(await failure(step(text), text)).toEqual({ message: expect.stringContaining(message), marked });
});

test('relative paths start at the notebook, even where the working directory has such a file', async () => {
  const folder = join(tempFolder({ "a, [b]'s/package.json": '{"name": "mine"}' }), "a, [b]'s");
  const { run, step, shown } = await openSession({}, { folder });
  await step('params: {input: package.json, output: second.csv}');
  for (const source of [
    "'package.json'",
    '"package.json"',
    "range(1), 'package.json'",
    "read_json(['package.json'])",
    'read_json($input)',
    "read_json('pack' || '*.json')",
  ]) {
    expect(await shown(`SELECT name FROM ${source}`)).toEqual([['mine']]);
  }
  await run(
    'sql cell',
    "COPY (SELECT 1 AS x) TO 'first.csv'; COPY (FROM 'first.csv') TO $output; COPY (SELECT 3) TO ('thi' || 'rd.csv'); ATTACH 'own.duckdb'",
  );
  expect(readFileSync(join(folder, 'second.csv'), 'utf8')).toBe('x\n1\n');
  expect(['third.csv', 'own.duckdb'].map((name) => existsSync(join(folder, name)))).toEqual([true, true]);
});

test('text that only looks like a path is left alone', async () => {
  const { shown } = await openSession();
  const sql =
    "SELECT 'a.csv' IS DISTINCT FROM 'a.csv', trim('a' FROM 'a.b'), x, 'c.csv' FROM (VALUES (1, 'd.csv')) t(n, x), unnest(['e.csv', 'f.csv']) u(y) WHERE y = 'f.csv' ORDER BY x, y";
  expect(await shown(sql)).toEqual([['false', '.b', 'd.csv', 'c.csv']]);
});

test('parameters reach SQL as values, and the command line wins', async () => {
  const { step, shown } = await openSession({}, { parameters: new Map([['days', '2.5']]) });
  await step({ params: { days: 1, name: "'; DROP TABLE t; --", nodes: ['a', 'b'] } });
  expect(await shown('SELECT $days * 2, $name, len($nodes)')).toEqual([['5.0', "'; DROP TABLE t; --", '2']]);
});

test('a step can show the SQL that it ran', async () => {
  const { step } = await openSession({ 'samples.csv': 'node,time,power\na,2024-01-01 12:00,1' });
  expect((await step('load: samples.csv')).at(-1)).toEqual({
    kind: 'sql',
    text: expect.stringContaining('CREATE OR REPLACE VIEW job_samples'),
  });
});
