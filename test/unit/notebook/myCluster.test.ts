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
  expect(needs).toContain('Needs a metric with the role power.');
  expect(table('busy_percent')).toEqual([[null]]);
});

realDataTest("the 2023 Nocona set's energy is all accounted for", async () => {
  const trace = ['jobs.csv', 'telemetry.csv.gz'].map((name) => shared('ttu-nocona-2023-05-01', name));
  const { table } = await analyse({ trace }, tempFolder());
  const total = table('went_to', 'kwh').reduce((sum, [, kwh]) => sum + kwh, 0);
  // A separate count holds every reading for 300 s; across a gap of one sample it holds for 600 here.
  expect(total / 6185.7248).toBeCloseTo(1, 2);
});
