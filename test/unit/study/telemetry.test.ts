import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { realDataTest, shared, tempFolder } from '../../support/files';
import { runNotebook } from './notebooks';
import { classOf, deviation, mean, range, runOnSmallTrace, samples, sum } from './smallTrace';

realDataTest('the hardware tables give the published totals', async () => {
  const hardware = shared('surf-lisa', 'node_hardware_info.csv');
  const hosts = readFileSync(hardware, 'utf8')
    .trim()
    .split('\n')
    .slice(1)
    .map((line) => line.split(',')[0]);
  // Only the kinds of the five hosts without telemetry are known: two gold_6130, two GTX and a four-card TITAN.
  const silent = ['r12n1', 'r13n1', 'r30n1', 'r31n1', 'r34n1'];
  const lines = hosts.filter((host) => !silent.includes(host)).map((host) => `${host},2022-07-01 00:00:00,1`);
  const telemetry = join(tempFolder({ 's.csv': ['node,time,up', ...lines].join('\n') }), 's.csv');
  const { rows } = await runNotebook('study/cluster.hpcnb', { trace: `${hardware},${telemetry}` });

  expect(await rows('FROM totals ORDER BY class DESC')).toMatchObject([
    { class: 'Generic', racks: 11, nodes: 287 },
    { class: 'GPU', racks: 10, nodes: 51 },
    {
      ...{ class: 'All', racks: 21, nodes: 338, sockets: 489, cores: 5872, memory_gib: 46336, disk_tib: 644 },
      ...{ cpu_tdp_w: 51425, gpus: 198, gpu_memory_gib: 3712, gpu_tdp_w: 53040 },
    },
  ]);
  const modes = async (name) =>
    Object.fromEntries((await rows(`FROM per_rack WHERE class = '${name}'`)).map((row) => [row.quantity, row.mode]));
  expect(await modes('Generic')).toMatchObject({ nodes: 32, cores: 512, memory_gib: 3072, cpu_tdp_w: 4000 });
  expect(await modes('GPU')).toMatchObject({
    nodes: 5,
    cores: 120,
    memory_gib: 960,
    gpus: 20,
    cpu_tdp_w: 1050,
    gpu_tdp_w: 5600,
  });
});

test('gaps and NULLs are found where they are', async () => {
  const { rows } = await runOnSmallTrace('cluster');
  expect(await rows('SELECT class, covered_percent FROM class_coverage ORDER BY class DESC')).toEqual([
    { class: 'Generic', covered_percent: 97.22 }, // 700 of 720 ticks
    { class: 'GPU', covered_percent: 75 },
  ]);
  const missing = (table, key) =>
    rows(`SELECT ${key} AS name, strftime(min(since), '%H:%M') AS since, strftime(max(until), '%H:%M') AS until,
      round(sum(missing_percent / 100 * epoch(until - since)) / 60, 6) AS minutes
      FROM ${table} WHERE missing_percent > 0 GROUP BY name ORDER BY name`);
  // Slices last three minutes, and one of the two nodes in r9 lacks twenty.
  expect(await missing('rack_gaps', 'rack')).toEqual([
    { name: 'r28', since: '00:00', until: '01:00', minutes: 60 },
    { name: 'r9', since: '00:30', until: '00:51', minutes: 10 },
  ]);
  expect(await missing('metric_gaps', "node || ' ' || metric")).toEqual([
    { name: 'r10n1 meter', since: '02:00', until: '02:30', minutes: 30 },
  ]);
});

test('utilisation keeps overload, and leaves out lost and impossible readings', async () => {
  const { rows } = await runOnSmallTrace('utilisation');
  const read = ({ slotCelsius }) => slotCelsius[0] > 0;
  const measures = {
    'CPU load': (s) => s.load / 16,
    'CPU power': (s) => (s.package < 1000 ? s.package / 125 : []),
    'CPU package temperature': (s) => (s.die - s.air) / (85 - s.air),
    'GPU power': (s) => (read(s) ? sum(s.slotWatts) / 800 : []),
    'GPU temperature': (s) => (read(s) ? (Math.max(...s.slotCelsius) - s.air) / (90 - s.air) : []),
  };
  const spread = await rows('FROM spread');
  expect(spread).toHaveLength(8);
  for (const row of spread) {
    const own = samples.filter(({ node }) => classOf(node) === row.class);
    const values = own
      .flatMap(measures[row.measure])
      .map((part) => 100 * part)
      .sort((a, b) => a - b);
    expect(row.readings).toBe(values.length);
    expect(row.mean).toBeCloseTo(mean(values), 1);
    for (const [name, part] of Object.entries({ q1: 0.25, median: 0.5, q3: 0.75, max: 1 }))
      expect(Math.abs(row[name] - values[Math.ceil(part * values.length) - 1])).toBeLessThan(0.1001);
  }
  expect(await rows('SELECT measure, readings FROM left_out WHERE readings > 0')).toEqual([
    { measure: 'CPU power', readings: 1 },
  ]);
  expect(await rows(`SELECT reason FROM left_out WHERE measure = 'GPU utilisation'`)).toEqual([
    { reason: 'Needs the role gpu' },
  ]);
});

test('each slot has its own power and heat, and thin bins no mean', async () => {
  const { rows } = await runOnSmallTrace('utilisation', { fewest_readings: '10' });
  const read = samples.filter(({ slotCelsius }) => slotCelsius[0] > 0);
  for (const slot of range(0, 4)) {
    const power = (s) => s.slotWatts[slot] / 2;
    const heat = (s) => (100 * (s.slotCelsius[slot] - s.air)) / (90 - s.air);
    expect(await rows(`FROM slots WHERE slot = ${slot}`)).toMatchObject([
      {
        readings: 170,
        mean_power: expect.closeTo(mean(read.map(power)), 1),
        sd_power: expect.closeTo(deviation(read.map(power)), 1),
        all_busy_heat: expect.closeTo(mean(read.filter((s) => Math.min(...s.slotWatts) >= 190).map(heat)), 1),
      },
    ]);
    const curve = await rows(`FROM slot_curves WHERE slot = ${slot}`);
    expect(sum(curve.map(({ readings }) => readings))).toBe(170);
    for (const { power_percent: middle, heat: drawn } of curve) {
      const inBin = read.filter((s) => power(s) > middle - 2.5 && power(s) <= middle + 2.5);
      expect(drawn).toEqual(inBin.length < 10 ? null : expect.closeTo(mean(inBin.map(heat)), 6));
    }
  }
});
