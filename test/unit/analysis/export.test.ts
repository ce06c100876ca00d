import { mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { jobSamplesLayout } from '../../../src/analysis/export/layout';
import { writePartsLocally } from '../../../src/analysis/export/local';
import { createJoin } from '../../../src/analysis/join/join';
import { joinOptions } from '../../../src/notebook/steps/options';
import { loadTrace } from '../../../src/traces/load';
import { startCli } from '../../support/cli';
import { openSession } from '../../support/session';

/** Nodes n0, n1, ... with `ticks` samples each, and jobs that overlap on them. `parts` arranges the samples. */
async function trace({ nodes, ticks, parts = 1, part = '0', order = 'node, timestamp', year = 2023 }, options = {}) {
  const session = await openSession({}, options);
  mkdirSync(join(session.folder, 'samples.parquet'));
  const time = (seconds) => `TIMESTAMP '${year}-12-31 20:00:00' + to_seconds(${seconds})`;
  const copies = Array.from(
    { length: parts },
    (_, index) =>
      `COPY (SELECT node, timestamp, power FROM given WHERE ${part} = ${index} ORDER BY ${order}) TO 'samples.parquet/part-${String(index).padStart(4, '0')}.parquet'`,
  );
  await session.run(
    'sql cell',
    `
    CREATE TABLE given AS SELECT n, tick, 'n' || n AS node, ${time('tick * 30')} AS timestamp, n * ${ticks} + tick AS power FROM range(${nodes}) a(n), range(${ticks}) b(tick);
    CREATE TABLE log AS SELECT id AS job_id, ${time(`hash(id, 1) % ${ticks * 30}`)} AS start, start + to_seconds(hash(id, 2) % ${ticks * 6}) AS "end", 'n' || id % ${nodes} AS nodes
      FROM range(${nodes * 12}) t(id);
    COPY log TO 'jobs.parquet'; ${copies.join(';')};
    CREATE VIEW expected AS SELECT row_number() OVER (ORDER BY node, timestamp, start, job_id) AS place, power, job_id::VARCHAR AS job_id
      FROM given JOIN log ON node = nodes AND timestamp >= start AND timestamp < "end"`,
  );
  const expectRight = async (folder) => {
    const [counts] = await session.rows(`
      WITH found AS (SELECT row_number() OVER () AS place, power, job_id FROM '${join(session.folder, folder)}/part-*.parquet')
      SELECT count(*) AS joined, count(*) FILTER (found IS DISTINCT FROM expected) AS wrong FROM found FULL JOIN expected USING (place)`);
    expect(counts.joined).toBeGreaterThan(0);
    expect(counts.wrong).toBe(0);
  };
  return { ...session, expectRight };
}

describe('parts come out complete and in order', () => {
  const WRITE = 'Writing the joined rows';
  const REGROUP = 'Regrouping samples by node';
  test.each([
    [
      'by node, nodes scattered over files',
      { nodes: 12, ticks: 9000, parts: 4, part: 'hash(node) % 4' },
      30_000,
      [WRITE],
    ],
    [
      'by node, with a node over several files and parts',
      { nodes: 2, ticks: 60_000, parts: 6, part: 'n * 3 + tick // 20_000' },
      25_000,
      [WRITE],
    ],
    ['by node, but backwards in time', { nodes: 6, ticks: 9000, order: 'node, timestamp DESC' }, 20_000, [WRITE]],
    ['by time, small', { nodes: 12, ticks: 3000, parts: 2, part: 'tick // 1500', order: 'timestamp' }, 20_000, [WRITE]],
    [
      'by time, from before 1970',
      { nodes: 30, ticks: 6000, parts: 3, part: 'tick // 2000', order: 'timestamp', year: 1969 },
      15_000,
      [REGROUP, WRITE],
    ],
    [
      'shuffled, with big nodes',
      { nodes: 14, ticks: 22_000, order: 'hash(power)' },
      8000,
      [REGROUP, `${REGROUP}, again`, WRITE],
    ],
  ])('from samples %s', async (_, shape, budget, stages) => {
    const { session, folder, expectRight } = await trace(shape);
    mkdirSync(join(folder, 'out'));
    const seen = new Set();
    await session.connection.use(
      { onProgress: ({ message, fraction }) => fraction === 1 && seen.add(message) },
      async (db) => {
        const loaded = await loadTrace(db, {
          paths: ['jobs.parquet', 'samples.parquet'].map((name) => ({ path: join(folder, name) })),
        });
        const joined = await createJoin(db, joinOptions(null), loaded);

        const layout = jobSamplesLayout(joined);

        await writePartsLocally(
          db,
          { layout, join: joined, files: loaded.sampleFiles, folder: join(folder, 'out'), finished: [] },
          budget,
        );
      },
    );
    expect([...seen].filter((message) => /^(Regrouping|Writing)/.test(message))).toEqual(stages);
    expect(readdirSync(join(folder, 'out')).length).toBeGreaterThan(1);
    await expectRight('out');
  });

  test('with repeated samples', async () => {
    const { step, shown } = await openSession({
      'jobs.csv':
        'job_id,start,end,nodes\n1,2024-01-01 11:00,2024-01-01 13:00,a\n2,2024-01-01 10:00,2024-01-01 13:00,a',
      'samples.csv': 'node,time,power\na,2024-01-01 12:00,1\na,2024-01-01 12:00,2',
    });
    await step('load: .\nexport: out');
    expect((await shown("SELECT job_id FROM 'out/*.parquet'")).flat()).toEqual(['2', '2', '1', '1']);
  });

  test('with nothing to join, the columns are still there', async () => {
    const { step, shown } = await openSession({
      'jobs.csv': 'job_id,start,end,nodes\n',
      'samples.csv': 'node,time,power\na,2024-01-01 12:00,1',
    });
    await step('load: .\nexport: out');
    expect(await shown("SELECT count(power), count(job_id) FROM 'out/*.parquet'")).toEqual([['0', '0']]);
  });
});

describe('the folder', () => {
  const SMALL = { nodes: 2, ticks: 100 };
  const LOAD = 'load: [jobs.parquet, samples.parquet]';

  test('replaces an earlier export, and keeps its hidden files', async () => {
    const { step, folder, expectRight } = await trace(SMALL);
    await step(`${LOAD}\njoin: published\nexport: deep/out`);
    writeFileSync(join(folder, 'deep/out/.gitignore'), '*');
    await step(`${LOAD}\nexport: deep/out`);
    await expectRight('deep/out');
    expect(readdirSync(join(folder, 'deep'))).toEqual(['out']);
    expect(readFileSync(join(folder, 'deep/out/.gitignore'), 'utf8')).toBe('*');
  });

  test("is never a place that holds someone else's files", async () => {
    const { step, folder } = await trace(SMALL);
    await step(`${LOAD}\nexport: out`);
    writeFileSync(join(folder, 'out/notes.txt'), 'mine');
    const before = readdirSync(folder, { recursive: true });
    await expect(step('export: out')).rejects.toThrow('holds notes.txt');
    await expect(step('export: .')).rejects.toThrow('or holds one');
    await expect(step('export: out/notes.txt')).rejects.toThrow('is a file');
    await expect(step('export: samples.parquet')).rejects.toThrow('one of the loaded inputs');
    expect(readdirSync(folder, { recursive: true })).toEqual(before);
  });

  // Little memory makes for small parts.
  const LARGE = [{ nodes: 12, ticks: 100_000 }, { limits: { memory: '100MB', threads: 1 } }];
  const finishedParts = (folder) =>
    readdirSync(join(folder, '.out.partial')).filter((name) => name.endsWith('.parquet'));

  async function interrupt(step) {
    const controller = new AbortController();
    const onProgress = ({ message, fraction }) =>
      message?.startsWith('Writing') && fraction > 0.4 && controller.abort();
    await expect(step('export: out', { signal: controller.signal, onProgress })).rejects.toMatchObject({
      name: 'AbortError',
    });
  }

  test('appears only when whole; a stopped export resumes from its sound parts, unless the input has changed', async () => {
    const { step, folder, expectRight } = await trace(...LARGE);
    await step(LOAD);
    await interrupt(step);
    expect(readdirSync(folder)).not.toContain('out');
    const [damaged, kept] = finishedParts(folder);
    truncateSync(join(folder, '.out.partial', damaged), 100);
    const { ino } = statSync(join(folder, '.out.partial', kept));
    expect((await step('export: out'))[0].text).toContain('interrupted export');
    expect(statSync(join(folder, 'out', kept)).ino).toBe(ino);
    await expectRight('out');

    await interrupt(step);
    await expectRight('out');
    writeFileSync(join(folder, 'jobs.parquet'), readFileSync(join(folder, 'jobs.parquet')));
    expect((await step(`${LOAD}\nexport: out`)).map(({ text }) => text).join()).not.toContain('interrupted export');
  });

  test('is locked while a process writes it, and resumes after that process is killed', async () => {
    const { step, folder, expectRight } = await trace(...LARGE);
    await step(LOAD);
    const { child, ended } = startCli(
      'integrate jobs.parquet samples.parquet --out out --memory 100MB --threads 1 --scratch scratch'.split(' '),
      { cwd: folder },
    );
    await expect.poll(() => finishedParts(folder).length, { timeout: 60_000, interval: 5 }).toBeGreaterThan(0);
    child.kill('SIGSTOP');
    await expect(step('export: out'))
      .rejects.toThrow('under way')
      .finally(() => child.kill('SIGKILL'));
    await ended;
    expect((await step('export: out'))[0].text).toContain('interrupted export');
    await expectRight('out');
  });
});
