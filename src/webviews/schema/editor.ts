import type { Ask } from '../../protocol/channel';
import type { CheckReport } from '../../protocol/check';
import type { Schema, SchemaApi, SchemaState, Subject } from '../../protocol/schema';
import { adoptStyles, element } from '../dom';
import { Activity } from '../controls/activity';
import controlsCss from '../controls/controls.css';
import frameCss from '../controls/editor.css';
import { Tabs } from '../controls/tabs';
import { columnsPane } from './columns';
import type { Context } from './context';
import { diagramPane } from './diagram';
import css from './editor.css';
import { mappingPane } from './mapping';
import { action, handIn, isUnsent, patch } from './patch';
import { Preview, subjectsOf } from './preview';
import { relationshipsPane } from './relationships';
import { reportView } from './report';

const TABS = ['Diagram', 'Columns', 'Relationships', 'Mapping', 'Check'] as const;
type Tab = (typeof TABS)[number];

const MOST_PROBLEMS = 5;

/** The keys, with Ctrl or Cmd, that VS Code would act on before an edit has reached it. */
const AFTER_EDITS: Record<string, 'schemaSave' | 'schemaClose'> = {
  s: 'schemaSave',
  w: 'schemaClose',
  f4: 'schemaClose',
};

/** The page of a schema editor. The file's text is the only truth: each edit goes there, and comes back as a state. */
export class Editor {
  private readonly activity = new Activity();
  private readonly tools = element('span', { class: 'hp-actions' });
  private readonly notices = element('div', { class: 'hp-notices' });
  private readonly tabs = new Tabs(TABS, (tab) => {
    this.tab = tab;
    this.draw();
  });
  private readonly preview: Preview;
  private readonly expanded = new Set<string>();
  private tab: Tab = 'Diagram';
  private state: SchemaState | undefined;
  private subject: Subject | undefined;
  private table = 0;
  private revealed: number | undefined;
  private notes: string[] = [];
  private checked: { report: CheckReport; of: string } | undefined;
  private edits: Promise<unknown> = Promise.resolve();
  private unwritten = 0;

  constructor(
    container: HTMLElement,
    private readonly ask: Ask<SchemaApi>,
  ) {
    for (const each of [controlsCss, frameCss, css]) adoptStyles(each);
    this.preview = new Preview(ask, (subject) => this.select(subject));
    const header = element('header', {}, this.tabs.list, this.tools);
    // Messages come and go below the panes, so that nothing moves under the pointer.
    const root = element(
      'div',
      { class: 'hp-editor hp-schema hp-controls' },
      header,
      this.tabs.panes,
      this.notices,
      this.activity.element,
      this.preview.root,
    );
    container.append(root);
    container.addEventListener('keydown', (event) => this.onKey(event));
    // A tab that is closed takes its page with it, so typing is written while the pointer is on its way there.
    document.documentElement.addEventListener('mouseleave', ({ clientY }) => clientY <= 0 && handIn(this.typing));
    this.tabs.select(this.tab);
  }

  async follow(): Promise<void> {
    for (;;) this.show(await this.ask('schemaState', { after: this.state?.revision ?? 0 }));
  }

  /** A state comes twice after an edit: as its reply, and to `follow`. */
  private show(state: SchemaState): void {
    if (state.revision <= (this.state?.revision ?? 0)) return;
    this.state = state;
    this.draw();
  }

  /** The field that holds unsent typing. */
  private get typing(): HTMLInputElement | HTMLTextAreaElement | undefined {
    const field = document.activeElement;
    return isUnsent(field) && this.tabs.panes.contains(field) ? field : undefined;
  }

  /** Save and close must follow unsent typing and the edits on their way. During typing, undo belongs to the field. */
  private onKey(event: KeyboardEvent): void {
    const field = this.typing;
    const key = (event.ctrlKey || event.metaKey) && !event.altKey ? event.key.toLowerCase() : '';
    if (field && event.key === 'Escape') field.value = field.defaultValue;
    if (field && (key === 'z' || key === 'y')) event.stopPropagation();
    // These may close all editors, or start a chord that does.
    if (key === 'k' || key === 'q' || (key === 'w' && event.shiftKey)) handIn(field);
    const request = AFTER_EDITS[key];
    if (!request || event.shiftKey || !(field ?? this.unwritten)) return;
    event.stopPropagation();
    event.preventDefault();
    handIn(field);
    void this.run(undefined, () => this.ask(request, {}));
  }

  private change(edit: (schema: Schema) => unknown): void {
    this.activity.say();
    const write = async (): Promise<void> => {
      const { revision, schema } = structuredClone(this.state) ?? {};
      if (!schema || !revision) return;
      edit(schema);
      const state = await this.ask('schemaEdit', { revision, schema });
      if (state.revision === revision) this.draw();
      else this.show(state);
    };
    const putBack = (error: unknown): never => {
      this.draw();
      throw error;
    };
    this.unwritten++;
    this.edits = this.edits
      .then(() => this.activity.run('edit', undefined, () => write().catch(putBack)))
      .then(() => this.unwritten--);
  }

  /** Fields know their items by place, so they take no input until they are drawn in their new places. */
  private async remove(edit: (schema: Schema) => unknown): Promise<void> {
    const focused = document.activeElement as HTMLElement | null;
    this.tabs.panes.inert = true;
    this.expanded.clear();
    this.change(edit);
    await this.edits;
    this.tabs.panes.inert = false;
    if (document.hasFocus() && document.activeElement === document.body) focused?.focus();
  }

  /** Follows the edits that are on their way, as a click on a button also ends the typing in a field. */
  private async run<T>(label: string | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    await this.edits;
    return this.activity.run(label ?? 'action', label, work);
  }

  private async act(request: 'schemaInfer' | 'schemaConvert', label?: string): Promise<void> {
    this.activity.say();
    this.notes = (await this.run(label, (signal) => this.ask(request, {}, signal)))?.notes ?? [];
    this.draw();
  }

  private select(subject: Subject, open = false): void {
    this.subject = subject;
    if (open) this.tabs.select('Columns');
    else this.draw();
  }

  private draw(): void {
    const { state } = this;
    if (!state) return;
    const { schema, problems, isPowerBi, isBlank } = state;
    const showText = (line?: number): unknown => this.run(undefined, () => this.ask('schemaShowText', { line }));
    const ifSound = { disabled: schema && problems.length === 0 ? undefined : '' };
    patch(
      this.tools,
      action('Infer from files…', () => this.act('schemaInfer', 'Inferring'), isBlank ? {} : ifSound),
      action('New notebook', () => this.run('Finding files', (signal) => this.ask('schemaNotebook', {}, signal)), {
        ...ifSound,
        title: 'New notebook from this schema',
      }),
      action(isPowerBi ? 'Save as trace schema…' : 'Save as Power BI JSON…', () => this.act('schemaConvert'), ifSound),
      action('Show text', () => showText()),
    );
    const dismiss = (): void => {
      this.notes = [];
      this.draw();
    };
    patch(
      this.notices,
      ...problems.slice(0, MOST_PROBLEMS).map(({ message, line }) =>
        element(
          'p',
          { class: 'hp-notice hp-problem', role: 'alert' },
          action(`Line ${line}`, () => showText(line)),
          message,
        ),
      ),
      problems.length > MOST_PROBLEMS &&
        element('p', { class: 'hp-notice hp-problem' }, `The text view marks all ${problems.length} problems.`),
      ...this.notes.map((note, index) =>
        element('p', { class: 'hp-notice', role: 'note' }, note, index === 0 && action('Dismiss', dismiss)),
      ),
    );
    this.preview.root.hidden = !schema;
    if (!schema) {
      const advice = isBlank
        ? 'This file is empty. Infer a schema from your files, or write one in the text view.'
        : 'The editor shows the schema again once its text is put right.';
      return patch(this.tabs.pane(this.tab), element('p', { class: 'hp-message' }, advice));
    }

    // A renamed table keeps its place, and a new one is chosen before it is there.
    const { subject } = this;
    const place = schema.tables.findIndex(({ name }) => subject?.kind === 'table' && name === subject.name);
    this.table = place >= 0 ? place : Math.min(this.table, schema.tables.length - 1);
    const stands = subjectsOf(schema).find(({ kind, name }) => kind === subject?.kind && name === subject.name);
    this.preview.update(state, stands ?? { kind: 'table', name: schema.tables[this.table]?.name ?? '' });
    patch(this.tabs.pane(this.tab), ...this.pane(state, schema));
    // The corner of a large diagram may be empty.
    if (this.tab === 'Diagram' && this.revealed !== this.table) {
      this.revealed = this.table;
      this.tabs.panes.querySelector('.hp-card.hp-chosen')?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    }
  }

  private pane(state: SchemaState, schema: Schema): Element[] {
    const context: Context = {
      schema,
      forms: state.forms,
      table: this.table,
      expanded: this.expanded,
      change: (edit) => this.change(edit),
      remove: (edit) => void this.remove(edit),
      select: (subject, open) => this.select(subject, open),
      preview: (subject) => {
        this.preview.isOn = true;
        this.select(subject);
      },
      redraw: () => this.draw(),
    };
    if (this.tab === 'Check') return this.checkPane(state);
    if (this.tab === 'Mapping' && state.isPowerBi)
      return [
        element(
          'p',
          {},
          'A Power BI dataset has no place for a mapping, units or ranges. Save it as a trace schema to add them.',
        ),
      ];
    const panes = {
      Diagram: diagramPane,
      Columns: columnsPane,
      Relationships: relationshipsPane,
      Mapping: mappingPane,
    };
    return panes[this.tab](context);
  }

  private checkPane(state: SchemaState): HTMLElement[] {
    const subjectOf = (each?: SchemaState): string => JSON.stringify([each?.schema, each?.data]);
    const check = async (): Promise<void> => {
      this.checked = undefined;
      this.activity.say();
      this.draw();
      await this.run('Checking', async (signal) => {
        const of = subjectOf(this.state);
        this.checked = { report: await this.ask('schemaCheck', {}, signal), of };
      });
      this.draw();
    };
    const isOld = this.checked && this.checked.of !== subjectOf(state);
    const advice = isOld
      ? 'The schema or the choice of files has changed since this check.'
      : 'Reads every row, for types, ranges, duplicate keys and orphan rows.';
    return [
      element(
        'div',
        { class: 'hp-actions' },
        action('Check the data', check),
        element('span', { class: isOld ? 'hp-error' : 'hp-quiet' }, advice),
      ),
      ...(this.checked ? reportView(this.checked.report) : []),
    ];
  }
}
