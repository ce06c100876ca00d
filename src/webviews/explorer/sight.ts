import { clamp } from 'es-toolkit';
import type { TimeRange } from '../../protocol/chart';
import { SHORTEST, type NodeRange } from '../../protocol/explorer';

type Range = [number, number];

/** The part of the map that is in sight. Places can be fractions while it moves. */
export interface Sight {
  time: TimeRange;
  places: NodeRange;
}

export function at([from, to]: Range, fraction: number): number {
  return from + (to - from) * fraction;
}

/** The part of a range between two fractions of it, which may lie outside it. */
export function part(range: Range, from: number, to: number): Range {
  return [at(range, Math.min(from, to)), at(range, Math.max(from, to))];
}

export function shifted(range: Range, fraction: number): Range {
  return part(range, fraction, 1 + fraction);
}

export function zoomed({ time, places }: Sight, axis: keyof Sight, factor: number, fraction = 0.5): Partial<Sight> {
  return axis === 'time'
    ? { time: scaled(time, factor, fraction, SHORTEST) }
    : { places: scaled(places, factor, fraction, 1) };
}

/** A range `factor` times as long, but at least `least`, in which the point at `fraction` stays put. */
function scaled(range: Range, factor: number, fraction: number, least: number): Range {
  const allowed = Math.max(factor, least / (range[1] - range[0]));
  const fixed = clamp(fraction, 0, 1);
  return part(range, fixed * (1 - allowed), fixed + (1 - fixed) * allowed);
}
