import type { Ask } from '../../protocol/channel';
import type { ParquetApi } from '../../protocol/parquet';
import type { TableOutput } from '../../protocol/table';
import { Activity } from '../controls/activity';
import { button, element, fill } from '../dom';

/** A box for SQL over the file, above its result. The text outlives a reload of the file. */
export class SqlPane {
  private readonly box = element(
    'textarea',
    { rows: 5, spellcheck: false, 'aria-label': 'SQL' },
    'SELECT *\nFROM data',
  );
  private readonly activity = new Activity();
  private readonly result = element('div', { class: 'hp-result' });
  private readonly form = element(
    'div',
    { class: 'hp-sql' },
    this.box,
    element(
      'div',
      { class: 'hp-actions' },
      button('Run', () => this.run(), { title: 'Run (Ctrl+Enter)' }),
      element('span', { class: 'hp-quiet' }, 'The file is the table ', element('code', {}, 'data'), '.'),
      this.activity.element,
    ),
  );

  constructor(
    private readonly ask: Ask<ParquetApi>,
    private readonly mount: (place: HTMLElement, table: TableOutput | undefined) => void,
  ) {
    this.box.addEventListener('keydown', (event) => {
      if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      event.stopPropagation();
      void this.run();
    });
  }

  get text(): string {
    return this.box.value;
  }

  show(pane: HTMLElement, trusted: boolean): void {
    const refusal = 'SQL can read and write any of your files, so it runs only in a trusted workspace.';
    if (trusted) fill(pane, this.form, this.result);
    else fill(pane, element('p', { class: 'hp-message' }, refusal));
  }

  private run(): Promise<void> {
    this.mount(this.result, undefined);
    this.activity.say();
    return this.activity.run('sql', 'Running', async (signal) => {
      const { table, error } = await this.ask('parquetSql', { sql: this.text }, signal);
      if (error) {
        this.box.focus();
        this.box.setSelectionRange(error.start ?? 0, error.end ?? 0);
        throw new Error(error.message);
      }
      this.mount(this.result, table);
      if (!table) this.activity.say('Done, with no rows to show.');
    });
  }
}
