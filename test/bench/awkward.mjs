import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { integrate, isSorted } from './export.mjs';
import { dataFolder } from './inputs.mjs';
import { check, describe, duck, hpcnb, insist, timeProcess } from './measure.mjs';

const SAMPLES = 4_000_000;
const METRICS = 12;
const time = (seconds) => `TIMESTAMP '2023-12-30' + to_seconds(${seconds})`;

/** Jobs of `seconds` each, `lanes` at a time on each of `nodes` nodes, from the first sample on. */
const backToBack = ({ nodes, lanes = 1, seconds, count }) => `
  SELECT 'n' || n AS nodes, ${time(`turn * ${seconds} + hash(n, lane) % ${seconds}`)} AS start, start + to_seconds(${seconds}) AS "end"
  FROM range(${nodes}) a(n), range(${lanes}) b(lane), range(${count}) c(turn)`;
const USUAL = { nodes: 320, step: 30, jobs: backToBack({ nodes: 320, seconds: 3600, count: 104 }) };

/** Each has the same number of samples, and is ordinary but for one thing. */
const TRACES = {
  ordinary: USUAL,
  '160,000 short jobs in a day': {
    ...USUAL,
    jobs: `${USUAL.jobs} UNION ALL ${backToBack({ nodes: 40, seconds: 21, count: 4000 })}`,
  },
  '100 jobs at once on a node': {
    ...USUAL,
    jobs: `${USUAL.jobs} UNION ALL ${backToBack({ nodes: 2, lanes: 100, seconds: 1800, count: 208 })}`,
  },
  'a job on 10,000 nodes': {
    nodes: 10_000,
    step: 30,
    jobs: `SELECT 'n[0-9999]' AS nodes, ${time(0)} AS start, ${time(86_400)} AS "end"`,
  },
  'a running job from years ago': {
    ...USUAL,
    jobs: `${USUAL.jobs} UNION ALL SELECT 'n[0-63]', TIMESTAMP '2015-01-01', NULL`,
  },
  '1 s sampling': { nodes: 8, step: 1, jobs: backToBack({ nodes: 8, seconds: 120, count: 4166 }) },
  '5 min sampling': { ...USUAL, step: 300, jobs: backToBack({ nodes: 320, seconds: 3600, count: 1041 }) },
  'shuffled samples': { ...USUAL, order: 'hash(n, tick)' },
  '5,000 small files': { ...USUAL, order: 'tick, n', files: 5000 },
};

async function generate(name, { nodes, step, jobs, order = 'node, tick', files }) {
  const folder = join(dataFolder, 'awkward', name.replace(/\W+/g, '-'));
  if (existsSync(join(folder, 'jobs.parquet'))) return folder;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const ticks = SAMPLES / nodes;
  const metrics = Array.from(
    { length: METRICS - 1 },
    (_, index) => `(hash(n, tick, ${index}) % ${10 ** (1 + (index % 5))})::DOUBLE AS m${index}`,
  );
  await duck(`
    COPY (SELECT 'n' || n AS node, ${time(`tick * ${step}`)} AS timestamp, (100 + hash(n, tick) % 300)::DOUBLE AS power, ${metrics}
        ${files ? `, tick * ${files} // ${ticks} AS batch` : ''}
      FROM range(${nodes}) a(n), range(${ticks}) b(tick) ORDER BY ${order})
    TO '${folder}/samples.parquet' ${files ? '(FORMAT parquet, PARTITION_BY batch)' : ''};
    COPY (SELECT row_number() OVER () AS job_id, *, 4 AS cores, if("end" IS NULL, 'RUNNING', 'COMPLETED') AS state FROM (${jobs})) TO '${folder}/jobs.parquet'`);
  return folder;
}

/** How many rows the join has, by a plain comparison of every sample with every job on its node. */
async function countByBruteForce(folder) {
  const [{ rows }] = await duck(`
    WITH placed AS (
      SELECT 'n' || unnest(generate_series(regexp_extract(nodes, '\\d+')::INTEGER, regexp_extract(nodes, '(\\d+)\\]?$', 1)::INTEGER)) AS node, start, coalesce("end", 'infinity') AS "end"
      FROM '${folder}/jobs.parquet')
    SELECT count(*)::DOUBLE AS rows FROM '${folder}/samples.parquet${existsSync(`${folder}/samples.parquet/batch=0`) ? '/*/*.parquet' : ''}' s
    JOIN placed p ON s.node = p.node AND timestamp >= start AND timestamp < "end"`);
  return rows;
}

/** A cliff is a cost per row, read or written, that is many times the ordinary trace's. */
const CLIFF = 5;

export async function awkward(names = Object.keys(TRACES)) {
  let ordinary;
  for (const name of names) {
    const folder = await generate(name, TRACES[name]);
    console.log(`Awkward: ${name}`);
    const exported = await integrate(folder, async (out) => ({
      sorted: await isSorted(out, 'node, timestamp, start_time, run_id'),
    }));
    const summary = await timeProcess(
      hpcnb('query', 'SELECT job_id, power_mean, coverage, energy_kwh FROM job_summary', folder),
    );
    console.log(`  export: ${describe(exported)}, ${exported.rows} rows; summary with energy: ${describe(summary)}`);
    insist(
      'sorted, with as many rows as brute force gives',
      exported.sorted && exported.rows === (await countByBruteForce(folder)),
    );
    const costs = [exported, summary].map(({ seconds }) => seconds / (SAMPLES + exported.rows));
    ordinary ??= costs;
    if (costs !== ordinary)
      check(
        'worse cost per row against the ordinary trace',
        Math.max(...costs.map((cost, index) => cost / ordinary[index])),
        '<=',
        CLIFF,
        'x',
      );
  }
}
