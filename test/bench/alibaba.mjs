import {
  createReadStream,
  createWriteStream,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import tar from 'tar-stream';
import { dataFolder } from './inputs.mjs';
import { check, describe, duck, hpcnb, insist, timeProcess } from './measure.mjs';

const MACHINES = 4000;
const INTERVAL = 60;
const TOLERANCE = 30;

/** Tasks have 25 instances and jobs a chain of four tasks. As in the real trace, there is a sample for about five. */
export function generator(instances) {
  const seconds = Math.ceil(instances / 5 / MACHINES) * INTERVAL;
  const unit = (...seed) => `(hash(${seed}) % 1000000 / 1e6)`;
  const name = "CASE WHEN task % 4 = 0 THEN 'M1' ELSE 'R' || task % 4 + 1 || '_' || task % 4 END";
  const registered = `1 + floor(${unit('task // 4', 1)} * ${seconds * 0.9})::BIGINT`;
  const attempts = `(
    SELECT i, i // 25 AS task, task // 4 AS job, hash(job, i % 40) % ${MACHINES} AS machine, ${registered} + i % 100 // 4 AS began,
      least(${seconds}, began + floor(exp(${unit('i', 2)} * ${unit('i', 3)} * 7))::BIGINT - 1) AS ended
    FROM range(${instances}) t(i))`;
  const tables = {
    batch_instance: `SELECT 'ins_' || i, ${name}, 'j_' || job, 1, 'Terminated', began, ended, 'm_' || machine, 1, 1,
      hash(i, 4) % 120, hash(i, 5) % 200, hash(i, 6) % 50 / 100, hash(i, 7) % 90 / 100 FROM ${attempts}`,
    batch_task: `SELECT ${name}, 25, 'j_' || task // 4, 1, 'Terminated', ${registered} AS began, began + 1200, 50 + task % 2 * 50, 0.5
      FROM range(${instances / 25}) t(task)`,
    machine_usage: `SELECT 'm_' || i // ${seconds / INTERVAL}, i % ${seconds / INTERVAL} * ${INTERVAL}, hash(i) % 100, 90, NULL, NULL, 43.04, 33.08, 5
      FROM range(${(MACHINES * seconds) / INTERVAL}) t(i)`,
    machine_meta: `SELECT 'm_' || i, 0, i % 292, i % 20, 96, 100, 'USING' FROM range(${MACHINES}) t(i)`,
  };
  return { attempts, tables };
}

export async function generate(folder, tables) {
  const draft = `${folder}.draft`;
  mkdirSync(draft, { recursive: true });
  for (const [name, query] of Object.entries(tables)) {
    const csv = join(draft, `${name}.csv`);
    await duck(`COPY (${query}) TO '${csv}' (HEADER false)`);
    const archive = tar.pack();
    await Promise.all([
      pipeline(archive, createGzip({ level: 1, chunkSize: 1 << 20 }), createWriteStream(join(draft, `${name}.tar.gz`))),
      pipeline(
        createReadStream(csv, { highWaterMark: 1 << 20 }),
        archive.entry({ name: `${name}.csv`, size: statSync(csv).size }, () => archive.finalize()),
      ),
    ]);
    rmSync(csv);
  }
  renameSync(draft, folder);
}

/** With a sample at every multiple of the interval, what each instance takes follows from its own times. */
export async function expected(attempts) {
  const ticks = `(SELECT *, range((began + ${INTERVAL - 1}) // ${INTERVAL}, (ended + ${INTERVAL - 1}) // ${INTERVAL}) AS ticks FROM ${attempts})`;
  const [row] =
    await duck(`SELECT count(*) AS allocations, sum(len(ticks)) AS joined, count(*) FILTER (len(ticks) > 0) AS matched,
    count(*) FILTER (len(ticks) = 0 AND began % ${INTERVAL} <= ${TOLERANCE}) AS earlier FROM ${ticks}`);
  const [more] =
    await duck(`SELECT count(DISTINCT job * 1e9::BIGINT + reading) AS job_samples, count(DISTINCT reading) AS samples
    FROM (SELECT job, unnest(ticks) * ${MACHINES} + machine::BIGINT AS reading FROM ${ticks})`);
  return { ...row, ...more };
}

/** From the archives to the join's summary, report and shares, each run in a new process with default settings. */
export async function alibaba(instances) {
  console.log(`Alibaba, ${instances / 1e6} million instances on ${MACHINES} machines`);
  const folder = join(dataFolder, `alibaba-${instances}`);
  const { attempts, tables } = generator(instances);
  if (!existsSync(folder)) await generate(folder, tables);
  const right = await expected(attempts);
  const finding = (name) => `(SELECT count FROM join_report WHERE subject = 'allocations' AND finding = '${name}')`;
  const runs = [
    [
      'convert, load, job_summary and join_report',
      `CREATE TABLE summary AS FROM job_summary;
      SELECT (SELECT count(*) FROM allocations), sum(samples), ${finding('matched')}, min(coverage) FROM summary`,
      [right.allocations, right.job_samples, right.matched, 1],
    ],
    ['load again, and shares', 'SELECT count(*), round(sum(share)) FROM job_samples', [right.joined, right.samples]],
    [
      'load again with a tolerance, and join_report',
      `SELECT ${finding('earlier sample')}`,
      [right.earlier],
      '--set',
      `tolerance=${TOLERANCE}`,
    ],
  ];

  const work = join(dataFolder, 'alibaba-work');
  rmSync(work, { recursive: true, force: true });
  mkdirSync(work);
  const stdout = join(work, 'result.csv');
  let peak = 0;
  for (const [label, query, values, ...options] of runs) {
    const run = await timeProcess(hpcnb('query', query, folder, ...options), { stdout, cwd: work });
    console.log(`  ${label}: ${describe(run)}`);
    const found = readFileSync(stdout, 'utf8').trim().split('\n').at(-1).split(',');
    insist('  right results', found.map(Number).join() === values.join());
    peak = Math.max(peak, run.peak);
  }
  const integrated = await timeProcess(hpcnb('integrate', folder, '--out', 'joined'), { cwd: work });
  console.log(`  load again, and integrate: ${describe(integrated)}`);
  const [written] = await duck(`SELECT count(*), round(sum(share)) FROM '${work}/joined/*.parquet'`);
  insist('  right results', Object.values(written).join() === [right.joined, right.samples].join());
  check('peak memory', Math.max(peak, integrated.peak), '<=', 2, ' GB');
  rmSync(work, { recursive: true });
}
