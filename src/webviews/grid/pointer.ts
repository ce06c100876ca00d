import { selectColumns } from './actions';
import { clamp } from '../dom';
import type { Grid } from './grid';
import { HEADER, type Spot } from './selection';

/** The index of the column of row numbers. */
const GUTTER = -1;
const DRAG_MS = 50;

function spotAt(target: EventTarget | null): Spot | undefined {
  const cell = (target as Element | null)?.closest('[aria-colindex]');
  const number = (of: Element | null, name: string): number => Number(of?.getAttribute(name)) - 2;
  return cell ? { row: number(cell.parentElement, 'aria-rowindex'), index: number(cell, 'aria-colindex') } : undefined;
}

export function listenToPointer(grid: Grid): void {
  const { scroller } = grid.sheet;
  const { columns, selection, panel } = grid;
  const on = (
    type: 'pointerdown' | 'click' | 'dblclick' | 'contextmenu',
    act: (spot: Spot, event: MouseEvent, part: string) => void,
  ): void =>
    scroller.addEventListener(type, (event) => {
      const spot = spotAt(event.target);
      if (spot) act(spot, event, (event.target as Element).className);
    });
  const columnOf = ({ index }: Spot): number => columns.shown[index] ?? 0;

  on('pointerdown', (spot, event, part) => {
    if (event.button !== 0) return;
    const { row, index } = spot;
    const last = columns.shown.length - 1;
    if (part === 'hp-resize') {
      const left = event.clientX - ((event.target as Element).parentElement?.offsetWidth ?? 0);
      drag(({ clientX }) => {
        columns.resize(columnOf(spot), clientX - left);
        grid.redraw();
      });
    } else if (index === GUTTER) {
      if (row === HEADER) return void selectColumns(grid, 0, last);
      selection.select({ row, index: 0 }, { row: event.shiftKey ? selection.bounds.top : row, index: last });
    } else if (row === HEADER) {
      selection.select(spot);
    } else {
      if (event.shiftKey) selection.extendTo(spot);
      else selection.select(spot);
      drag((pointer) => extendTowards(grid, pointer));
    }
    grid.redraw();
  });

  on('click', (spot, event, part) => {
    if (spot.row !== HEADER || spot.index === GUTTER || part === 'hp-resize') return;
    if ((event.target as Element).closest('.hp-more, .hp-summary')) panel.open('column');
    else grid.cycleSort(columnOf(spot), event.shiftKey);
  });

  on('dblclick', (spot, _, part) => {
    if (part === 'hp-resize') columns.resize(columnOf(spot));
    else if (spot.row !== HEADER) panel.open('value');
    grid.redraw();
  });

  on('contextmenu', (spot, event) => {
    event.preventDefault();
    const isSelected = (event.target as Element).closest('[aria-selected]');
    if (!isSelected) selection.select({ ...spot, index: Math.max(0, spot.index) });
    panel.open(spot.row === HEADER ? 'column' : 'value');
  });
}

/** Calls `follow` as the pointer moves, and again and again while it rests, until the button is let go. */
function drag(follow: (pointer: PointerEvent) => void): void {
  const dragging = new AbortController();
  const { signal } = dragging;
  let latest: PointerEvent | undefined;
  const timer = setInterval(() => latest && follow(latest), DRAG_MS);
  signal.addEventListener('abort', () => clearInterval(timer));
  addEventListener('pointermove', (event) => (event.buttons ? follow((latest = event)) : dragging.abort()), { signal });
  for (const end of ['pointerup', 'pointercancel']) addEventListener(end, () => dragging.abort(), { signal });
}

/** Past an edge of the grid, the selection grows by a cell at a time. */
function extendTowards(grid: Grid, { clientX, clientY }: PointerEvent): void {
  const { scroller } = grid.sheet;
  const { left, top } = scroller.getBoundingClientRect();
  const x = clamp(clientX, left + 2, left + scroller.clientWidth - 2);
  const y = clamp(clientY, top + 2, top + scroller.clientHeight - 2);
  const under = spotAt(document.elementFromPoint(x, y));
  if (!under) return;
  const { active } = grid.selection;
  const row = under.row === HEADER ? active.row - 1 : under.row + Number(clientY > y);
  const index = under.index === GUTTER ? active.index - 1 : under.index + Number(clientX > x);
  grid.moveTo({ row: Math.max(0, row), index }, { extend: true });
}
