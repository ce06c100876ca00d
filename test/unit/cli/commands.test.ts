import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, startCli } from '../../support/cli';
import { tempFolder } from '../../support/files';

const JOBS = 'job_id,start,end,node\n7,2024-03-04 00:00:00,2024-03-04 03:00:00,n1\n';
const cell = (kind, text) => `\`\`\`${kind}\n${text}\n\`\`\`\n\n`;

test("query prints the last statement's rows and nothing else", async () => {
  const sql = "-- a comment\nCREATE TABLE t AS SELECT 'a,b' AS x, NULL AS y; SELECT 0; FROM t;";
  expect(await cli(['query', sql])).toEqual({ status: 0, stdout: 'x,y\n"a,b",\n', stderr: '' });
});

test('query ends quietly when its reader has had enough', async () => {
  const { child, ended } = startCli(['query', 'FROM range(10_000_000_000)']);
  await once(child.stdout, 'data');
  child.stdout.destroy();
  expect(await ended).toMatchObject({ status: 0, stderr: '' });
});

test.each([
  ['SIGINT', 130],
  ['SIGHUP', 129],
])('%s stops a query and removes its scratch files', async (signal, status) => {
  const scratch = tempFolder();
  const { child, ended } = startCli([
    'query',
    'SELECT max(hash(range)) FROM range(1_000_000_000_000)',
    '--scratch',
    scratch,
  ]);
  await expect.poll(() => readdirSync(scratch), { timeout: 30_000 }).toHaveLength(1);
  child.kill(signal);
  expect(await ended).toMatchObject({ status, stdout: '' });
  expect(readdirSync(scratch)).toEqual([]);
});

test.each([
  ['as a path', ['SELECT job_id FROM jobs', '/dev/stdin']],
  ['in SQL', ["SELECT job_id FROM read_csv('/dev/stdin')"]],
])('piped input is read whole, %s', async (_, operands) => {
  const { child, ended } = startCli(['query', ...operands]);
  child.stdin.end(JOBS);
  expect(await ended).toMatchObject({ status: 0, stdout: 'job_id\n7\n' });
});

test.each([
  ['load', cell('yaml step', 'load: /dev/stdin') + cell('sql cell', 'SELECT node FROM allocations')],
  ['SQL', cell('sql cell', "FROM read_csv('/dev/stdin') LIMIT 0") + cell('sql cell', "FROM read_csv('/dev/stdin')")],
])("a notebook's %s reads piped input whole", async (_, text) => {
  const { child, ended } = startCli(['run', join(tempFolder({ 'a.hpcnb': text }), 'a.hpcnb')]);
  child.stdin.end(JOBS);
  expect(await ended).toMatchObject({ status: 0, stdout: expect.stringMatching(/\bn1\n/) });
});

test.skipIf(process.platform === 'win32').each([
  [['check', 'jobs.csv'], ': 1 row'],
  [['query', "SELECT job_id FROM 'jobs.csv'"], 'job_id\n7\n'],
])('%s reads a named pipe whole', async (args, expected) => {
  const cwd = tempFolder();
  execFileSync('mkfifo', ['jobs.csv'], { cwd });
  const [ended] = await Promise.all([cli(args, { cwd }), writeFile(join(cwd, 'jobs.csv'), JOBS)]);
  expect(ended).toMatchObject({ status: 0, stdout: expect.stringContaining(expected) });
});

test('query closes a database file that it attached, so that the file alone holds its tables', async () => {
  const folder = tempFolder();
  const attach = `ATTACH '${join(folder, 'kept.duckdb')}' AS kept`;
  await cli(['query', `${attach}; CREATE TABLE kept.t AS SELECT 7 AS n`]);
  expect(readdirSync(folder)).toEqual(['kept.duckdb']);
  expect((await cli(['query', `${attach}; FROM kept.t`])).stdout).toBe('n\n7\n');
});

test('limits reach DuckDB', async () => {
  const sql = "SELECT current_setting('threads') AS threads, current_setting('memory_limit') AS memory";
  expect((await cli(['query', sql, '--threads', '3', '--memory', '1.5GiB'])).stdout).toBe(
    'threads,memory\n3,1.5 GiB\n',
  );
});

test.each([
  [[], 'hpcnb run NOTEBOOK'],
  [['merge'], 'There is no command "merge"'],
  [['integrate', 'a.csv'], '--out DIR'],
  [['query', 'SELECT 1', '--out', 'x'], 'does not take --out'],
  [['query', 'SELECT 1', '--set', 'zone=UTC'], 'There is no option "zone"'],
  [['query', 'SELECT 1', '--memory', '4'], 'with a unit'],
  [['query', 'SELECT 1,\n  missing'], 'SQL:2:3: Referenced column "missing"'],
  [['run', 'absent.hpcnb'], 'absent.hpcnb cannot be read'],
])('%j fails and says why', async (args, message) => {
  const { status, stdout, stderr } = await cli(args);
  expect([status > 0, stdout]).toEqual([true, '']);
  expect(stderr).toContain(message);
});

test('run takes parameters, works beside the notebook, and leaves it as it was', async () => {
  const text = (
    cell('yaml step', 'params: {n: 1}') + cell('sql cell', "COPY (SELECT $n + 1 AS x) TO 'x.csv'; FROM 'x.csv'")
  ).replaceAll('\n', '\r\n');
  const folder = tempFolder({ 'sub/n.hpcnb': text });
  expect(await cli(['run', 'sub/n.hpcnb', '--param', 'n=41'], { cwd: folder })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('42'),
  });
  expect(readdirSync(join(folder, 'sub'))).toEqual(['.hpcnb-cache', 'n.hpcnb', 'x.csv']);
  expect(readFileSync(join(folder, 'sub/n.hpcnb'), 'utf8')).toBe(text);
  expect((await cli(['run', 'sub/n.hpcnb', '--param', 'm=1'], { cwd: folder })).stderr).toContain('no parameter "m"');
  expect((await cli(['run', 'sub/n.hpcnb', '--param', 'n=x'], { cwd: folder })).stderr).toContain('n is a number');
});

test("run stops at a failed cell and names the file's line", async () => {
  const folder = tempFolder({
    'n.hpcnb': `# Title\n\n${cell('sql cell', 'SELECT 1;\nSELECT missing')}${cell('sql cell', "SELECT 'later'")}`,
  });
  const { status, stdout, stderr } = await cli(['run', 'n.hpcnb'], { cwd: folder });
  expect(status).toBe(1);
  expect(stderr).toContain('n.hpcnb:5:8: Referenced column "missing"');
  expect(stdout).not.toContain('later');
});
