import { sum } from 'es-toolkit';
import { createHash } from 'node:crypto';
import { hashOf } from '../flow/hash';

/**
 * Stands for some rows, whatever their order. Floating-point numbers differ in their last digits with the order in
 * which they were summed, so they stay out of the hash, and are added up.
 */
export interface Summary {
  hash: string;
  sums: number[];
  /** How many numbers went into them. */
  count: number;
}

/** Each value's text, and by column whether the numbers in it are floating-point ones. */
export type Rows = { names: unknown; inexact: boolean[]; columns: (string | null)[][] };

export const INEXACT = /\b(DOUBLE|FLOAT)\b/;
export const NUMBER = /-?\d+(?:\.\d+)?(?:e[-+]?\d+)?/g;
const TOLERANCE = 1e-9;

export function agree(a: Summary, b: Summary): boolean {
  const margin = TOLERANCE * Math.sqrt(a.count);
  return a.hash === b.hash && a.sums.every((each, index) => Math.abs(each - (b.sums[index] ?? NaN)) <= margin);
}

export function summarise(tables: Rows[]): Summary {
  const sums: number[] = [];
  let count = 0;
  const hashes = tables.map(({ names, inexact, columns }) => {
    const terms = columns.map((): number[] => []);
    const mixed: number[] = [];
    const lines = (columns[0] ?? []).map((_, row) => {
      const line = JSON.stringify(
        columns.map((cells, column) => (inexact[column] ? cells[row]?.replace(NUMBER, '#') : cells[row])),
      );
      // The weight ties a number to the rest of its row, and to its place in that and in a list.
      const seed = createHash('md5').update(line).digest().readUInt32BE() / 2 ** 32;
      let total = 1;
      for (const [column, cells] of columns.entries()) {
        const numbers = inexact[column] ? (cells[row]?.match(NUMBER) ?? []) : [];
        for (const [place, text] of numbers.entries()) {
          const term = (1 + ((seed + column * Math.PI + place * Math.SQRT2) % 1)) * scaled(text);
          terms[column]?.push(term);
          total += term;
        }
        count += numbers.length;
      }
      // Sums by column stay the same when rows swap their numbers, or when two changes cancel.
      mixed.push(Math.sin(total));
      return line;
    });
    for (const each of [...terms.filter((_, column) => inexact[column]), mixed])
      sums.push(sum([...Float64Array.from(each).sort()]));
    return [names, lines.sort()];
  });
  return { hash: hashOf(hashes), sums, count };
}

/** Nearly a logarithm, so that the margin is relative, and a large number hides no small one. */
function scaled(text: string): number {
  // An id such as 12e3456 reads as infinity.
  return Math.asinh(Math.max(-1e308, Math.min(Number(text), 1e308)));
}
