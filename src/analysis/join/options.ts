export const SPLITS = ['cores', 'gpus', 'equal', 'capacity'] as const;

/** How the jobs on a node divide it. */
export type Split = (typeof SPLITS)[number];

export interface JoinOptions {
  /** Whether a sample at a job's very end is the job's. */
  end: 'excluded' | 'included';
  /** Whether to join every job that overlaps the telemetry, or only those wholly inside the period that both sides cover. */
  jobs: 'overlapping' | 'inside';
  /** Seconds. An allocation with no sample of its own takes its node's latest earlier one, if that is no older. */
  tolerance?: number | undefined;
  split: Split;
  /** The cores of nodes that no hardware table describes. */
  node_cores?: number | undefined;
  /** Money per kWh. */
  price?: number | undefined;
  /** Kilograms of CO2 per kWh. */
  grid_factor?: number | undefined;
}

export const RULES = {
  default: { end: 'excluded', jobs: 'overlapping' },
  /** The rule behind the SURF Lisa study's joined table. */
  published: { end: 'included', jobs: 'inside' },
} as const satisfies Record<string, Partial<JoinOptions>>;

/** What the join needs to know of a trace, beyond its tables. */
export interface TraceFacts {
  /** A sentence on how the sides' times compare. */
  clock: string;
  /** SQL for a sample's node power in watts. */
  watts: string | undefined;
  /** A query for the `run_id` and `kwh` of jobs whose energy the trace records. */
  jobEnergy?: string | undefined;
  /** A select list that reads every role from the columns of `samples`. */
  roleColumns: string[];
  /** Whether samples may repeat, or have NaN for a missing value. */
  unchecked: boolean;
  /** False only where the format rules out two samples of one node and time. */
  mayRepeat: boolean;
  /** The columns of `samples`, if they may have been sampled at different times. */
  ownTimes: string[];
  /** SQL conditions on `node` that cut many samples into batches. Each sample passes exactly one. */
  sampleBatches?: string[] | undefined;
  /** Given where a job can hold several allocations on a node at once. */
  stacking?: Stacking | undefined;
}

/** Stacked allocations can far outnumber the samples, so what needs a sort or a table of them goes in batches. */
export interface Stacking {
  /** SQL conditions on `node`. Each node passes exactly one. */
  batches: string[];
  /** A query for the allocations, each with a number of its own as `allocation`, where they are no table. */
  numbered?: string;
  /** How many of the source's rows are no allocation, by finding. */
  leftOut: Record<string, number>;
}

export function batchesOf({ stacking }: Pick<TraceFacts, 'stacking'>): string[] {
  return stacking?.batches ?? ['true'];
}
