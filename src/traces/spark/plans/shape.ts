import { createHash } from 'node:crypto';
import { cpuName, entriesOf, type Plan } from './plan';

/** Operators that only move or repack rows, which a CPU and a GPU plan of one query do not share. */
const PLUMBING =
  /^(WholeStageCodegen|InputAdapter|AdaptiveSparkPlan|ColumnarToRow|RowToColumnar|HostColumnarToGpu|CoalesceBatches|ShuffleCoalesce|AQEShuffleRead|CustomShuffleReader|Reused(Exchange|Subquery)|\w+QueryStage)/;

const PEERS: [names: RegExp, peer: string][] = [
  [/^(Batch|Native|File)?Scan\b/, 'Scan'],
  [/^ColumnarExchange/, 'Exchange'],
  [/^(SortMerge|Shuffled\w*Hash)Join/, 'ShuffledJoin'],
  [/^(Object)?(Hash|Sort)Aggregate/, 'Aggregate'],
  [/^TopN/, 'TakeOrderedAndProject'],
];

/** Equal for plans with the same operators in the same places, on a CPU or a GPU. */
export function planShape(root: Plan): string {
  const outline = (plan: Plan, parent: string): string => {
    const own = cpuName(plan).replace('Execute Gpu', 'Execute ').trim();
    const name = PEERS.find(([names]) => names.test(own))?.[1] ?? own;
    // A GPU joins and groups by hashing, where a CPU may sort first.
    const skipped = PLUMBING.test(name) || (name === 'Sort' && (parent === 'ShuffledJoin' || parent === 'Aggregate'));
    const children = plan.children.map((child) => outline(child, skipped ? parent : name)).join();
    return skipped ? children : `${name}(${children})`;
  };
  return createHash('sha256').update(outline(root, '')).digest('hex');
}

/** Whether a query only keeps Delta Lake's books. Those differ between runs of one application. */
export function isBookkeeping(root: Plan): boolean {
  const entries = entriesOf(root);
  if (entries.length === 1 && root.nodeName === 'LocalTableScan') return true;
  return entries.some(({ simpleString, metadata }) =>
    /_delta_log|Delta Table (State|Checkpoint)|DeltaLogFileIndex/.test(`${simpleString} ${metadata.Location}`),
  );
}
