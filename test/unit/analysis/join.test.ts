import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tempFolder } from '../../support/files';
import { openSession } from '../../support/session';
import { expectedJoin, randomTrace, sum, traceFiles } from '../../support/traces';

const JOINED = 'SELECT node, epoch(timestamp) AS time, job_id, power, jobs_on_node, share';
const closeShares = (rows) => rows.map((row) => ({ ...row, share: expect.closeTo(row.share, 7) }));

test.each(['default', 'published'])(
  'the %s rule agrees with brute force, in every view and in an export',
  async (rule) => {
    const { step, rows } = await openSession();
    const property = fc.asyncProperty(randomTrace, async (trace) => {
      const folder = tempFolder(traceFiles(trace));
      await step({ load: folder, join: rule, export: `${folder}/out` });
      const expected = expectedJoin(trace, rule === 'published');

      expect(await rows(`${JOINED} FROM job_samples ORDER BY node, timestamp, start_time, run_id`)).toEqual(
        closeShares(expected),
      );
      expect(await rows(`${JOINED} FROM '${folder}/out/*.parquet'`)).toEqual(closeShares(expected));
      // Without shares the view takes another path.
      expect(
        await rows(
          'SELECT node, epoch(timestamp) AS time, job_id FROM job_samples ORDER BY node, timestamp, start_time, run_id',
        ),
      ).toEqual(expected.map(({ node, time, job_id }) => ({ node, time, job_id })));

      expect(await rows('SELECT job_id, samples, power_mean, power_max FROM job_summary ORDER BY run_id')).toEqual(
        trace.jobs.map(({ id }) => {
          const own = expected.filter(({ job_id }) => job_id === id);
          const powers = own.flatMap(({ power }) => power ?? []);
          return {
            job_id: id,
            samples: own.length,
            power_mean: powers.length > 0 ? expect.closeTo(sum(powers) / powers.length, 9) : null,
            power_max: powers.length > 0 ? Math.max(...powers) : null,
          };
        }),
      );

      const report = await rows('FROM join_report');
      const count = (subject, finding) =>
        sum(
          report
            .filter((row) => row.subject === subject && (!finding || row.finding === finding))
            .map((row) => row.count),
        );
      expect([count('jobs'), count('samples')]).toEqual([trace.jobs.length, trace.samples.length]);
      expect(count('jobs', 'matched')).toBe(new Set(expected.map(({ job_id }) => job_id)).size);
      expect(count('samples', 'matched')).toBe(new Set(expected.map(({ node, time }) => `${node} ${time}`)).size);
    });
    await fc.assert(property, { seed: 7, numRuns: 12 });
  },
);

test.each(['cores', 'equal'])('shares by %s are right on a node that hundreds of jobs share', async (split) => {
  const trace = {
    jobs: Array.from({ length: 700 }, (_, i) => ({
      id: `${i + 1}`,
      state: 'COMPLETED',
      start: 1e9 + i,
      end: 1e9 + 3000 + 2 * i,
      nodes: ['n1'],
      cores: 1 + (i % 3),
    })),
    samples: [0, 350, 3500, 9000].map((offset) => ({ node: 'n1', time: 1e9 + offset, power: 100 })),
  };
  const { step, rows } = await openSession(traceFiles(trace));
  await step({ load: '.', join: { split } });
  const expected = expectedJoin(trace).map((row) =>
    split === 'equal' ? { ...row, share: 1 / row.jobs_on_node } : row,
  );

  expect(await rows(`${JOINED} FROM job_samples ORDER BY timestamp, run_id`)).toEqual(closeShares(expected));
  // Cut at each other's starts and ends, the jobs would make half a million pieces.
  expect(await rows('SELECT count(*) AS n FROM hpcnb.shared_spans')).toEqual([{ n: expected.length }]);
});

const SAMPLES = [
  'node,time,load',
  ...['a', 'idle'].flatMap((node) => [0, 1, 2, 3].map((minute) => `${node},2024-01-01 12:0${minute}:00,1`)),
  'a,,1',
].join('\n');

test('the report gives each unmatched job its reason', async () => {
  const jobs = {
    matched: 'COMPLETED,12:00:00,12:01:00,a',
    'between two samples': 'COMPLETED,12:01:10,12:01:50,a',
    'outside the window': 'COMPLETED,11:00:00,12:00:00,a',
    'node without telemetry': 'COMPLETED,12:00:00,12:02:00,dark',
    'never ran': 'CANCELLED,12:00:00,12:00:00,None assigned',
    'no nodes listed': 'COMPLETED,12:00:00,12:02:00,',
    'no end time': 'FAILED,12:00:00,,a',
    'ends before it starts': 'FAILED,12:02:00,12:01:00,a',
  };
  const lines = Object.entries(jobs).map(([id, rest]) => `${id},${rest.replace(/\d\d:\d\d:\d\d/g, '2024-01-01 $&')}`);
  const { step, shown } = await openSession({
    'jobs.csv': ['job_id,state,start,end,nodes', ...lines].join('\n'),
    'samples.csv': SAMPLES,
  });
  await step('load: .');
  expect(Object.fromEntries(await shown('SELECT job_id, finding FROM job_matches'))).toEqual(
    Object.fromEntries(Object.keys(jobs).map((id) => [id, id])),
  );
  expect(await shown("SELECT subject, finding, count FROM join_report WHERE subject IN ('nodes', 'samples')")).toEqual([
    ['nodes', 'on both sides', '1'],
    ['nodes', 'jobs only', '1'],
    ['nodes', 'samples only', '1'],
    ['samples', 'matched', '1'],
    ['samples', 'idle', '7'],
    ['samples', 'no node or time', '1'],
  ]);
  expect(await shown("SELECT detail FROM join_report WHERE finding = 'clock'")).toEqual([
    [expect.stringContaining('share one clock')],
  ]);
});

test('a running job takes samples up to its start plus elapsed, or to the end where that is unknown', async () => {
  const sacct = [
    'JobID|State|Start|End|Elapsed|NodeList',
    '1|RUNNING|2024-01-01T12:00:00|Unknown|00:01:30|a',
    '2|RUNNING|2019-01-01T12:00:00|Unknown||a',
    '3|RUNNING|2023-12-31T12:00:00|Unknown|1-00:00:30|a',
  ];
  const { step, shown } = await openSession({ 'jobs.txt': sacct.join('\n'), 'samples.csv': SAMPLES });
  await step('load: [jobs.txt, samples.csv]');
  expect(await shown('SELECT job_id, samples FROM job_summary ORDER BY 1')).toEqual([
    ['1', '2'],
    ['2', '4'],
    ['3', '1'],
  ]);
});

test('the join is a hash join, and leaves out the work for columns that are not named', async () => {
  const { step, rows } = await openSession({
    'jobs.csv': 'job_id,start,end,nodes\n1,2024-01-01 12:00,2024-01-01 12:02,a',
    'samples.csv': SAMPLES.replace('load', 'power'),
  });
  await step('load: .');
  for (const query of ['SELECT job_id, power FROM job_samples', 'SELECT job_id, power_mean FROM job_summary']) {
    const plan = JSON.stringify(await rows(`EXPLAIN (FORMAT json) ${query}`));
    expect(plan).toContain('HASH_JOIN');
    expect(plan).not.toMatch(/NESTED_LOOP|IE_JOIN|PIECEWISE|CROSS_PRODUCT|WINDOW/);
    await rows(query);
  }
  const filled =
    'SELECT (SELECT count(*) FROM hpcnb.shares) AS shares, (SELECT count(*) FROM hpcnb.job_energy) AS energy';
  expect(await rows(filled)).toEqual([{ shares: 0, energy: 0 }]);
  await rows('SELECT share FROM job_samples');
  expect(await rows(filled)).toEqual([{ shares: 1, energy: 0 }]);
});

test('costly columns are right through views, transactions and a new rule', async () => {
  const jobs =
    'job_id,start,end,nodes,cores\n1,2024-01-01 12:00,2024-01-01 12:02,a,3\n2,2024-01-01 12:00,2024-01-01 12:02,a,1';
  const { step, shown, run } = await openSession({ 'jobs.csv': jobs, 'samples.csv': SAMPLES });
  await step('load: .');
  const largest = 'SELECT max(part) FROM parts';
  await run('sql cell', 'CREATE VIEW parts AS SELECT share AS part FROM job_samples');
  expect(await shown(`BEGIN; ${largest}; ROLLBACK`)).toEqual([['0.75']]);
  expect(await shown(largest)).toEqual([['0.75']]);
  await step('join: {split: equal}');
  expect(await shown(largest)).toEqual([['0.5']]);
});
