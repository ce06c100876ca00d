import fc from 'fast-check';
import { expect, test } from 'vitest';
import { realDataTest, shared } from '../../support/files';
import { jobsCsv, T0 } from '../../support/prometheus';
import { load } from '../prometheus/load';

const TIME = T0 * 1000;
const quoted = (cells) => cells.map((cell) => `"${cell.replaceAll('"', '""')}"`).join();
const VALUES = [
  ['n1', 'power', '300'],
  ['n1', 'load', '2'],
  ['n2', 'power', '400'],
  ['n2', 'load', 'undefined'],
];
const EXPECTED = [
  { node: 'n1', power: 300, load: 2 },
  { node: 'n2', power: 400, load: null },
];
const read = async (text) => (await load({ 'a.csv': text })).rows('SELECT * EXCLUDE (timestamp) FROM samples');

test.each(
  Object.entries({
    'metric | node': (node, metric) => `${metric} | ${node}`,
    'node | metric': (node, metric) => `${node} | ${metric}`,
    'instance - metric': (node, metric) => `${node}.site.org:9100 - ${metric}`,
    'metric: node': (node, metric) => `${metric}: ${node}`,
    Prometheus: (node, metric) => `${metric}{instance="${node}:9100", job="node"}`,
    'labels alone': (node, metric) => `{__name__="${metric}", instance="${node}:9100"}`,
    InfluxDB: (node, metric) => `${metric} {host: ${node}}`,
  }),
)('series named as %s are read, wide and long', async (_, name) => {
  const names = VALUES.map(([node, metric]) => name(node, metric));
  expect(await read(`sep=,\n${quoted(['Time', ...names])}\n${TIME},${VALUES.map(([, , value]) => value)}`)).toEqual(
    EXPECTED,
  );
  const rows = VALUES.map(([, , value], index) => quoted([`${TIME}`, names[index], value]));
  expect(await read(['Time,Metric,Value', ...rows].join('\n'))).toEqual(EXPECTED);
});

test('a long export can have a column for the node, or name its series by the node alone', async () => {
  expect(await read(['time,host,metric,value', ...VALUES.map((row) => [TIME, ...row])].join('\n'))).toEqual(EXPECTED);
  expect(await read(`Series;Time;Value\nn1;${TIME};1,5\nn2;${TIME};null`)).toEqual([{ node: 'n1', a: 1.5 }]);
});

test("a Prometheus query's table has its instances matched", async () => {
  expect(await read(`Time,__name__,instance,job,Value\n${TIME},power,n1:9100,node,300`)).toEqual([
    { node: 'n1', power: 300 },
  ]);
  expect(await read(`Time,instance,Value\n${TIME},n1.site.org:9100,300`)).toEqual([{ node: 'n1', Value: 300 }]);
});

test('a series of no node, such as a total, is refused', async () => {
  await expect(read(`Time,Metric,Value\n${TIME},power | n1,1\n${TIME},Total,1`)).rejects.toThrow('the series "Total"');
});

test('the jobs tell which side of a name is the node', async () => {
  const { rows } = await load({
    'a.csv': `Time,login | temp1,login | temp2\n${TIME},30,40`,
    'jobs.csv': jobsCsv(['login', 0, 60]),
  });
  expect(await rows('SELECT node, temp1, temp2 FROM job_samples')).toEqual([{ node: 'login', temp1: 30, temp2: 40 }]);
});

test("a node's devices are columns, and two series for one reading are refused", async () => {
  const cards = quoted(['Time', 'use{instance="n1", gpu="0"}', 'use{instance="n1", gpu="1"}']);
  expect(await read(`${cards}\n${TIME},5,6`)).toEqual([{ node: 'n1', use_0: 5, use_1: 6 }]);
  await expect(read(`Time,gate:9101,gate:9102\n${TIME},5,6`)).rejects.toThrow('node_names');
});

test('counters become rates, beside the other series', async () => {
  const series = {
    // 100 W through a wrap, and 50 W.
    'node_rapl_package_joules_total{instance="n1", index="0"}': [255_000, 261_000, 4856.67115],
    'node_rapl_package_joules_total{instance="n1", index="1"}': [0, 3000, 6000],
    'node_cpu_seconds_total{instance="n1", cpu="0", mode="idle"}': [100, 145, 160],
    'node_cpu_seconds_total{instance="n1", cpu="0", mode="user"}': [100, 115, 160],
    'disks_total{instance="n1"}': [4, 4, 4],
  };
  const lines = [0, 1, 2].map((step) => [TIME + step * 60_000, ...Object.values(series).map((values) => values[step])]);
  const { column, value } = await load(
    { 'a.csv': [quoted(['Time', ...Object.keys(series)]), ...lines].join('\n'), 'jobs.csv': jobsCsv(['n1', 0, 120]) },
    { power: 'node_rapl_package_watts' },
  );
  expect(await column('SELECT cpu FROM readings ORDER BY timestamp')).toEqual([25, 75, null]);
  expect(await value('SELECT energy_kwh * 3.6e6 FROM job_summary')).toBeCloseTo(150 * 120, 3);
  expect(await value('SELECT sum(disks_total) FROM samples')).toBe(12);
});

test('a counter keeps its rate through the hour that repeats', async () => {
  const times = ['01:30', '02:00', '02:30', '02:00', '02:30', '03:00'];
  const lines = times.map((time, step) => `2024-10-27 ${time}:00,${step * 1800 * 100},${step}`);
  const files = { 'a.csv': ['Time,meter_joules_total | n1,load | n1', ...lines].join('\n') };
  const { column } = await load(files, { timezone: 'Europe/Berlin' });
  expect(
    await column(
      "SELECT concat_ws(' ', strftime(timestamp, '%H:%M'), load, meter_watts::INTEGER) FROM samples ORDER BY timestamp",
    ),
  ).toEqual(['23:30 0 100', '00:00 1 100', '00:30 2 100', '01:00 3 100', '01:30 4 100', '02:00 5']);
  await expect(load(files)).rejects.toThrow(/two values at 2024-10-27 02:00:00.*timezone/);
});

test('a series that could be a counter or its rate is never taken for either', async () => {
  const byNode = { 'meter_joules_total.csv': `Time,n1,n2\n2024-03-13 14:00:00,0,0\n2024-03-13 14:01:00,600,1200` };
  await expect(load(byNode)).rejects.toThrow('counters: meter_joules_total');
  const { rows } = await load(byNode, { counters: 'meter_joules_total', timezone: 'Europe/Berlin' });
  expect(await rows('SELECT hour(timestamp)::INTEGER AS hour, meter_watts FROM samples ORDER BY node')).toEqual([
    { hour: 13, meter_watts: 10 },
    { hour: 13, meter_watts: 20 },
  ]);
  await expect(read(`Time,node_cpu_seconds_total | n1\n${TIME},5`)).rejects.toThrow('which mode');
  await expect(
    load({ 'a.csv': `node,time,meter_joules_total\nn1,${TIME},5` }, { power: 'meter_joules_total' }),
  ).rejects.toThrow('must be in one of these units');
});

test('metrics at different intervals are each held by their own', async () => {
  const metric = fc.record({
    first: fc.integer({ min: 0, max: 900 }),
    step: fc.constantFrom(10, 60, 61, 300),
    count: fc.integer({ min: 2, max: 40 }),
  });
  await fc.assert(
    fc.asyncProperty(metric, metric, metric, async (power, load1, heat) => {
      const metrics = Object.entries({ power, load1, heat });
      const files = metrics.map(([name, { first, step, count }]) => [
        `${name}.csv`,
        [`Time,${name} | n1`, ...Array.from({ length: count }, (_, index) => `${T0 + first + index * step},360`)].join(
          '\n',
        ),
      ]);
      const { rows } = await load({ ...Object.fromEntries(files), 'jobs.csv': jobsCsv(['n1', 0, 3600]) });
      const holds = ({ first, step, count }, second) => first <= second && second < first + step * count;
      const seconds = (...some) =>
        Array.from({ length: 3600 }).filter((_, second) => some.some((each) => holds(each, second))).length;
      const [{ energy_kwh, coverage }] = await rows('SELECT energy_kwh, coverage FROM job_summary');
      expect(energy_kwh).toBeCloseTo(seconds(power) * 1e-4, 9);
      expect(coverage).toBeCloseTo(seconds(power, load1, heat) / 3600, 9);
    }),
    { seed: 3, numRuns: 6 },
  );
});

realDataTest("Nocona's five exports keep the energy of power alone", async () => {
  const paths = ['jobs', 'power', 'cpu-usage', 'memory-usage', 'cpu-power', 'cpu1-temp'].map((name) =>
    shared('ttu-nocona-2021-08-11', `${name}.csv`),
  );
  const { value } = await load({}, { paths, timezone: 'America/Chicago' });
  expect(await value('SELECT [count(power_consumption), count(CPU_usage), count(DISTINCT node)] FROM samples')).toEqual(
    [41_040, 181 * 228 - 169, 232],
  );
  expect(await value('SELECT sum(energy_kwh) FROM job_summary')).toBeCloseTo(335.9934, 4);
});

test('a counter is one in any letter case, and never power as it stands', async () => {
  const long = (name) => ({ 'a.csv': `time,node,metric,value\n${TIME},n1,${name},0\n${TIME + 60_000},n1,${name},600` });
  for (const [name, column, options] of [
    ['NODE_RAPL_PACKAGE_JOULES_TOTAL', 'node_rapl_package_watts'],
    ['Meter_Joules_Total', 'meter_watts'],
    ['Power', 'power_per_second', { counters: 'power' }],
  ])
    expect(await (await load(long(name), options)).value(`SELECT max(${column}) FROM samples`)).toBe(10);

  const plain = (names) => ({ 'a.csv': `node,time,${names}\nn1,${TIME},5,5` });
  const { column } = await load(plain('node_rapl_package_joules_total,node_cpu_seconds_total'));
  expect(await column('SELECT role FROM metrics')).toEqual([null, null]);
  await expect(load(plain('Power,load'), { counters: 'power' })).rejects.toThrow('is a plain sample table');
});

test('a column that is no series is left out and named, unless it could be a node', async () => {
  const under = (header) => load({ 'power.csv': `${header}\n${TIME},300,checked,400` });
  for (const header of ['Time,power | n1,Comment,power | n2', 'Time,n1:9100,Comment,n2:9100']) {
    const { notes, column } = await under(header);
    expect(await column('SELECT power FROM samples ORDER BY node')).toEqual([300, 400]);
    expect(notes).toContain('Left out the column "Comment"');
  }
  await expect(under('Time,n1,login,n2')).rejects.toThrow('the column "login" may or may not be a node');
});
