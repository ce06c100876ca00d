/*
 * A small batch simulator that steps second by second, and writes what happened in Batsim's and batsim-py's layouts.
 * It shares nothing with the SQL that it is used to check.
 */

export const WATTS = { idle: 95, computing: 190, sleeping: 10, switching_on: 125, switching_off: 100 };
const STATES = Object.keys(WATTS);
const [AWAKE, ASLEEP] = [0, 13];

const sum = (values) => values.reduce((total, value) => total + value, 0);

export function workload(seed, count, hosts, pace) {
  let state = seed;
  const random = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  let submit = 0;
  return Array.from({ length: count }, (_, index) => {
    // Jobs come in bursts.
    submit += Math.ceil(random() * pace * (index % 20 === 0 && index > 0 ? 25 : 1));
    const work = Math.ceil(pace * 12 * random() ** 2);
    const size = index % 41 === 7 ? hosts + 1 : Math.min(hosts, 2 ** Math.floor(random() ** 1.5 * 4));
    const walltime = Math.ceil(work * (random() < 0.08 ? 0.8 : 1.2 + 2 * random()));
    return { id: String(index + 1), submit, work, size, walltime, fails: random() < 0.06 };
  });
}

/** With `backfill`, any job that fits may start. A host that has been idle for `sleepAfter` seconds goes to sleep. */
export function simulate(given, { hosts: count, backfill = false, sleepAfter = Infinity, boot = 90, halt = 6 }) {
  const jobs = given.map((job) => ({ ...job }));
  const hosts = Array.from({ length: count }, (_, id) => ({ id, state: 'idle', since: 0 }));
  const run = { jobs, count, seconds: [], pstates: [[0, hosts.map(({ id }) => id), AWAKE]], events: [] };
  const inState = (state) => hosts.filter((host) => host.state === state);
  for (let time = 0; jobs.some((job) => !job.outcome); time++) {
    const move = (some, state, pstate = undefined) => {
      for (const host of some) Object.assign(host, { state, since: time });
      if (pstate === undefined || some.length === 0) return;
      run.pstates.push([time, some.map(({ id }) => id), pstate]);
      run.events.push([time, 'p']);
    };
    const after = (state, seconds) => inState(state).filter(({ since }) => time - since >= seconds);
    move(after('switching_on', boot), 'idle', AWAKE);
    move(after('switching_off', halt), 'sleeping', ASLEEP);
    for (const job of jobs.filter(({ end }) => end === time)) {
      const ending = job.fails ? 'FAILED' : 'SUCCESSFULLY';
      job.outcome = `COMPLETED_${job.work > job.walltime ? 'WALLTIME_REACHED' : ending}`;
      move(job.hosts, 'idle');
      run.events.push([time, 'e']);
    }
    for (const job of jobs) if (job.submit === time && job.size > count) job.outcome = 'REJECTED';
    let wanted = 0;
    for (const job of jobs.filter(({ submit, hosts, outcome }) => submit <= time && !hosts && !outcome)) {
      if (job.size > inState('idle').length || (wanted > 0 && !backfill)) wanted += job.size;
      else {
        Object.assign(job, { hosts: inState('idle').slice(0, job.size), start: time });
        job.end = time + Math.min(job.work, job.walltime);
        move(job.hosts, 'computing');
        run.events.push([time, 's']);
      }
    }
    const lacking = wanted - inState('idle').length - inState('switching_on').length;
    move(inState('sleeping').slice(0, Math.max(0, lacking)), 'switching_on', -1);
    if (wanted === 0) move(after('idle', sleepAfter), 'switching_off', -2);
    run.seconds.push(Object.fromEntries(STATES.map((state) => [state, inState(state).length])));
  }
  return run;
}

const power = (counts, states = STATES) => sum(states.map((state) => counts[state] * WATTS[state]));

/** The right answers. Energy counts from the second `from`. */
export function answers({ jobs, count, seconds, pstates }, from = jobs[0].submit) {
  const ran = jobs.filter(({ hosts }) => hosts);
  const makespan = Math.max(...ran.map(({ end }) => end));
  const figures = {
    slowdown: (job) => (job.end - job.submit) / (job.end - job.start),
    stretch: (job) => (job.start - job.submit) / job.walltime,
    waiting_time: (job) => job.start - job.submit,
    turnaround_time: (job) => job.end - job.submit,
  };
  const mean = (figure) => sum(ran.map(figure)) / ran.length;
  const success = ran.filter(({ outcome }) => outcome === 'COMPLETED_SUCCESSFULLY').length;
  const energy = (states) => sum(seconds.slice(from, makespan).map((counts) => power(counts, states)));
  return {
    scheduler: {
      makespan,
      ...Object.fromEntries(
        Object.entries(figures).flatMap(([name, figure]) => [
          [`max_${name}`, Math.max(...ran.map(figure))],
          [`mean_${name}`, mean(figure)],
        ]),
      ),
      mean_pp_slowdown: mean((job) => Math.max(1, figures.slowdown(job) / job.size)),
      nb_jobs: jobs.length,
      nb_jobs_finished: ran.length,
      nb_jobs_killed: ran.length - success,
      nb_jobs_rejected: jobs.length - ran.length,
      nb_jobs_success: success,
    },
    host: {
      ...Object.fromEntries(
        STATES.map((state) => [`time_${state}`, sum(seconds.slice(0, makespan).map((counts) => counts[state]))]),
      ),
      consumed_joules: energy(STATES),
      energy_waste: energy(['idle', 'switching_on', 'switching_off']),
      nb_switches: sum(pstates.map(([, hosts, pstate]) => (pstate < 0 ? hosts.length : 0))),
      nb_computing_machines: count,
    },
  };
}

export function intervalText(hosts) {
  const has = new Set(hosts);
  const starts = [...has].filter((host) => !has.has(host - 1)).sort((a, b) => a - b);
  const lastOf = (host) => (has.has(host + 1) ? lastOf(host + 1) : host);
  return starts.map((first) => (lastOf(first) > first ? `${first}-${lastOf(first)}` : first)).join(' ');
}

/** A row for the start, and one for each second at which the counts change. */
export function stateRows({ seconds }) {
  return seconds.flatMap((counts, time) => {
    if (JSON.stringify(counts) === JSON.stringify(seconds[time - 1])) return [];
    const order = ['sleeping', 'switching_on', 'switching_off', 'idle', 'computing'];
    return { time, ...Object.fromEntries(order.map((state) => [`nb_${state}`, counts[state]])) };
  });
}

const csv = (rows) => [Object.keys(rows[0]), ...rows.map(Object.values)].map((row) => `${row.join()}\n`).join('');
const six = (number) => Number(number.toFixed(6));

function jobRows({ jobs }, isPython) {
  return jobs.map((job) => {
    const ifRan = (value) => (job.hosts ? value() : '');
    const [wait, runtime] = [job.start - job.submit, job.end - job.start];
    return {
      job_id: job.id,
      workload_name: 'w0',
      profile: `delay${job.work}`,
      submission_time: job.submit,
      requested_number_of_resources: job.size,
      requested_time: job.walltime,
      success: Number(job.outcome === 'COMPLETED_SUCCESSFULLY'),
      final_state: job.outcome,
      starting_time: ifRan(() => job.start),
      execution_time: ifRan(() => runtime),
      finish_time: ifRan(() => job.end),
      waiting_time: ifRan(() => wait),
      turnaround_time: ifRan(() => wait + runtime),
      stretch: ifRan(() => six(isPython ? wait / job.walltime : (wait + runtime) / runtime)),
      allocated_resources: ifRan(() => intervalText(job.hosts.map(({ id }) => id))),
      consumed_energy: isPython ? -1 : ifRan(() => job.size * runtime * WATTS.computing),
      ...(!isPython && { metadata: '' }),
    };
  });
}

export function energyRows({ events, seconds }) {
  let [before, energy] = [0, 0];
  return events.map(([time, event_type]) => {
    const gained = sum(seconds.slice(before, time).map((counts) => power(counts)));
    const epower = time > before ? six(gained / (time - before)) : 'NA';
    [before, energy] = [time, energy + gained];
    const wattmin = power(seconds[time]) - seconds[time].computing * (WATTS.computing - WATTS.idle);
    return { time, energy, event_type, wattmin, epower };
  });
}

/** The files of a run, by name. `writer` is `batsim 4`, `batsim 5` or `batsim-py`. */
export function runFiles(run, writer) {
  const isPython = writer === 'batsim-py';
  const series = {
    'jobs.csv': csv(jobRows(run, isPython)),
    'machine_states.csv': csv(stateRows(run).map((row) => ({ ...row, ...(isPython && { nb_unavailable: 0 }) }))),
    'pstate_changes.csv': csv(
      run.pstates.map(([time, hosts, new_pstate]) => ({ time, machine_id: intervalText(hosts), new_pstate })),
    ),
    'consumed_energy.csv': csv(energyRows(run)),
  };
  if (isPython) {
    const { scheduler, host } = answers(run, 0);
    const floats = Object.entries({
      ...scheduler,
      ...host,
      nb_switches: host.nb_switches * 2,
      simulation_time: 0.5,
    }).map(([name, value]) => [name, Number.isInteger(value) ? value.toFixed(1) : value]);
    const [jobs, states, pstates, energy] = Object.values(series);
    return {
      'j.csv': jobs,
      'hs.csv': states,
      'ps.csv': pstates,
      'e.csv': energy,
      'sim.csv': csv([Object.fromEntries(floats)]),
    };
  }

  const { scheduler, host } = answers(run);
  const ownKeys = Object.entries({ ...scheduler, ...host, nb_machine_switches: host.nb_switches })
    .filter(([name]) => !/stretch|pp_|waste|nb_switches/.test(name))
    .map(([name, value]) => [
      name,
      six(name.startsWith('mean_') ? (value * scheduler.nb_jobs_finished) / scheduler.nb_jobs : value),
    ]);
  const summary = Object.fromEntries(ownKeys.sort());
  if (writer === 'batsim 4')
    return Object.fromEntries(
      Object.entries({ ...series, 'schedule.csv': csv([summary]) }).map(([name, text]) => [`out_${name}`, text]),
    );
  return {
    ...series,
    'schedule.json': JSON.stringify(summary, null, 2),
    'real_exec_info.json': JSON.stringify({ time_in_edc_seconds: '0.25', time_in_simu_seconds: '0.5' }, null, 2),
  };
}
