import { Virtualizer, elementScroll, observeElementOffset, observeElementRect } from '@tanstack/virtual-core';
import { range, sum, sumBy } from 'es-toolkit';
import { element, keyedChildren, setAttributes } from '../dom';
import type { Grid } from './grid';
import { createHeader, updateHeader } from './header';
import { RowScroll } from './rowScroll';
import { HEADER, type Spot } from './selection';

const ROW_HEIGHT = 22;
/** More than a line of a cell could ever show. */
const LINE_LENGTH = 600;
const NEARBY_COLUMNS = 16;

/** A column's place in every row. */
interface Lane {
  column: number;
  index: number;
  kind: string;
  style: string;
  pinned: boolean;
}

let sheets = 0;

/** Draws the header and the cells that are on screen. A small table is drawn whole, so that its text can wrap. */
export class Sheet {
  private readonly head = element('div', { class: 'hp-row hp-head', role: 'row', 'aria-rowindex': 1 });
  private readonly body = element('div', { role: 'rowgroup' });
  private readonly frame = element('div', { class: 'hp-frame', role: 'presentation' }, this.head, this.body);
  private readonly canvas = element('div', { class: 'hp-canvas', role: 'presentation' }, this.frame);
  readonly scroller = element('div', { class: 'hp-scroller', tabindex: 0, 'aria-label': 'Table' }, this.canvas);
  readonly scroll: RowScroll;
  /** The columns on screen. */
  visible: number[] = [];
  private readonly id = `hp-${Date.now()}-${sheets++}`;
  private readonly virtualizer: Virtualizer<HTMLElement, HTMLElement>;
  readonly dispose: () => void;
  private measured = '';
  private gutter = 0;
  /** The width of the gutter and the pinned columns. */
  private fixed = 0;

  constructor(private readonly grid: Grid) {
    this.scroll = new RowScroll(this.scroller, () => void (grid.wraps || grid.redraw()));
    this.virtualizer = new Virtualizer<HTMLElement, HTMLElement>({
      horizontal: true,
      count: 0,
      overscan: 1,
      getScrollElement: () => this.scroller,
      estimateSize: (index) => grid.columns.width(grid.columns.shown[grid.columns.pinnedCount + index] ?? 0),
      scrollToFn: elementScroll,
      observeElementOffset,
      observeElementRect: (instance, report) =>
        observeElementRect(instance, (rect) => {
          report(rect);
          grid.redraw();
        }),
      onChange: () => grid.redraw(),
    });
    this.dispose = this.virtualizer._didMount();
    this.virtualizer._willUpdate();
  }

  get pageRows(): number {
    return Math.max(1, Math.floor(this.bodyHeight / ROW_HEIGHT));
  }

  private get bodyHeight(): number {
    return Math.max(0, this.scroller.clientHeight - this.head.offsetHeight);
  }

  draw(): void {
    const { rows, columns, selection, ask } = this.grid;
    const { first, last } = this.layOutRows();
    const lanes = this.layOutColumns();
    const { active, bounds, touched } = selection;
    const drawRow = (line: HTMLElement, row: number): void => {
      const keys = ['gutter', ...lanes.map(({ column }) => column)];
      const [gutter, ...cells] = keyedChildren(line, keys, (key) => this.createCell(row, key));
      setStyle(gutter as HTMLElement, `width:${this.gutter}px`);
      lanes.forEach((lane, at) => {
        const cell = cells[at] as HTMLElement;
        const { index, column } = lane;
        const inside = row >= bounds.top && row <= bounds.bottom && index >= bounds.left && index <= bounds.right;
        setStyle(cell, lane.style);
        setAttributes(cell, {
          id: row === active.row && index === active.index ? this.id : undefined,
          class: `hp-cell hp-${lane.kind}${lane.pinned ? ' hp-pinned' : ''}`,
          'aria-colindex': index + 2,
          'aria-selected': touched && inside ? true : undefined,
        });
        if (row === HEADER) updateHeader(this.grid, column, cell);
        else this.drawValue(cell, row, column);
      });
    };

    drawRow(this.head, HEADER);
    keyedChildren(this.body, range(first, last + 1), (row) =>
      element('div', { class: 'hp-row', role: 'row', 'aria-rowindex': row + 2 }),
    ).forEach((line, offset) => drawRow(line, first + offset));

    this.visible = lanes.map(({ column }) => column);
    const [left = 0, right = 0] = [lanes[columns.pinnedCount]?.index, lanes.at(-1)?.index];
    rows.want(
      first,
      last,
      this.visible,
      columns.shown.slice(Math.max(0, left - NEARBY_COLUMNS), right + NEARBY_COLUMNS),
    );
    setAttributes(this.scroller, {
      role: ask ? 'grid' : 'table',
      'aria-multiselectable': ask && true,
      'aria-readonly': ask && true,
      'aria-rowcount': rows.count === undefined ? -1 : rows.count + 1,
      'aria-colcount': columns.shown.length + 1,
      'aria-activedescendant': ask && document.getElementById(this.id) ? this.id : undefined,
      'aria-busy': rows.busy,
    });
  }

  /** Scrolls as little as shows a cell, or so that its row is in the middle. */
  reveal({ row, index }: Spot, centre = false): void {
    const { columns, wraps } = this.grid;
    const { scroller, scroll } = this;
    this.layOutRows();
    this.layOutColumns();
    const line = wraps ? (this.body.children[row] as HTMLElement | undefined) : undefined;
    if (row !== HEADER) {
      const [top, height] = line
        ? [line.offsetTop - this.head.offsetHeight, line.offsetHeight]
        : [row * ROW_HEIGHT, ROW_HEIGHT];
      const now = wraps ? scroller.scrollTop : scroll.top;
      const nearest = Math.min(top, Math.max(now, top + height - this.bodyHeight));
      const wanted = centre && nearest !== now ? top - (this.bodyHeight - height) / 2 : nearest;
      if (wraps) scroller.scrollTop = wanted;
      else scroll.moveTo(wanted);
    }
    if (index < columns.pinnedCount) return;
    const widths = columns.shown.slice(0, index + 1).map((column) => columns.leastWidth(column));
    const end = this.gutter + sum(widths);
    const start = end - (widths.at(-1) ?? 0);
    scroller.scrollLeft = Math.min(start - this.fixed, Math.max(scroller.scrollLeft, end - scroller.clientWidth));
  }

  private layOutRows(): { first: number; last: number } {
    const { extent } = this.grid.rows;
    this.gutter = 16 + 7 * extent.toLocaleString('en').length;
    if (this.grid.wraps) return { first: 0, last: extent - 1 };
    this.canvas.style.height = `${this.head.offsetHeight + RowScroll.heightFor(extent * ROW_HEIGHT)}px`;
    const { bodyHeight } = this;
    this.frame.style.maxHeight = `${this.scroller.clientHeight}px`;
    this.scroll.resize(extent * ROW_HEIGHT, bodyHeight);
    const { top } = this.scroll;
    this.body.style.marginTop = `${-Math.round(top % ROW_HEIGHT)}px`;
    const last = Math.min(extent, Math.ceil((top + bodyHeight) / ROW_HEIGHT)) - 1;
    return { first: Math.floor(top / ROW_HEIGHT), last };
  }

  private layOutColumns(): Lane[] {
    const { columns, wraps } = this.grid;
    const { shown, pinnedCount } = columns;
    const lane = (index: number, style: string): Lane => {
      const column = shown[index] ?? 0;
      const kind = columns.isPreformatted(column) ? 'lines' : this.grid.column(column).kind;
      const size = `width:${columns.width(column)}px;min-width:${columns.leastWidth(column)}px`;
      return { column, index, kind, style: `${size};${style}`, pinned: index < pinnedCount };
    };
    this.fixed = this.gutter;
    const pinned = shown.slice(0, pinnedCount).map((column, index) => {
      const left = this.fixed;
      this.fixed += columns.leastWidth(column);
      return lane(index, `left:${left}px`);
    });
    if (wraps) {
      this.canvas.style.minWidth = `${this.gutter + sumBy(shown, (column) => columns.leastWidth(column))}px`;
      return [...pinned, ...shown.slice(pinnedCount).map((_, index) => lane(pinnedCount + index, ''))];
    }

    const { virtualizer } = this;
    const state = `${columns.revision} ${this.fixed}`;
    if (state !== this.measured) {
      this.measured = state;
      virtualizer.setOptions({ ...virtualizer.options, count: shown.length - pinnedCount, paddingStart: this.fixed });
      virtualizer.measure();
      this.canvas.style.width = `${virtualizer.getTotalSize()}px`;
    }
    const scrolled = virtualizer
      .getVirtualItems()
      .map(({ index, start }, at) => lane(pinnedCount + index, at === 0 ? `margin-left:${start - this.fixed}px` : ''));
    return [...pinned, ...scrolled];
  }

  private createCell(row: number, column: string | number): HTMLElement {
    if (typeof column === 'number') {
      return row === HEADER
        ? createHeader(this.grid, column)
        : element('div', { role: this.grid.ask ? 'gridcell' : 'cell' });
    }
    const role = row === HEADER ? { role: 'columnheader', 'aria-label': 'Row' } : { role: 'rowheader' };
    return element(
      'div',
      { class: 'hp-gutter', 'aria-colindex': 1, ...role },
      row !== HEADER && (row + 1).toLocaleString('en'),
    );
  }

  private drawValue(cell: HTMLElement, row: number, column: number): void {
    const { rows, wraps, sought } = this.grid;
    const problem = rows.problems[column];
    const value = problem ? undefined : rows.cells.get(row, column);
    const state = problem ? 'unreadable' : value === undefined ? 'pending' : value === null ? 'null' : undefined;
    const text = problem ? 'unreadable' : value === null ? 'NULL' : visibleText(value ?? '', wraps);
    if (cell.textContent !== text) cell.textContent = text;
    const found = sought !== '' && value?.toLowerCase().includes(sought.toLowerCase());
    setAttributes(cell, { 'data-state': state ?? (found ? 'found' : undefined), title: problem });
  }
}

/** Control characters show as their Unicode pictures, such as ␊, rather than as nothing. */
function visibleText(text: string, wraps: boolean): string {
  const picture = (control: string): string =>
    wraps && /[\t\n]/.test(control) ? control : String.fromCharCode(0x2400 + control.charCodeAt(0));
  const shown = wraps || text.length <= LINE_LENGTH ? text : `${text.slice(0, LINE_LENGTH)}…`;
  return shown.replace(/[^ -\uffff]/g, picture);
}

const styles = new WeakMap<HTMLElement, string>();

function setStyle(target: HTMLElement, style: string): void {
  if (styles.get(target) !== style) target.style.cssText = style;
  styles.set(target, style);
}
