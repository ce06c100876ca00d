import fc from 'fast-check';
import { expect, test } from 'vitest';
import { textList } from '../../../src/engine/sql';
import { defineIntervalSets } from '../../../src/traces/batsim/intervals';
import { groupRuns } from '../../../src/traces/batsim/runs';
import { intervalText } from '../../support/batsimRun';
import { openRunner } from '../../support/database';
import { loaded } from './support';

const HEADER =
  'jobID,submission_time,requested_number_of_processors,execution_time,waiting_time,allocated_processors\n';

function hostsOf(text) {
  const items = text
    .split(' ')
    .filter(Boolean)
    .map((item) => /^(\d{1,9})(?:-(\d{1,9}))?$/.exec(item));
  if (items.includes(null)) return null;
  const ranges = items.map(([, low, high = low]) => [Number(low), Number(high)]);
  if (ranges.some(([low, high]) => high < low) || ranges.reduce((size, [low, high]) => size + high - low + 1, 0) > 1e6)
    return null;
  const hosts = ranges.flatMap(([low, high]) => Array.from({ length: high - low + 1 }, (_, index) => low + index));
  return [...new Set(hosts)].sort((a, b) => a - b);
}

test('random text is refused, or read as the union of its ranges and written canonically', async () => {
  const db = await openRunner();
  await db.run('CREATE SCHEMA hpcnb');
  await defineIntervalSets(db);
  const id = fc.nat(30);
  const item = fc.oneof(
    id.map(String),
    fc.tuple(id, fc.nat(4)).map(([low, more]) => `${low}-${low + more}`),
  );
  const piece = fc.constantFrom('0', '7 ', '12', '-', '-', ' ', ' ', ',', 'a', '.', '+', '\n', "'", '٣', '999999999');
  const texts = fc.sample(
    fc.oneof(
      fc.array(item).map((items) => items.join(' ')),
      fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join('')),
    ),
    { seed: 6, numRuns: 2000, examples: ['0-999999999', '6 2-2 1-3'] },
  );
  const rows = await db.rows(`SELECT *, interval_set(hosts) AS canonical FROM (
    SELECT text, CASE WHEN hpcnb.interval_problem(text) IS NULL THEN expand_intervals(text) END AS hosts
    FROM unnest(${textList(texts)}) given(text))`);
  expect(rows).toEqual(
    texts.map((text) => ({ text, hosts: hostsOf(text), canonical: hostsOf(text) && intervalText(hostsOf(text)) })),
  );
  await expect(db.run("SELECT expand_intervals('0-1000000')")).rejects.toThrow('more than 1,000,000 hosts');
});

test.for([
  ['2,0,1,5,0,3-1', /out_jobs.csv, line 4, column allocated_\w+ holds "3-1", which has a range that runs backwards/],
  ['2,0,1,5,0,0-999999999', /line 4, .* names more than 1,000,000 hosts/],
  ['2,soon,1,5,0,1', /line 4, column submission_time holds "soon"/],
  ['2,,1,5,0,1', /line 4, column job_id holds "2", which has no submission_time/],
  ['Total,0,1,5,0,0', /line 4, .* is a row of totals/],
  [Array(201).fill('2,0,1,5,0,1-1000000').join('\n'), /the limit is 200,000,000/],
])('a bad row is refused with its place: %#', async ([row, message]) => {
  await expect(loaded({ 'out_jobs.csv': `${HEADER}1,0,1,5,0,0\n\n${row}\n` })).rejects.toThrow(message);
});

test('an export of jobs with no submission loads again', async () => {
  const { shown, step } = await loaded({ 'log.csv': 'job_id,start,end,node\n1,1700000000,1700000030,n1\n' });
  await step({ export: { format: 'batsim', to: 'out' } });
  await step('load: out');
  expect(await shown('SELECT makespan, mean_waiting_time FROM scheduler_monitor')).toEqual([['30.0', null]]);
});

test('an export of jobs that hold their hosts in turn loads again to the same hours', async () => {
  const { shown, step } = await loaded({
    'batch_instance.csv': [
      'ins_1,M1,j_1,1,Terminated,10,20,m_1,1,1,,,,',
      'ins_2,M1,j_1,1,Terminated,20,50,m_2,1,1,,,,',
      'ins_3,M1,j_2,1,Running,30,45,m_1,1,1,,,,',
    ].join('\n'),
  });
  const hours = 'SELECT time_computing, time_idle FROM host_monitor';
  expect(await shown(hours)).toEqual([['55.0', '45.0']]);
  await step({ export: { format: 'batsim', to: 'out' } });
  await step('load: out');
  expect(await shown(hours)).toEqual([['55.0', '45.0']]);
});

test("a job's energy is Batsim's figure, unless it shared a host", async () => {
  const jobs = ['1,0,2,10,0,0-1,7200', '2,0,1,10,10,1,3600', '3,0,2,30,0,2-3,900', '4,0,1,5,20,3,90', '5,0,1,5,0,4,-1'];
  const { shown, step, session } = await loaded({ 'jobs.csv': `${HEADER.trim()},consumed_energy\n${jobs.join('\n')}` });
  const [{ id }] = await step('explore: {}');
  expect(await session.handlers.explorerEnergy({ id, run: 1 }, new AbortController().signal)).toMatchObject({
    energy_kwh: 0.002,
  });
  expect((await shown('SELECT energy_kwh FROM job_summary ORDER BY job_id')).flat()).toEqual([
    '0.002',
    '0.001',
    null,
    null,
    null,
  ]);
});

test('an empty prefix is found, one run keeps its host numbers, and times show as elapsed', async () => {
  const { shown, step, session } = await loaded({ '_jobs.csv': `${HEADER}0#2,60,2,90000.5,30,7 3\n` });
  expect(
    await shown(
      'SELECT job_id, host_list, start_time, end_time, node FROM jobs JOIN (SELECT run_id, node FROM allocations) USING (run_id) ORDER BY node',
    ),
  ).toEqual(['3', '7'].map((node) => ['0#2', '[3,7]', '00:01:30', '1d 01:01:30.5', node]));
  const [{ id, frame }] = await step('explore: {from: 1h, to: "02:00:00"}');
  expect(frame).toMatchObject({ view: { time: [3_600_000, 7_200_000] }, figure: { elapsed: true } });
  const { record } = await session.handlers.explorerDetail(
    { id, view: frame.view, subject: { run: 1 } },
    new AbortController().signal,
  );
  expect(Object.fromEntries(record)).toMatchObject({ submit_time: '00:01:00' });
});

test('a job with no runtime has no slowdown, unless Batsim has given it one', async () => {
  const { rows } = await loaded({ 'jobs.csv': `${HEADER.trim()},finish_time\n1,0,1,0,2,0,2\n2,0,1,0.00001,2,0,2\n` });
  expect(await rows('SELECT round(slowdown) AS slowdown, bounded_slowdown FROM job_metrics ORDER BY job_id')).toEqual([
    { slowdown: null, bounded_slowdown: 1 },
    { slowdown: 200_000, bounded_slowdown: 1 },
  ]);
});

test('a copy with semicolons keeps the types of the schema', async () => {
  const { shown } = await loaded({ 'jobs.csv': `${HEADER}1,0,1,5,0,0\n`.replaceAll(',', ';') });
  expect(await shown('SELECT typeof(execution_time) FROM batsim_jobs')).toEqual([['DOUBLE']]);
});

test('files are grouped by folder and prefix, and named by what tells them apart', () => {
  const group = (...paths) => {
    const tableOf = (path) => (/jobs/.test(path) ? 'batsim_jobs' : 'batsim_schedule');
    const runs = groupRuns(paths.map((path) => ({ path, table: tableOf(path) })));
    return Object.fromEntries([...runs].map(([name, files]) => [name, files.length]));
  };
  expect(group('/x/a/out/jobs.csv', '/x/a/out/schedule.json', '/x/b c/out_jobs.csv')).toEqual({ a: 2, b_c: 1 });
  expect(group('/x/a/1/jobs.csv', '/x/b/1/jobs.csv', '/x/cluster/jobs.csv')).toEqual({
    'a.1': 1,
    'b.1': 1,
    cluster_2: 1,
  });
  expect(group('/x/fcfs_jobs.csv', '/x/fcfs_sim.csv', '/x/easy_jobs.csv', '/x/other_schedule.csv')).toEqual({
    fcfs: 2,
    easy: 1,
    other: 1,
  });
  expect(() => group('/x/out_jobs.csv', '/x/out_jobs.csv.gz')).toThrow('the same table of one run');
});
