import { describe, expect, test } from 'vitest';
import { realDataTest, shared } from '../../support/files';
import { openSession } from '../../support/session';

const CHECKS = "SELECT finding, count FROM join_report WHERE subject = 'check' ORDER BY finding";

describe('the clock offset', () => {
  const [jobs, telemetry] = ['jobs.csv', 'telemetry.csv.gz'].map((name) => shared('ttu-nocona-2023-05-01', name));

  realDataTest.each([
    [5, 'power_w'],
    [-1, 'power_w'],
    [0, 'power_w'],
    [5, 'cpu_load'],
    [-1, 'cpu_load'],
  ])('of %i hours, put into %s of the 2023 Nocona set, is what is found', async (hours, metric) => {
    const { run, step, rows } = await openSession();
    await run(
      'sql cell',
      `COPY (SELECT node, time + ${hours * 3600} AS time, ${metric} FROM '${telemetry}') TO 'power.csv'`,
    );
    const notes = (await step({ load: [jobs, 'power.csv'] })).filter(({ text }) => text?.includes('do not line up'));
    const report = await rows('FROM join_report');
    const alarms = report.filter(({ finding }) => finding === 'clock offset');
    expect(alarms.map(({ count }) => count)).toEqual(hours ? [hours * 3600] : []);
    expect(notes.map(({ text }) => text)).toEqual(hours ? [report[0].detail] : []);
  });

  realDataTest('is found when the 2021 Nocona set is read as UTC, and not in its own zone', async () => {
    const { step, rows } = await openSession();
    const paths = ['jobs.csv', 'power.csv'].map((name) => shared('ttu-nocona-2021-08-11', name));
    await step({ load: { paths, timezone: 'UTC' } });
    expect((await rows('FROM join_report'))[0].detail).toContain("5 hours behind the jobs'");
    await step({ load: { paths, timezone: 'America/Chicago' } });
    expect(await rows(CHECKS)).toEqual([]);
  });

  test.each([
    [
      'a half-hour zone',
      '100 + 200 * busy(t - 19800)',
      '61 * hash(i) % 86400',
      [{ finding: 'clock offset', count: 19800 }],
    ],
    ['power that ignores the jobs', '100 + hash(t, n) % 200', '61 * hash(i) % 86400', []],
    ['jobs that recur each hour', '100 + 200 * busy(t)', '(i // 10) * 3600', []],
  ])('with %s', async (_, power, start, expected) => {
    const { run, step, rows } = await openSession();
    const busy = power.replace(
      /busy\((.*)\)/,
      '(SELECT count(*) FROM runs WHERE host = n AND since <= $1 AND $1 < since + 1500)',
    );
    await run(
      'sql cell',
      `CREATE TABLE runs AS SELECT i, i % 10 AS host, 1700000000 + (${start.replace('hash(i)', '(hash(i) % 99991)')})::BIGINT AS since FROM range(240) jobs(i);
      COPY (SELECT i AS job_id, 'n' || host AS node, since AS start_time, since + 1500 AS end_time FROM runs) TO 'jobs.csv';
      COPY (SELECT 'n' || n AS node, t AS time, ${busy} AS power FROM range(10) nodes(n), range(1700000000, 1700110000, 120) ticks(t)) TO 'power.csv'`,
    );
    await step('load: [jobs.csv, power.csv]');
    expect(await rows(CHECKS)).toEqual(expected);
  });
});

test('near-miss names, repeats and impossible readings are named', async () => {
  const { step, rows } = await openSession({
    'jobs.csv': 'job_id,start,end,node_list\n1,100,900,"gpu07,cn-1,n2,10.0.0.1,far"\n',
    'power.csv':
      'node,time,power\ngpu7,200,300\ncn_1-ib0,200,300\n10.0.0.2,200,300\nn2,200,0\nn2,300,65535\nn2,400,250\nn2,400,260\n',
  });
  await step('load: [jobs.csv, power.csv]');
  expect(await rows(CHECKS)).toEqual([
    { finding: 'impossible readings', count: 2 },
    { finding: 'near-miss node names', count: 2 },
    { finding: 'repeated samples', count: 1 },
  ]);
  expect((await rows('FROM join_report'))[0].detail).toContain('cn-1 and cn_1-ib0; gpu07 and gpu7');
});
