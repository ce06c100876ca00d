import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { inertColumn } from '../../engine/results/text';
import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import { counted } from '../../protocol/counted';
import type { Trace } from '../load';

/** Where Batsim has a name for a table, its file has that name. */
const FILES = {
  job_monitor: 'jobs.csv',
  scheduler_monitor: 'schedule.csv',
  host_monitor: 'host.csv',
  simulation_monitor: 'simulation.csv',
  host_state_switch_monitor: 'machine_states.csv',
  power_state_switch_monitor: 'pstate_changes.csv',
  consumed_energy_monitor: 'consumed_energy.csv',
};

/** Writes the seven monitors. Several simulations get a folder each. */
export async function writeMonitors(db: Runner, _trace: Trace, folder: string): Promise<string[]> {
  const runs = await db.rows<{ simulation: string }>('SELECT simulation FROM hpcnb.monitor_runs');
  if (runs.length === 0) throw new Error('No jobs are loaded, so the monitors are empty. Load a table of jobs.');
  const copy = (query: string, path: string): Promise<void> =>
    db.run(`COPY (${query}) TO ${literal(path)} (FORMAT csv, HEADER)`);
  for (const [view, file] of Object.entries(FILES)) {
    db.announce(`Writing ${file}`);
    const cells = (await db.columns(`SELECT * EXCLUDE (simulation) FROM ${view}`)).map(inertColumn).join(', ');
    if (runs.length === 1) {
      await copy(`SELECT ${cells} FROM ${view}`, join(folder, file));
      continue;
    }
    // A monitor works through every run, even when it is asked for one.
    await db.run(`CREATE OR REPLACE TABLE hpcnb.exported_monitor AS FROM ${view}`);
    for (const { simulation } of runs) {
      await mkdir(join(folder, simulation), { recursive: true });
      const rows = `SELECT ${cells} FROM hpcnb.exported_monitor WHERE simulation = ${literal(simulation)}`;
      await copy(rows, join(folder, simulation, file));
    }
    await db.run('DROP TABLE hpcnb.exported_monitor');
  }
  const { open } = await db.row<{ open: number }>(
    "SELECT count(*) AS open FROM hpcnb.monitor_jobs WHERE fate = 'open'",
  );
  return open > 0
    ? [`jobs.csv lacks ${counted(open, 'job')} still waiting or running, or without a start or an end.`]
    : [];
}
