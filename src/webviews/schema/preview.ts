import type { Ask } from '../../protocol/channel';
import { SIDES, type Schema, type SchemaApi, type SchemaState, type Subject } from '../../protocol/schema';
import type { TableApi } from '../../protocol/table';
import { element, fill } from '../dom';
import { Activity } from '../controls/activity';
import { Grid } from '../grid/grid';
import { action, patch } from './patch';

/** Typing in the text view should not start a read for every key. */
const SETTLE_MS = 250;
const KINDS = { table: 'Tables', view: 'Views', model: 'Common model' };

/** All that can be previewed. Jobs give allocations even where none are mapped. */
export function subjectsOf({ tables, views = [], model = {} }: Schema): Subject[] {
  const sides = SIDES.filter((side) => model[side] ?? (side === 'allocations' && model.jobs));
  return [
    ...tables.map(({ name }): Subject => ({ kind: 'table', name })),
    ...views.map(({ name }): Subject => ({ kind: 'view', name })),
    ...sides.map((name): Subject => ({ kind: 'model', name })),
  ];
}

/** The user's files through the schema. It reads nothing until it is turned on, and then follows every change. */
export class Preview {
  private readonly bar = element('div', { class: 'hp-actions' });
  private readonly activity = new Activity();
  private readonly notes = element('div', { class: 'hp-preview-notes' });
  private readonly place = element('div', { class: 'hp-result' });
  readonly root = element(
    'section',
    { class: 'hp-preview', 'aria-label': 'Preview' },
    element('header', { class: 'hp-actions' }, this.bar, this.activity.element),
    this.notes,
    this.place,
  );
  isOn = false;
  private grid: Grid | undefined;
  /** What the rows on screen were read for. */
  private shown = '';
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly ask: Ask<SchemaApi>,
    private readonly select: (subject: Subject) => void,
  ) {}

  update({ schema, problems, data, trusted }: SchemaState, subject: Subject): void {
    const subjects = schema ? subjectsOf(schema) : [];
    const option = (each: Subject): HTMLElement => {
      const isChosen = each.kind === subject.kind && each.name === subject.name;
      return element('option', { value: subjects.indexOf(each), selected: isChosen ? '' : undefined }, each.name);
    };
    const groups = Object.entries(KINDS).flatMap(([kind, label]) => {
      const own = subjects.filter((each) => each.kind === kind);
      return own.length > 0 ? element('optgroup', { label }, ...own.map(option)) : [];
    });
    const chooser = element('select', { 'aria-label': 'What to preview' }, ...groups);
    chooser.onchange = ({ target }) => this.select(subjects[Number((target as HTMLSelectElement).value)] ?? subject);
    const toggle = (): void => {
      this.isOn = !this.isOn;
      this.select(subject);
    };
    const names = data.map((path) => path.split(/[/\\]/).at(-1)).join(', ');
    patch(
      this.bar,
      action('Live preview', toggle, { 'aria-pressed': this.isOn }),
      chooser,
      element('span', { class: 'hp-quiet hp-data', title: data.join('\n') }, `from ${names}`),
      action('Choose files…', () => this.ask('schemaChooseData', {})),
    );
    this.root.classList.toggle('hp-on', this.isOn);

    const wanted = this.isOn ? JSON.stringify([schema, problems.length, data, trusted, subject]) : '';
    if (wanted === this.shown) return;
    this.shown = wanted;
    clearTimeout(this.timer);
    this.activity.stop();
    this.place.inert = true;
    if (this.isOn) this.timer = setTimeout(() => void this.read(subject), SETTLE_MS);
  }

  private async read(subject: Subject): Promise<void> {
    const wanted = this.shown;
    this.activity.say();
    const reply = await this.activity.run('preview', 'Reading', (signal) => this.ask('schemaPreview', subject, signal));
    if (wanted !== this.shown) return;
    const names = (columns: { name: string }[] = []): string => String(columns.map(({ name }) => name));
    const old = this.grid;
    const isSame = old && names(old.output.columns) === names(reply?.table?.columns);
    // A filter may not suit the column's new type.
    const state = isSame ? { ...old.state, view: { sort: old.state.view.sort, filters: [], search: '' } } : undefined;
    old?.dispose();
    const [extent, ...warnings] = reply?.notes ?? [];
    if (reply) this.activity.say(extent);
    fill(this.notes, ...warnings.map((note) => element('p', { class: 'hp-notice', role: 'note' }, note)));
    this.place.inert = false;
    const ask = this.ask as unknown as Ask<TableApi>;
    this.grid = reply?.table && new Grid(this.place, reply.table, ask, { fills: true, summaries: false, state });
  }
}
