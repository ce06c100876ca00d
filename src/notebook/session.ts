import { Charts, type ChartContext } from '../charts/charts';
import type { Connection } from '../engine/connection';
import { Database } from '../engine/database';
import { SqlError } from '../engine/errors';
import type { LimitSettings } from '../engine/limits';
import type { ChooseFile } from '../engine/results/handlers';
import { Results } from '../engine/results/results';
import { Runner } from '../engine/runner';
import { literal } from '../engine/sql';
import type { Handlers } from '../protocol/channel';
import type { Output, OutputApi } from '../protocol/outputs';
import type { CredentialStore } from '../traces/prometheus/credentials';
import { Explorers, type InsertCells } from './workspace/explorers';
import type { Cell } from './file/cells';
import { unmetNeed } from './steps/needs';
import { Parameters } from './steps/parameters';
import type { Part, Step } from './file/parts';
import { defineFunctions } from './sql/functions';
import { anchorPaths, pathMacros } from './sql/paths';
import { runStatement } from './sql/run';
import type { Settings } from './steps/options';
import { Workspace } from './workspace/workspace';

export interface SessionOptions {
  /** Where relative paths start. */
  folder: string;
  /** An empty database to take over. Without one, the session starts its own with `limits`. */
  database?: Database;
  limits?: LimitSettings;
  /** Values that win over the notebook's own parameters. */
  parameters?: ReadonlyMap<string, string>;
  settings?: Settings;
  /** How views ask the user where to write. */
  dialogs?: { chooseFile: ChooseFile; saveFile: ChartContext['saveFile'] };
  insertCells?: InsertCells;
  /** Asked before the environment. */
  credentials?: CredentialStore;
}

/** One notebook's database, and the running of its cells. The kernel and the command line both drive this. */
export class Session {
  readonly workspace: Workspace;
  /** Answers the requests of this session's outputs. */
  readonly handlers: Handlers<OutputApi>;
  private readonly folder: string;
  private readonly settings: Settings | undefined;
  readonly parameters: Parameters;
  readonly results: Results;
  private readonly charts: Charts;
  private readonly chartHolds = new Map<string, () => boolean>();
  private readonly explorers: Explorers;

  private constructor(
    readonly connection: Connection,
    { folder, parameters, settings, dialogs, insertCells, credentials }: SessionOptions,
  ) {
    this.folder = folder;
    this.settings = settings;
    this.workspace = new Workspace(folder, credentials);
    this.parameters = new Parameters(parameters);
    this.results = new Results(connection);
    if (dialogs) this.results.chooseFile = dialogs.chooseFile;
    this.charts = new Charts(connection, {
      resolveSql: (sql) => anchorPaths(sql, folder).sql,
      unitOf: (column) => this.workspace.unitOf(column),
      elapsed: () => this.workspace.elapsed,
      saveFile: dialogs?.saveFile,
    });
    this.explorers = new Explorers(connection, this.workspace, insertCells);
    this.handlers = {
      ...this.results.handlers,
      ...this.charts.handlers,
      ...this.explorers.handlers,
      chartZoom: async (request, signal) => {
        if (this.chartHolds.get(request.id)?.() === false)
          throw new Error('The tables behind this chart have changed. Run the cell again.');
        return this.charts.handlers.chartZoom(request, signal);
      },
    };
  }

  static async open(options: SessionOptions): Promise<Session> {
    const connection = await (options.database ?? (await Database.open(options.limits))).connect();
    await connection.use({}, async (db) => {
      await defineFunctions(db);
      // The search path serves file names that are written without quotes.
      await db.run(`${pathMacros(options.folder)}; SET file_search_path = ${literal(options.folder)}`);
    });
    return new Session(connection, options);
  }

  /**
   * Runs a part of a cell, handing over each output as it is ready, and says whether the cell is to go on. A failure
   * with a place in the cell is a PlacedError.
   */
  async perform(db: Runner, cell: Cell, part: Part, show: (output: Output) => void): Promise<boolean> {
    if (part.kind === 'needs') {
      const unmet = await unmetNeed(db, cell.text);
      if (unmet) show({ kind: 'note', text: unmet });
      return !unmet;
    }
    if (part.kind === 'statement')
      await runStatement(db, part.statement, this.folder, (sql) => this.showQuery(db, sql, show));
    if (part.kind === 'step') await this.runStep(db, cell, part, show);
    if (part.kind === 'chart') await this.runChart(db, cell.text, show);
    return true;
  }

  /** Frees what an output that is no longer shown kept for paging or zooming. */
  release(output: Output): void {
    if (output.kind === 'table') this.results.release(output.id);
    if (output.kind !== 'chart') return;
    this.charts.release(output.id);
    this.chartHolds.delete(output.id);
  }

  close(): Promise<void> {
    return this.connection.database.close();
  }

  private async showQuery(db: Runner, sql: string, show: (output: Output) => void): Promise<void> {
    const output = await this.results.capture(db, sql, this.workspace.elapsed);
    if (output) show(output);
  }

  private async runStep(outer: Runner, cell: Cell, step: Step, show: (output: Output) => void): Promise<void> {
    const { runStep } = await import('./steps/steps');
    const statements: string[] = [];
    const db = new Runner(this.connection, { ...outer.task, onSql: (sql) => statements.push(`${sql};`) });
    const { parameters, workspace, explorers, settings } = this;
    await runStep(
      { db, parameters, workspace, explorers, settings, show, showQuery: (sql) => this.showQuery(db, sql, show) },
      cell,
      step,
    );
    if (statements.length > 0) show({ kind: 'sql', text: statements.join('\n\n') });
  }

  private async runChart(db: Runner, text: string, show: (output: Output) => void): Promise<void> {
    const { parseYaml } = await import('./file/yaml');
    const { value } = parseYaml(text);
    if (value === null) return;
    try {
      const output = await this.charts.prepare(db, value);
      this.chartHolds.set(output.id, this.results.holds);
      show(output);
    } catch (error) {
      // Such a place is in SQL that the chart wrote, not in the cell.
      throw error instanceof SqlError ? new Error(error.message, { cause: error }) : error;
    }
  }
}
