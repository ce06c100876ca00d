import type { ChartOutput, TimeRange } from './chart';

export const FILTERS = ['state', 'user', 'partition'] as const;

/** The values that a job may have in each column. An empty list allows any. */
export type Filters = Record<(typeof FILTERS)[number], string[]>;

/** Places in the ordered list of nodes: the first one shown, and the one after the last. */
export type NodeRange = [number, number];

/** What the explorer is asked to show. */
export interface ExplorerView {
  /** Null colours by job state. */
  metric: string | null;
  time: TimeRange;
  /** A host list, in which `*` stands for any text. Empty for every node. */
  nodes: string;
  /** Null for all of `nodes`. */
  places: NodeRange | null;
  filters: Filters;
}

/** The shortest time that can be shown, in milliseconds. */
export const SHORTEST = 10_000;

/** Moves a range into `bounds`, keeping its length if that is at least `least` and fits. */
export function fitted([from, to]: [number, number], bounds: [number, number], least: number): [number, number] {
  const length = Math.min(Math.max(to - from, least), bounds[1] - bounds[0]);
  const start = Math.max(bounds[0], Math.min((from + to - length) / 2, bounds[1] - length));
  return [start, start + length];
}

export interface Metric {
  name: string;
  unit: string | null;
}

/** What a trace offers to choose from. */
export interface Choices {
  metrics: Metric[];
  filters: Filters;
  /** The period that has jobs or samples. */
  period: TimeRange;
  /** Whether times show as the time since the trace's start. */
  elapsed: boolean;
}

/** A Vega spec, compiled from Vega-Lite, and the rows of its data sets by name. */
export interface Figure extends Pick<ChartOutput, 'spec' | 'widths' | 'elapsed'> {
  data: Record<string, object[]>;
}

/** Names in a figure's spec that the view relies on. */
export const PARTS = {
  map: 'map',
  /** The data set whose one row holds the picture of the cells. */
  picture: 'picture',
  places: 'places',
  metricScale: 'fill',
  stateScale: 'color',
} as const;

/** Where a map has both a metric and bars: the tenths of a node's row, from the top, that each of them takes. */
export const TENTHS = { metric: 5, bars: 4 };

/** The cells of the map: `rows` of `nodesPerRow` nodes, by `columns` of `step` milliseconds from `start`. */
export interface Grid {
  start: number;
  step: number;
  columns: number;
  rows: number;
  nodesPerRow: number;
}

/** A job on one node. `top` and `bottom` are places, within the node's own. */
export interface Bar {
  run_id: number;
  job_id: string | null;
  state: string;
  user: string | null;
  start_time: number;
  end_time: number;
  top: number;
  bottom: number;
}

/** One answer to an `ExplorerView`. */
export interface Frame {
  view: ExplorerView & { places: NodeRange };
  /** How many nodes `view.nodes` names. */
  nodeCount: number;
  grid: Grid;
  /** Row by row: a mean of the metric, an index into `states`, or null where there is nothing. */
  cells: (number | null)[];
  states: string[];
  /** Each row's node, or its first and last. */
  rowNames: string[];
  /** The racks that label the axis. Empty when nodes do. */
  racks: { name: string; places: NodeRange }[];
  /** How many jobs pass the filters on these nodes in this time. */
  jobCount: number;
  /** Whether jobs are drawn one by one. */
  hasBars: boolean;
  figure: Figure;
}

export interface JobLink {
  run_id: number;
  job_id: string | null;
  state: string;
}

export interface JobDetail extends JobLink {
  kind: 'job';
  record: [name: string, value: string][];
  /** Null for a job that held no node. */
  time: TimeRange | null;
  /** Whether its end is unknown, so that `time` runs to the end of the trace. */
  isOpen: boolean;
  metrics: Metric[];
  nodes: {
    node: string;
    samples: number;
    /** Of the whole node while the job held it, for each of `metrics`. */
    means: (number | null)[];
    maxima: (number | null)[];
    /** The first few of `neighbourCount` jobs that were on the node at the same time. */
    neighbours: JobLink[];
    neighbourCount: number;
  }[];
  figure: Figure | null;
  notes: string[];
}

export interface NodeDetail {
  kind: 'node';
  node: string;
  record: [name: string, value: string][];
  /** The first jobs on the node in the time shown. */
  jobs: (JobLink & { user: string | null; start_time: number; end_time: number | null; cores: number | null })[];
  figure: Figure;
  notes: string[];
}

/** A job's columns of `job_summary`. */
export interface JobEnergy {
  energy_kwh: number | null;
  coverage: number | null;
  cost: number | null;
  co2_kg: number | null;
  energy_split: string;
}

export type Subject = { run: number } | { node: string };

export interface ExplorerOutput {
  kind: 'explorer';
  id: string;
  choices: Choices;
  frame: Frame;
}

interface About {
  id: string;
  view: ExplorerView;
}

export interface ExplorerApi {
  explorerFrame: { request: About; reply: Frame };
  /** The details of a job or node. With `during`, of the job that was longest on the node then, if there was one. */
  explorerDetail: { request: About & { subject: Subject; during?: TimeRange }; reply: JobDetail | NodeDetail };
  /** Apart from the details, since it reads every sample of the job's nodes. */
  explorerEnergy: { request: { id: string; run: number }; reply: JobEnergy };
  /** Adds cells that draw the view, or the figure of a subject, below the explorer's. */
  explorerInsert: { request: About & { subject?: Subject }; reply: null };
}
