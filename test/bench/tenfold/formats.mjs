import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { dataFolder } from '../inputs.mjs';
import { check, duck, hpcnb, insist, root, timeProcess } from '../measure.mjs';
import { alibabaTrace, batsimRuns, CODECS, hpcPackScheduler, sparkLogs } from './formatsInputs.mjs';
import { growth } from './growth.mjs';

const work = join(dataFolder, 'formats-work');
const [stdout, out] = [join(work, 'printed'), join(work, 'out')];
const time = (...args) => timeProcess(hpcnb(...args), { stdout, cwd: work });

function expectEqual(found, right) {
  if (found.map(Number).join() !== right.join()) insist(`${found.join()} is ${right.join()}`, false);
}

async function query(sql, path, right) {
  const run = await time('query', sql, path);
  expectEqual(readFileSync(stdout, 'utf8').trim().split('\n').at(-1).split(','), right);
  return run;
}

/** Times a command that writes a folder, and checks that with `sql`. */
async function writing(args, sql, right) {
  rmSync(out, { recursive: true, force: true });
  const run = await time(...args, '--out', out);
  expectEqual(Object.values((await duck(sql))[0]), right);
  return run;
}

/** Runs a copy of a shipped notebook, so that no earlier run has left anything for it. */
async function notebook(name, trace) {
  const folder = join(work, 'notebook');
  rmSync(folder, { recursive: true, force: true });
  await cp(join(root, 'notebooks', name), join(folder, 'copy.hpcnb'));
  return time('run', join(folder, 'copy.hpcnb'), '--param', `trace=${trace}`, '--html', join(folder, 'report.html'));
}

/** The real trace has 1.35 billion instances, so people work on extracts. `npm run bench -- alibaba` has 50 million. */
async function alibaba() {
  const sizes = { small: 50_000, usual: 200_000, unit: 'instances' };
  await growth('Alibaba, from archives to job_summary', sizes, async (size) => {
    const { path, job_samples } = await alibabaTrace(size);
    return query('SELECT sum(samples), min(coverage) FROM job_summary', path, [job_samples, 1]);
  });
  await growth('Alibaba, integrate', sizes, async (size) => {
    const { path, joined, samples } = await alibabaTrace(size);
    const sql = `SELECT count(*), round(sum(share)) FROM '${out}/*.parquet'`;
    const run = await writing(['integrate', path], sql, [joined, samples]);
    if (size > sizes.usual) check('peak memory', run.peak, '<=', 2, ' GB');
    return run;
  });
  await growth("Alibaba's notebook", { ...sizes, small: 2000, usual: 20_000 }, async (size) =>
    notebook('alibaba/colocation.hpcnb', (await alibabaTrace(size)).path),
  );
}

/** A run replays weeks of a real log, and a study compares a few policies. */
async function batsim() {
  const sizes = { small: 100, usual: 10_000, unit: 'jobs' };
  const exported = ({ path, busy }) =>
    writing(['export', 'batsim', path], `SELECT sum(time_computing) FROM '${out}/**/host.csv'`, [busy]);
  await growth('Batsim, energy in job_summary', sizes, async (size) => {
    const { path, busy } = await batsimRuns(1, size);
    return query('SELECT round(sum(energy_kwh) * 3.6e6 / 190) FROM job_summary', path, [busy]);
  });
  await growth('Batsim, export', sizes, async (size) => exported(await batsimRuns(1, size)));
  await growth('Batsim, export of many runs', { small: 2, usual: 4, unit: 'runs' }, async (size) =>
    exported(await batsimRuns(size, 1000)),
  );
  await growth("Batsim's notebook", sizes, async (size) =>
    notebook('batsim/schedules.hpcnb', (await batsimRuns(1, size)).path),
  );
}

/** Months of a department's cluster. */
async function hpcPack() {
  const sizes = { small: 100, usual: 5000, unit: 'jobs' };
  const usage = `SELECT round(3600 * sum(Usage)) FROM '${out}/ClusterUtility.csv'`;
  await growth("HPC Pack, export from the scheduler's tables", sizes, async (size) => {
    const { path, held } = await hpcPackScheduler(size);
    return writing(['export', 'hpc-pack', path], usage, [held]);
  });
  await growth('HPC Pack, export from another trace', { ...sizes, usual: 10_000 }, async (size) => {
    const { path, busy } = await batsimRuns(1, size);
    return writing(['export', 'hpc-pack', path], usage, [busy]);
  });
  await growth("HPC Pack's notebook", sizes, async (size) =>
    notebook('hpc-pack/report.hpcnb', (await hpcPackScheduler(size)).path),
  );
}

/** A log has some 10 MB, and a folder a day's applications. */
async function spark() {
  const sizes = { small: 2, usual: 18, unit: 'queries' };
  const many = { small: 2, usual: 10, unit: 'applications' };
  const SUMS = 'SELECT sum(numTasks), sum(duration_sum) FROM';
  const TABLE = 'stage_level_aggregated_task_metrics';
  const stages = ({ path, tasks, milliseconds }) => query(`${SUMS} ${TABLE}`, path, [tasks, milliseconds]);
  for (const codec of CODECS)
    await growth(`Spark, a log in ${codec}`, sizes, async (size) => stages(await sparkLogs(1, size, codec)));
  await growth('Spark, a folder of logs', many, async (size) => stages(await sparkLogs(size, 1)));

  const readings = new Map();
  await growth('Spark, export', many, async (size) => {
    const logs = await sparkLogs(size, 1);
    const sql = `${SUMS} '${out}/*/*/${TABLE}.csv'`;
    const run = await writing(['export', 'spark-profile', logs.path], sql, [logs.tasks, logs.milliseconds]);
    readings.set(size, await stages({ ...logs, path: out }));
    return run;
  });
  await growth("Spark, the profiler's folders", many, (size) => readings.get(size));
  await growth("Spark's notebook", sizes, async (size) =>
    notebook('spark/application.hpcnb', (await sparkLogs(2, size)).path),
  );
}

/** Alibaba, Batsim, HPC Pack and Spark, each through the command line. */
export async function tenfoldFormats() {
  rmSync(work, { recursive: true, force: true });
  mkdirSync(work);
  for (const part of [alibaba, batsim, hpcPack, spark]) await part();
  rmSync(work, { recursive: true });
}
