import { without } from 'es-toolkit';
import { isFiltered, type Filter, type View } from '../../protocol/table';
import { find, goToRow } from './actions';
import { counted } from '../../protocol/counted';
import { button, element, fill, onEnter, setAttributes } from '../dom';
import type { Grid } from './grid';
import { TESTS } from './columnPanel';

/** The count of rows, the tools, and a chip for each part of the view. */
export class Toolbar {
  readonly findField = element('input', {
    placeholder: 'Find',
    'aria-label': 'Find',
    title: 'Find (Ctrl+F)',
    size: 16,
  });
  readonly rowField = element('input', {
    placeholder: 'Go to row',
    'aria-label': 'Go to row',
    title: 'Go to row (Ctrl+G)',
    size: 9,
  });
  readonly elements: HTMLElement[];
  private readonly size = element('span', { class: 'hp-size' });
  private readonly count = button('Count', () => this.grid.rows.countRows(true));
  private readonly summaries = button('Summaries', () => this.grid.showSummaries(!this.grid.columns.roomForSummaries));
  private readonly chips = element('div', { class: 'hp-chips' });
  private drawnView: View | undefined;

  constructor(private readonly grid: Grid) {
    const { findField, rowField } = this;
    onEnter(findField, (event) => find(grid, findField.value, event.shiftKey));
    findField.addEventListener('input', () => {
      grid.sought = findField.value;
      grid.redraw();
    });
    onEnter(rowField, () => goToRow(grid, rowField.value));
    const labelled = (label: string): Record<string, string> => ({ 'aria-label': label, title: label });
    const tools = element(
      'span',
      { class: 'hp-tools', role: 'group', 'aria-label': 'Table tools' },
      findField,
      button('↑', () => find(grid, findField.value, true), labelled('Previous match')),
      button('↓', () => find(grid, findField.value, false), labelled('Next match')),
      button('Matching rows', () => grid.changeView({ search: findField.value }), {
        title: 'Search the whole table, and show only the rows that contain this text',
      }),
      !grid.wraps && rowField,
      this.summaries,
      button('Columns', () => grid.panel.toggle('columns')),
      button('Export', () => grid.panel.toggle('export')),
    );
    const bar = element('div', { class: 'hp-bar' }, this.size, this.count, grid.activity.element, grid.ask && tools);
    this.elements = [bar, this.chips];
  }

  draw(): void {
    const { rows, columns, ask } = this.grid;
    const shown = columns.shown.length < columns.all.length ? `${columns.shown.length.toLocaleString('en')} of ` : '';
    const size = [this.height, shown + counted(columns.all.length, 'column')].filter(Boolean).join(', ');
    if (this.size.textContent !== size) this.size.textContent = size;
    this.count.hidden = !ask || rows.count !== undefined || rows.seen === 0;
    setAttributes(this.summaries, { 'aria-pressed': columns.roomForSummaries });
    if (this.drawnView !== rows.view) this.drawChips((this.drawnView = rows.view));
  }

  private get height(): string {
    const { rows, output, ask } = this.grid;
    const { count, seen, view } = rows;
    if (count === undefined && seen === 0) return '';
    const total = output.rowCount === undefined ? '' : ` of ${output.rowCount.toLocaleString('en')}`;
    if (!ask && seen !== count) return `The first ${counted(seen, 'row')}${total || ' of more'}`;
    const known = count === undefined ? `At least ${counted(seen, 'row')}` : counted(count, 'row');
    return isFiltered(view) ? known + total : known;
  }

  private drawChips({ sort, filters, search }: View): void {
    const { grid } = this;
    const chip = (text: string, change: Partial<View>): HTMLElement => {
      const remove = (): void => {
        grid.changeView(change);
        grid.focus();
      };
      return button(text.slice(0, 200), remove, {
        class: 'hp-chip',
        title: 'Remove',
        'aria-label': `Remove: ${text.slice(0, 200)}`,
      });
    };
    const describe = ({ column, test, value }: Filter): string =>
      `${grid.column(column).name} ${TESTS[test]} ${value}`.trim();
    fill(
      this.chips,
      search !== '' && chip(`any column contains ${search}`, { search: '' }),
      ...filters.map((filter) => chip(describe(filter), { filters: without(filters, filter) })),
      ...sort.map((key) =>
        chip(`${grid.column(key.column).name} ${key.descending ? '↓' : '↑'}`, {
          sort: without(sort, key),
        }),
      ),
    );
  }
}
