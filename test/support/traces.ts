import fc from 'fast-check';

/*
 * Random small traces, and what the design says of them, worked out second by second with no SQL.
 * Times are seconds since 1970.
 */

const ORIGINS = ['2021-12-31T23:20:00Z', '2024-02-28T23:30:00Z', '2024-02-29T23:45:00Z', '2022-10-30T00:30:00Z'];
const NODES = ['n1', 'n2', 'n10', 'n11'];

// Multiples of 30 make ends meet starts and ticks.
const offset = fc.oneof(
  fc.integer({ min: -10, max: 130 }).map((tick) => tick * 30),
  fc.integer({ min: -300, max: 3900 }),
);
const length = fc.oneof(fc.constantFrom(0, 30, 60, 600), fc.integer({ min: 1, max: 2000 }), fc.constant(90_000));

const job = fc.record({
  start: offset,
  length,
  fate: fc.constantFrom(...Array(8).fill('COMPLETED'), 'RUNNING', 'NO_END', 'PENDING'),
  nodes: fc.uniqueArray(fc.constantFrom(...NODES, 'unwatched'), { minLength: 1, maxLength: 3 }),
  cores: fc.option(fc.integer({ min: 1, max: 16 }), { freq: 8 }),
  gpus: fc.option(fc.integer({ min: 0, max: 2 }), { freq: 8 }),
});

const series = fc.record({
  first: fc.integer({ min: 0, max: 20 }),
  steps: fc.array(
    fc.tuple(
      fc.constantFrom(30, 30, 30, 30, 30, 45, 60, 61, 400),
      fc.option(fc.integer({ min: 1, max: 900 }), { freq: 30 }),
    ),
    { minLength: 12, maxLength: 90, size: 'max' },
  ),
});

export const randomTrace = fc
  .record({
    origin: fc.constantFrom(...ORIGINS),
    jobs: fc.array(job, { minLength: 1, maxLength: 25, size: 'max' }),
    series: fc.tuple(...NODES.map(() => series)),
  })
  .map(({ origin, jobs, series }) => {
    const zero = Date.parse(origin) / 1000;
    return {
      jobs: jobs.map(({ start, length, fate, ...rest }, index) => ({
        ...rest,
        id: String(index + 1),
        state: fate === 'NO_END' ? 'FAILED' : fate,
        start: fate === 'PENDING' ? null : zero + start,
        end: fate === 'COMPLETED' ? zero + start + length : null,
      })),
      samples: series.flatMap(({ first, steps }, index) => {
        let time = zero + first * 30;
        return steps.map(([step, power]) => ({ node: NODES[index], time: (time += step), power }));
      }),
    };
  });

export function traceFiles({ jobs, samples }) {
  const time = (seconds) => (seconds === null ? '' : new Date(seconds * 1000).toISOString().slice(0, 19));
  const csv = (header, rows) => [header, ...rows.map((row) => row.join(','))].join('\n');
  return {
    'jobs.csv': csv(
      'job_id,state,start_time,end_time,nodes,cores,gpus',
      jobs.map((j) => [j.id, j.state, time(j.start), time(j.end), j.nodes.join(' '), j.cores, j.gpus]),
    ),
    'samples.csv': csv(
      'node,time,power',
      samples.map((s) => [s.node, time(s.time), s.power]),
    ),
  };
}

export function jobsOn(jobs, node, time, endIncluded = false) {
  const notOver = ({ end, state }) =>
    end === null ? state === 'RUNNING' : time < end || (endIncluded && time === end);
  return jobs.filter((job) => job.nodes.includes(node) && job.start !== null && job.start <= time && notOver(job));
}

export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function sharesOf(present, split = 'cores') {
  const by = (field) => present.map((job) => job[field] / job.nodes.length);
  const weights =
    split === 'gpus' && present.every(({ gpus }) => gpus !== null) && sum(by('gpus')) > 0
      ? by('gpus')
      : split !== 'equal' && present.every(({ cores }) => cores)
        ? by('cores')
        : present.map(() => 1);
  return weights.map((weight) => weight / sum(weights));
}

/** The joined rows, in the order of an export. */
export function expectedJoin({ jobs, samples }, published = false) {
  const times = samples.map(({ time }) => time);
  const inside = ({ start, end }) => start >= Math.min(...times) && end !== null && end <= Math.max(...times);
  return samples
    .toSorted((a, b) => (a.node === b.node ? a.time - b.time : a.node < b.node ? -1 : 1))
    .flatMap(({ node, time, power }) => {
      const present = jobsOn(published ? jobs.filter(inside) : jobs, node, time, published).toSorted(
        (a, b) => a.start - b.start || a.id - b.id,
      );
      const shares = sharesOf(present);
      return present.map(({ id }, index) => ({
        node,
        time,
        job_id: id,
        power,
        jobs_on_node: present.length,
        share: shares[index],
      }));
    });
}

/** Every second that some sample holds. */
export function heldSeconds(samples) {
  return NODES.flatMap((node) => {
    const own = samples.filter((sample) => sample.node === node);
    const steps = own.slice(1).map(({ time }, index) => time - own[index].time);
    const sorted = steps.toSorted((a, b) => a - b);
    const usual = (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
    return own.flatMap((sample, index) => {
      const held = steps[index] <= 2 * usual ? steps[index] : usual;
      // A median can end in half a second.
      return Array.from({ length: Math.ceil(held) }, (_, second) => ({
        node,
        time: sample.time + second,
        seconds: Math.min(1, held - second),
        power: sample.power,
      }));
    });
  });
}
