import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { inertColumn } from '../../engine/results/text';
import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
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
  for (const [view, file] of Object.entries(FILES)) {
    db.announce(`Writing ${file}`);
    const cells = (await db.columns(`SELECT * EXCLUDE (simulation) FROM ${view}`)).map(inertColumn);
    for (const { simulation } of runs) {
      const target = runs.length > 1 ? join(folder, simulation) : folder;
      await mkdir(target, { recursive: true });
      await db.run(`COPY (SELECT ${cells.join(', ')} FROM ${view} WHERE simulation = ${literal(simulation)})
        TO ${literal(join(target, file))} (FORMAT csv, HEADER)`);
    }
  }
  const { open } = await db.row<{ open: number }>(
    "SELECT count(*) AS open FROM hpcnb.monitor_jobs WHERE fate = 'open'",
  );
  return open > 0
    ? [
        `Jobs that still wait or run, or that lack a start or an end, have no row in jobs.csv: ${open.toLocaleString('en')} of them.`,
      ]
    : [];
}
