import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseNotebook } from '../../../src/notebook/file/parse';
import { fillIn, interview } from '../../../src/notebook/myCluster/interview';
import { previewRows } from '../../../src/protocol/tableRows';
import { realDataTest, root, shared, tempFolder } from '../../support/files';
import { MY_CLUSTER } from '../../support/myCluster';
import { openSession } from '../../support/session';

const TEMPLATE = readFileSync(join(root, 'notebooks/my-cluster.hpcnb'), 'utf8');

/** Runs the notebook, and gives a way to find the table that has a column. */
async function analyse(answers, folder) {
  const { run, rows } = await openSession({}, { folder });
  const outputs = [];
  for (const { kind, text } of parseNotebook(Buffer.from(fillIn(TEMPLATE, answers))).cells)
    outputs.push(...(await run(kind, text)));
  const table = (...names) => {
    const output = outputs.find(({ columns }) =>
      names.every((name) => columns?.some((column) => column.name === name)),
    );
    const places = names.map((name) => output.columns.findIndex((column) => column.name === name));
    return previewRows(output).map((row) =>
      places.map((place) => (row[place] === null || isNaN(row[place]) ? row[place] : Number(row[place]))),
    );
  };
  return { table, rows, needs: outputs.filter(({ text }) => text?.startsWith('Needs')).map(({ text }) => text) };
}

function questions(asked, more = []) {
  const answer = (name, value) => (asked.push(name), Promise.resolve(value));
  return {
    missing: (side) => answer(side, more),
    timezone: () => answer('timezone', 'Europe/Berlin'),
    role: (_, [first]) => answer(first.metric, first),
    number: () => answer('number', 0.5),
  };
}

test('asks what the files do not say, and answers the questions as worked out by hand', async () => {
  const folder = tempFolder(MY_CLUSTER);
  const asked = [];
  const answers = await interview(['jobs.txt'], questions(asked, ['nodes.csv']), { folder, task: {} });
  expect(asked).toEqual(['samples', 'timezone', 'cpu_busy', 'gpu_util', 'number', 'number']);

  const { table, needs } = await analyse(answers, folder);
  expect(needs).toEqual([]);
  // 12 cores for 4 hours. Jobs held 8 x 2 + 4 x 1 + 5 x 0.2 core-hours; n1 was busy for 24 of its 49 samples.
  expect(table('core_hours', 'allocated_percent', 'busy_percent')).toEqual([[48, 43.8, 16.3]]);
  expect(table('job_id', 'unused_core_hours', 'basis').slice(0, 2)).toEqual([
    [1, 8, 'its CPU time'],
    [2, 4, 'load of its own nodes'],
  ]);
  expect(table('job_id', 'idle_gpu_hours')).toEqual([[2, 2]]);
  expect(table('job_id', 'idle_nodes', 'which')).toEqual([[1, 1, 'n2']]);
  // Each node draws 1.2 kW, and its last reading holds for five minutes more.
  expect(table('went_to', 'kwh', 'cost')).toEqual([
    ['idle nodes', 7.5, 3.75],
    ['completed jobs', 6, 3],
    ['did not complete: FAILED', 1.2, 0.6],
  ]);
  expect(table('node', 'failed_jobs', 'suspect')).toEqual([['n3', 1, 'false']]);
  expect(table('user', 'asked_hours', 'ask_for_hours')).toEqual([['cy', 10, 0.25]]);
  expect(table('user', 'asked_gib', 'ask_for_gib')).toEqual([['cy', 64, 3]]);
  expect(table('up_to_cores', 'median_minutes')).toEqual([
    [1, 204],
    [4, 30],
    [16, 60],
  ]);
});

test('asks for the zone before a server is added, and runs on a job log alone', async () => {
  const folder = tempFolder(MY_CLUSTER);
  const asked = [];
  const answers = await interview(['jobs.txt'], questions(asked, ['http://127.0.0.1:9']), { folder, task: {} });
  expect(answers).toMatchObject({ trace: ['jobs.txt', 'http://127.0.0.1:9'], timezone: 'Europe/Berlin' });

  const { table, needs } = await analyse({ trace: ['jobs.txt'] }, folder);
  expect(needs).toContain('Needs a metric with the role power, or ConsumedEnergyRaw in the job log.');
  expect(table('busy_percent')).toEqual([[null]]);
});

realDataTest("the 2023 Nocona set's energy is all accounted for", async () => {
  const trace = ['jobs.csv', 'telemetry.csv.gz'].map((name) => shared('ttu-nocona-2023-05-01', name));
  const { table } = await analyse({ trace }, tempFolder());
  const total = table('went_to', 'kwh').reduce((sum, [, kwh]) => sum + kwh, 0);
  // A separate count holds every reading for 300 s; across a gap of one sample it holds for 600 here.
  expect(total / 6185.7248).toBeCloseTo(1, 2);
});

test('a long job from before the export does not make the machine look empty, nor a killed job surely idle', async () => {
  const at = (hour) => Date.UTC(2024, 2, 4, hour) / 1000;
  // For a day both nodes are full. The export also has the job on n2, which began two weeks earlier.
  const hourly = Array.from(
    { length: 24 },
    (_, hour) => `${hour + 2}|COMPLETED|${at(hour)}|${at(hour + 1)}|4|n1|04:00:00`,
  );
  const lines = ['JobID|State|Start|End|NCPUS|NodeList|TotalCPU', `1|TIMEOUT|${at(-336)}|${at(24)}|4|n2|00:01.000`];
  const { table } = await analyse(
    { trace: ['jobs.txt'] },
    tempFolder({ 'jobs.txt': [...lines, ...hourly].join('\n') }),
  );
  expect(table('week', 'allocated_percent')).toEqual([['2024-03-04', 100]]);
  expect(table('job_id', 'unused_core_hours', 'surely_unused')[0]).toEqual([1, 1440, null]);
});

test.each([
  ['; MaxProcs: 16\n', 31.3],
  ['', 83.3],
])('jobs that name no nodes fill one pool, and have their unused core-hours: %#', async (header, percent) => {
  // Four cores for two hours, and two more for the second of them.
  const log = `; UnixStartTime: 1000000000\n${header}1 0 0 7200 4 1800 -1 4 -1 -1 1 9 1 -1 -1 -1 -1 -1
2 0 3600 3600 2 3600 -1 2 -1 -1 1 9 1 -1 -1 -1 -1 -1\n`;
  const { table } = await analyse({ trace: ['log.swf'] }, tempFolder({ 'log.swf': log }));
  expect(table('partition', 'allocated_percent')).toEqual([['(whole machine)', percent]]);
  expect(table('user', 'jobs', 'core_hours', 'unused_core_hours')).toEqual([[9, 2, 10, 6]]);
});

test("with no power, Slurm's energy is divided among the jobs that shared a node", async () => {
  // Each node draws 1 kW. In its second hour on n1, job 1 has a quarter of the cores that are held there.
  const log = `JobID|State|Start|End|NCPUS|NodeList|ConsumedEnergyRaw
1|COMPLETED|1710000000|1710007200|4|n[1-2]|14400000
2|FAILED|1710003600|1710007200|6|n1|3600000
3|COMPLETED|1710000000|1710003600|1|n3|0`;
  const files = { 'jobs.txt': log, 'heat.csv': 'node,time,heat\nn1,1710000000,40\nn1,1710007200,50' };
  const { table } = await analyse({ trace: Object.keys(files), price: 2 }, tempFolder(files));
  expect(table('job_id', 'kwh', 'cost', 'basis')).toEqual([
    [1, 3.25, 6.5, 'job log'],
    [2, 0.75, 1.5, 'job log'],
  ]);
  expect(table('went_to').flat()).toEqual(['completed jobs', 'did not complete: FAILED']);
});

realDataTest("the 2021 Nocona set's job table gives time limits, waits and the nodes' size", async () => {
  const trace = ['jobs.csv', 'power.csv'].map((name) => shared('ttu-nocona-2021-08-11', name));
  const { table } = await analyse({ trace, timezone: 'America/Chicago' }, tempFolder());
  expect(table('nodes', 'cores')).toEqual([[232, 232 * 128]]);
  expect(table('user', 'asked_hours')).toEqual([['user15', 6]]);
  expect(table('up_to_cores', 'jobs').reduce((sum, [, jobs]) => sum + jobs, 0)).toBe(964);
});

test('a suspended job keeps its nodes, and its pause is no waste', async () => {
  const log = `JobID|State|Start|End|Elapsed|Suspended|NCPUS|TotalCPU|NodeList
1|SUSPENDED|1710000000|Unknown|01:00:00|01:00:00|4|00:00:00|n1
2|COMPLETED|1710000000|1710007200|01:00:00|01:00:00|4|04:00:00|n2
3|COMPLETED|1710001800|1710005400|01:00:00|00:00:00|4|02:00:00|n2`;
  const { table } = await analyse({ trace: ['jobs.txt'] }, tempFolder({ 'jobs.txt': log }));
  expect(table('nodes', 'cores')).toEqual([[2, 8]]);
  expect(table('job_id', 'unused_core_hours')).toEqual([
    [3, 2],
    [2, 0],
  ]);
});
