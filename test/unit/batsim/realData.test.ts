import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { realDataTest, shared } from '../../support/files';
import { parseCsv } from '../../support/session';
import { loaded, roughly } from './support';

/** Hosts, allocations and utilisation, as published with the files. */
const RUNS = {
  '2017-easy': [32, 2180, 0.498124],
  '2017-easy-subpart5': [32, 2180, 0.483091],
  '2017-inertial-shutdown': [32, 2180, 0.493477],
  '2017-opportunistic-shutdown': [32, 2180, 0.493477],
  'v2-tiny-dvfs': [3, 2, 0.613845],
  'v2-all-killed': [10, 231, 0.795689],
  'v3-shutdown': [168, 1476, 0.328127],
  'v4-no-energy': [40, 1859, 0.8924],
};
const WATTS = { idle: 95, computing: 95, sleeping: 9.75, switching_on: 125.1743849, switching_off: 100.996721311 };

const filesOf = (run, pattern) =>
  readdirSync(shared('batsim', run))
    .filter((name) => pattern.test(name))
    .map((name) => shared('batsim', run, name));
const summaryOf = (run) => parseCsv(readFileSync(filesOf(run, /schedule/)[0], 'utf8'))[0];
const byName = (rows) =>
  Object.fromEntries(rows.map((row) => [row.simulation.replace('easy_bf', 'v2-all-killed'), row]));

realDataTest('eight runs side by side each match their summary, which is not loaded', async () => {
  const { rows } = await loaded(
    {},
    Object.keys(RUNS).flatMap((run) => filesOf(run, /^(?!.*schedule)/)),
  );
  const monitors = byName(await rows('FROM simulation_monitor'));
  const others = byName(
    await rows(
      `FROM schedule_metrics JOIN (SELECT simulation, count(*) AS allocations FROM allocations JOIN jobs USING (run_id) GROUP BY ALL) USING (simulation)`,
    ),
  );
  for (const [run, [hosts, allocations, utilisation]] of Object.entries(RUNS)) {
    const summary = summaryOf(run);
    const names = Object.keys(summary).filter((name) => /^(ma|mean|nb_jobs_|time_computing)/.test(name));
    const scale = (name) => (name.startsWith('mean') ? summary.nb_jobs / summary.nb_jobs_finished : 1);
    const expected = {
      ...Object.fromEntries(names.map((name) => [name, summary[name] * scale(name)])),
      consumed_joules: Number(summary.consumed_joules) || null,
      ...(Number(summary.nb_machine_switches) > 0 && { nb_switches: Number(summary.nb_machine_switches) }),
    };
    expect(monitors[run], run).toMatchObject(roughly(expected, 1e-5));
    expect(others[run], run).toMatchObject(roughly({ hosts, allocations, utilisation }));
  }
  expect(others['v4-no-energy']).toMatchObject({ makespan: 34_163, active_makespan: 34_155 });
  expect(monitors['2017-easy']).toMatchObject(
    roughly({ time_idle: 258381.856, mean_pp_slowdown: 1.074872, mean_stretch: 0.068565, max_stretch: 3.105321 }),
  );
  expect(monitors['v3-shutdown']).toMatchObject(
    roughly({ mean_pp_slowdown: 1, mean_stretch: 0.394838, max_stretch: 6.560003, energy_waste: null }),
  );
});

realDataTest.for([/jobs|machine_states/, /jobs|pstate/])('watts and %s give energy and waste', async (pattern) => {
  const waste = {
    '2017-easy-subpart5': 1584073,
    '2017-inertial-shutdown': 2287148,
    '2017-opportunistic-shutdown': 9752616,
  };
  const paths = Object.keys(waste).flatMap((run) => filesOf(run, pattern));
  const monitors = byName(await (await loaded({}, { paths, watts: WATTS })).rows('FROM host_monitor'));
  for (const [run, energy_waste] of Object.entries(waste)) {
    const consumed_joules = Number(summaryOf(run).consumed_joules);
    expect(monitors[run], run).toMatchObject(roughly({ consumed_joules }, 1e-5));
    expect(monitors[run], run).toMatchObject(roughly({ energy_waste }, 1e-4));
  }
});

realDataTest('the whole folder loads, with tables of jobs that have no other file', async () => {
  const { rows, notes } = await loaded({}, shared('batsim'));
  expect(notes).toEqual(['Not loaded: SOURCES.md, licences.']);
  const runs = byName(
    await rows(`FROM simulation_monitor JOIN (SELECT simulation, count(*) AS allocations, sum(epoch(held.end_time - held.start_time)) AS held
      FROM allocations held JOIN jobs USING (run_id) GROUP BY ALL) USING (simulation)`),
  );
  const published = {
    batsim_out: [800, 2144, 10.550424, 253105.819],
    oar_out: [800, 2144, 13.21125, 254662],
    'jobs-only': [250, 3116, 121.96, 965804],
    merged: [210, 1360, 112.44663, 6528],
    test_frag_begin: [4, 4, 93.75, 250],
  };
  for (const [run, [nb_jobs, allocations, mean_waiting_time, held]] of Object.entries(published))
    expect(runs[run], run).toMatchObject(roughly({ nb_jobs, allocations, mean_waiting_time, held }, 1e-7));
  expect(runs['v3-shutdown']).toMatchObject({ nb_jobs: 31, nb_switches: 2304 });
  expect(runs['v2-tiny-dvfs']).toMatchObject({ nb_jobs: 4, nb_jobs_finished: 2, nb_jobs_rejected: null });
  expect(runs['v4-no-energy']).toMatchObject({ time_sleeping: 0, consumed_joules: null, simulation_time: 0.654515 });
  expect(runs['jobs-only'].makespan).toBeLessThan(86_400);
});
