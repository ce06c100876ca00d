import type { Cell } from '../../protocol/tableRows';
import { copySelection, wholeValue } from './actions';
import { counted } from '../../protocol/counted';
import { button, element, fill } from '../dom';
import type { Grid } from './grid';
import { outline } from './outline';
import type { PanelContent } from './panel';
import { HEADER } from './selection';

/** Characters to lay out at a time. Megabytes of text would freeze the view. */
const STEP = 50_000;

/** The whole value of the active cell. */
export function valuePanel(grid: Grid): PanelContent {
  const { row } = grid.selection.active;
  const column = grid.activeColumn;
  const { name, type, kind } = grid.column(column);
  const place = element('div', { class: 'hp-value' });
  if (row === HEADER) return { title: name, body: [] };

  const filter = (label: string, value: Cell, equal: boolean): HTMLElement => {
    const test = value === null ? (equal ? 'null' : 'notNull') : equal ? '=' : '!=';
    return button(label, () => grid.addFilter({ column, test, value: value ?? '' }));
  };
  void grid.activity.run('value', 'Reading', async (signal) => {
    const value = await wholeValue(grid, row, column, signal);
    const short = (value?.length ?? 0) <= STEP;
    const nests = kind === 'nested' || type === 'JSON' || /^[[{]+\s*"/.test(value ?? '');
    fill(
      place,
      element(
        'p',
        { class: 'hp-quiet' },
        value === null
          ? `${type}, NULL`
          : kind === 'text'
            ? `${type}, ${counted(codePoints(value), 'character')}`
            : type,
      ),
      element(
        'div',
        { class: 'hp-actions' },
        button('Copy', () => copySelection(grid)),
        short && filter('Only this', value, true),
        short && filter('All but this', value, false),
      ),
      ...(value === null ? [] : stepwise(nests && value.length <= 20 * STEP ? outline(value) : value)),
    );
  });
  return { title: `${name}, row ${(row + 1).toLocaleString('en')}`, body: [place] };
}

function codePoints(text: string): number {
  return text.replace(/[\udc00-\udfff](?<=[\ud800-\udbff].)/g, '').length;
}

function stepwise(text: string): HTMLElement[] {
  const shown = element('pre', { tabindex: 0 });
  let end = 0;
  const showMore = (): void => {
    // Never between the halves of a surrogate pair.
    const next = end + STEP + Number((text.codePointAt(end + STEP - 1) ?? 0) > 0xffff);
    shown.append(element('div', {}, text.slice(end, next)));
    end = next;
    more.hidden = end >= text.length;
  };
  const more = button('Show more', showMore);
  showMore();
  return [shown, more];
}
