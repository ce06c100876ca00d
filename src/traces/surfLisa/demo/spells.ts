import { uniq } from 'es-toolkit';
import { GPU_TELEMETRY_START, TELEMETRY_END, TELEMETRY_START, TICK } from './calendar';
import type { Host } from './hardware';
import type { Job } from './scheduler';

/** The time constants, in ticks, with which readings trail the work. */
export const LAG = { load1: 2, load5: 10, load15: 30, heat: 3 };

/** A run of ticks in which the same jobs are on a host. Ticks count from the epoch. */
export interface Spell {
  first: number;
  /** The tick after the last. */
  until: number;
  /** Processes that are running. */
  load: number;
  /** This and what follows are from 0 to 1. */
  memory: number;
  pause: number;
  gpuMemory: number;
  /** By slot. */
  duty: number[];
  /** Where the trailing readings stood just before the spell: three load averages, and each card's heat. */
  load1: number;
  load5: number;
  load15: number;
  heat: number[];
}

export const SLOTS = [0, 1, 2, 3];
/** The order in which cards are handed out, which gives the study's ranking of slots by mean power. */
const SLOT_ORDER = [0, 2, 1, 3];

const tickFrom = (time: number): number => Math.ceil(time / TICK);

/** A host's telemetry period, cut wherever one of its jobs starts or ends. */
export function spellsOf(host: Host, jobs: Job[]): Spell[] {
  const from = tickFrom(host.cards ? GPU_TELEMETRY_START : TELEMETRY_START);
  const stays = jobs
    .map(({ batch, start, end }) => ({ batch, first: Math.max(from, tickFrom(start)), until: tickFrom(end) }))
    .filter(({ first, until }) => first < until);
  const edges = uniq([from, ...stays.flatMap(({ first, until }) => [first, until]), tickFrom(TELEMETRY_END)]);
  edges.sort((a, b) => a - b);

  const slotOrder = SLOT_ORDER.filter((slot) => slot < host.cards);
  let holders: ((typeof stays)[number] | undefined)[] = [];
  let previous: Spell | undefined;
  return edges.slice(0, -1).map((first, index) => {
    const present = stays.filter((stay) => stay.first <= first && first < stay.until);
    holders = SLOTS.map((slot) => present.find((stay) => stay === holders[slot]));
    const sums = { load: 0, memory: 0, pause: 0, gpuMemory: 0 };
    for (const stay of present) {
      const { units, partition, appetite } = stay.batch;
      const cores = units * partition.coresPerUnit;
      sums.load += cores * appetite.cpu;
      sums.memory += (cores / host.cores) * appetite.memory;
      sums.pause += (cores / host.cores) * appetite.pause;
      sums.gpuMemory += host.cards && (units / host.cards) * appetite.gpuMemory;
      if (stay.first < first) continue;
      for (const slot of slotOrder.filter((slot) => !holders[slot]).slice(0, units)) holders[slot] = stay;
    }
    const duty = holders.map((stay) => stay?.batch.appetite.gpu ?? 0);
    const { load } = sums;
    const trail = previous ? trailAfter(previous) : { load1: load, load5: load, load15: load, heat: duty };
    return (previous = { first, until: edges[index + 1]!, ...sums, duty, ...trail });
  });
}

function trailAfter(spell: Spell): Pick<Spell, keyof typeof LAG> {
  const approach = (from: number, to: number, lag: number): number =>
    to + (from - to) * Math.exp((spell.first - spell.until) / lag);
  return {
    load1: approach(spell.load1, spell.load, LAG.load1),
    load5: approach(spell.load5, spell.load, LAG.load5),
    load15: approach(spell.load15, spell.load, LAG.load15),
    heat: spell.heat.map((heat, slot) => approach(heat, spell.duty[slot]!, LAG.heat)),
  };
}
