import { columnList } from './columnList';
import { columnPanel } from './columnPanel';
import { button, element, fill } from '../dom';
import { exportPanel } from './exportPanel';
import type { Grid } from './grid';
import { valuePanel } from './valuePanel';

export interface PanelContent {
  title: string;
  body: HTMLElement[];
  /** Called on every frame that the panel shows. */
  update?: () => void;
}

const PANELS = { value: valuePanel, column: columnPanel, columns: columnList, export: exportPanel };
type PanelName = keyof typeof PANELS;

/** The pane beside the cells. It takes the place of pop-ups, which a notebook would clip at the edge of the output. */
export class Panel {
  readonly element = element('aside', { class: 'hp-panel', hidden: '' });
  showing: PanelName | undefined;
  private content: PanelContent | undefined;
  private subject: unknown[] = [];

  constructor(private readonly grid: Grid) {}

  open(name: PanelName): void {
    this.showing = name;
    this.element.hidden = false;
    this.draw();
    // The arrow keys go on moving from value to value.
    if (name !== 'value') this.element.querySelector<HTMLElement>('input, .hp-actions button')?.focus();
    if (name === 'value' || name === 'column') this.grid.sheet.reveal(this.grid.selection.active);
    this.grid.redraw();
  }

  toggle(name: PanelName): void {
    if (this.showing === name) this.close();
    else this.open(name);
  }

  close(): void {
    this.showing = this.content = undefined;
    this.subject = [];
    this.element.hidden = true;
    fill(this.element);
    this.grid.activity.stop('value');
    this.grid.focus();
  }

  /** The value and column panels follow the active cell. */
  draw(): void {
    const { grid, showing } = this;
    if (!showing) return;
    const follows = {
      value: [grid.activeColumn, grid.selection.active.row, grid.rows.cells],
      column: [grid.activeColumn],
    };
    const subject = [showing, ...(showing === 'value' || showing === 'column' ? follows[showing] : [])];
    if (subject.some((part, index) => part !== this.subject[index])) {
      this.subject = subject;
      const { title, body } = (this.content = PANELS[showing](grid));
      const close = button('×', () => this.close(), { 'aria-label': 'Close', title: 'Close (Escape)' });
      this.element.setAttribute('aria-label', title);
      fill(this.element, element('header', {}, element('b', {}, title), close), ...body);
    }
    this.content?.update?.();
  }
}
