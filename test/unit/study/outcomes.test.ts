import { expect, test } from 'vitest';
import {
  classOf,
  deviation,
  HOUR,
  jobs,
  mean,
  NODES,
  pearson,
  range,
  runOnSmallTrace,
  samples,
  STATES,
  sum,
} from './smallTrace';

const CLASSES = ['Generic', 'GPU'];
const END = 4 * HOUR;
const metered = samples.filter(({ watts }) => watts !== null);
const close = (value) => expect.closeTo(value, 6);
const jobsAt = (node, time) =>
  jobs.filter(({ hosts, start, end }) => hosts.includes(node) && start <= time && time < end);
const threshold = (readings) =>
  mean(readings.map(({ watts }) => watts)) + deviation(readings.map(({ watts }) => watts));

/** Each second of each meter, divided by cores among the jobs then on the node. */
const seconds = metered.flatMap(({ node, time, watts }) =>
  range(time, time + 60).flatMap((second) => {
    const present = jobsAt(node, second);
    const cores = (job) => job.cores / job.hosts.length;
    const part = (job) => (job ? cores(job) / sum(present.map(cores)) : 1);
    return (present.length > 0 ? present : [null]).map((job) => ({
      node,
      second,
      job,
      kwh: (watts * part(job)) / 3.6e6,
    }));
  }),
);
const kwh = (keep) => sum(seconds.filter(keep).map((each) => each.kwh));

function usage(name, since, states = STATES) {
  const present = jobs.filter(
    (job) =>
      job.class === name && states.includes(job.state) && job.start < END && (job.start >= since || job.end > since),
  );
  const hours = (job) => (Math.min(job.end, END) - Math.max(job.start, since)) / HOUR;
  const total = (size) => close(sum(present.map((job) => hours(job) * size(job))));
  return {
    jobs: present.length,
    hours: total(() => 1),
    node_hours: total((job) => job.hosts.length),
    core_hours: total((job) => job.cores),
  };
}

test('the classes are compared over the hours that both were monitored', async () => {
  const { rows } = await runOnSmallTrace('outcomes');
  for (const name of CLASSES) {
    const found = await rows(`FROM overview WHERE class = '${name}'`);
    const common = ({ node, second }) => classOf(node) === name && second >= HOUR;
    const used = usage(name, HOUR);
    expect(Object.fromEntries(found.map(({ measure, amount }) => [measure, amount]))).toEqual({
      Racks: name === 'GPU' ? 1 : 2,
      Nodes: name === 'GPU' ? 1 : 3,
      Jobs: used.jobs,
      'FAILED jobs': usage(name, HOUR, ['FAILED']).jobs,
      'TIMEOUT, OUT_OF_MEMORY or NODE_FAIL jobs': usage(name, HOUR, ['TIMEOUT']).jobs,
      'Runtime (h)': used.hours,
      'Node-hours': used.node_hours,
      'Core-hours': used.core_hours,
      'Energy of jobs (kWh)': close(kwh((each) => common(each) && each.job)),
      'Unallocated energy (kWh)': close(kwh((each) => common(each) && !each.job)),
    });
  }
  // One of three nodes has no power reading for half an hour of three.
  expect(await rows(`FROM metered WHERE class = 'Generic'`)).toMatchObject([
    { observed_percent: close((100 * 8.5) / 9) },
  ]);
});

test('time and energy by state cover the period of each class', async () => {
  const found = await (await runOnSmallTrace('outcomes')).rows('FROM by_state');
  expect(found).toHaveLength(6);
  for (const row of found) {
    expect(row).toMatchObject({
      ...usage(row.class, row.class === 'GPU' ? HOUR : 0, [row.outcome]),
      kwh: close(kwh(({ job }) => job?.class === row.class && job.state === row.outcome)),
    });
  }
});

test('a pair of jobs on a busy node counts once', async () => {
  const { rows } = await runOnSmallTrace('outcomes');
  const pairs = new Map();
  for (const node of NODES) {
    const own = metered.filter((sample) => sample.node === node);
    for (const { time } of own.filter(({ watts }) => watts > threshold(own))) {
      const present = jobsAt(node, time);
      for (const a of present) for (const b of present) if (a !== b) pairs.set(`${a.id} ${b.id}`, [a, b]);
    }
  }
  const found = await rows('FROM correlations WHERE r IS NOT NULL');
  expect(found).toHaveLength(2 * 2 * 3 * 3);
  for (const row of found) {
    const group = [...pairs.values()].filter(
      ([a, b]) => a.class === row.class && (a.submit === b.submit) === (row.kin === 'Same batch'),
    );
    const [xs, ys] = [row.one_state, row.other_state].map((state, side) =>
      group.map((pair) => Number(pair[side].state === state)),
    );
    const ordered = sum(xs.map((x, i) => x * ys[i]));
    expect(row).toMatchObject({
      r: close(pearson(xs, ys)),
      pairs: row.one_state === row.other_state ? ordered / 2 : ordered,
    });
  }
});

test('the comparison follows the published rules', async () => {
  const { rows } = await runOnSmallTrace('published', { any_trace: 'true' });
  const inside = jobs.filter(({ start, end }) => start >= 0 && end <= END - 60);
  const joined = samples.flatMap((sample) => {
    const present = inside.filter(
      ({ hosts, start, end }) => hosts.includes(sample.node) && start <= sample.time && sample.time <= end,
    );
    return present.map((job) => ({ ...sample, job, present }));
  });
  const withPower = joined.filter(({ watts }) => watts !== null);
  const runtime = ({ start, end }) => end - start;
  const mwh = (job) =>
    sum(
      job.hosts.map((host) => {
        const parts = withPower
          .filter((row) => row.job === job && row.node === host)
          .map((row) => row.watts / row.present.length);
        return parts.length > 0 ? (mean(parts) * runtime(job)) / 3.6e9 : 0;
      }),
    );
  const thresholds = new Map(NODES.map((node) => [node, threshold(withPower.filter((row) => row.node === node))]));

  for (const name of CLASSES) {
    // A job that never got a host is generic there.
    const log = jobs.filter(({ hosts }) => classOf(hosts[0]) === name);
    const kept = log.filter((job) => joined.some((row) => row.job === job));
    const own = samples.filter(({ node }) => classOf(node) === name);
    const busy = withPower.filter(
      (row) => classOf(row.node) === name && row.present.length > 1 && row.watts > thresholds.get(row.node),
    );
    const expected = {
      Nodes: name === 'GPU' ? 1 : 3,
      'Jobs in the log': log.length,
      'Jobs per day': log.length / new Set(log.map(({ submit }) => Math.floor(submit / 86400))).size,
      'Mean wait (s)': mean(log.map(({ submit, start }) => start - submit)),
      'Mean node-hours': mean(log.map((job) => (job.hosts.length * runtime(job)) / HOUR)),
      'Joined jobs': kept.length,
      'Runtime (s)': sum(kept.map(runtime)),
      'Energy (MWh)': sum(kept.map(mwh)),
      'Mean load (%)': 100 * mean(own.map(({ load }) => Math.min(1, load / 16))),
      'Mean CPU power (%)': mean(own.map((sample) => sample.package / 1.25)),
      ...(name === 'GPU' && {
        'Mean GPU temperature (%)':
          100 * mean(own.map((s) => Math.max(0, (Math.max(...s.slotCelsius) - s.air) / (90 - s.air)))),
        'Slot 2 power (%)': mean(own.map(({ slotWatts }) => slotWatts[2] / 2)),
      }),
    };
    for (const state of STATES) {
      const ended = kept.filter((job) => job.state === state);
      expected[`${state} jobs`] = ended.length;
      expected[`${state} energy (MWh)`] = sum(ended.map(mwh));
      expected[`${state} with itself (r)`] = pearson(
        busy.map(({ job }) => Number(job.state === state)),
        busy.map(({ job, present }) => present.filter((other) => other !== job && other.state === state).length),
      );
    }
    const found = await rows(`SELECT figure, ours FROM comparison WHERE class = '${name}'`);
    const ours = Object.fromEntries(found.map(({ figure, ours }) => [figure, ours]));
    for (const [figure, value] of Object.entries(expected)) expect(ours[figure], figure).toBeCloseTo(value, 10);
  }
});
