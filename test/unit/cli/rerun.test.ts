import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { cli, startCli } from '../../support/cli';
import { root, tempFolder } from '../../support/files';

const sql = (text) => `\`\`\`sql cell\n${text}\n\`\`\`\n`;
const step = (text) => `\`\`\`yaml step\n${text}\n\`\`\`\n`;
const posixTest = test.skipIf(process.platform === 'win32');

function notebook(cells, files = {}) {
  const folder = tempFolder({ 'n.hpcnb': cells.join('\n'), ...files });
  const [path, shelf] = [join(folder, 'n.hpcnb'), join(folder, '.hpcnb-cache/checkpoints')];
  return {
    folder,
    path,
    kept: () => (existsSync(shelf) ? readdirSync(shelf) : []),
    run: (...args) => cli(['run', path, ...args]),
    write: (name, text) => (writeFileSync(join(folder, name), text), utimesSync(join(folder, name), 1e9, 1e9)),
  };
}

/** Its sum is 0 + 1 + ... + (rows - 1). */
const counting = (rows) => [
  sql(`CREATE TABLE t AS SELECT range AS n, md5(range::TEXT) AS noise FROM range(${rows})`),
  step('checkpoint: t'),
  sql('SELECT sum(n) FROM t'),
];

test('a second run reuses what is unchanged, but writes its files and draws its random numbers again', async () => {
  const { folder, run, write, kept } = notebook([
    sql("CREATE TABLE t AS SELECT 10 * x AS x FROM 'n.csv'"),
    step('checkpoint: t'),
    sql('FROM t'),
    sql("COPY t TO 'out.csv'"),
    sql('SELECT uuid()'),
  ]);
  write('n.csv', 'x\n1\n');
  const first = await run();
  write('out.csv', 'gone');
  const second = await run();
  expect([first.stdout, second.stdout]).toEqual(Array(2).fill(expect.stringContaining(' x\n10\n')));
  expect(second.stdout).not.toBe(first.stdout);
  expect(second.stderr).toMatch(/Reused what \d cells showed/);
  expect(readFileSync(join(folder, 'out.csv'), 'utf8')).toBe('x\n10\n');

  write('n.csv', 'x\n2\n');
  expect((await run()).stdout).toContain(' x\n20\n');
  expect((await cli(['clear', folder])).status).toBe(0);
  expect(kept()).toEqual([]);
});

test('a kill while a checkpoint is written leaves none, and two runs then share the folder', async () => {
  const { path, run, kept } = notebook(counting(600_000));
  const { child, ended } = startCli(['run', path]);
  await vi.waitUntil(() => kept().length > 0, { interval: 2, timeout: 60_000 });
  child.kill('SIGKILL');
  await ended;
  expect(kept()).toEqual([expect.stringMatching(/\.draft$/)]);

  for (const { stdout, stderr } of await Promise.all([run(), run()])) {
    expect(stdout).toContain('179999700000');
    expect(stderr).not.toContain('not kept');
  }
  expect(kept()).toContainEqual(expect.stringMatching(/\.parquet$/));
});

posixTest('with no room for a checkpoint, the run says so and goes on', () => {
  const { path, kept } = notebook(counting(100_000));
  // A limit on the size of files fails a write as a full disk does.
  const args = ['-c', 'ulimit -f 200; exec "$@"', 'sh', process.execPath, join(root, 'dist/cli.js'), 'run', path];
  expect(spawnSync('sh', args, { encoding: 'utf8' })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('4999950000'),
    stderr: expect.stringMatching(/t was not kept: .*too large/),
  });
  expect(kept()).toEqual([]);
});

posixTest('in a read-only folder, the run says so and goes on', async ({ skip }) => {
  // Root may write anywhere.
  const user = process.getuid() === 0 ? { uid: 65534 } : {};
  skip(
    spawnSync(process.execPath, [join(root, 'dist/cli.js'), '--version'], user).status !== 0,
    'only root can read the build',
  );
  const { folder, path } = notebook(counting(10));
  chmodSync(folder, 0o555);
  const ran = await cli(['run', path], user);
  chmodSync(folder, 0o755);
  expect(ran).toMatchObject({ status: 0, stdout: expect.stringContaining('45') });
  expect(ran.stderr).toMatch(/t was not kept: EACCES[^]*This run was not recorded/);
});

test('--verify passes a sum in another order, and names the first cell that differs', async () => {
  const { folder, run, write } = notebook([
    step('params: {power: 1}'),
    sql("SELECT k, list_sum(list(x ** $power)), [list_sum(list(x))] FROM 'n.csv' GROUP BY k"),
    step('assert: true'),
    sql("SELECT count(*) FROM 'n.csv'"),
  ]);
  const report = join(folder, 'report.html');
  write('n.csv', 'k,x\na,0.1\na,0.2\na,0.3\nb,1e12\n');
  const first = await run('--param', 'power=3', '--set', 'properties=spark.key=hush', '--html', report);
  expect(readFileSync(report, 'utf8')).not.toContain('key=hush');
  const record = JSON.parse(readFileSync(join(folder, '.hpcnb-cache/runs/n.hpcnb.json'), 'utf8'));
  expect(record).toMatchObject({ parameters: { power: 3 }, inputs: [{ path: join(folder, 'n.csv'), bytes: 29 }] });

  write('n.csv', 'k,x\nb,1e12\na,0.3\na,0.2\na,0.1\n');
  const reordered = await run('--verify');
  expect(reordered).toMatchObject({ status: 0, stderr: expect.stringContaining('Verified') });
  expect([first.stdout, reordered.stdout]).toEqual([
    expect.stringContaining('[0.6000000000000001]'),
    expect.stringContaining('[0.6]'),
  ]);

  write('n.csv', 'k,x\nb,1e12\na,0.3\na,0.2\na,0.1\na,0.000001\n');
  const changed = await run('--verify', '--record', report);
  expect(changed.status).toBe(1);
  expect(changed.stderr).toMatch(
    /n\.hpcnb:6: This cell differs from the record in the numbers of output 1.*\n.*n\.csv/,
  );
});

test("--verify compares only the tables of another version's record", async () => {
  const { folder, run, write } = notebook([step('load: n.csv'), sql('SELECT count(*) FROM jobs')]);
  const jobs = 'job_id,start,end,nodes\n7,1700000000,1700000060,n1\n';
  write('n.csv', jobs);
  await run();
  const path = join(folder, '.hpcnb-cache/runs/n.hpcnb.json');
  const record = JSON.parse(readFileSync(path, 'utf8'));
  record.cells[0].outputs.push({ kind: 'note', hash: 'other words', sums: [], count: 0 });
  write('same.json', JSON.stringify(record));
  write('old.json', JSON.stringify({ ...record, versions: { hpcnb: '0.1.0' } }));
  const verify = (name) => run('--verify', '--record', join(folder, name));
  expect((await verify('same.json')).status).toBe(1);
  expect(await verify('old.json')).toMatchObject({ status: 0, stderr: expect.stringContaining('only tables') });
  write('n.csv', `${jobs}8,1700000000,1700000060,n1\n`);
  expect((await verify('old.json')).status).toBe(1);
});

test('--verify reads all of a large table or says so, and takes no earlier output for that of a failed run', async () => {
  const { run, write } = notebook([
    step("assert: SELECT x > 0 FROM 'n.csv'"),
    sql("SELECT range + if(range = 299999, (FROM 'n.csv'), 0) FROM range(300000)"),
    sql('BEGIN; FROM range(900000); COMMIT'),
    ...counting(1),
  ]);
  write('n.csv', 'x\n1\n');
  await run();
  expect((await run('--verify')).stderr).toMatch(/Verified.*\n\S*n\.hpcnb:10: The record has only the first 100 rows/);
  expect(await run('--verify', '--every-row')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('n.hpcnb:10: The record has only'),
  });
  write('n.csv', 'x\n2\n');
  expect((await run('--verify')).stderr).toContain('n.hpcnb:6: This cell differs');
  write('n.csv', 'x\n0\n');
  await run();
  write('n.csv', 'x\n1\n');
  expect((await run('--verify')).stderr).toContain('n.hpcnb:2: This cell is not in the record');
});

test('a failed assertion fails the run at its place, and so does one that is NULL', async () => {
  const { run } = notebook([
    step('params: {least: {type: integer}}'),
    step('assert:\n  - 1 < 2\n  - {that: SELECT count(*) >= $least FROM range(3), message: too few rows}'),
  ]);
  expect(await run('--param', 'least=3')).toMatchObject({ status: 0, stderr: '2 assertions held.\n' });
  expect(await run('--param', 'least=4')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('n.hpcnb:8:5: The assertion failed: too few rows'),
  });
  expect((await run()).stderr).toContain('failed, since it is NULL');
});
