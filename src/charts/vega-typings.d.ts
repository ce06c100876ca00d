import type { TimeUnit } from 'vega';

/** Functions that Vega exports and documents, but leaves out of its typings. */
declare module 'vega' {
  export function bin(options: { extent: [number, number] }): { start: number; stop: number; step: number };
  /** Checks the units, and sorts them from large to small. */
  export function timeUnits(units: TimeUnit[]): TimeUnit[];
}
