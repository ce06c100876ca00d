import { isEqual, union, uniq } from 'es-toolkit';
import type { Ask } from '../../protocol/channel';
import {
  PAGE_ROWS,
  PLAIN_VIEW,
  isPlain,
  unsorted,
  type Page,
  type TableApi,
  type TableOutput,
  type View,
} from '../../protocol/table';
import type { Cell } from '../../protocol/tableRows';
import type { Activity } from '../controls/activity';
import { CellCache } from './cellCache';

/** Rows beyond the screen that are fetched ahead. */
const MARGIN = 20;

export interface RowsListener {
  changed(): void;
  /** The view has other rows now, not just another order. */
  refiltered(): void;
  loaded(column: number, cells: Cell[]): void;
}

/** The rows of the current view: fetches what is on screen, one page at a time, and knows how many there are. */
export class Rows {
  view = PLAIN_VIEW;
  cells = new CellCache();
  problems: Record<number, string> = {};
  /** Unknown until counted, or until the last page has come. */
  count: number | undefined;
  /** The rows known to exist. */
  seen = 0;
  /** The last view that had something to show. */
  private shownView = PLAIN_VIEW;
  private version: number | undefined;
  private wanted = { pages: [0], columns: [0], nearby: [0] };
  private reach = 0;
  private loading: object | undefined;
  /** The pages that were wanted when one failed or was stopped. Nothing is fetched until the user moves on. */
  private givenUp: string | undefined;

  constructor(
    private readonly output: TableOutput,
    private readonly ask: Ask<TableApi> | undefined,
    private readonly activity: Activity,
    private readonly listener: RowsListener,
  ) {}

  /** How many rows to lay out. While the count is unknown, some past the last seen, so that scrolling fetches them. */
  get extent(): number {
    return this.ask ? (this.count ?? Math.max(this.seen + MARGIN, this.reach)) : this.seen;
  }

  get busy(): boolean {
    return this.loading !== undefined;
  }

  /** Whether the view has had its first page. */
  get hasCome(): boolean {
    return this.view === this.shownView;
  }

  show(view: View): void {
    // An export goes on.
    for (const kind of ['page', 'count', 'find', 'copy', 'value']) this.activity.stop(kind);
    this.activity.say();
    if (!isEqual(unsorted(view), unsorted(this.view))) this.listener.refiltered();
    this.view = view;
    this.cells = new CellCache();
    this.count = this.version = this.loading = this.givenUp = undefined;
    this.seen = this.reach = 0;
    if (isPlain(view)) this.receive(0, this.output.head);
    this.listener.changed();
  }

  /** Goes back from a view that was stopped before it showed anything. */
  revert(): void {
    if (!this.hasCome) this.show(this.shownView);
  }

  /** Lays out rows up to `row`, which may turn out not to exist. */
  reachTo(row: number): void {
    this.reach = row + 1;
  }

  /** Fetches what is missing of `columns` in these rows, and with it what is missing of `nearby`. */
  want(first: number, last: number, columns: number[], nearby: number[]): void {
    const rows = [first, last, last + MARGIN, first - MARGIN].filter((row) => row >= 0 && row < this.extent);
    const pages = rows.map((row) => Math.floor(row / PAGE_ROWS));
    for (let page = Math.ceil(first / PAGE_ROWS); page * PAGE_ROWS < last; page++) pages.push(page);
    this.wanted = { pages: uniq(pages), columns, nearby };
    void this.load();
  }

  async countRows(patient: boolean): Promise<number | undefined> {
    const { ask, view } = this;
    if (!ask || this.count !== undefined) return this.count;
    const reply = await this.activity.run('count', patient ? 'Counting' : undefined, (signal) =>
      ask('tableCount', { id: this.output.id, view, patient }, signal),
    );
    this.count ??= reply?.rowCount;
    this.listener.changed();
    return reply?.rowCount;
  }

  private async load(): Promise<void> {
    const { ask, view, cells } = this;
    const { pages, columns, nearby } = this.wanted;
    const page = pages.find((each) => columns.some((column) => !cells.has(each, column)));
    if (!ask || this.loading || page === undefined || this.givenUp === pages.join()) return;
    const missing = union(columns, nearby).filter((column) => !cells.has(page, column));
    const label = this.version !== undefined ? 'Reading' : view.sort.length > 0 ? 'Sorting' : 'Filtering';
    const turn = (this.loading = {});
    const content = await this.activity.run('page', label, (signal) =>
      ask('tablePage', { id: this.output.id, view, start: page * PAGE_ROWS, columns: missing }, signal),
    );
    if (this.loading !== turn) return;
    this.loading = undefined;
    this.givenUp = content ? undefined : this.wanted.pages.join();
    if (content) this.receive(page, content);
    this.cells.trim(this.wanted.pages, this.wanted.columns);
    this.listener.changed();
  }

  private receive(page: number, content: Page): void {
    const isNew = content.version !== this.version;
    if (isNew) {
      this.cells = new CellCache();
      this.version = content.version;
      this.count = undefined;
    }
    const decoded = this.cells.add(page, content);
    content.columns.forEach((column, index) => this.listener.loaded(column, decoded[index] ?? []));
    const length = decoded[0]?.length ?? 0;
    const pastEnd = length === 0 && page * PAGE_ROWS > this.seen;
    if (this.ask) this.seen = Math.max(this.seen, content.leastRows ?? 0);
    if (!pastEnd) this.seen = Math.max(this.seen, page * PAGE_ROWS + length);
    this.count = content.rowCount ?? (length < PAGE_ROWS && !pastEnd ? page * PAGE_ROWS + length : this.count);
    this.problems = { ...this.problems, ...content.problems };
    this.shownView = this.view;
    if (isNew || pastEnd) void this.countRows(pastEnd);
  }
}
