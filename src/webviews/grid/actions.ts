import type { ExportFormat } from '../../protocol/table';
import type { Cell } from '../../protocol/tableRows';
import { counted } from '../../protocol/counted';
import type { Grid } from './grid';
import { HEADER } from './selection';

/** A whole value, from the host if the grid has only its start. */
export async function wholeValue(grid: Grid, row: number, column: number, signal: AbortSignal): Promise<Cell> {
  const { cells, problems } = grid.rows;
  const cached = problems[column] || cells.isCut(row, column) ? undefined : cells.get(row, column);
  return cached !== undefined ? cached : (await grid.request('tableCell', { row, column }, signal)).text;
}

/** Without a `format`, one cell is copied as it is, and several for a spreadsheet. */
export function copySelection(grid: Grid, format?: { header: boolean; spreadsheet: boolean }): Promise<void> {
  const { top, bottom, left, right } = grid.selection.bounds;
  const columns = grid.columns.shown.slice(left, right + 1);
  const count = bottom - top + 1;
  const read = async (signal: AbortSignal): Promise<string> => {
    if (!format && columns.length === 1 && count <= 1) {
      return count === 0
        ? grid.column(grid.activeColumn).name
        : ((await wholeValue(grid, top, grid.activeColumn, signal)) ?? '');
    }
    const options = format ?? { header: count === 0, spreadsheet: true };
    return (await grid.request('tableCopy', { start: top, count, columns, ...options }, signal)).text;
  };
  return grid.activity.run('copy', 'Copying', async (signal) => {
    await navigator.clipboard.writeText(await read(signal));
    grid.activity.say(`Copied ${counted(Math.max(1, count) * columns.length, 'cell')}.`);
  });
}

/** Selects every row of the columns from `left` to `right`. */
export async function selectColumns(grid: Grid, left: number, right: number): Promise<void> {
  const count = await grid.rows.countRows(true);
  if (count) grid.selection.select({ row: 0, index: left }, { row: count - 1, index: right });
  grid.redraw();
}

export async function goToEnd(grid: Grid, index: number, extend: boolean): Promise<void> {
  const count = await grid.rows.countRows(true);
  if (count) grid.moveTo({ row: count - 1, index }, { extend });
}

/** Rows are typed counting from 1. */
export function goToRow(grid: Grid, typed: string): void {
  const digits = typed.replace(/[\s,_]/g, '');
  if (!/^\d{1,15}$/.test(digits)) return grid.activity.say('Type a row number.');
  const row = Math.max(0, Number(digits) - 1);
  grid.activity.say();
  grid.rows.reachTo(row);
  grid.moveTo({ row, index: grid.selection.active.index }, { centre: true });
  grid.focus();
}

/** Moves to the next cell that contains `text`, going round past the end. */
export function find(grid: Grid, text: string, backwards: boolean): Promise<void> {
  const { rows, selection, activity } = grid;
  const columns = grid.columns.shown;
  const { row } = selection.active;
  const fresh = !selection.touched || row === HEADER;
  grid.sought = text;
  grid.redraw();
  activity.say();
  return activity.run('find', 'Finding', async (signal) => {
    if (text === '') return;
    const from = { row: Math.max(0, row), column: fresh ? -1 : grid.activeColumn };
    let { place } = await grid.request('tableFind', { text, from, columns, backwards }, signal);
    if (!place && (backwards || !fresh)) {
      const edge = backwards ? Math.max(0, ((await rows.countRows(true)) ?? 0) - 1) : 0;
      ({ place } = await grid.request(
        'tableFind',
        { text, from: { row: edge, column: -1 }, columns, backwards },
        signal,
      ));
    }
    if (!place) return activity.say(`No cell contains "${text}".`);
    rows.reachTo(place.row);
    grid.moveTo({ row: place.row, index: columns.indexOf(place.column) }, { centre: true });
  });
}

export function exportView(grid: Grid, format: ExportFormat): Promise<void> {
  return grid.activity.run('export', 'Exporting', async (signal) => {
    const { path } = await grid.request('tableExport', { columns: grid.columns.shown, format }, signal);
    grid.activity.say(path && `Wrote ${path}`);
  });
}
