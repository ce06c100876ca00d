import type { Ask } from '../../protocol/channel';
import {
  PAGE_ROWS,
  PLAIN_VIEW,
  type Filter,
  type TableApi,
  type TableColumn,
  type TableOutput,
  type View,
} from '../../protocol/table';
import { Activity } from '../controls/activity';
import { Columns, type ColumnChoices } from './columns';
import controlsCss from '../controls/controls.css';
import { adoptStyles, clamp, element } from '../dom';
import gridCss from './grid.css';
import { listenToKeys } from './keys';
import { Panel } from './panel';
import { listenToPointer } from './pointer';
import { Rows } from './rows';
import { HEADER, Selection, type Spot } from './selection';
import { Sheet } from './sheet';
import { Summaries } from './summaries';
import { Toolbar } from './toolbar';

/** What carries over to a new grid on the same columns. */
export interface GridState {
  view: View;
  choices: ColumnChoices;
  top: number;
  left: number;
}

export interface GridOptions {
  /** Takes the whole height of its container, as in an editor. */
  fills?: boolean;
  summaries?: boolean;
  state?: GridState | undefined;
}

const MOST_WRAPPED_COLUMNS = 30;

/** A table on screen: holds the parts, which reach each other through it. */
export class Grid {
  readonly root = element('div', { class: 'hp-table hp-controls' });
  readonly activity = new Activity(() => this.rows.revert());
  readonly selection = new Selection();
  /** Whether the table is small enough to be drawn whole, with long text wrapped. */
  readonly wraps: boolean;
  readonly columns: Columns;
  readonly rows: Rows;
  readonly summaries: Summaries;
  readonly sheet: Sheet;
  readonly panel: Panel;
  readonly toolbar: Toolbar;
  /** The text of the last find. */
  sought = '';
  private frame = 0;
  private disposed = false;

  constructor(
    container: HTMLElement,
    readonly output: TableOutput,
    readonly ask: Ask<TableApi> | undefined,
    { fills = false, summaries, state }: GridOptions = {},
  ) {
    adoptStyles(controlsCss);
    adoptStyles(gridCss);
    container.append(this.root);
    const isSmall = (output.rowCount ?? Infinity) <= PAGE_ROWS && output.columns.length <= MOST_WRAPPED_COLUMNS;
    this.wraps = !ask || (isSmall && !fills);
    this.root.classList.add(this.wraps ? 'hp-wraps' : 'hp-virtual', fills ? 'hp-fills' : 'hp-inline');

    const { fontSize, fontFamily } = getComputedStyle(this.root);
    this.columns = new Columns(
      output.columns,
      `${fontSize || '13px'} ${fontFamily || 'sans-serif'}`,
      this.wraps,
      state?.choices,
    );
    this.rows = new Rows(output, ask, this.activity, {
      changed: () => this.redraw(),
      refiltered: () => {
        this.activity.stop('summary');
        this.summaries.forget();
      },
      loaded: (column, cells) => this.columns.fit(column, cells),
    });
    this.summaries = new Summaries(
      (column, signal) => this.request('tableSummary', { column, exact: false }, signal),
      () => this.redraw(),
    );
    this.sheet = new Sheet(this);
    this.panel = new Panel(this);
    this.toolbar = new Toolbar(this);
    this.root.append(
      ...this.toolbar.elements,
      element('div', { class: 'hp-main' }, this.sheet.scroller, this.panel.element),
    );
    if (ask) {
      listenToKeys(this);
      listenToPointer(this);
    }

    this.showSummaries(summaries ?? !this.wraps);
    this.rows.show(state?.view ?? PLAIN_VIEW);
    this.draw();
    if (state) {
      this.sheet.scroll.moveTo(state.top);
      this.sheet.scroller.scrollLeft = state.left;
    }
  }

  get state(): GridState {
    const { scroll, scroller } = this.sheet;
    return { view: this.rows.view, choices: this.columns.choices, top: scroll.top, left: scroller.scrollLeft };
  }

  get activeColumn(): number {
    return this.columns.shown[this.selection.active.index] ?? 0;
  }

  column(column: number): TableColumn {
    return this.output.columns[column] as TableColumn;
  }

  /** Asks the host about this table in its current view. */
  request<Name extends keyof TableApi>(
    name: Name,
    body: Omit<TableApi[Name]['request'], 'id' | 'view'>,
    signal: AbortSignal,
  ): Promise<TableApi[Name]['reply']> {
    const request = { ...body, id: this.output.id, view: this.rows.view } as TableApi[Name]['request'];
    return this.ask?.(name, request, signal) ?? Promise.reject(new Error('This table is a saved copy.'));
  }

  changeView(change: Partial<View>): void {
    this.rows.show({ ...this.rows.view, ...change });
    const { row, index } = this.selection.active;
    if (this.selection.touched) this.selection.select({ row: Math.min(row, 0), index });
    this.sheet.scroll.moveTo(0);
  }

  addFilter(filter: Filter): void {
    this.changeView({ filters: [...this.rows.view.filters, filter] });
  }

  /** Ascending, descending, then not at all. With `alongside`, the other sorted columns stay so. */
  cycleSort(column: number, alongside: boolean): void {
    const { sort } = this.rows.view;
    const current = sort.find((key) => key.column === column);
    const next = current?.descending ? [] : [{ column, descending: current !== undefined }];
    const kept = current ? sort.flatMap((key) => (key === current ? next : key)) : [...sort, ...next];
    this.changeView({ sort: alongside ? kept : next });
  }

  /** Makes a cell the active one, and scrolls to it. */
  moveTo({ row, index }: Spot, how: { extend?: boolean; centre?: boolean } = {}): void {
    const spot = {
      row: clamp(row, HEADER, this.rows.extent - 1),
      index: clamp(index, 0, this.columns.shown.length - 1),
    };
    if (how.extend) this.selection.extendTo(spot);
    else this.selection.select(spot);
    this.sheet.reveal(spot, how.centre);
    this.redraw();
  }

  showSummaries(shown: boolean): void {
    this.root.classList.toggle('hp-summarised', shown);
    this.columns.roomForSummaries = shown;
    this.columns.revision++;
    this.redraw();
  }

  focus(): void {
    this.sheet.scroller.focus({ preventScroll: true });
  }

  redraw(): void {
    if (this.disposed) return;
    this.frame ||= requestAnimationFrame(() => {
      this.frame = 0;
      this.draw();
    });
  }

  dispose(): void {
    this.disposed = true;
    cancelAnimationFrame(this.frame);
    this.activity.stop();
    this.summaries.want([]);
    this.sheet.dispose();
    this.root.remove();
  }

  private draw(): void {
    this.selection.confine(this.rows.extent, this.columns.shown.length);
    this.sheet.draw();
    this.toolbar.draw();
    this.panel.draw();
    const inHeaders = this.columns.roomForSummaries ? this.sheet.visible : [];
    const inPanel = this.panel.showing === 'column' ? [this.activeColumn] : [];
    this.summaries.want(this.rows.hasCome ? [...inPanel, ...inHeaders] : []);
  }
}
