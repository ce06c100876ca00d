import { element, fill, setAttributes } from '../dom';
import type { Grid } from './grid';
import { briefSummary } from './summaries';

export function createHeader(grid: Grid, column: number): HTMLElement {
  const { name, type, unit, meaning } = grid.column(column);
  const title = [name, unit ? `${type}, in ${unit}` : type, meaning].filter(Boolean).join('\n');
  return element(
    'div',
    { role: 'columnheader', 'aria-label': name, 'aria-description': title, title },
    element(
      'div',
      { class: 'hp-title' },
      element('span', { class: 'hp-name' }, name),
      element('span', { class: 'hp-marks' }),
      grid.ask && element('span', { class: 'hp-more', title: 'Summary, filter, pin and hide (Alt+Down)' }),
    ),
    element('div', { class: 'hp-type' }, unit && element('b', {}, `${unit} `), type),
    element('div', { class: 'hp-summary' }),
    grid.ask && element('div', { class: 'hp-resize', title: 'Drag to resize, double-click to fit' }),
  );
}

const drawn = new WeakMap<Element, unknown>();

export function updateHeader(grid: Grid, column: number, header: HTMLElement): void {
  const { sort, filters } = grid.rows.view;
  const rank = sort.findIndex((key) => key.column === column);
  const descending = sort[rank]?.descending;
  setAttributes(header, {
    'aria-sort': rank === 0 ? (descending ? 'descending' : 'ascending') : undefined,
    'data-filtered': filters.some((filter) => filter.column === column) || undefined,
  });
  const marks = header.querySelector('.hp-marks') as Element;
  const mark = rank < 0 ? '' : `${descending ? '↓' : '↑'}${sort.length > 1 ? rank + 1 : ''}`;
  if (marks.textContent !== mark) marks.textContent = mark;

  const place = header.querySelector('.hp-summary') as Element;
  const summary = grid.rows.problems[column] ?? grid.summaries.known.get(column);
  if (drawn.get(place) === summary) return;
  drawn.set(place, summary);
  if (typeof summary === 'string') fill(place, element('p', { title: summary }, summary));
  else fill(place, ...(summary ? briefSummary(summary) : []));
}
