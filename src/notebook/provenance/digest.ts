import type { Results } from '../../engine/results/results';
import type { Table } from '../../engine/results/table';
import { columnText, readText } from '../../engine/results/text';
import type { Task } from '../../engine/runner';
import type { Output } from '../../protocol/outputs';
import { PAGE_ROWS, PLAIN_VIEW } from '../../protocol/table';
import { hashOf } from '../flow/hash';
import { INEXACT, summarise, type Rows, type Summary } from './summary';
import { summariseWhole } from './wholeTable';

/** Stands for one output. */
export interface Digest extends Summary {
  kind: string;
  /** Whether it is of a large table, of which it takes the first rows. */
  isHead?: boolean | undefined;
  /** Of all that table's rows. */
  whole?: Summary | undefined;
}

/** A result of up to this many cells is always at hand whole. */
const CELLS_AT_HAND = 100_000;
const FOLDERS = /(?<!\S)(?:[A-Za-z]:)?[/\\]\S*[/\\]/g;

/** The query of a larger table runs again to its end, if that comes within `mostCells`. */
export async function digestsOf(
  outputs: Output[],
  results: Results,
  mostCells: number,
  { signal = new AbortController().signal }: Task,
): Promise<Digest[]> {
  const digests: Digest[] = [];
  for (const output of outputs) {
    const { kind } = output;
    const add = (...tables: Rows[]): void => void digests.push({ kind, ...summarise(tables) });
    if (kind === 'table') digests.push(await tableDigest(results.find(output.id), output.rowCount, mostCells, signal));
    if (kind === 'chart') add(asRow(output.spec), ...(await chartRows(output.data)));
    if (kind === 'explorer') add(asRow([output.frame.grid, output.frame.cells, output.frame.jobCount]));
    // The same files give the same notes wherever they lie.
    if (kind === 'note') digests.push({ kind, hash: hashOf(output.text.replace(FOLDERS, '')), sums: [], count: 0 });
  }
  return digests;
}

async function tableDigest(
  table: Table,
  rowCount: number | undefined,
  mostCells: number,
  signal: AbortSignal,
): Promise<Digest> {
  const { columns } = table;
  const isHead = (rowCount ?? Infinity) * columns.length > CELLS_AT_HAND;
  const range = { start: 0, count: isHead ? PAGE_ROWS : (rowCount ?? 0), columns: [...columns.keys()] };
  const rows = await table.window(PLAIN_VIEW, range, signal, async ({ db, sql }) => ({
    names: [columns.map(({ name, type }) => [name, type]), isHead],
    inexact: columns.map(({ type }) => INEXACT.test(type)),
    columns: await readText(
      db,
      `SELECT ${range.columns.map((index) => columnText(columns, index)).join(', ')} FROM ${sql}`,
    ),
  }));
  const digest = { kind: 'table', ...summarise([rows]) };
  if (!isHead) return digest;
  // A query cannot run again in a transaction, and may fail on a row that was never shown. `--verify` tells of those.
  const whole =
    mostCells > 0 ? await summariseWhole(table, mostCells, signal).catch(() => signal.throwIfAborted()) : undefined;
  return { ...digest, isHead, whole: whole ?? undefined };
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
