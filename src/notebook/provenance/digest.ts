import { createHash } from 'node:crypto';
import type { Results } from '../../engine/results/results';
import { columnText, readText } from '../../engine/results/text';
import type { Task } from '../../engine/runner';
import type { Output } from '../../protocol/outputs';
import { PAGE_ROWS, PLAIN_VIEW, type TableOutput } from '../../protocol/table';
import { hashOf } from '../flow/hash';

/**
 * Stands for one output. Floating-point numbers differ in their last digits with the order in which they were summed,
 * so they stay out of the hash, and are added up by column.
 */
export interface Digest {
  kind: string;
  /** Of all but the floating-point numbers, whatever the order of the rows. */
  hash: string;
  sums: number[];
  /** How many numbers went into them. */
  count: number;
}

/** A result of up to this many cells is always at hand whole. Of a larger one, the rows that it shows are taken. */
const MOST_CELLS = 100_000;
const TOLERANCE = 1e-9;
const NUMBER = /-?\d+(?:\.\d+)?(?:e[-+]?\d+)?/g;

/** A value's text, and whether the numbers in it are floating-point ones. */
type Rows = { names: unknown; inexact: boolean[]; columns: (string | null)[][] };

export async function digestsOf(outputs: Output[], results: Results, { signal }: Task): Promise<Digest[]> {
  const digests: Digest[] = [];
  for (const output of outputs) {
    const { kind } = output;
    if (kind === 'table') digests.push(digest(kind, [await tableRows(output, results, signal)]));
    if (kind === 'chart') digests.push(digest(kind, [asRow(output.spec), ...(await chartRows(output.data))]));
    if (kind === 'explorer')
      digests.push(digest(kind, [asRow([output.frame.grid, output.frame.cells, output.frame.jobCount])]));
    if (kind === 'note') digests.push({ kind, hash: hashOf(output.text), sums: [], count: 0 });
  }
  return digests;
}

export function agree(a: Digest, b: Digest): boolean {
  const margin = TOLERANCE * Math.sqrt(a.count);
  return a.hash === b.hash && a.sums.every((sum, index) => Math.abs(sum - (b.sums[index] ?? NaN)) <= margin);
}

function tableRows(
  { id, columns, rowCount = Infinity }: TableOutput,
  results: Results,
  signal = new AbortController().signal,
): Promise<Rows> {
  const isWhole = rowCount * columns.length <= MOST_CELLS;
  const range = { start: 0, count: isWhole ? rowCount : PAGE_ROWS, columns: [...columns.keys()] };
  return results.find(id).window(PLAIN_VIEW, range, signal, async ({ db, sql }) => ({
    names: [columns.map(({ name, type }) => [name, type]), isWhole],
    inexact: columns.map(({ type }) => /\b(DOUBLE|FLOAT)\b/.test(type)),
    columns: await readText(
      db,
      `SELECT ${range.columns.map((index) => columnText(columns, index)).join(', ')} FROM ${sql}`,
    ),
  }));
}

async function chartRows(data: Record<string, string>): Promise<Rows[]> {
  const { tableFromIPC } = await import('apache-arrow');
  return Object.entries(data).map(([name, base64]) => {
    const table = tableFromIPC(Buffer.from(base64, 'base64'));
    const names = table.schema.fields.map((field) => field.name);
    const values = names.map((_, index) => [...(table.getChildAt(index) ?? [])] as (string | number | null)[]);
    return {
      names: [name, names],
      inexact: values.map((column) => column.some((value) => typeof value === 'number')),
      columns: values.map((column) => column.map((value) => (value === null ? null : String(value)))),
    };
  });
}

function asRow(value: unknown): Rows {
  return { names: [], inexact: [true], columns: [[JSON.stringify(value)]] };
}

function digest(kind: string, tables: Rows[]): Digest {
  const sums: number[] = [];
  let count = 0;
  const hashes = tables.map(({ names, inexact, columns }) => {
    const terms = columns.map((): number[] => []);
    const lines = (columns[0] ?? []).map((_, row) => {
      const line = JSON.stringify(
        columns.map((cells, column) => (inexact[column] ? cells[row]?.replace(NUMBER, '#') : cells[row])),
      );
      // The weight ties a number to the rest of its row, and to its place in a list.
      const seed = createHash('md5').update(line).digest().readUInt32BE() / 2 ** 32;
      for (const [column, cells] of columns.entries()) {
        const numbers = inexact[column] ? (cells[row]?.match(NUMBER) ?? []) : [];
        // Nearly a logarithm, so that the margin is relative, and a large number hides no small one.
        numbers.forEach((text, place) =>
          terms[column]?.push((1 + ((seed + place * Math.SQRT2) % 1)) * Math.asinh(Number(text))),
        );
      }
      return line;
    });
    for (const each of terms.filter((_, column) => inexact[column])) {
      sums.push(
        Float64Array.from(each)
          .sort()
          .reduce((sum, term) => sum + term, 0),
      );
      count += each.length;
    }
    return [names, lines.sort()];
  });
  return { kind, hash: hashOf(hashes), sums, count };
}
