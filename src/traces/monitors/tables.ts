import type { OnDemandTable } from '../../engine/onDemand';
import type { Runner } from '../../engine/runner';
import type { Trace } from '../load';
import { derivedView, workTable } from '../derived';
import type * as Queries from './queries';

export const HOST_STATES = ['idle', 'computing', 'sleeping', 'switching_on', 'switching_off'] as const;
export type HostState = (typeof HOST_STATES)[number];

export interface SchedulingOptions {
  /** What one host draws in each state. */
  watts?: Partial<Record<HostState, number>> | undefined;
  /** In seconds: bounded slowdown takes a shorter job to be this long. */
  slowdown_bound?: number | undefined;
}

export interface Basis {
  trace: Trace;
  options: SchedulingOptions;
  /** A query for the readings of power: each `value` holds on its `node` from `since` to `until`, in microseconds. */
  heldWatts: string;
}

const SCHEDULER = `makespan max_slowdown max_stretch max_waiting_time max_turnaround_time mean_slowdown mean_pp_slowdown
  mean_stretch mean_waiting_time mean_turnaround_time nb_jobs nb_jobs_finished nb_jobs_killed nb_jobs_rejected nb_jobs_success`;
const HOST = `time_idle time_computing time_switching_off time_switching_on time_sleeping consumed_joules energy_waste
  nb_switches nb_computing_machines`;

export const JOB_FIGURES = [
  'waiting_time',
  'turnaround_time',
  'slowdown',
  'bounded_slowdown',
  'pp_slowdown',
  'runtime_stretch',
  'walltime_stretch',
];

type QueryName = keyof typeof Queries;

/** batsim-py's seven monitors, and the figures on which traces compare. The first column of each is `simulation`. */
export function schedulingTables(basis: Basis): OnDemandTable[] {
  const query = (pick: QueryName) => async (db: Runner) => (await import('./queries'))[pick](basis, db);
  const work = (name: string, pick: QueryName): OnDemandTable => workTable(name, query(pick));
  const view = (name: string, meaning: string, columns: string, pick: QueryName): OnDemandTable =>
    derivedView(name, { meaning, columns: ['simulation', ...columns.split(/\s+/)] }, query(pick));
  return [
    view(
      'job_monitor',
      'A job that finished or was rejected.',
      `job_id workload_name profile submission_time requested_number_of_resources requested_time success final_state
      starting_time execution_time finish_time waiting_time turnaround_time stretch allocated_resources consumed_energy`,
      'jobMonitor',
    ),
    view('scheduler_monitor', "A simulation's jobs, summed up.", SCHEDULER, 'schedulerMonitor'),
    view('host_monitor', "A simulation's hosts, summed up.", HOST, 'hostMonitor'),
    view(
      'simulation_monitor',
      "A simulation's jobs and hosts, summed up.",
      `${SCHEDULER} ${HOST} simulation_time`,
      'simulationMonitor',
    ),
    view(
      'host_state_switch_monitor',
      'How many hosts are in each state, until the next row.',
      'time nb_sleeping nb_switching_on nb_switching_off nb_idle nb_computing nb_unavailable',
      'hostStateSwitchMonitor',
    ),
    view(
      'power_state_switch_monitor',
      'Some hosts change their power state.',
      'time machine_id new_pstate',
      'powerStateSwitchMonitor',
    ),
    view(
      'consumed_energy_monitor',
      "The platform's energy up to an event.",
      'time energy event_type wattmin epower',
      'consumedEnergyMonitor',
    ),

    view(
      'job_metrics',
      "A job's waiting, slowdowns and stretches.",
      `run_id job_id execution_time ${JOB_FIGURES.join(' ')}`,
      'jobMetrics',
    ),
    view(
      'schedule_metrics',
      'The figures on which simulations and a real cluster compare.',
      `finished_jobs hosts makespan active_makespan utilisation ${JOB_FIGURES.map((name) => `mean_${name} max_${name}`).join(' ')}`,
      'scheduleMetrics',
    ),
    view(
      'queue_length',
      'The jobs that wait, and the hosts that they ask for, until the next row.',
      'time jobs hosts',
      'queueLength',
    ),
    view('host_numbers', 'The number by which the monitors know a node.', 'node host', 'hostNumbers'),

    work('monitor_jobs', 'monitorJobs'),
    work('reported_summary', 'reportedSummary'),
    work('monitor_runs', 'monitorRuns'),
    work('numbered_hosts', 'numberedHosts'),
    work('busy_changes', 'busyChanges'),
    work('host_power_states', 'hostPowerStates'),
    work('host_states', 'hostStates'),
    work('host_times', 'hostTimes'),
    work('held_power', 'heldPower'),
    work('power_steps', 'powerSteps'),
    work('energy_totals', 'energyTotals'),
  ];
}
