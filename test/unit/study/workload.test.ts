import { expect, test } from 'vitest';
import { tempFolder } from '../../support/files';
import { runNotebook } from './notebooks';

// Over New Year, with nothing submitted on 1 January. Job 5 never ran, and job 6 starts before its submission.
const LOG = `job_id,submit,start,end,state,partition,node_count,cores,node_list
1,2023-12-30 22:00:00,2023-12-30 22:00:00,2023-12-30 23:00:00,COMPLETED,cpu,3,48,"r9n[1-2],r10n1"
2,2023-12-31 23:10:00,2023-12-31 23:10:10,2024-01-01 01:10:10,FAILED,cpu,1,4,r9n1
3,2023-12-31 23:20:00,2023-12-31 23:21:00,2023-12-31 23:51:00,COMPLETED,cpu,1,2,r9n1
4,2023-12-31 23:30:00,2023-12-31 23:40:00,2023-12-31 23:40:00,TIMEOUT,cpu,1,2,r9n2
5,2024-01-02 05:00:00,2024-01-02 06:00:00,2024-01-02 06:00:00,CANCELLED,gpu,1,6,None assigned
6,2024-01-03 09:00:00,2024-01-03 08:00:00,2024-01-03 10:00:00,FAILED,gpu,1,6,r28n1`;

const run = (parameters = {}) =>
  runNotebook('study/jobs.hpcnb', { trace: tempFolder({ 'jobs.csv': LOG }), ...parameters });
const values = (rows) => rows.map(Object.values);

test('arrivals count empty periods and leave out partial ones', async () => {
  const { rows } = await run();
  expect(
    values(await rows(`SELECT class, list(jobs ORDER BY period) FROM days GROUP BY class ORDER BY class DESC`)),
  ).toEqual([
    ['Generic', [3, 0, 0]],
    ['GPU', [0, 0, 1]],
  ]);
  expect(
    values(
      await rows(`SELECT unit, count(*), sum(jobs) FROM arrivals WHERE class = 'Generic' GROUP BY unit ORDER BY unit`),
    ),
  ).toEqual([
    ['day', 3, 3],
    ['hour', 2 + 3 * 24 + 9, 4],
  ]);
});

test('a job counts once in each rack and on each node', async () => {
  const { rows } = await run();
  expect(values(await rows('SELECT rack, jobs FROM rack_jobs ORDER BY position'))).toEqual([
    ['r9', 4],
    ['r10', 1],
    ['r28', 1],
  ]);
  expect(values(await rows('SELECT node, jobs FROM node_jobs LIMIT 2'))).toEqual([
    ['r9n1', 3],
    ['r9n2', 2],
  ]);
});

test('times and sizes keep zeros, and leave out what is unknown', async () => {
  const { rows } = await run();
  const all = (quantity) =>
    rows(`SELECT class, jobs, median, mean, percent_zero FROM quartiles
      WHERE quantity = '${quantity}' AND outcome = 'all' ORDER BY class DESC`).then(values);
  expect(await all('wait')).toEqual([['Generic', 4, 35, 167.5, 25]]);
  expect(await all('runtime')).toEqual([
    ['Generic', 4, 2700, 3150, 25],
    ['GPU', 1, 7200, 7200, 0],
  ]);
  expect((await all('node_hours'))[0]).toEqual(['Generic', 4, 1.25, 1.375, 25]);
  expect((await all('core_hours'))[0]).toEqual(['Generic', 4, 4.5, 14.25, 25]);
  expect(
    values(await rows(`SELECT amount, percent FROM curves WHERE quantity = 'wait' AND state = 'COMPLETED' ORDER BY 1`)),
  ).toEqual([
    [0, 50],
    [60, 100],
  ]);
});

test('failures are keyed by the local hour of submission and of end, with their rate', async () => {
  const { rows } = await run({ zone: 'Europe/Amsterdam' });
  expect(
    values(
      await rows('SELECT class, event, hour, jobs, round(failed_percent) FROM failures WHERE failed > 0 ORDER BY hour'),
    ),
  ).toEqual([
    ['Generic', 'By hour of submission', 0, 3, 33],
    ['Generic', 'By hour of end', 2, 1, 100],
    ['GPU', 'By hour of submission', 10, 1, 100],
    ['GPU', 'By hour of end', 11, 1, 100],
  ]);
});
