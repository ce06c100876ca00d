import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tempFolder } from '../../support/files';
import { openSession } from '../../support/session';
import { heldSeconds, jobsOn, randomTrace, sharesOf, sum, traceFiles } from '../../support/traces';

const SCHEMA = `
name: Stacked
timezone: UTC
tables:
  - name: parts
    columns:
      - { name: part, type: INTEGER }
      - { name: job, type: INTEGER }
      - { name: host, type: VARCHAR }
      - { name: state, type: VARCHAR }
      - { name: began, type: BIGINT }
      - { name: ended, type: BIGINT }
      - { name: cpus, type: DOUBLE }
      - { name: cards, type: DOUBLE }
model:
  jobs: { from: SELECT DISTINCT job FROM parts, job_id: job }
  allocations:
    { from: parts, job: job, node: host, start_time: began, end_time: ended, running: state = 'RUNNING', cores: cpus, gpus: cards, others: [part] }
`;
const JOBS = ['1', '2', '3', '4'];

/** The jobs of a random trace become the allocations of four jobs, crowded onto three nodes. */
const stackedTrace = randomTrace.map(({ jobs, samples }) => ({
  samples,
  parts: jobs
    .flatMap((job) => job.nodes.map((node) => ({ ...job, nodes: [node === 'n11' || node === 'n2' ? 'n1' : node] })))
    .map((each, part) => ({ ...each, part, job: JOBS[(part * part + (each.cores ?? 0)) % 4] })),
}));

function files({ parts, samples }) {
  const rows = parts.map((p) => [p.part, p.job, p.nodes[0], p.state, p.start, p.end, p.cores, p.gpus].join(','));
  return {
    'stacked.trace.yaml': SCHEMA,
    'parts.csv': ['part,job,host,state,began,ended,cpus,cards', ...rows].join('\n'),
    'samples.csv': traceFiles({ jobs: [], samples })['samples.csv'],
  };
}

const distinct = (values) => [...new Set(values)];
const isPlaced = ({ start, end, state }) => start !== null && (end !== null || state === 'RUNNING');

/** By cores or GPUs where the rule can; otherwise equally by job, and within a job by allocation. */
function stackedShares(present, split) {
  const byGpus = split === 'gpus' && present.every(({ gpus }) => gpus !== null) && present.some(({ gpus }) => gpus);
  if (byGpus || (split !== 'equal' && present.every(({ cores }) => cores))) return sharesOf(present, split);
  const jobs = present.map(({ job }) => job);
  return jobs.map((job) => 1 / distinct(jobs).length / jobs.filter((other) => other === job).length);
}

function expectedRows({ parts, samples }, split, tolerance) {
  const taken = parts.filter(isPlaced).flatMap((part) => {
    const own = samples.filter(({ node }) => node === part.nodes[0]);
    const within = own.filter(({ node, time }) => jobsOn([part], node, time).length > 0);
    const earlier = own.filter(({ time }) => time <= part.start && part.start - time <= (tolerance ?? -1)).slice(-1);
    return (within.length > 0 ? within : earlier).map((sample) => ({ part, sample, isWithin: within.length > 0 }));
  });
  return taken.map((row) => {
    const present = taken.filter(({ sample }) => sample === row.sample).map(({ part }) => part);
    const share = stackedShares(present, split)[present.indexOf(row.part)];
    return { ...row, share, jobs: distinct(present.map(({ job }) => job)).length };
  });
}

function expectedSummary({ parts, samples }, joined, split) {
  const held = heldSeconds(samples);
  const last = Math.max(...held.map(({ time, seconds }) => time + seconds));
  const kwh = new Map();
  for (const { node, time, seconds, power } of heldSeconds(samples.filter(({ power }) => power !== null))) {
    const present = jobsOn(parts, node, time);
    stackedShares(present, split).forEach((share, index) =>
      kwh.set(present[index].job, (kwh.get(present[index].job) ?? 0) + (share * power * seconds) / 3.6e6),
    );
  }
  return JOBS.filter((job) => parts.some((part) => part.job === job)).map((job) => {
    const own = parts.filter((part) => part.job === job && isPlaced(part));
    const read = distinct(joined.filter(({ part }) => part.job === job).map(({ sample }) => sample));
    const powers = read.flatMap(({ power }) => power ?? []);
    const edges = distinct(own.flatMap(({ start, end }) => [start, end ?? last])).sort((a, b) => a - b);
    const nodesAt = (time) =>
      distinct(own.filter(({ start, end }) => start <= time && time < (end ?? last)).map(({ nodes }) => nodes[0]));
    const allocated = sum(edges.slice(1).map((edge, index) => (edge - edges[index]) * nodesAt(edges[index]).length));
    const seen = sum(held.filter(({ node, time }) => jobsOn(own, node, time).length > 0).map(({ seconds }) => seconds));
    return {
      job_id: job,
      samples: read.length,
      power_mean: powers.length > 0 ? expect.closeTo(sum(powers) / powers.length, 9) : null,
      power_max: powers.length > 0 ? Math.max(...powers) : null,
      coverage: allocated > 0 ? expect.closeTo(seen / allocated, 9) : null,
      energy_kwh: kwh.has(job) ? expect.closeTo(kwh.get(job), 8) : null,
    };
  });
}

test.each([
  ['cores', undefined, 'at once'],
  ['equal', 45, 'at once'],
  ['gpus', 0, 'in batches'],
  ['equal', 400, 'in batches'],
])('stacked allocations agree with brute force: split by %s, tolerance %s, %s', async (split, tolerance, how) => {
  const { step, rows, session } = await openSession();
  const { limits } = session.connection.database;
  const { memory } = limits;
  const property = fc.asyncProperty(stackedTrace, async (trace) => {
    const folder = tempFolder(files(trace));
    // Batches are sized by the memory limit. DuckDB's own stays as it is.
    if (how === 'in batches') limits.memory = 100_000;
    await step({
      load: { paths: folder, schema: `${folder}/stacked.trace.yaml`, timezone: 'UTC' },
      join: { split, tolerance },
    });
    limits.memory = memory;
    await step({ export: `${folder}/out` });
    const [{ onDisk }] = await rows(
      "SELECT count(*) > 0 AS onDisk FROM duckdb_views() WHERE view_name = 'allocations' AND sql LIKE '%read_parquet%'",
    );
    expect(onDisk).toBe(how === 'in batches' && trace.parts.some(isPlaced));

    const joined = expectedRows(trace, split, tolerance);
    for (const from of ['job_samples', `'${folder}/out/*.parquet'`]) {
      expect(
        await rows(`SELECT part, epoch(timestamp) AS time, jobs_on_node, share FROM ${from} ORDER BY 1, 2`),
      ).toEqual(
        joined.map(({ part, sample, jobs, share }) => ({
          part: part.part,
          time: sample.time,
          jobs_on_node: jobs,
          share: expect.closeTo(share, 7),
        })),
      );
    }
    expect(
      await rows('SELECT count(*) AS n FROM job_samples UNION ALL SELECT count(*) FROM hpcnb.shared_spans'),
    ).toEqual(Array(2).fill({ n: joined.length }));
    expect(
      await rows(
        'SELECT job_id, samples, power_mean, power_max, coverage, energy_kwh FROM job_summary ORDER BY run_id',
      ),
    ).toEqual(expectedSummary(trace, joined, split));

    const report = await rows('FROM join_report');
    const count = (subject, finding) =>
      sum(
        report
          .filter((row) => row.subject === subject && (finding ?? row.finding) === row.finding)
          .map((row) => row.count),
      );
    const partsWhere = (within) =>
      distinct(joined.filter((row) => row.isWithin === within).map(({ part }) => part)).length;
    expect([
      count('allocations'),
      count('allocations', 'matched'),
      count('allocations', 'earlier sample'),
      count('samples', 'matched'),
      count('jobs', 'matched'),
    ]).toEqual([
      trace.parts.length,
      partsWhere(true),
      partsWhere(false),
      distinct(joined.map(({ sample }) => sample)).length,
      distinct(joined.map(({ part }) => part.job)).length,
    ]);
  });
  await fc.assert(property, { seed: 5 + (tolerance ?? 1), numRuns: 3, endOnFailure: true });
});
