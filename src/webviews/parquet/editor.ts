import type { Ask } from '../../protocol/channel';
import { LAYOUT_SECTIONS, type LayoutSection, type OpenedParquet, type ParquetApi } from '../../protocol/parquet';
import type { TableApi, TableOutput } from '../../protocol/table';
import { Activity } from '../controls/activity';
import controlsCss from '../controls/controls.css';
import { counted } from '../../protocol/counted';
import { adoptStyles, button, element, fill } from '../dom';
import { Grid, type GridOptions, type GridState } from '../grid/grid';
import css from '../controls/editor.css';
import { SqlPane } from './sqlPane';
import { Tabs } from '../controls/tabs';
import { traceLine } from './traceLine';

const TABS = ['Data', ...LAYOUT_SECTIONS, 'SQL'] as const;
type Tab = (typeof TABS)[number];

const PAINT_MS = 100;
/** Stands in for the host during a glimpse, whose requests wait until the whole folder takes its place. */
const unanswered: Ask<ParquetApi> = () => new Promise(() => undefined);

/** The page of a Parquet editor. It loads again when the file changes, and keeps the user's place if it can. */
export class Editor {
  private readonly root = element('div', { class: 'hp-editor hp-controls' });
  private readonly activity = new Activity();
  private readonly sql: SqlPane;
  private readonly grids = new Map<Tab, Grid>();
  private tab: Tab = 'Data';
  private kept: { columns: string; state: GridState } | undefined;
  private loading = new AbortController();

  constructor(
    container: HTMLElement,
    private readonly ask: Ask<ParquetApi>,
  ) {
    adoptStyles(controlsCss);
    adoptStyles(css);
    container.append(this.root);
    this.sql = new SqlPane(ask, (place, table) => this.mount('SQL', place, table));
    addEventListener('focus', () => document.activeElement === document.body && this.grids.get(this.tab)?.focus());
  }

  async load(): Promise<void> {
    const data = this.grids.get('Data');
    if (data) this.kept = { columns: JSON.stringify(data.output.columns), state: data.state };
    for (const tab of TABS) this.mount(tab, this.root, undefined);
    this.loading.abort();
    this.activity.stop();
    this.activity.say();
    const { signal } = (this.loading = new AbortController());
    fill(this.root, element('p', { class: 'hp-message hp-busy', role: 'status' }, 'Reading…'));
    try {
      let file = await this.ask('parquetOpen', {});
      if (file.glimpse) {
        this.show(file, signal);
        // The footers would take the processor from the painting.
        await new Promise((painted) => setTimeout(painted, PAINT_MS));
        file = await this.ask('parquetOpen', {});
      }
      this.show(file, signal);
    } catch (error) {
      this.mount('Data', this.root, undefined);
      this.root.inert = false;
      const message = element('p', { class: 'hp-error', role: 'alert' }, (error as Error).message);
      const retry = element(
        'div',
        { class: 'hp-actions' },
        button('Try again', () => this.load()),
      );
      fill(this.root, element('div', { class: 'hp-message' }, message, retry));
    }
    await this.ask('parquetChanged', {}, signal).then(
      () => void this.load(),
      () => undefined,
    );
  }

  private show(file: OpenedParquet, signal: AbortSignal): void {
    const { table, parts, bytes, notices, format, glimpse } = file;
    const ask = glimpse ? unanswered : this.ask;
    this.root.inert = glimpse;
    const tabs = new Tabs(TABS, (tab, pane) => {
      this.tab = tab;
      if (this.grids.has(tab)) return;
      if (tab === 'SQL') this.sql.show(pane, file.trusted);
      else if (tab !== 'Data') void this.showLayout(tab, pane);
    });
    const size = `${parts > 1 ? `${counted(parts, 'part')}, ` : ''}${byteSize(bytes)}`;
    fill(
      this.root,
      element(
        'header',
        {},
        tabs.list,
        this.activity.element,
        element('span', { class: 'hp-quiet' }, size),
        element(
          'span',
          { class: 'hp-actions' },
          button('Open in notebook', () => this.openNotebook()),
        ),
      ),
      format !== undefined && traceLine(format, ask, this.activity, signal),
      ...notices.map((notice) => element('p', { class: 'hp-notice', role: 'note' }, notice)),
      tabs.panes,
    );
    const state = this.kept?.columns === JSON.stringify(table.columns) ? this.kept.state : undefined;
    this.mount('Data', tabs.pane('Data'), table, { state }, ask);
    tabs.select(this.tab);
    if (document.hasFocus()) this.grids.get(this.tab)?.focus();
  }

  private async showLayout(section: LayoutSection, pane: HTMLElement): Promise<void> {
    const reply = await this.activity.run('layout', 'Reading footers', (signal) =>
      this.ask('parquetLayout', { section }, signal),
    );
    this.mount(section, pane, reply?.table, { summaries: false });
  }

  /** Puts a grid in place of the tab's last one. */
  private mount(
    tab: Tab,
    place: HTMLElement,
    table: TableOutput | undefined,
    options: GridOptions = {},
    ask = this.ask,
  ): void {
    this.grids.get(tab)?.dispose();
    this.grids.delete(tab);
    if (table)
      this.grids.set(tab, new Grid(place, table, ask as unknown as Ask<TableApi>, { ...options, fills: true }));
  }

  private async openNotebook(): Promise<void> {
    const { rows, columns } = this.grids.get('Data') as Grid;
    const request = this.tab === 'SQL' ? { sql: this.sql.text } : { view: rows.view, columns: columns.shown };
    await this.activity.run('notebook', undefined, (signal) => this.ask('parquetNotebook', request, signal));
  }
}

function byteSize(bytes: number): string {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, bytes)) / 3));
  return `${(bytes / 1000 ** power).toFixed(power > 0 ? 1 : 0)} ${['bytes', 'kB', 'MB', 'GB', 'TB'][power]}`;
}
