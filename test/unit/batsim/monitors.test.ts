import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { answers, energyRows, runFiles, simulate, stateRows, WATTS, workload } from '../../support/batsimRun';
import { parseCsv } from '../../support/session';
import { inFolder, loaded, roughly } from './support';

const runOf = (seed) =>
  simulate(workload(seed, 25, 6, 8), { hosts: 6, backfill: seed % 2 === 0, sleepAfter: 10 * seed, boot: 9 });
const only = (files, pattern) => Object.fromEntries(Object.entries(files).filter(([name]) => pattern.test(name)));
const of = (rows, name) => rows.flatMap(({ simulation, ...row }) => (simulation === name ? row : []));

test('each layout, and each choice of files, gives what a simulation did', async () => {
  const choices = {
    four: ['batsim 4', /./],
    five: ['batsim 5', /./],
    python: ['batsim-py', /./],
    states: ['batsim 4', /jobs|machine_states/],
    pstates: ['batsim 4', /jobs|pstate/],
  };
  const runs = Object.entries(choices).map(([name, [writer, pattern]], index) => {
    const run = runOf(index + 1);
    return { name, run, files: inFolder(name, only(runFiles(run, writer), pattern)) };
  });
  const { rows } = await loaded(Object.assign({}, ...runs.map(({ files }) => files)), {
    paths: runs.map(({ name }) => name),
    watts: WATTS,
  });
  const summaries = await rows('FROM simulation_monitor');
  const states = await rows('FROM host_state_switch_monitor');
  const energy = await rows(
    "SELECT simulation, time, energy, event_type, wattmin FROM consumed_energy_monitor WHERE event_type <> 'p'",
  );
  for (const { name, run } of runs) {
    const { scheduler, host } = answers(run, name === 'python' ? 0 : undefined);
    const special = {
      ...(name === 'states' && { nb_switches: null }),
      simulation_time: /five|python/.test(name) ? 0.5 : null,
    };
    expect(of(summaries, name), name).toEqual([roughly({ ...scheduler, ...host, ...special })]);
    // Changes that cancel out within a second may leave a row that repeats the one before.
    const changes = of(states, name).filter(
      (row, index, all) =>
        Object.values(row).slice(1).join() !==
        Object.values(all[index - 1] ?? {})
          .slice(1)
          .join(),
    );
    expect(changes, name).toEqual(stateRows(run).map((row) => ({ ...row, nb_unavailable: 0 })));
    const events = energyRows(run).filter(({ event_type }) => event_type !== 'p');
    expect(of(energy, name), name).toEqual(
      events.map(({ time, energy, event_type, wattmin }) => ({
        time,
        energy,
        event_type,
        wattmin: name === 'python' ? null : wattmin,
      })),
    );
  }
  expect(await rows('SELECT count(*) AS nodes, count(DISTINCT simulation) AS runs FROM nodes')).toEqual([
    { nodes: 30, runs: 5 },
  ]);
  expect(
    await rows("FROM allocations JOIN jobs USING (run_id) WHERE NOT starts_with(node, simulation || ':')"),
  ).toEqual([]);
});

test('what the files cannot tell is NULL', async () => {
  const run = runOf(1);
  const files = runFiles(run, 'batsim 4');
  const { rows } = await loaded({
    ...inFolder('jobs', only(files, /jobs/)),
    ...inFolder('both', only(files, /jobs|schedule/)),
    ...inFolder('summary', only(files, /schedule/)),
  });
  const { scheduler, host } = answers(run);
  const all = await rows('FROM simulation_monitor');
  const unknown = { time_sleeping: null, energy_waste: null, time_computing: host.time_computing };
  expect(of(all, 'jobs')).toMatchObject([
    { ...unknown, consumed_joules: null, time_idle: 6 * scheduler.makespan - host.time_computing },
  ]);
  expect(of(all, 'both')).toMatchObject([{ ...unknown, consumed_joules: host.consumed_joules, time_idle: null }]);
  expect(of(all, 'summary')).toMatchObject([
    roughly({ ...unknown, ...scheduler, max_stretch: null, mean_stretch: null, mean_pp_slowdown: null }),
  ]);
});

test("watts that do not add up to a run's own energy give no waste", async () => {
  const { row } = await loaded(runFiles(runOf(1), 'batsim 4'), { paths: '.', watts: { ...WATTS, computing: 200 } });
  const { consumed_joules } = answers(runOf(1)).host;
  expect(await row('FROM host_monitor')).toMatchObject({ consumed_joules, energy_waste: null });
});

const CLUSTER = {
  'sacct.txt': `JobID|State|Submit|Start|End|NNodes|NodeList|Timelimit
1|COMPLETED|2024-03-01T10:00:00|2024-03-01T10:00:00|2024-03-01T10:01:40|2|n[9-10]|00:10:00
2|TIMEOUT|2024-03-01T10:00:10|2024-03-01T10:00:50|2024-03-01T10:02:50|1|n10|00:02:00
3|FAILED|2024-03-01T10:00:20|2024-03-01T10:03:18|2024-03-01T10:03:20|2|n[9-10]|UNLIMITED
4|CANCELLED by 7|2024-03-01T10:00:30|2024-03-01T10:01:00|2024-03-01T10:01:00|1|None assigned|1-00:00:00
5|PENDING|2024-03-01T10:00:40|Unknown|Unknown|3|None assigned|01:00:00
`,
  'power.csv': `node,time,power\n${['n9', 'n10', 'n11']
    .flatMap((node, index) =>
      [0, 1, 2, 3, 4].map((minute) => `${node},2024-03-01T10:0${minute}:00,${100 * (index + 1) + minute}`),
    )
    .join('\n')}`,
};

test('a real cluster has the same tables, beside a simulation', async () => {
  const { rows } = await loaded({ ...CLUSTER, ...inFolder('model', runFiles(runOf(1), 'batsim 4')) });
  const table = async (name) => of(await rows(`FROM ${name}`), 'cluster');
  expect(
    (await table('job_monitor')).map((row) => [
      row.job_id,
      row.final_state,
      row.starting_time,
      row.requested_time,
      row.allocated_resources,
    ]),
  ).toEqual([
    ['4', 'REJECTED', null, 86_400, null],
    ['1', 'COMPLETED_SUCCESSFULLY', 0, 600, '0-1'],
    ['2', 'COMPLETED_WALLTIME_REACHED', 50, 120, '1'],
    ['3', 'COMPLETED_FAILED', 198, null, '0-1'],
  ]);
  expect((await table('job_metrics')).find(({ job_id }) => job_id === '3')).toMatchObject({
    slowdown: 90,
    bounded_slowdown: 18,
    pp_slowdown: 45,
    runtime_stretch: 90,
    walltime_stretch: 89,
  });
  // Over 200 s. Job 2 shares n10 with job 1, and n11 has no job.
  const drawn = (base) => 200 * base + 60 + 120 + 20 * 3;
  const busy = 100 * 100 + 40 + (200 * 170 + 60 + 100) + 2 * (103 + 203);
  const consumed_joules = drawn(100) + drawn(200) + drawn(300);
  expect(await table('simulation_monitor')).toMatchObject([
    roughly({
      ...{
        makespan: 200,
        nb_jobs: 5,
        nb_jobs_finished: 3,
        nb_jobs_killed: 2,
        nb_jobs_rejected: 1,
        mean_waiting_time: 218 / 3,
      },
      ...{ nb_computing_machines: 3, time_computing: 274, time_idle: 326, time_sleeping: null },
      ...{ consumed_joules, energy_waste: consumed_joules - busy },
    }),
  ]);
  expect((await table('consumed_energy_monitor')).at(-1)).toMatchObject({
    time: 200,
    energy: consumed_joules,
    epower: 609,
  });
  expect((await table('queue_length')).map(Object.values)).toEqual([
    [0, 0, 0],
    [10, 1, 1],
    [20, 2, 3],
    [30, 3, 4],
    [40, 4, 7],
    [50, 3, 6],
    [60, 2, 5],
    [198, 1, 3],
  ]);
  expect(await rows('SELECT simulation, makespan FROM schedule_metrics')).toEqual([
    { simulation: 'cluster', makespan: 200 },
    { simulation: 'model', makespan: answers(runOf(1)).scheduler.makespan },
  ]);
});

test('a job with unknown or impossible times is no rejection, and moves no mean', async () => {
  const { row } = await loaded({
    'log.csv': `job_id,state,submit_time,start_time,end_time,nodes
1,COMPLETED,2024-03-01T10:00:00,2024-03-01T10:00:30,2024-03-01T10:01:00,n1
2,COMPLETED,2024-03-01T10:00:00,,2024-03-01T10:01:00,n1
3,COMPLETED,2024-03-01T11:00:00,2024-03-01T10:00:30,2024-03-01T10:01:00,n1`,
  });
  expect(await row('FROM scheduler_monitor')).toMatchObject({
    nb_jobs: 3,
    nb_jobs_finished: 2,
    nb_jobs_rejected: 0,
    mean_waiting_time: 30,
  });
});

test('a load makes none of the tables, and the next load replaces those that were used', async () => {
  const { step, row, rows } = await loaded(CLUSTER, 'sacct.txt');
  expect(await rows("FROM information_schema.tables WHERE table_name LIKE '%monitor%'")).toEqual([]);
  const bounded = 'SELECT max(bounded_slowdown) AS most FROM job_metrics';
  expect(await row(bounded)).toEqual({ most: 18 });
  await step({ load: { paths: 'sacct.txt', slowdown_bound: 60 } });
  expect(await row(bounded)).toEqual({ most: 3 });
});

test("an export has batsim-py's columns, and loads again to the same figures", async () => {
  const python = runFiles(runOf(2), 'batsim-py');
  const files = { ...inFolder('a', runFiles(runOf(1), 'batsim 4')), ...inFolder('b', python) };
  const { step, rows, folder } = await loaded(files, { paths: ['a', 'b'], watts: 'idle: 95, computing: 190' });
  const figures = 'SELECT * EXCLUDE (consumed_joules) FROM simulation_monitor';
  const before = await rows(figures);
  await step({ export: { format: 'batsim', to: 'tables' } });
  expect(readdirSync(join(folder, 'tables/a'))).toHaveLength(7);
  const written = (name) => parseCsv(readFileSync(join(folder, 'tables/b', name), 'utf8'));
  const same = {
    'jobs.csv': 'j.csv',
    'machine_states.csv': 'hs.csv',
    'pstate_changes.csv': 'ps.csv',
    'consumed_energy.csv': 'e.csv',
  };
  for (const [name, own] of Object.entries(same)) expect(written(name).columns).toEqual(parseCsv(python[own]).columns);
  expect(written('simulation.csv').columns.toSorted()).toEqual(parseCsv(python['sim.csv']).columns.toSorted());
  await step({ load: 'tables' });
  expect(await rows(figures)).toEqual(before.map((row) => roughly(row)));
});
