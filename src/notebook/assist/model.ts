import { isPerSlot, ROLE_NAMES, ROLES } from '../../traces/roles';
import type { KnownColumn, KnownTable } from './types';

/** Type, meaning and unit of the model's columns. */
const COLUMNS: Record<string, [type: string, meaning: string, unit?: string]> = {
  run_id: ['BIGINT', 'Identifies one run of a job. Join on this, since a job id can repeat'],
  job_id: ['VARCHAR', "The scheduler's name for the job"],
  submit_time: ['TIMESTAMP', 'When the job entered the queue'],
  start_time: ['TIMESTAMP', 'When it began'],
  end_time: ['TIMESTAMP', 'When it ended; NULL while it runs'],
  state: ['VARCHAR', "How the job ended, in Slurm's words, such as COMPLETED, FAILED or TIMEOUT"],
  user: ['VARCHAR', 'Who ran the job'],
  account: ['VARCHAR', 'The account that the job was charged to'],
  partition: ['VARCHAR', "The job's partition or queue"],
  node_count: ['INTEGER', 'How many nodes the job had'],
  'jobs.cores': ['INTEGER', "The job's cores, on all its nodes together"],
  'jobs.gpus': ['INTEGER', "The job's GPUs, on all its nodes together"],
  'nodes.cores': ['INTEGER', 'How many cores the node has'],
  'nodes.gpus': ['INTEGER', 'How many GPUs the node has'],
  cores: ['DOUBLE', "The job's cores on this node"],
  gpus: ['DOUBLE', "The job's GPUs on this node"],
  host_list: ['VARCHAR', "The job's nodes as a Slurm host list, which expand_hosts spells out"],
  node: ['VARCHAR', "The node's name"],
  timestamp: ['TIMESTAMP', 'When the node was read'],
  jobs_on_node: ['INTEGER', 'How many jobs were on the node at that instant'],
  share: ['DOUBLE', "The job's part of the sample. Shares add up to 1, so sum(share * metric) counts a sample once"],
  samples: ['BIGINT', 'How many samples fall within the job'],
  coverage: ['DOUBLE', "The part of the job's node-seconds that telemetry observed, from 0 to 1"],
  energy_kwh: ['DOUBLE', "The job's energy, as far as it was observed. Read it with coverage", 'kWh'],
  cost: ['DOUBLE', "The energy times the join's price"],
  co2_kg: ['DOUBLE', "The energy times the join's grid_factor", 'kg'],
  energy_split: ['VARCHAR', 'How the jobs on a node divided its energy'],
  hour: ['TIMESTAMP', 'The start of the hour'],
  meter_kwh: ['DOUBLE', 'The energy of the whole node', 'kWh'],
  jobs_kwh: ['DOUBLE', 'The energy that went to jobs', 'kWh'],
  unallocated_kwh: ['DOUBLE', 'The energy that went to no job', 'kWh'],
  observed_seconds: ['DOUBLE', 'How much of the hour had a power reading', 's'],
  subject: ['VARCHAR', 'What the finding is about, such as jobs, nodes or samples'],
  finding: ['VARCHAR', 'Whether it was matched, and if not, why'],
  count: ['BIGINT', 'How many have this finding'],
  detail: ['VARCHAR', 'The finding in words'],
  class: ['VARCHAR', 'GPU or Generic'],
  holds: ['VARCHAR', 'Which side of the model the table fills'],
  format: ['VARCHAR', 'What the files were recognised as'],
  rows: ['BIGINT', 'How many rows the table has'],
  columns: ['INTEGER', 'How many columns the table has'],
  files: ['INTEGER', 'How many files make up the table'],
  bytes: ['BIGINT', 'The size of those files', 'B'],
  path: ['VARCHAR', 'The file or folder'],
  name: ['VARCHAR', 'A column of samples'],
  unit: ['VARCHAR', "The metric's unit in samples"],
  role: ['VARCHAR', 'What the metric measures'],
  role_unit: ['VARCHAR', "The metric's unit in readings"],
  meaning: ['VARCHAR', "What the metric's schema says of it"],
};

const ROLE_COLUMNS: KnownColumn[] = ROLE_NAMES.map((role) => ({
  name: role,
  type: isPerSlot(role) ? 'DOUBLE[]' : 'DOUBLE',
  meaning: `The metric with the role ${role}; NULL if none has it`,
  unit: [...new Set(Object.values(ROLES[role]).map(([unit]) => unit))].join(' or '),
}));

function view(name: string, meaning: string, names: string, more: KnownColumn[] = []): KnownTable {
  const columns = names.split(/\s+/).map((column) => {
    const [type, meaning, unit] = COLUMNS[`${name}.${column}`] ?? COLUMNS[column] ?? [];
    return { name: column, type, meaning, unit };
  });
  return { name, meaning, columns: [...columns, ...more], certain: false };
}

const OF_JOB = 'state user account partition node_count';
const PRICED = 'cost co2_kg energy_split';

/** The views that every `load` makes, with the columns that they have whatever the files hold. */
export const MODEL: KnownTable[] = [
  view('jobs', 'One run of a job', `run_id job_id submit_time start_time end_time ${OF_JOB} cores gpus host_list`),
  view(
    'job_samples',
    'A sample within an allocation: the join',
    `node timestamp run_id job_id start_time end_time cores gpus jobs_on_node share submit_time ${OF_JOB} host_list`,
  ),
  view('job_summary', 'A job, with or without samples', `run_id job_id samples coverage energy_kwh ${PRICED}`),
  view('samples', 'A node at an instant', 'node timestamp'),
  view('allocations', 'A job on one node', 'run_id job_id node start_time end_time cores gpus'),
  view('nodes', 'A node that any file names', 'node cores gpus'),
  view('node_energy', 'A node in an hour', `node hour meter_kwh jobs_kwh unallocated_kwh observed_seconds ${PRICED}`),
  view('readings', 'A sample, with a column for each role', 'node timestamp', ROLE_COLUMNS),
  view(
    'job_readings',
    'A row of the join, with a column for each role',
    'node timestamp run_id job_id jobs_on_node share',
    ROLE_COLUMNS,
  ),
  view('join_report', 'A finding about the join', 'subject finding count detail'),
  view('job_matches', "A job's finding", 'run_id job_id finding'),
  view('job_classes', "A job's class", 'run_id class'),
  view('node_classes', "A node's class", 'node class'),
  view('metrics', 'A metric in a role', 'name unit role role_unit meaning'),
  view('sources', 'A table that was loaded', 'holds format rows columns files bytes path'),
];
