import { sumBy } from 'es-toolkit';
import { realpath } from 'node:fs/promises';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { LimitSettings } from '../../engine/limits';
import { listParts, type PartFile } from '../../engine/parquet/files';
import { viewQuery } from '../../engine/parquet/query';
import { tableHandlers, type ChooseFile } from '../../engine/results/handlers';
import type { Handlers } from '../../protocol/channel';
import type { OpenedParquet, ParquetApi } from '../../protocol/parquet';
import { PAGE_ROWS, type ExportFormat } from '../../protocol/table';
import type { Cell } from '../file/cells';
import { DATA, joinCells, queryCells } from './cells';
import { OpenFile } from './openFile';

/** What a viewer needs from the editor around it. */
export interface ViewerHost {
  limits(): LimitSettings;
  isTrusted(): boolean;
  isVisible(): boolean;
  chooseFile: ChooseFile;
  showNotebook(cells: Cell[]): Promise<unknown>;
}

/** Files are polled, because a cluster's file system reports no change made on another node. Big folders, less often. */
const POLL_MS = { least: 1000, perPart: 25 };

/** A folder of more parts shows its first rows before all of its footers are read. */
const FEW_PARTS = 16;

/** Answers one Parquet editor's requests. It starts to read at once, while the editor's page is still loading. */
export class ParquetViewer {
  private reading = new AbortController();
  private opening: Promise<OpenFile>;
  private opened: OpenFile | undefined;
  private isFirstOpen = true;
  /** The files as they were last read, or why they could not be listed. */
  private seen = '';
  private wasTrusted = false;
  /** Rows that break DuckDB would do so at every reading, so it starts again only once for each thing that a user runs. */
  private mayRestart = true;
  private parts: PartFile[] = [];

  constructor(
    private readonly path: string,
    private readonly host: ViewerHost,
  ) {
    this.opening = this.read(true);
  }

  readonly handlers: Handlers<ParquetApi> = {
    ...tableHandlers(
      (id) => this.file.results.find(id),
      (format) => this.chooseExport(format),
    ),
    parquetOpen: () => this.open(),
    parquetChanged: (_, signal) => this.changed(signal),
    parquetLayout: async ({ section }, signal) => ({ table: await this.file.layout(section, signal) }),
    parquetSql: async ({ sql }, signal) => {
      if (!this.host.isTrusted()) throw new Error('SQL runs only in a trusted workspace.');
      this.mayRestart = true;
      return this.file.runSql(sql, signal);
    },
    parquetTrace: async (_, signal) => this.file.survey(signal),
    parquetPartner: async (_, signal) => {
      const partner = await this.file.partner(signal);
      return { name: partner && basename(partner) };
    },
    parquetNotebook: async (request) => {
      const { dataset } = this.file;
      const sql = 'sql' in request ? request.sql : viewQuery(DATA, dataset.columns, request.view, request.columns);
      await this.host.showNotebook(queryCells(dataset, sql));
      return {};
    },
    parquetJoin: async (_, signal) => {
      const partner = await this.file.partner(signal);
      if (!partner) throw new Error('The file to join with is no longer there.');
      await this.host.showNotebook(joinCells([this.path, partner]));
      return {};
    },
  };

  /** Stops everything, and frees the database. */
  async close(): Promise<void> {
    this.reading.abort();
    this.opened = undefined;
    await (await this.opening.catch(() => undefined))?.close();
  }

  private get file(): OpenFile {
    if (!this.opened) throw new Error('The file is being read again.');
    return this.opened;
  }

  private read(glimpse: boolean): Promise<OpenFile> {
    const { signal } = (this.reading = new AbortController());
    const opening = (async () => {
      const listing = listParts(this.path);
      this.seen = await stateOf(listing);
      const found = await listing;
      this.parts = found.parts;
      const parts = glimpse && found.parts.length > FEW_PARTS ? found.parts.slice(0, 1) : found.parts;
      const file = await OpenFile.open(this.path, { ...found, parts }, this.host.limits(), signal);
      if (!signal.aborted) this.opened = file;
      return file;
    })();
    // The failure reaches the view when it asks.
    opening.catch(() => undefined);
    return opening;
  }

  private async open(): Promise<OpenedParquet> {
    if (!this.isFirstOpen) {
      void this.close();
      this.opening = this.read(false);
    }
    this.isFirstOpen = false;
    this.wasTrusted = this.host.isTrusted();
    const { table, dataset, format } = await this.opening;
    const { parts } = this;
    const glimpse = dataset.parts.length < parts.length;
    // The view would take a short page for the end of the table.
    if (glimpse && dataset.rows < PAGE_ROWS) return this.open();
    const uncounted = { ...table, rowCount: undefined, head: { ...table.head, rowCount: undefined } };
    return {
      table: glimpse ? uncounted : table,
      glimpse,
      parts: parts.length,
      bytes: sumBy(parts, ({ bytes }) => bytes),
      notices: dataset.notices,
      format: format?.name,
      trusted: this.wasTrusted,
    };
  }

  private async changed(signal: AbortSignal): Promise<Record<string, never>> {
    do {
      await sleep(Math.max(POLL_MS.least, this.parts.length * POLL_MS.perPart), undefined, { signal });
      if (this.opened?.isBroken && this.mayRestart) {
        this.mayRestart = false;
        break;
      }
    } while (
      !this.host.isVisible() ||
      (this.host.isTrusted() === this.wasTrusted && (await stateOf(listParts(this.path))) === this.seen)
    );
    return {};
  }

  private async chooseExport(format: ExportFormat): Promise<string | undefined> {
    const path = await this.host.chooseFile(format);
    // A link leads to the same file, and on Windows and macOS so does a name in other capitals.
    const target = path && (await realpath(path).catch(() => undefined));
    if (target && (await Promise.all(this.parts.map((part) => realpath(part.path)))).includes(target)) {
      throw new Error('That is the file that is open. Export under another name.');
    }
    return path;
  }
}

function stateOf(listing: ReturnType<typeof listParts>): Promise<string> {
  return listing.then(({ parts }) => JSON.stringify(parts), String);
}
