import { counted } from '../../protocol/counted';
import { button, element, fill, onEnter } from '../dom';
import type { Grid } from './grid';
import type { PanelContent } from './panel';

const MOST_LISTED = 300;

/** Finds, shows and hides columns. */
export function columnList(grid: Grid): PanelContent {
  const { columns } = grid;
  const field = element('input', { placeholder: 'Find a column', 'aria-label': 'Find a column' });
  const list = element('div', { class: 'hp-list' });
  const matching = (): number[] =>
    [...columns.all.keys()].filter((column) =>
      grid.column(column).name.toLowerCase().includes(field.value.toLowerCase()),
    );

  const goTo = (column: number | undefined): void => {
    if (column === undefined) return;
    setHidden([column], false);
    grid.moveTo({ row: grid.selection.active.row, index: columns.shown.indexOf(column) });
    grid.focus();
  };
  const item = (column: number): HTMLElement => {
    const { name, type, meaning } = grid.column(column);
    const box = element('input', { type: 'checkbox', 'aria-label': `Show ${name}`, value: column });
    box.addEventListener('change', () => setHidden([column], !box.checked));
    const link = button(name, () => goTo(column), { class: 'hp-link', title: meaning ?? name });
    return element('div', {}, box, link, element('span', { class: 'hp-quiet' }, type));
  };
  const setHidden = (which: number[], hidden: boolean): void => {
    columns.setHidden(which, hidden);
    tick();
    grid.redraw();
  };
  const tick = (): void => {
    for (const box of list.querySelectorAll('input')) box.checked = !columns.choices.hidden.has(Number(box.value));
  };
  const drawList = (): void => {
    const found = matching();
    const more = found.length - MOST_LISTED;
    const rest = more > 0 && element('p', { class: 'hp-quiet' }, `Type to find ${counted(more, 'other column')}.`);
    fill(list, ...found.slice(0, MOST_LISTED).map(item), rest);
    tick();
  };

  field.addEventListener('input', drawList);
  onEnter(field, () => goTo(matching()[0]));
  drawList();
  const all = [
    button('Show these', () => setHidden(matching(), false)),
    button('Hide these', () => setHidden(matching(), true)),
  ];
  return { title: 'Columns', body: [field, element('div', { class: 'hp-actions' }, ...all), list] };
}
