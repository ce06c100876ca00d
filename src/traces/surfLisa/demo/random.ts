import { randomLcg } from 'd3-random';
import { sumBy } from 'es-toolkit';

/** The bounds of a quantity. */
export type Span = readonly [low: number, high: number];

/** Choices, each with its weight. */
export type Odds<T> = readonly (readonly [choice: T, weight: number])[];

/** Seeded draws. */
export class Random {
  /** From 0 up to 1. */
  readonly next: () => number;

  constructor(seed: number) {
    this.next = randomLcg(seed);
  }

  between(low: number, high: number): number {
    return low + (high - low) * this.next();
  }

  /** Every order of magnitude in the span is as likely as the others. */
  scale([low, high]: Span): number {
    return low * (high / low) ** this.next();
  }

  pick<T>(odds: Odds<T>): T {
    let left = this.next() * sumBy(odds, ([, weight]) => weight);
    return odds.find(([, weight]) => (left -= weight) < 0)![0];
  }
}
