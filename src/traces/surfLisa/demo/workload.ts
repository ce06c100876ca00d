import { clamp } from 'es-toolkit';
import { DAY, HOUR, LOG_END, LOG_START, MINUTE } from './calendar';
import { cpuPartitions, gpuPartitions, type Partition } from './partitions';
import type { Odds, Random, Span } from './random';

/** How hard a job works what it was given, each from 0 to 1. */
interface Appetite {
  cpu: number;
  memory: number;
  gpu: number;
  gpuMemory: number;
  /** The part of its work that stops in its recurring pauses for I/O. */
  pause: number;
}

/** Jobs that are submitted in one second and share their shape and fate. */
export interface Batch {
  submit: number;
  /** Seconds before the first may start, for priority or a dependency. */
  hold: number;
  runtimes: number[];
  state: string;
  partition: Partition;
  nodes: number;
  units: number;
  appetite: Appetite;
  /** Where in the partition the search for free hosts begins, from 0 to 1. */
  place: number;
}

const STATES = ['COMPLETED', 'FAILED', 'CANCELLED', 'TIMEOUT', 'OUT_OF_MEMORY', 'NODE_FAIL'];

/** Jobs of about one length. `fates` are the odds of each of STATES. */
type Kind = [runtime: Span, jobsPerDay: number, largestBatch: number, fates: number[]];

// Fitted to the study's run-time quartiles, daily arrivals and shares of final states.
const cpuKinds: Kind[] = [
  [[1, 5], 1600, 60, [73, 25, 1, 0, 1, 0]],
  [[5, 30], 780, 40, [76, 20, 2, 0, 2, 0]],
  [[30, 6 * MINUTE], 1080, 30, [87, 6, 3, 1, 3, 0.2]],
  [[6 * MINUTE, HOUR], 620, 20, [83, 5, 4, 5, 2, 1]],
  [[HOUR, 8 * HOUR], 320, 8, [75, 4, 6, 12, 1, 2]],
  [[8 * HOUR, DAY], 100, 3, [59, 4, 9, 24, 1, 3]],
  [[DAY, 5 * DAY], 30, 2, [46, 5, 9, 36, 1, 3]],
];
const gpuKinds: Kind[] = [
  [[2, 30], 150, 8, [44, 48, 8, 0, 0, 0]],
  [[30, 6 * MINUTE], 150, 8, [52, 31, 16, 0, 1, 0]],
  [[6 * MINUTE, HOUR], 160, 8, [75, 9, 12, 3, 0.5, 0.5]],
  [[HOUR, 8 * HOUR], 125, 6, [72, 5, 13, 8, 1, 1]],
  [[8 * HOUR, 4 * DAY], 40, 3, [48, 5, 17, 28, 1, 1]],
];

/** `prompt` is the part of the batches with no hold, and `multiNode` the part of the whole-node ones that take several. */
const populations = [
  { kinds: cpuKinds, partitions: cpuPartitions, prompt: 0.15, hold: [20, 6 * HOUR], multiNode: 0.12 },
  { kinds: gpuKinds, partitions: gpuPartitions, prompt: 0.6, hold: [5, 2 * HOUR], multiNode: 0.08 },
] as const;

// prettier-ignore
const NODE_COUNTS: Odds<number> = [[2, 32], [3, 6], [4, 12], [8, 4], [10, 20], [15, 16], [16, 10]];

/** Everything that users submit, in order. */
export function submitBatches(random: Random): Batch[] {
  const batches: Batch[] = [];
  for (const { kinds, partitions, prompt, hold, multiNode } of populations) {
    for (const [span, jobsPerDay, largestBatch, fates] of kinds) {
      const states = STATES.map((state, index) => [state, fates[index]!] as const);
      for (let left = (jobsPerDay * (LOG_END - LOG_START)) / DAY; left > 0;) {
        const partition = random.pick(partitions);
        const several = partition.whole && partition.hosts.length > 1 && random.next() < multiNode;
        const size = Math.floor(random.scale([1, several ? 3 : largestBatch + 1]));
        const runtime = random.scale(span);
        const state = random.pick(states);
        batches.push({
          submit: arrival(random),
          hold: Math.floor(random.next() < prompt ? random.between(0, 3) : random.scale(hold)),
          runtimes: Array.from({ length: size }, () => runtime * (state === 'TIMEOUT' ? 1 : random.between(0.8, 1.2))),
          state,
          partition,
          nodes: several ? (partitions === gpuPartitions ? 2 : random.pick(NODE_COUNTS)) : 1,
          units: random.pick(partition.units),
          appetite: appetite(random, partition, state),
          place: random.next(),
        });
        left -= size;
      }
    }
  }
  return batches.sort((a, b) => a.submit - b.submit);
}

/** Most work comes in the early afternoon of a weekday. */
function arrival(random: Random): number {
  for (;;) {
    const time = Math.floor(random.between(LOG_START, LOG_END));
    const daylight = (1 + Math.cos((2 * Math.PI * (time - 13 * HOUR)) / DAY)) / 2;
    const weekend = new Date(time * 1000).getUTCDay() % 6 === 0;
    if (random.next() < (0.15 + 0.85 * daylight ** 1.5) * (weekend ? 0.5 : 1)) return time;
  }
}

function appetite(random: Random, { whole, coresPerUnit }: Partition, state: string): Appetite {
  const onGpu = coresPerUnit > 1;
  // Many jobs that hold a whole node run one process on it.
  const cpu = random.pick([
    [1, onGpu ? 5 : 48],
    [random.between(0.1, onGpu ? 0.7 : 0.95), 40],
    [1 / 16, whole ? 17 : 0],
  ]);
  return {
    cpu,
    memory: state === 'OUT_OF_MEMORY' ? 0.88 : random.scale([0.006, 0.45]),
    gpu: onGpu ? clamp(random.between(-0.45, 1.35), 0, 1) : 0,
    gpuMemory: onGpu ? random.scale([0.1, 0.95]) : 0,
    pause: random.next() < 0.4 ? random.between(0.1, 0.6) : 0,
  };
}
