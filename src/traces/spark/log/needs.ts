import type { LoadContext } from '../../format';
import { ALL_TABLES } from '../tables/layout';

/** How much of a log is parsed: what adds up to the aggregates, all but the tasks' accumulators, or all. */
export type Depth = 'sums' | 'tasks' | 'accumulators';

export interface Needs {
  depth: Depth;
  /** Whether the common model is made. */
  model: boolean;
  /** The tables of this format to offer. */
  tables: string[];
}

const OF_SUMS = /_aggregated_task_metrics$|^io_metrics$/;
const OF_ACCUMULATORS = /^(sql_plan_metrics|stage_level_all|sql_to_stage|data_source|recommend|matching_stage)/;

/** What a load has to do. Accumulators are over half of a log, and of the time that it takes to parse. */
export function needsOf({ onlyFor, alone }: LoadContext): Needs {
  const named = onlyFor ?? ALL_TABLES;
  const depth = named.some((name) => OF_ACCUMULATORS.test(name)) ? 'accumulators' : 'tasks';
  if (!alone || !onlyFor?.every((name) => ALL_TABLES.includes(name))) return { depth, model: true, tables: ALL_TABLES };
  return { depth: named.every((name) => OF_SUMS.test(name)) ? 'sums' : depth, model: false, tables: named };
}
