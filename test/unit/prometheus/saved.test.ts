import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { realDataTest, shared } from '../../support/files';
import { jobsCsv, response, series, T0 } from '../../support/prometheus';
import { parseCsv } from '../../support/session';
import { load } from './load';

const N1 = { instance: 'n1:9100' };
const one = (all, options) => load({ 'a.json': response(all) }, options);
const inTime = (column) => `SELECT round(${column}, 6) FROM samples ORDER BY node, timestamp`;

describe('Nocona', () => {
  const nocona = (name) => shared('ttu-nocona-2021-08-11', name);
  const saved = (name) => shared('prometheus', `${name}.json`);

  realDataTest('gives the counted energy, and each job its counted samples and power', async () => {
    const paths = [nocona('jobs.sacct.txt'), saved('power.query_range'), saved('cpu.query_range')];
    const { value, rows } = await load({}, { paths, timezone: 'America/Chicago' });
    expect(await value('SELECT count(*) FROM job_samples')).toBe(59_670);
    expect(await value('SELECT sum(meter_kwh) FROM node_energy')).toBeCloseTo(336.5124, 4);
    expect(await value('SELECT sum(energy_kwh) FROM job_summary')).toBeCloseTo(335.9934, 4);
    const found = new Map(
      (await rows('SELECT job_id, samples, node_power_watts_mean AS mean FROM job_summary')).map((row) => [
        row.job_id,
        row,
      ]),
    );
    const expected = parseCsv(readFileSync(nocona('expected-per-job.csv'), 'utf8')).filter(
      (row) => row.node_samples > 0,
    );
    expect(expected).toHaveLength(918);
    for (const { job_id, node_samples, mean_node_power_w } of expected) {
      expect(found.get(job_id).samples).toBe(Number(node_samples));
      expect(found.get(job_id).mean).toBeCloseTo(Number(mean_node_power_w), 3);
    }
  });

  realDataTest.each([
    ['raw-samples.query', 5, ''],
    ['vector.query', 1, ''],
    ['empty.query_range', 0, 'matched nothing'],
    ['nan.query_range', 0, 'count as missing: 3 points'],
    ['inf.query_range', 0, 'count as missing: 3 points'],
  ])('%s has %i samples', async (name, count, note) => {
    const { value, notes } = await load({}, { paths: [nocona('jobs.csv'), saved(name)] });
    expect(await value("SELECT count(*) FROM job_samples WHERE node = 'cpu-23-1'")).toBe(count);
    expect(await value('SELECT sum(samples) FROM job_summary')).toBe(count);
    expect(notes).toContain(note);
  });

  realDataTest.each([
    ['error-syntax', 'unclosed left parenthesis'],
    ['error-execution', 'many-to-many'],
    ['error-too-many-points', '11,000 points'],
    ['scalar.query', 'a scalar'],
    ['no-labels.query_range', 'sum by (instance)'],
  ])('%s is refused', (name, cause) => expect(load({}, { paths: [saved(name)] })).rejects.toThrow(cause));
});

describe('files', () => {
  const POWER = [series('node_power_watts', N1, [300, 310])];

  test.each(
    Object.entries({
      'a.json.gz': gzipSync(response(POWER)),
      'result.txt': `\uFEFF${JSON.stringify(POWER, null, 2)}`,
      'appended.json': response(POWER) + response(POWER),
    }),
  )('%s is read', async (name, content) => {
    expect(await (await load({ [name]: content })).column('SELECT power FROM readings')).toEqual([300, 310]);
  });

  test.each([
    ['cut short', response(POWER).slice(0, -20), 'a.json is cut short'],
    ['in milliseconds', response(POWER).replace(`${T0}`, `${T0}000`), 'not [seconds since 1970'],
    ['with text for a value', response(POWER).replace('310', 'high'), '"high"'],
  ])('one that is %s is refused', (_, text, cause) => expect(load({ 'a.json': text })).rejects.toThrow(cause));

  test('a result with no name takes that of its file, or the one given', async () => {
    const files = { 'draw.1.json': response([series(undefined, N1, [1])]) };
    expect(await (await load(files)).column('SELECT name FROM metrics')).toEqual(['draw']);
    expect(await (await load(files, { metric: 'power' })).column('SELECT power FROM readings')).toEqual([1]);
  });

  test('the join can be exported, also after another load', async () => {
    const { step, column, folder } = await load({ 'a.json': response(POWER), 'jobs.csv': jobsCsv(['n1', 60, 600]) });
    await step({ load: ['a.json', 'jobs.csv'], export: 'out' });
    expect(await column(`SELECT node_power_watts FROM '${folder}/out/*.parquet'`)).toEqual([310]);
  });

  test('warnings are shown', async () => {
    expect((await load({ 'a.json': response(POWER, { warnings: ['store down'] }) })).notes).toMatch(
      /incomplete.*store down/,
    );
  });

  test('names stay text', async () => {
    const { rows } = await one([
      series('a\'"b', { instance: "n'1" }, [1]),
      series('node', { instance: "n'1" }, [2]),
      series('time', { instance: "n'1" }, [3]),
    ]);
    expect(await rows('SELECT * EXCLUDE (timestamp) FROM samples')).toEqual([
      { node: "n'1", 'a\'"b': 1, sample_node: 2, time: 3 },
    ]);
  });
});

describe('several series of a node', () => {
  const cards = (metric, ...values) =>
    values.map((value, gpu) => series(metric, { instance: 'n1:9400', gpu: `${gpu}` }, [value]));

  test('of ready metrics are combined, and get roles', async () => {
    const [busy, idle] = cards('DCGM_FI_DEV_POWER_USAGE', 250, 50);
    const { rows } = await one([
      // A GPU that two jobs share is listed for each.
      ...['7', '8'].map((hpc_job) => ({ ...busy, metric: { ...busy.metric, hpc_job } })),
      idle,
      ...cards('DCGM_FI_DEV_GPU_UTIL', 90, 10),
      ...cards('DCGM_FI_DEV_FB_USED', 1024, 0),
      ...cards('DCGM_FI_DEV_GPU_TEMP', 70, 30),
      series('ipmi_dcmi_power_consumption_watts', { instance: 'n1.site.org:9290' }, [800]),
      series('ipmi_temperature_celsius', { instance: 'n1.site.org:9290', name: 'Inlet Temp' }, [21]),
      series('node_memory_MemTotal_bytes', N1, [100]),
      series('node_memory_MemAvailable_bytes', N1, [60]),
    ]);
    expect(await rows('FROM readings')).toMatchObject([
      {
        node: 'n1',
        power: 800,
        gpu_power: 300,
        gpu: 50,
        gpu_memory: 2 ** 30,
        gpu_temperature: 70,
        ambient_temperature: 21,
        memory: 40,
      },
    ]);
  });

  test('of other metrics stay apart, unless combined', async () => {
    const apart = await one(cards('fan', 3, 5));
    expect(await apart.rows('SELECT * EXCLUDE (node, timestamp) FROM samples')).toEqual([{ fan_0: 3, fan_1: 5 }]);
    expect(apart.notes).toContain('a column for each gpu');
    expect(await (await one(cards('fan', 3, 5), { combine: 'fan: mean' })).column('SELECT fan FROM samples')).toEqual([
      4,
    ]);
  });

  test('that follow each other are one', async () => {
    const { column } = await one([
      series('fan', { ...N1, kernel: '5' }, [1]),
      series('fan', { ...N1, kernel: '6' }, [undefined, 2]),
    ]);
    expect(await column(inTime('fan'))).toEqual([1, 2]);
  });

  test('that may be two machines are never added', async () => {
    const clusters = ['a', 'b'].map((cluster, index) =>
      series('DCGM_FI_DEV_POWER_USAGE', { ...N1, gpu: '0', cluster }, [index + 1]),
    );
    await expect(one(clusters)).rejects.toThrow(/two values.*cluster="a".*cluster="b"/s);
    expect(await (await one(clusters, { labels: { cluster: 'b' } })).column('SELECT gpu_power FROM readings')).toEqual([
      2,
    ]);
    const tunnels = [1, 2].map((port) => series('power', { instance: `gate:${port}` }, [port]));
    await expect(one(tunnels)).rejects.toThrow('node_names');
    const named = await one(tunnels, { node_names: 'gate:*: n*' });
    expect(await named.column('SELECT node || power FROM samples')).toEqual(['n11.0', 'n22.0']);
  });

  test('are placed by the label that matches the jobs', async () => {
    const all = [series('DCGM_FI_DEV_GPU_UTIL', { instance: '10.1.0.7:9400', Hostname: 'g1', gpu: '0' }, [5])];
    const { column } = await load({ 'a.json': response(all), 'jobs.csv': jobsCsv(['g1', 0, 60]) });
    expect(await column('SELECT gpu FROM job_readings')).toEqual([5]);
  });
});

describe('counters', () => {
  const RANGE = 262_143.32885;
  const socket = (index, values, more) =>
    series('node_rapl_package_joules_total', { ...N1, index: `${index}` }, values, more);
  const rising = (from, watts, count, range = RANGE, step = 60) =>
    Array.from({ length: count }, (_, index) => (from + index * step * watts) % range);

  test.each([
    ['Intel', RANGE],
    ['AMD', 65_532.610987],
  ])("%s's wraps lose no energy, in overlapping files too", async (_, range) => {
    const sockets = [socket(0, rising(50_000, 200, 61, range)), socket(1, rising(0, 100, 61, range))];
    const part = (from, to) => response(sockets.map((each) => ({ ...each, values: each.values.slice(from, to) })));
    const files = {
      'a.json': part(0, 18),
      'b.json': part(18, 45),
      'c.json': part(40),
      'jobs.csv': jobsCsv(['n1', 0, 3600]),
    };
    const { column, value } = await load(files, { power: 'node_rapl_package_watts' });
    expect(await column(inTime('node_rapl_package_watts'))).toEqual(Array(60).fill(300));
    expect(await value('SELECT energy_kwh FROM job_summary')).toBeCloseTo(0.3, 9);
  });

  test('a restart counts from zero, in its own series only', async () => {
    const { column, notes } = await one([
      socket(0, [100_000, 112_000, 6000, 18_000]),
      socket(1, [0, 120_000 / 20, 12_000, 18_000]),
    ]);
    expect(await column(inTime('node_rapl_package_watts'))).toEqual([300, 200, 300]);
    expect(await column('SELECT DISTINCT power FROM readings')).toEqual([null]);
    expect(notes).toContain('option power');
  });

  test('an interval long enough for a wrap is unknown', async () => {
    const values = rising(0, 200, 40).map((value, index) => (index > 1 && index < 37 ? undefined : value));
    const { column, notes } = await one([socket(0, values)]);
    expect(await column('SELECT minute(timestamp) FROM samples')).toEqual([0, 37, 38]);
    expect(notes).toContain('wrap unseen');
  });

  test('readings that a short step repeats are no idle time', async () => {
    const { column } = await one([socket(0, [0, 0, 6000, 6000, 12_000, 12_000], { step: 30 })]);
    expect(await column(inTime('node_rapl_package_watts'))).toEqual([100, 100, 100, 100]);
  });

  test("DCGM's millijoules become watts", async () => {
    const { column } = await one([series('DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION', { ...N1, gpu: '0' }, [5e6, 11e6])]);
    expect(await column('SELECT gpu_power FROM readings')).toEqual([100]);
  });

  test('busy CPUs are those that are not idle, and unknown across a reboot', async () => {
    const cpu = (cpu, mode, values) => series('node_cpu_seconds_total', { ...N1, cpu, mode }, values);
    const idle = [cpu('0', 'idle', [900, 960, 1, 31]), cpu('1', 'idle', [500, 530, 2, 2])];
    const query = 'SELECT [minute(timestamp), cpu] FROM readings';
    expect(await (await one(idle)).column(query)).toEqual([
      [0, 25],
      [2, 75],
    ]);
    // A step of 60 s that spans 30 s of scrapes.
    const modes = [cpu('0', 'idle', [0, 15]), cpu('0', 'user', [0, 12]), cpu('0', 'softirq', [0, 3])];
    expect(await (await one(modes)).column(query)).toEqual([[0, 50]]);
  });

  test('others go by _total, or by the option', async () => {
    const all = [series('sent_bytes_total', N1, [0, 600, 600, 60]), series('meter', N1, [880, 940, 0, 60])];
    const { column } = await one(all, { counters: 'meter wraps at 1000' });
    expect(await column(inTime('sent_bytes_per_second'))).toEqual([10, 0, 1]);
    expect(await column(inTime('meter_per_second'))).toEqual([1, 1, 1]);
  });
});
