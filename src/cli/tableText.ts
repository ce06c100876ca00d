import type { TableOutput } from '../protocol/table';
import { previewRows } from '../protocol/tableRows';

const MOST_ROWS = 40;
const MOST_COLUMNS = 14;

/** The top left of a table, for a terminal or a log. `hpcnb query` is for all of it. */
export function tableText(output: TableOutput): string {
  const columns = output.columns.slice(0, Math.min(MOST_COLUMNS, output.head.columns.length));
  const rows = previewRows(output).slice(0, MOST_ROWS);
  const grid = [columns.map(({ name }) => name), ...rows].map((row) => columns.map((_, index) => row[index] ?? null));
  const lines = alignedLines(grid, (index) => columns[index]?.kind === 'number');
  const cut = [
    output.rowCount !== rows.length &&
      `the first ${rows.length} of ${output.rowCount?.toLocaleString('en') ?? 'many'} rows`,
    output.columns.length > columns.length && `the first ${columns.length} of ${output.columns.length} columns`,
  ].filter(Boolean);
  return [...lines, ...(cut.length > 0 ? [`(${cut.join(', ')})`] : [])].join('\n');
}

/** Control characters in a value would otherwise act on the terminal. */
export function printable(text: string | null): string {
  return (text ?? 'NULL').replace(/\p{Cc}/gu, (character) => JSON.stringify(character).slice(1, -1));
}

export function alignedLines(rows: (string | null)[][], isNumber?: (column: number) => boolean): string[] {
  const grid = rows.map((row) => row.map(printable));
  const widths = grid[0]?.map((_, index) => Math.max(...grid.map((row) => row[index]?.length ?? 0))) ?? [];
  const padded = (cell: string, index: number): string =>
    cell[isNumber?.(index) ? 'padStart' : 'padEnd'](widths[index] ?? 0);
  return grid.map((row) => row.map(padded).join('  ').trimEnd());
}
