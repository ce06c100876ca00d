import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Runner } from '../../../engine/runner';
import type { Cluster } from './cluster';
import { DRIVER, MARK, SETTINGS, type DriverJob, type DriverReport } from './driver';
import { describeFailure, Log } from './failure';

const WAIT_SECONDS = 60;
/** How long Spark gets to take its leave. A master also ends an application whose driver is killed. */
const GRACE_MS = 1000;

type Work = Pick<DriverJob, 'tables' | 'query' | 'output'>;

/** Runs a query on the cluster, and gives the number of rows that its workers wrote. */
export async function submit(db: Runner, cluster: Cluster, work: Work): Promise<number> {
  const job: DriverJob = { ...work, parent: process.pid, wait: cluster.wait ?? WAIT_SECONDS, settings: SETTINGS };
  const folder = await mkdtemp(join(db.database.scratch, 'spark-'));
  try {
    await writeFile(join(folder, 'driver.py'), DRIVER);
    await writeFile(join(folder, 'job.json'), JSON.stringify(job));
    db.announce('Starting Spark');
    const log = new Log();
    const outcome = await follow(db, await start(cluster, folder), log);
    if (outcome?.kind === 'done') return outcome.rows;
    throw new Error(describeFailure(outcome, log, job.wait));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

type Child = ChildProcess & Record<'stdout' | 'stderr', NodeJS.ReadableStream>;

async function start({ master, submit, properties }: Cluster, folder: string): Promise<Child> {
  const home = process.env.SPARK_HOME;
  const program = submit ?? (home ? join(home, 'bin', 'spark-submit') : 'spark-submit');
  // The driver's web page would show paths and queries to anyone on the network.
  const all = { 'spark.app.name': 'hpcnb export', 'spark.ui.enabled': 'false', ...properties };
  const args = [
    `--master=${master}`,
    '--deploy-mode=client',
    ...Object.entries(all).map(([key, value]) => `--conf=${key}=${value}`),
    'driver.py',
  ];
  // In a process group of its own, so that Java and Python can be ended together.
  const child = spawn(program, args, { cwd: folder, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  await once(child, 'spawn').catch((error: NodeJS.ErrnoException) => {
    throw new Error(
      `${program} ${error.code === 'ENOENT' ? 'was not found' : `cannot be started (${error.code})`}. ` +
        'Install Spark, then set SPARK_HOME or give the path of spark-submit as the option spark_submit.',
    );
  });
  return child;
}

/** Passes on progress until every process has ended, and gives the driver's last word. */
async function follow(db: Runner, child: Child, log: Log): Promise<DriverReport | undefined> {
  const { signal } = db.task;
  let outcome: DriverReport | undefined;
  let timer: NodeJS.Timeout | undefined;
  const end = (): void => {
    signalGroup(child, 'SIGTERM');
    timer ??= setTimeout(() => signalGroup(child, 'SIGKILL'), GRACE_MS);
  };
  const read = (line: string): void => {
    if (!line.startsWith(MARK)) return log.add(line);
    if (outcome || signal.aborted) return;
    const report = JSON.parse(line.slice(MARK.length)) as DriverReport;
    if (report.kind !== 'progress') outcome = report;
    else if (report.waiting) db.announce('Waiting for Spark workers');
    else if (report.tasks > 0) {
      const { finished, tasks } = report;
      db.announce(`Joining on Spark, ${finished} of ${tasks} tasks so far`, finished / tasks);
    }
    if (report.kind === 'starved') end();
  };
  for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', read);
  signal.addEventListener('abort', end);
  if (signal.aborted) end();

  await once(child, 'close');
  clearTimeout(timer);
  signalGroup(child, 'SIGKILL');
  signal.removeEventListener('abort', end);
  signal.throwIfAborted();
  return outcome;
}

function signalGroup({ pid }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    if (pid) process.kill(-pid, signal);
  } catch {
    // The group has ended.
  }
}
