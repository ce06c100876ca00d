import { randomInt, randomLcg } from 'd3-random';
import { hardwareTable } from '../../../src/traces/surfLisa/schema';
import { tempFolder } from '../../support/files';
import { runNotebook } from './notebooks';

/*
 * Four hours of four nodes, as plain files with names of their own. Times are seconds from midnight. The tests work
 * out what to expect from these arrays, tick by tick or second by second.
 */

const draw = randomInt.source(randomLcg(0.5));
const between = (low, high) => draw(low, high + 1)();
const pick = (items) => items[between(0, items.length - 1)];
export const range = (from, to, step = 1) => Array.from({ length: (to - from) / step }, (_, i) => from + i * step);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const mean = (values) => sum(values) / values.length;
export const covariance = (xs, ys) => {
  const [x0, y0] = [mean(xs), mean(ys)];
  return sum(xs.map((x, i) => (x - x0) * (ys[i] - y0))) / (xs.length - 1);
};
export const deviation = (values) => Math.sqrt(covariance(values, values));
export const pearson = (xs, ys) => covariance(xs, ys) / deviation(xs) / deviation(ys);

export const HOUR = 3600;
export const STATES = ['COMPLETED', 'FAILED', 'TIMEOUT'];
export const NODES = ['r9n1', 'r9n2', 'r10n1', 'r28n1'];
export const classOf = (node) => (node === 'r28n1' ? 'GPU' : 'Generic');

/** The GPU node's telemetry starts an hour late, and r9n2 has a gap from 00:30 to 00:50. */
export const samples = NODES.flatMap((node) =>
  range(node === 'r28n1' ? HOUR : 0, 4 * HOUR, 60)
    .filter((time) => node !== 'r9n2' || time < 1800 || time >= 3000)
    .map((time) => {
      // As in Lisa's table, a missing GPU reading is zero.
      const hasGpu = node === 'r28n1' && (time < 2 * HOUR || time >= 2 * HOUR + 600);
      const flatOut = time % 600 === 0;
      const slots = (low, high) => range(0, 4).map(() => (hasGpu ? between(low, high) : 0));
      return {
        node,
        time,
        watts: node === 'r10n1' && time >= 2 * HOUR && time < 2.5 * HOUR ? null : between(100, 400),
        load: between(0, 24),
        package: node === 'r9n1' && time === 600 ? 13697 : between(10, 100),
        air: between(20, 25),
        die: between(30, 80),
        slotWatts: flatOut ? slots(190, 210) : slots(20, 210),
        slotCelsius: slots(30, 90),
      };
    }),
);

/** They come in pairs that share a submission time. Half begin on a tick, and half last whole minutes. */
export const jobs = range(0, 120).flatMap((batch) => {
  const submit = between(-2 * 60, 4 * 60) * 60 + (batch % 2) * between(1, 59);
  const hosts = pick([...NODES.map((node) => [node]), ['r28n1'], ['r9n1', 'r9n2', 'r10n1'], []]);
  const isGpu = hosts.length > 0 ? hosts[0] === 'r28n1' : batch % 2 === 0;
  return [0, 1].map((index) => {
    const start = submit + pick([0, 60, 300]);
    const end = start + (hosts.length > 0 ? pick([between(1, 59), between(1, 40) * 60]) : 0);
    const cores = between(1, 4) * Math.max(1, hosts.length);
    return {
      id: batch * 2 + index,
      submit,
      start,
      end,
      hosts,
      cores,
      state: pick(STATES),
      class: isGpu ? 'GPU' : 'Generic',
    };
  });
});

export const MIDNIGHT = Date.UTC(2024, 0, 1);
const clock = (seconds) => new Date(MIDNIGHT + seconds * 1000).toISOString().slice(0, 19);
const csv = (header, rows) => [header, ...rows.map((row) => row.join())].join('\n');

function hardware(node) {
  const gpus = node === 'r28n1' ? 4 : 0;
  const facts = { node, cpu_model: 'x', gpu_model: gpus ? 'card' : 'n/a', cpu_core_count_total: 16, gpu_count: gpus };
  const limits = {
    cpu_tdp_total: 125,
    cpu_t_case_max: 85,
    gpu_tdp_per_card: 200,
    gpu_tdp_total: 800,
    gpu_temp_max: 90,
  };
  return hardwareTable.columns.map(({ name }) => facts[name] ?? limits[name] ?? 1);
}

const ROLES = [
  'power: meter, cpu: busy in cores, cpu_power: package, ambient_temperature: air, cpu_temperature: die',
  'gpu_power: cards in mW, gpu_temperature: hottest',
  ...range(0, 4).map((slot) => `slot_power: w${slot}, slot_temperature: c${slot}`),
].join();

export function runOnSmallTrace(name, parameters = {}) {
  const trace = tempFolder({
    'jobs.csv': csv(
      'job_id,submit,start,end,state,partition,node_count,cores,node_list',
      jobs.map((job) => [
        ...[job.id, clock(job.submit), clock(job.start), clock(job.end), job.state, job.class],
        ...[job.hosts.length, job.cores, `"${job.hosts.join() || 'None assigned'}"`],
      ]),
    ),
    'samples.csv': csv(
      'node,time,meter,busy,package,air,die,cards,hottest,w0,w1,w2,w3,c0,c1,c2,c3',
      samples.map((s) => [
        ...[s.node, clock(s.time), s.watts, s.load, s.package, s.air, s.die],
        ...[sum(s.slotWatts) * 1000, Math.max(...s.slotCelsius), ...s.slotWatts, ...s.slotCelsius],
      ]),
    ),
    'hardware.csv': csv(hardwareTable.columns.map(({ name }) => name).join(), NODES.map(hardware)),
  });
  return runNotebook(`study/${name}.hpcnb`, { trace, ...parameters }, { roles: ROLES, timezone: 'UTC' });
}
