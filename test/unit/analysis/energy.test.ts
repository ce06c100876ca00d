import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tempFolder } from '../../support/files';
import { openSession } from '../../support/session';
import { heldSeconds, jobsOn, randomTrace, sharesOf, sum, traceFiles } from '../../support/traces';

const NODE_CORES = 20;
const JOULES_PER_KWH = 3.6e6;

function expectedEnergy({ jobs, samples }, split) {
  const byJob = new Map();
  const byHour = new Map();
  for (const { node, time, seconds, power } of heldSeconds(samples.filter(({ power }) => power !== null))) {
    const kwh = (power * seconds) / JOULES_PER_KWH;
    const present = jobsOn(jobs, node, time);
    const used =
      split === 'capacity'
        ? Math.min(1, sum(present.map(({ cores, nodes }) => cores / nodes.length)) / NODE_CORES)
        : Math.sign(present.length);
    sharesOf(present, split).forEach((share, index) =>
      byJob.set(present[index].id, (byJob.get(present[index].id) ?? 0) + kwh * used * share),
    );
    const key = `${node} ${time - (time % 3600)}`;
    const [meter, unallocated] = byHour.get(key) ?? [0, 0];
    byHour.set(key, [meter + kwh, unallocated + kwh * (1 - used)]);
  }
  return { byJob, byHour };
}

test.each(['cores', 'gpus', 'equal', 'capacity'])(
  'split by %s, jobs plus unallocated equals the meter',
  async (split) => {
    const { step, rows } = await openSession();
    const property = fc.asyncProperty(randomTrace, async (trace) => {
      if (split === 'capacity') for (const job of trace.jobs) job.cores ??= 4;
      await step({ load: tempFolder(traceFiles(trace)), join: { split, node_cores: NODE_CORES } });
      const { byJob, byHour } = expectedEnergy(trace, split);

      const jobs = await rows('SELECT job_id, energy_kwh, energy_split FROM job_summary ORDER BY run_id');
      expect(jobs).toEqual(
        trace.jobs.map(({ id }) => ({
          job_id: id,
          energy_kwh: byJob.has(id) ? expect.closeTo(byJob.get(id), 8) : null,
          energy_split: split,
        })),
      );
      const hours = await rows(
        "SELECT node || ' ' || epoch(hour)::BIGINT AS key, meter_kwh, unallocated_kwh FROM node_energy",
      );
      expect(Object.fromEntries(hours.map((row) => [row.key, [row.meter_kwh, row.unallocated_kwh]]))).toEqual(
        Object.fromEntries([...byHour].map(([key, amounts]) => [key, amounts.map((kwh) => expect.closeTo(kwh, 8))])),
      );
      expect(sum(jobs.map((job) => job.energy_kwh)) + sum(hours.map((hour) => hour.unallocated_kwh))).toBeCloseTo(
        sum([...byHour.values()].map(([meter]) => meter)),
        8,
      );
    });
    await fc.assert(property, { seed: 11, numRuns: 6 });
  },
);

test('coverage is the observed part of the node-seconds allocated', async () => {
  const { step, rows } = await openSession();
  const property = fc.asyncProperty(randomTrace, fc.boolean(), async (trace, withEnergy) => {
    await step({ load: tempFolder(traceFiles(trace)) });
    const held = heldSeconds(trace.samples);
    const last = Math.max(...held.map(({ time, seconds }) => time + seconds));
    const found = await rows(`SELECT coverage${withEnergy ? ', energy_kwh' : ''} FROM job_summary ORDER BY run_id`);
    expect(found.map(({ coverage }) => coverage)).toEqual(
      trace.jobs.map((job) => {
        const end = job.state === 'RUNNING' ? last : job.end;
        const allocated = end === null ? 0 : (end - job.start) * job.nodes.length;
        const seen = sum(
          held.filter(({ node, time }) => jobsOn([job], node, time).length > 0).map(({ seconds }) => seconds),
        );
        return allocated > 0 ? expect.closeTo(seen / allocated, 9) : null;
      }),
    );
  });
  await fc.assert(property, { seed: 13, numRuns: 10 });
});

const FILES = {
  'jobs.csv':
    'job_id,start,end,nodes,cores\n1,2024-01-01 12:00,2024-01-01 13:00,a,4\n2,2024-01-01 12:00,2024-01-01 13:00,dark,4',
  'samples.csv': 'node,time,cpu_power,psu_kw\na,2024-01-01 12:00,100,2\na,2024-01-01 12:30,100,4',
};

test('cost and CO2 follow from energy, and are unknown where it is', async () => {
  const { step, rows } = await openSession(FILES);
  await step('load: {paths: ., power: psu_kw}\njoin: {price: 0.25, grid_factor: 0.5}');
  expect(await rows('SELECT energy_kwh, cost, co2_kg FROM job_summary ORDER BY run_id')).toEqual([
    { energy_kwh: 3, cost: 0.75, co2_kg: 1.5 },
    { energy_kwh: null, cost: null, co2_kg: null },
  ]);
});

test('the power of a part is never taken for that of the node', async () => {
  const { step, rows } = await openSession(FILES);
  await step('load: .');
  expect(await rows("SELECT energy_kwh, coverage FROM job_summary WHERE job_id = '1'")).toEqual([
    { energy_kwh: null, coverage: 1 },
  ]);
});

test('a split by capacity asks for the capacity', async () => {
  const { step, rows } = await openSession(FILES);
  await step('load: {paths: ., power: psu_kw}\njoin: {split: capacity}');
  await expect(rows('SELECT energy_kwh FROM job_summary')).rejects.toThrow(
    'the cores of a are unknown. Give node_cores',
  );
});
