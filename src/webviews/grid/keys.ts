import { copySelection, goToEnd, selectColumns } from './actions';
import type { Grid } from './grid';
import { HEADER } from './selection';

type Bindings = Record<string, () => unknown>;

const RESIZE_STEP = 24;

export function listenToKeys(grid: Grid): void {
  bind(grid.sheet.scroller, (event) => cellKeys(grid, event.shiftKey));
  bind(grid.root, () => ({
    'Ctrl+f': () => grid.toolbar.findField.select(),
    'Ctrl+g': () => grid.toolbar.rowField.select(),
    // Otherwise Escape is the notebook's way out of an output.
    ...((grid.panel.showing || document.activeElement !== grid.sheet.scroller) && { Escape: () => grid.panel.close() }),
  }));
  // A notebook takes plain letters for commands, such as D D to delete the cell.
  grid.root.addEventListener('keydown', (event) => {
    if (!event.ctrlKey && !event.metaKey && !event.altKey && !/^(F\d+|Escape)$/.test(event.key))
      event.stopPropagation();
  });
}

/** Command counts as Ctrl, and Shift is left to the binding. VS Code acts on any key that reaches the window. */
function bind(target: HTMLElement, bindings: (event: KeyboardEvent) => Bindings): void {
  target.addEventListener('keydown', (event) => {
    const { key, ctrlKey, metaKey, altKey } = event;
    const chord = `${ctrlKey || metaKey ? 'Ctrl+' : ''}${altKey ? 'Alt+' : ''}${key}`;
    const action = bindings(event)[chord];
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  });
}

function cellKeys(grid: Grid, shift: boolean): Bindings {
  const { selection, columns, sheet, panel, activeColumn } = grid;
  const { row, index } = selection.active;
  const last = columns.shown.length - 1;
  const to = (toRow: number, toIndex: number) => () => grid.moveTo({ row: toRow, index: toIndex }, { extend: shift });
  const resize = (by: number) => () => {
    columns.resize(activeColumn, columns.width(activeColumn) + by);
    grid.redraw();
  };
  const copyWithHeader = (): unknown => copySelection(grid, { header: true, spreadsheet: true });
  return {
    ArrowUp: to(row - 1, index),
    ArrowDown: to(row + 1, index),
    ArrowLeft: to(row, index - 1),
    ArrowRight: to(row, index + 1),
    PageUp: to(Math.max(0, row - sheet.pageRows), index),
    PageDown: to(row + sheet.pageRows, index),
    Home: to(row, 0),
    End: to(row, last),
    'Ctrl+ArrowLeft': to(row, 0),
    'Ctrl+ArrowRight': to(row, last),
    'Ctrl+ArrowUp': to(0, index),
    'Ctrl+ArrowDown': () => goToEnd(grid, index, shift),
    'Ctrl+Home': to(0, 0),
    'Ctrl+End': () => goToEnd(grid, last, shift),
    'Ctrl+a': () => selectColumns(grid, 0, last),
    'Ctrl+ ': () => selectColumns(grid, index, index),
    ' ': () => shift && (selection.select({ row, index: 0 }, { row, index: last }), grid.redraw()),
    'Ctrl+c': () => (shift ? copyWithHeader() : copySelection(grid)),
    'Ctrl+C': copyWithHeader,
    Enter: () => (row === HEADER ? grid.cycleSort(activeColumn, shift) : panel.open('value')),
    'Alt+ArrowDown': () => panel.open('column'),
    'Alt+ArrowLeft': resize(-RESIZE_STEP),
    'Alt+ArrowRight': resize(RESIZE_STEP),
  };
}
