import { expect, test } from 'vitest';
import { loaded } from '../../support/sacct';

// In Chicago on this day, 01:00 to 02:00 came at 06:00 and again at 07:00 UTC.
const DAY = '2021-11-07';
const ZONE = { timezone: 'America/Chicago' };
const clock = (column) => `strftime(${column}, '%H:%M')`;

test("a job's times are settled by its elapsed time and their order", async () => {
  const JOBS = [
    // Submit, start, end, elapsed, suspended, and the three times in UTC.
    ['00:10', '00:30', '01:30', '01:00', '00:00', '05:10 05:30 06:30'],
    ['00:10', '00:30', '01:30', '02:00', '00:00', '05:10 05:30 07:30'],
    ['00:10', '00:30', '01:30', '01:00', '01:00', '05:10 05:30 07:30'],
    ['01:40', '01:50', '01:10', '00:20', '00:00', '06:40 06:50 07:10'],
    ['01:05', '01:10', '01:20', '01:10', '00:00', '06:05 06:10 07:20'],
    ['01:20', '01:30', '03:00', '02:30', '00:00', '06:20 06:30 09:00'],
    ['01:50', '01:10', '01:20', '00:10', '00:00', '06:50 07:10 07:20'],
    ['00:10', '01:50', '01:10', '', '', '05:10 06:50 07:10'],
    // Nothing settles this one.
    ['00:10', '01:10', '01:20', '00:10', '00:00', '05:10 07:10 07:20'],
  ];
  const lines = JOBS.map((job, index) =>
    [
      index + 1,
      ...job.slice(0, 3).map((time) => `${DAY}T${time}:00`),
      ...job.slice(3, 5).map((span) => span && `${span}:00`),
    ].join('|'),
  );
  const { shown, notes } = await loaded(
    { 'jobs.txt': ['JobID|Submit|Start|End|Elapsed|Suspended', ...lines].join('\n') },
    ZONE,
  );
  const times = ['submit_time', 'start_time', 'end_time'].map(clock).join();
  expect((await shown(`SELECT concat_ws(' ', ${times}) FROM jobs ORDER BY run_id`)).flat()).toEqual(
    JOBS.map((job) => job[5]),
  );
  expect(notes).toEqual([expect.stringContaining('In 1 job, a time is in the hour that repeats')]);
});

test('a job that one export gives in local time and another in UTC is one job', async () => {
  const { shown } = await loaded(
    {
      'a.txt': `JobID|Start|End\n1|${DAY}T01:50:00|${DAY}T01:10:00`,
      'b.txt': `JobID|Start|End\n1|${DAY}T06:50:00Z|${DAY}T07:10:00Z`,
    },
    ZONE,
  );
  expect(await shown('SELECT count(*) FROM jobs')).toEqual([['1']]);
});

test.each([
  ['in order', '00:30 01:00 01:30 01:00 01:30 02:00', '05:30 06:00 06:30 07:00 07:30 08:00'],
  ['newest first', '02:00 01:30 01:00 01:30 01:00 00:30', '08:00 07:30 07:00 06:30 06:00 05:30'],
  ['hourly', '00:00 01:00 01:00 02:00', '05:00 06:00 07:00 08:00'],
  ['that end in the first pass', '00:30 01:00 01:30', '05:30 06:00 06:30'],
  ['that start in the second', '01:00 01:30 02:00', '07:00 07:30 08:00'],
])('samples %s are settled', async (_, local, utc) => {
  const times = local.split(' ').map((time) => `${DAY} ${time}:00`);
  const long = times.flatMap((time, index) => ['n1', 'n2'].map((node) => `${node},${time},${index}`));
  const wide = times.map((time, index) => `${time},${index},${index}`);
  for (const lines of [
    ['node,time,power', ...long],
    ['time,power | n1,power | n2', ...wide],
  ]) {
    const { shown, notes } = await loaded({ 'power.csv': lines.join('\n') }, ZONE);
    expect(
      await shown(`SELECT string_agg(${clock('timestamp')}, ' ' ORDER BY power) FROM samples GROUP BY node`),
    ).toEqual([[utc], [utc]]);
    expect(notes).toEqual([]);
  }
});

test('a step back of half an hour is settled too', async () => {
  const lines = ['01:15', '01:45', '01:30', '02:00'].map((time, index) => `n1,2024-04-07 ${time}:00,${index}`);
  const { shown } = await loaded(
    { 'power.csv': ['node,time,power', ...lines].join('\n') },
    { timezone: 'Australia/Lord_Howe' },
  );
  expect((await shown(`SELECT ${clock('timestamp')} FROM samples ORDER BY power`)).flat()).toEqual([
    '14:15',
    '14:45',
    '15:00',
    '15:30',
  ]);
});
