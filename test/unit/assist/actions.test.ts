import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { root } from '../../../.tools/paths.mjs';
import { chartFor } from '../../../src/notebook/assist/chart/suggest';
import { explain, queryAt } from '../../../src/notebook/assist/plan';
import { editingHelp, step } from '../../support/assist';
import { openSession } from '../../support/session';
import { SMALL } from '../../support/smallTrace';

const open = await editingHelp();

async function loaded() {
  const session = await openSession(SMALL);
  await session.step('load: [jobs.csv, samples.csv]');
  return session;
}

test('the chart of a result suits its columns, and runs', async () => {
  const { run } = await loaded();
  const cases = {
    'FROM samples': {
      data: { table: 'samples' },
      mark: 'line',
      encoding: { x: { field: 'timestamp' }, y: { field: 'power' } },
    },
    'SELECT timestamp, node, load\nFROM samples ORDER BY 1': { mark: 'line', encoding: { color: { field: 'node' } } },
    'SELECT state, count(*) FROM jobs GROUP BY ALL': {
      mark: 'bar',
      encoding: { y: { field: 'state' }, x: { field: 'count_star()' } },
    },
    'SELECT job_id, energy_kwh FROM job_summary': { mark: 'bar', encoding: { y: { field: 'job_id' } } },
    'SELECT "user" FROM jobs': { mark: 'bar', encoding: { x: { aggregate: 'count' } } },
    'SELECT power, load AS "a.b" FROM samples': { mark: 'point' },
    'SELECT range AS a, range % 7 AS b FROM range(100000)': { mark: 'rect' },
    'SELECT run_id, load FROM job_samples': { mark: 'bar', encoding: { x: { field: 'load', bin: {} } } },
  };
  for (const [query, expected] of Object.entries(cases)) {
    const { kind, text } = chartFor(query, (await run('sql cell', query))[0]);
    expect(parse(text), query).toMatchObject(expected);
    expect((await run(kind, text))[0].kind).toBe('chart');
  }
  const [lists] = await run('sql cell', 'SELECT [1]');
  expect(() => chartFor('SELECT [1]', lists)).toThrow(/no numbers/);
});

test('a plan shows the rows of each step, and only timing runs the query', async () => {
  const { session, folder } = await loaded();
  const plan = (query, isTimed) => session.connection.use({}, (db) => explain(db, query, folder, isTimed));
  const timed = await plan(
    'SELECT range % 7 AS day, count(*) FROM range(70000) WHERE range % 2 = 0 GROUP BY day',
    true,
  );
  expect(timed).toMatch(/^7 rows in [\d.]+ m?s/m);
  expect(timed).toMatch(/ms +\d+% +35,000 +FILTER/);
  expect(await plan('SELECT sum(hash(range)) FROM range(1000000000000000)', false)).toMatch(/Not run.*RANGE/s);
  expect(await plan("SELECT sum(share) FROM job_samples, 'jobs.csv'", true)).toMatch(/^1 row in.*├.*READ_CSV/ms);
  expect(await plan('SELECT count(*) FROM jobs', true)).toMatch(/count/);
  await expect(plan('FROM missing', true)).rejects.toThrow(/missing does not exist/);
});

test('of a statement that writes, only the query is timed', () => {
  const text = "CREATE TABLE t AS SELECT 1; COPY (FROM t) TO 'a.csv'; DELETE FROM t";
  expect([queryAt(text, 0).text, queryAt(text).text]).toEqual(['SELECT 1', 'FROM t']);
  expect(() => queryAt('WITH w AS (FROM t) DELETE FROM t')).toThrow(/no query/);
});

const snippets = (name) =>
  Object.values(JSON.parse(readFileSync(join(root, 'syntaxes', `${name}.snippets.json`), 'utf8'))).map(({ body }) =>
    body
      .join('\n')
      .replace(/\$\{\d:([^}]*)\}/g, '$1')
      .replaceAll('\t', '  '),
  );

test('every snippet works as it is inserted', async () => {
  const { run } = await loaded();
  for (const text of snippets('sql')) await run('sql cell', text);
  for (const text of snippets('chart')) expect((await run('yaml chart', text))[0].kind).toBe('chart');
  expect(await open().underlined(...snippets('step').map(step))).toEqual([]);
});
