import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Connection } from '../../engine/connection';
import { Database } from '../../engine/database';
import { PlacedError } from '../../engine/errors';
import type { LimitSettings } from '../../engine/limits';
import { openDataset, type Dataset } from '../../engine/parquet/dataset';
import { EXPORT_MARK } from '../../engine/parquet/exportMark';
import type { Listing } from '../../engine/parquet/files';
import { layoutQuery } from '../../engine/parquet/layout';
import { datasetQuery } from '../../engine/parquet/query';
import { ParquetTable } from '../../engine/parquet/table';
import { Results } from '../../engine/results/results';
import type { LayoutSection, ParquetApi, TraceFacts } from '../../protocol/parquet';
import type { TableOutput } from '../../protocol/table';
import type { TraceFormat } from '../../traces/format';
import { recognise } from '../../traces/formats';
import { defineTraceFunctions } from '../../traces/functions';
import { findPartner, surveyTable } from '../../traces/survey';
import { pathMacros } from '../sql/paths';
import { eachStatement } from '../sql/run';
import { DATA } from './cells';

/** Enough to fill a screen. */
const FIRST_COLUMNS = 20;

/** A Parquet file or folder as it was at one moment, in a database of its own. */
export class OpenFile {
  readonly format: TraceFormat | undefined;
  private readonly header: string[];
  private defined: Promise<void> | undefined;
  private lastResult: TableOutput | undefined;

  private constructor(
    readonly dataset: Dataset,
    readonly table: TableOutput,
    readonly results: Results,
    /** The one on which the user's SQL runs. */
    private readonly connection: Connection,
  ) {
    this.header = dataset.columns.map(({ name }) => name);
    // An exported join has the columns of jobs, but its rows are not jobs.
    const isJoin = existsSync(join(dirname(dataset.parts[0]?.path ?? ''), EXPORT_MARK));
    this.format = isJoin ? undefined : recognise(this.header);
    for (const { name, unit, meaning } of this.format?.schemaOf?.(this.header)?.columns ?? []) {
      Object.assign(table.columns.find((column) => column.name === name) ?? {}, { unit, meaning });
    }
  }

  static async open(path: string, listing: Listing, limits: LimitSettings, signal: AbortSignal): Promise<OpenFile> {
    const database = await Database.open(limits);
    try {
      const connection = await database.connect();
      const dataset = await connection.use({ signal }, (db) => openDataset(db, path, listing));
      const results = new Results(connection);
      const table = await results.add(await ParquetTable.open(database, dataset), FIRST_COLUMNS, signal);
      return new OpenFile(dataset, table, results, connection);
    } catch (error) {
      await database.close();
      throw error;
    }
  }

  layout(section: LayoutSection, signal: AbortSignal): Promise<TableOutput | undefined> {
    return this.connection.database.aside({ signal }, (db) =>
      this.results.capture(db, layoutQuery(this.dataset, section)),
    );
  }

  /** Runs statements as a notebook's cell would. */
  async runSql(sql: string, signal: AbortSignal): Promise<ParquetApi['parquetSql']['reply']> {
    await this.define();
    try {
      await this.connection.use({ signal }, (db) => {
        this.keep(undefined);
        return eachStatement(db, sql, dirname(this.dataset.path), async (statement) =>
          this.keep(await this.results.capture(db, statement)),
        );
      });
      return { table: this.lastResult };
    } catch (error) {
      if (!(error instanceof PlacedError)) throw error;
      return { error: { message: error.message, ...error.span } };
    }
  }

  async survey(signal: AbortSignal): Promise<TraceFacts> {
    const { format, dataset } = this;
    if (!format) throw new Error('These columns are not those of a trace.');
    await this.define();
    return this.connection.database.aside({ signal }, (db) =>
      surveyTable(db, format, dataset.path, datasetQuery(dataset)),
    );
  }

  async partner(signal: AbortSignal): Promise<string | undefined> {
    const { format, dataset, header } = this;
    return format && this.connection.database.aside({ signal }, (db) => findPartner(db, format, dataset.path, header));
  }

  get isBroken(): boolean {
    return this.connection.database.isBroken;
  }

  close(): Promise<void> {
    return this.connection.database.close();
  }

  private keep(result: TableOutput | undefined): void {
    if (this.lastResult) this.results.release(this.lastResult.id);
    this.lastResult = result;
  }

  /** Left until SQL is needed, to keep it out of the time to the first rows. */
  private define(): Promise<void> {
    return (this.defined ??= this.connection.use({}, async (db) => {
      await defineTraceFunctions(db);
      await db.run(`${pathMacros(dirname(this.dataset.path))}; CREATE VIEW ${DATA} AS ${datasetQuery(this.dataset)}`);
    }));
  }
}
