import { EventEmitter, once } from 'node:events';
import { basename, dirname } from 'node:path';
import type { LimitSettings } from '../../engine/limits';
import { tableHandlers, type ChooseFile } from '../../engine/results/handlers';
import { Results } from '../../engine/results/results';
import type { Runner, Task } from '../../engine/runner';
import type { Handlers } from '../../protocol/channel';
import type { CheckReport } from '../../protocol/check';
import type { SchemaApi, SchemaState, Subject } from '../../protocol/schema';
import { checkTrace } from '../../traces/schema/check/check';
import { ownInputs, pathsOf } from '../../traces/schema/firstRows';
import { ownFormat } from '../../traces/schema/format';
import { inferSchema } from '../../traces/schema/infer/infer';
import { tableFor } from '../../traces/schema/match';
import { datasetText, toPowerBi } from '../../traces/schema/powerBi';
import type { TraceSchema } from '../../traces/schema/types';
import type { Cell } from '../file/cells';
import { Session } from '../session';
import { schemaCells } from './cells';
import { withInferred, withoutSql } from './changes';
import { POWER_BI_FORMS, TRACE_FORMS } from './forms';
import { preview } from './preview';
import { schemaText, Source } from './source';

/** What the schema editor needs from the program around it. */
export interface EditorHost {
  text(): string;
  /** As one step of undo. `changed` is to be called before this ends. */
  setText(text: string): Promise<void>;
  save(): Promise<void>;
  /** Closes the editor's tab as the user would, with the question about unsaved changes. */
  closeTab(): Promise<void>;
  /** The files last chosen for this schema, if any. */
  data(): string[] | undefined;
  chooseData(): Promise<string[] | undefined>;
  /** Asks where to write a file, and opens it. */
  saveAs(name: string, text: string): Promise<unknown>;
  chooseFile: ChooseFile;
  showText(line?: number): Promise<unknown>;
  showNotebook(cells: Cell[]): Promise<unknown>;
  isTrusted(): boolean;
  limits(): LimitSettings;
}

/** A notebook that lists more files than this names their folder instead. */
const MOST_LISTED = 20;

/** Answers one schema editor's requests. It opens no database, and no data file, until it is asked for rows. */
export class SchemaEditor {
  private revision = 1;
  private readonly events = new EventEmitter();
  private readonly sessions = new Set<Session>();
  private parsed: Source | undefined;
  private shown: { session: Session; results: Results } | undefined;

  constructor(
    private readonly path: string,
    private readonly host: EditorHost,
  ) {}

  readonly handlers: Handlers<SchemaApi> = {
    ...tableHandlers(
      (id) => {
        if (!this.shown) throw new Error('The preview is being read again.');
        return this.shown.results.find(id);
      },
      (format) => this.host.chooseFile(format),
    ),
    schemaState: async ({ after }, signal) => {
      if (after === this.revision) await once(this.events, 'changed', { signal });
      return this.state();
    },
    schemaEdit: async ({ revision, schema }) => {
      if (revision !== this.revision) throw new Error('The file changed meanwhile. Make the edit again.');
      await this.host.setText(this.source.saying(schema));
      return this.state();
    },
    schemaSave: () => this.host.save().then(() => ({})),
    schemaClose: () => this.host.closeTab().then(() => ({})),
    schemaPreview: (subject, signal) => this.preview(subject, signal),
    schemaCheck: (_, signal) => this.check(signal),
    schemaChooseData: () => this.host.chooseData().then(() => ({})),
    schemaInfer: async (_, signal) => ({ notes: await this.infer(signal) }),
    schemaConvert: async () => ({ notes: await this.convert() }),
    schemaNotebook: (_, signal) => this.notebook(signal).then(() => ({})),
    schemaShowText: ({ line }) => this.host.showText(line).then(() => ({})),
  };

  /** To be called when the text, the chosen files or the workspace's trust changes. */
  changed(): void {
    this.revision++;
    this.events.emit('changed');
  }

  async close(): Promise<void> {
    await Promise.all([...this.sessions].map((session) => this.release(session)));
  }

  private get source(): Source {
    const text = this.host.text();
    if (this.parsed?.text !== text) this.parsed = new Source(text, /\.json$/i.test(this.path));
    return this.parsed;
  }

  private get place(): { folder: string; paths: string[] } {
    const folder = dirname(this.path);
    return { folder, paths: this.host.data() ?? [folder] };
  }

  private get runnable(): TraceSchema {
    return this.host.isTrusted() ? this.source.sound() : withoutSql(this.source.sound());
  }

  private state(): SchemaState {
    const { schema, problems, isBlank, isPowerBi } = this.source;
    const forms = isPowerBi ? POWER_BI_FORMS : TRACE_FORMS;
    const trusted = this.host.isTrusted();
    return { revision: this.revision, schema, problems, isBlank, isPowerBi, trusted, data: this.place.paths, forms };
  }

  private async preview(subject: Subject, signal: AbortSignal): Promise<SchemaApi['schemaPreview']['reply']> {
    if (subject.kind !== 'table' && !this.host.isTrusted())
      throw new Error('Views and the mapping hold SQL, which runs only in a trusted workspace.');
    const schema = this.runnable;
    const session = await this.open();
    const results = new Results(session.connection);
    let spare: Session | undefined = session;
    try {
      const reply = await session.connection.use({ signal }, (db) => preview(db, results, schema, this.place, subject));
      [spare, this.shown] = [this.shown?.session, { session, results }];
      const { columns = [] } = schema.tables.find(({ name }) => name === subject.name) ?? {};
      if (!this.host.isTrusted() && columns.some(({ sql }) => sql))
        reply.notes.push('Computed columns are NULL, since SQL runs only in a trusted workspace.');
      return reply;
    } finally {
      if (spare) void this.release(spare);
    }
  }

  private check(signal: AbortSignal): Promise<CheckReport> {
    const schema = this.runnable;
    const { folder, paths } = this.place;
    return this.once({ signal }, async (db) => {
      const inputs = await ownInputs(db, schema, paths);
      if (inputs.length === 0) throw new Error(`No file in ${paths.join(', ')} fits this schema. Choose other files.`);
      const own = pathsOf(inputs).map((path) => ({ path }));
      const report = await checkTrace(db, { folder, paths: own, format: ownFormat(schema) });
      const absent = schema.tables.filter(({ name }) => !report.tables.some((table) => table.name === name));
      if (absent.length > 0) report.notes.push(`No file fits ${absent.map(({ name }) => name).join(', ')}.`);
      if (!this.host.isTrusted())
        report.notes.push('Computed columns and the mapping were not checked: SQL runs only in a trusted workspace.');
      return report;
    });
  }

  private async infer(signal: AbortSignal): Promise<string[]> {
    const paths = await this.host.chooseData();
    if (!paths) return [];
    const { schema, notes } = await this.once({ signal }, (db) => inferSchema(db, paths));
    const { source } = this;
    await this.host.setText(source.saying(source.isBlank ? schema : withInferred(source.sound(), schema)));
    return notes;
  }

  private async convert(): Promise<string[]> {
    const { source } = this;
    const stem = basename(this.path).replace(/(\.trace)?\.\w+$/, '');
    if (source.isPowerBi) return this.host.saveAs(`${stem}.trace.yaml`, schemaText(source.sound())).then(() => []);
    const { dataset, warnings } = toPowerBi(source.sound());
    await this.host.saveAs(`${stem}.dataset.json`, datasetText(dataset));
    return warnings;
  }

  private async notebook(signal: AbortSignal): Promise<void> {
    const schema = this.source.sound();
    const { paths } = this.place;
    const inputs = await this.once({ signal }, (db) => ownInputs(db, schema, paths));
    const found = schema.tables.filter((table) =>
      inputs.some(({ input }) => tableFor(schema, input.header, input.path) === table),
    );
    const files = pathsOf(inputs);
    // The notebook reads the schema from disk.
    await this.host.save();
    await this.host.showNotebook(schemaCells(schema, this.path, files.length > MOST_LISTED ? paths : files, found));
  }

  private async once<T>(task: Task, work: (db: Runner) => Promise<T>): Promise<T> {
    const session = await this.open();
    return session.connection.use(task, work).finally(() => this.release(session));
  }

  private async open(): Promise<Session> {
    const session = await Session.open({ folder: this.place.folder, limits: this.host.limits() });
    this.sessions.add(session);
    return session;
  }

  private async release(session: Session): Promise<void> {
    if (this.sessions.delete(session)) await session.close();
  }
}
