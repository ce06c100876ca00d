import type { Metric } from './explorer';

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
  ['s', 1],
] as const;

/** A length of time in its largest unit and the next, such as "2 h 5 min". */
export function durationText(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  const counts = UNITS.map(([unit, size], i) => ({
    unit,
    count: Math.floor((seconds % (UNITS[i - 1]?.[1] ?? Infinity)) / size),
  }));
  const first = counts.findIndex(({ count }) => count > 0);
  const parts = counts.slice(first, first + 2).filter(({ count }) => count > 0);
  return parts.map(({ unit, count }) => `${count} ${unit}`).join(' ') || '0 s';
}

export function metricText({ name, unit }: Metric): string {
  return unit ? `${name} (${unit})` : name;
}
