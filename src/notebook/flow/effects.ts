import type { PathParts, Reads } from '../sql/reads';

/**
 * Something in a session that cells share. It is `KIND:NAME`, where the kind is `table` (or view), `function`,
 * `variable`, `parameter`, `type`, `schema`, `sequence` or `index`; or else `model`, `join`, `elapsed` (that times
 * show as such), `seed` (of random numbers) or `session` (the settings, the attached databases and the open transaction).
 */
export type Resource = string;

/** The macros that come with a session or a trace. The model calls them, and a cell can replace one. */
export const OWN_MACROS: Resource[] = [
  'expand_hosts',
  'with_lanes',
  'expand_intervals',
  'interval_set',
  'host_prefix',
].map((name) => `function:${name}`);

export interface Write {
  resource: Resource;
  /**
   * Given if the write replaces the whole resource, as `table` or `temp view`. A write of another form, or of none,
   * depends on what was there.
   */
  form?: string | undefined;
  view?: boolean | undefined;
  /** Whether a `load` or `join` does it. */
  ofModel?: boolean;
  /** The database or schema that the statement names. */
  within?: string | undefined;
}

/** What one statement, step or parameter does to a session. */
export interface Effects {
  reads: Reads;
  writes: Write[];
  /** Whether `reads` are read again at each use of what is written, as for a view. */
  lazy?: boolean;
  /** The files or folders that it writes. An empty list stands for one that is computed. */
  outputs?: PathParts[];
  /** What it does to the `session`, as far as later statements care. */
  begins?: boolean;
  ends?: boolean;
  uses?: string;
  attaches?: string;
}
