import type { ColumnSummary, Filter } from '../../protocol/table';
import { counted } from '../../protocol/counted';
import { button, element, fill, onEnter, setAttributes } from '../dom';
import type { Grid } from './grid';
import type { PanelContent } from './panel';
import { histogram, share } from './summaries';

export const TESTS: Record<Filter['test'], string> = {
  '=': '=',
  '!=': '≠',
  '<': '<',
  '<=': '≤',
  '>': '>',
  '>=': '≥',
  contains: 'contains',
  matches: 'matches regex',
  null: 'is NULL',
  notNull: 'is not NULL',
};

/** The active column: what it means and holds, and what can be done with it. */
export function columnPanel(grid: Grid): PanelContent {
  const column = grid.activeColumn;
  const { name, type, unit, meaning } = grid.column(column);
  const { columns } = grid;
  const pin = button('Pin', () => {
    columns.togglePin(column);
    grid.moveTo({ row: grid.selection.active.row, index: columns.shown.indexOf(column) });
  });
  const hide = button('Hide', () => {
    columns.setHidden([column], true);
    grid.panel.close();
    grid.redraw();
  });
  const sort = (label: string, descending: boolean): HTMLElement =>
    button(label, () => grid.changeView({ sort: [{ column, descending }] }));

  const facts = element('div', { class: 'hp-facts' });
  let drawn: unknown = null;
  return {
    title: name,
    body: [
      element('p', { class: 'hp-quiet' }, unit ? `${type}, in ${unit}` : type),
      ...(meaning ? [element('p', {}, meaning)] : []),
      filterForm(grid, column),
      element('div', { class: 'hp-actions' }, sort('Sort up', false), sort('Sort down', true), pin, hide),
      facts,
    ],
    update() {
      setAttributes(pin, { 'aria-pressed': columns.choices.pinned.includes(column) });
      const summary = grid.summaries.known.get(column);
      if (summary === drawn) return;
      drawn = summary;
      fill(facts, ...(typeof summary === 'object' ? fullSummary(grid, column, summary) : [summary ?? 'Summarising…']));
    },
  };
}

function filterForm(grid: Grid, column: number): HTMLElement {
  const options = Object.entries(TESTS).map(([value, label]) => element('option', { value }, label));
  const test = element('select', { 'aria-label': 'Filter test' }, ...options);
  const value = element('input', { placeholder: 'Value', 'aria-label': 'Filter value', size: 6 });
  test.value = ['text', 'nested'].includes(grid.column(column).kind) ? 'contains' : '=';
  test.addEventListener('change', () => (value.disabled = /null/i.test(test.value)));
  const apply = (): void =>
    grid.addFilter({ column, test: test.value as Filter['test'], value: value.disabled ? '' : value.value });
  onEnter(value, apply);
  return element('div', { class: 'hp-filter' }, test, value, button('Filter', apply));
}

function fullSummary(grid: Grid, column: number, summary: ColumnSummary): HTMLElement[] {
  const { rows, nulls, distinct, min, max, bars, sample } = summary;
  const pairs = (list: [string, string | null][]): HTMLElement =>
    element(
      'dl',
      {},
      ...list.flatMap(([term, text]) => (text === null ? [] : [element('dt', {}, term), element('dd', {}, text)])),
    );
  const withShare = (count: number): string => `${count.toLocaleString('en')} (${share(count, rows)})`;
  const readAll = (): unknown =>
    grid.activity.run('summary', 'Summarising', async (signal) => {
      const { known } = grid.summaries;
      known.set(column, await grid.request('tableSummary', { column, exact: true }, signal));
      grid.redraw();
    });
  return [
    element(
      'p',
      { class: 'hp-quiet' },
      sample ? `Approximate: from ${sample}.` : `Exact: from the view's ${counted(rows, 'row')}.`,
    ),
    ...(sample ? [button('Read every row', readAll)] : []),
    pairs([
      ['NULL', withShare(nulls)],
      ['Distinct', distinct.toLocaleString('en')],
      ['Minimum', min],
      ['Maximum', max],
    ]),
    histogram(summary),
    pairs(bars.filter(({ count }) => count > 0).map(({ label, count }) => [label, withShare(count)])),
  ];
}
