import { uniq } from 'es-toolkit';
import { DAY, HOUR, LOG_END, MINUTE } from './calendar';
import type { Host } from './hardware';
import { partitions } from './partitions';
import type { Random } from './random';
import type { Batch } from './workload';

export interface Job {
  id: number;
  batch: Batch;
  start: number;
  end: number;
  /** Empty for a job that was withdrawn while it waited. */
  hosts: Host[];
}

const TIME_LIMIT = 5 * DAY;
/** Jobs that would outlast the log end within this time before it does. */
const DRAIN = 2 * HOUR;
const WITHDRAWN_SHARE = 0.012;

/** First come, first served. Each core or card is booked only from the time it comes free, so none is booked twice. */
export function schedule(batches: Batch[], random: Random): Job[] {
  // When each unit of a host comes free, soonest first.
  const everyHost = partitions.flatMap(({ hosts }) => hosts);
  const free = new Map(everyHost.map((host) => [host, Array<number>(host.cards || host.cores).fill(0)]));
  const queues = new Map(partitions.map((partition) => [partition, partition.hosts.map((host) => free.get(host)!)]));
  let id = 0;
  const requests = batches.flatMap((batch) => {
    const withdrawn = random.next() < WITHDRAWN_SHARE;
    let ready = batch.submit + batch.hold;
    return batch.runtimes.map((runtime, index) => {
      if (index > 0) ready += Math.floor(random.between(0, 4));
      return { id: ++id, batch, ready, runtime, withdrawn };
    });
  });

  const jobs: Job[] = [];
  for (const { id, batch, ready, runtime, withdrawn } of requests.sort((a, b) => a.ready - b.ready)) {
    const { hosts } = batch.partition;
    const queue = queues.get(batch.partition)!;
    const chosen: number[] = [];
    let start = ready;
    while (chosen.length < batch.nodes) {
      const index = soonest(queue, batch, start, chosen);
      start = Math.max(start, queue[index]![batch.units - 1]!);
      chosen.push(index);
    }
    if (withdrawn || start > LOG_END - MINUTE) {
      if (ready < LOG_END) jobs.push({ id, batch, start: ready, end: ready, hosts: [] });
      continue;
    }
    const end = start + duration(batch, runtime, LOG_END - start, random);
    for (const index of chosen) {
      const units = queue[index]!;
      // Of the units that are free by then, those free the longest are left for jobs that can start sooner.
      const last = units.findLastIndex((time) => time <= start);
      units.fill(end, last + 1 - batch.units, last + 1).sort((a, b) => a - b);
    }
    jobs.push({ id, batch, start, end, hosts: chosen.sort((a, b) => a - b).map((index) => hosts[index]!) });
  }
  return jobs.sort((a, b) => a.id - b.id);
}

/** The first host from the batch's place on that has room at `time`, or else the one that has room soonest. */
function soonest(queue: number[][], { place, units }: Batch, time: number, taken: number[]): number {
  const first = Math.floor(place * queue.length);
  let best = { index: first, free: Infinity };
  for (let step = 0; step < queue.length && best.free > time; step++) {
    const index = (first + step) % queue.length;
    const free = queue[index]![units - 1]!;
    if (free < best.free && !taken.includes(index)) best = { index, free };
  }
  return best.index;
}

function duration({ state }: Batch, runtime: number, timeLeft: number, random: Random): number {
  const fitted = runtime < timeLeft ? runtime : timeLeft - random.next() * Math.min(DRAIN, timeLeft / 2);
  const seconds = Math.min(fitted, TIME_LIMIT);
  if (state !== 'TIMEOUT') return Math.floor(seconds);
  // Users ask for round times, and Slurm takes some seconds to notice that they are up.
  const step = seconds > HOUR ? HOUR : MINUTE;
  return Math.min(timeLeft, Math.max(1, Math.floor(seconds / step)) * step + Math.floor(random.between(0, 30)));
}

/** A job's row in the job table. */
export function jobRow({ id, batch, start, end, hosts }: Job): Record<string, string | number> {
  const { partition, nodes, units } = batch;
  return {
    id,
    submit_date: batch.submit,
    start_date: start,
    end_date: end,
    node: hostList(hosts),
    nodetypes: partition.name,
    numnodes: nodes,
    numcores: nodes * units * partition.coresPerUnit,
    state: hosts.length > 0 ? batch.state : 'CANCELLED',
  };
}

/** As Lisa spells it, with no ranges: `r10n[13,19],r11n2`. */
function hostList(hosts: Host[]): string {
  if (hosts.length < 2) return hosts[0]?.name ?? 'None assigned';
  const racks = uniq(hosts.map(({ rack }) => rack)).map((rack) => {
    const slots = hosts.filter((host) => host.rack === rack).map(({ slot }) => slot);
    return `r${rack}n${slots.length > 1 ? `[${slots.join(',')}]` : slots[0]}`;
  });
  return racks.join(',');
}
