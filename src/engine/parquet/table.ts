import { range, sumBy } from 'es-toolkit';
import { counted } from '../../protocol/counted';
import { isFiltered, isPlain, unsorted, type TableColumn, type View } from '../../protocol/table';
import type { Connection } from '../connection';
import type { Database } from '../database';
import { SqlError } from '../errors';
import {
  refuseUnreadable,
  slot,
  type Range,
  type Relation,
  type Sample,
  type Table,
  type Window,
} from '../results/table';
import { columnsRead, orderClause, viewKey, whereClause } from '../results/view';
import type { Runner } from '../runner';
import type { Dataset } from './dataset';
import { Places } from './places';
import { Scans } from './scan';

/** Up to this many scattered rows are looked up; more are joined with a scan. */
const MOST_LOOKUPS = 1000;
/** A sample is some runs of consecutive rows. Those of a filtered view are blocks, of which fewer rows count. */
const SAMPLE = { above: 2_000_000, runs: 32, rows: 2500, block: 62_500 };

/** The blocks that hold the rows of a filtered view. */
interface Matches {
  view: string;
  blocks: { start: number; rows: number }[];
  /** Whether the temporary table `sampled` has its places yet. */
  isSampled?: true;
}

/**
 * A dataset as a table. A page reads only its own row groups and columns. A sorted or filtered view is a list of
 * places in the files, made from only the columns that decide it.
 */
export class ParquetTable implements Table {
  readonly columns: TableColumn[];
  readonly problems: Map<number, string>;
  private readonly scans: Scans;
  private readonly places: Places;
  private matches: Matches | undefined;

  private constructor(
    private readonly dataset: Dataset,
    private readonly paging: Connection,
    /** For counts and samples, which must not hold up a page. */
    private readonly background: Connection,
  ) {
    this.columns = dataset.columns;
    this.scans = new Scans(dataset);
    this.problems = this.scans.problems;
    this.places = new Places(dataset.columns);
  }

  static async open(database: Database, dataset: Dataset): Promise<ParquetTable> {
    return new ParquetTable(dataset, await database.connect(), await database.connect());
  }

  window<T>(view: View, range: Range, signal: AbortSignal, read: (rows: Window) => Promise<T>): Promise<T> {
    const { start, count, columns } = range;
    return this.paging.use({ signal }, async (db) => {
      const { rows, rowCount } = isPlain(view)
        ? {
            rows: (some: number[]) => `(SELECT place AS position, * FROM ${this.scans.runs([start], count, some)})`,
            rowCount: this.dataset.rows,
          }
        : await this.placed(db, view, range);
      return this.sparingUnreadable(db, columns, rows, () => read({ db, sql: rows(columns), version: 0, rowCount }));
    });
  }

  whole<T>(view: View, columns: number[], signal: AbortSignal, read: (rows: Relation) => Promise<T>): Promise<T> {
    return this.paging.database.aside({ signal }, (db) =>
      this.overView(db, view, columns, ({ sql }) => read({ db, sql: `(FROM ${sql} ${orderClause(view, ['place'])})` })),
    );
  }

  sample<T>(view: View, column: number, signal: AbortSignal, read: (rows: Sample) => Promise<T>): Promise<T> {
    return this.background.use({ signal }, async (db) => {
      if (isFiltered(view)) return read(await this.sampleMatches(db, view, column));
      const { rows } = this.dataset;
      if (rows <= SAMPLE.above) return read({ db, sql: this.scans.all([column]) });
      const sql = this.scans.runs(evenlySpaced(rows - SAMPLE.rows), SAMPLE.rows, [column]);
      return read({ db, sql, description: describeSample(SAMPLE.runs * SAMPLE.rows) });
    });
  }

  async count(view: View, _: boolean, signal: AbortSignal): Promise<number> {
    if (!isFiltered(view)) return this.dataset.rows;
    const { blocks } = await this.background.use({ signal }, (db) => this.match(db, view));
    return sumBy(blocks, ({ rows }) => rows);
  }

  async close(): Promise<void> {
    await Promise.all([this.paging.close(), this.background.close()]);
  }

  /** A query for any columns of a range of a sorted or filtered view. */
  private async placed(
    db: Runner,
    view: View,
    { start, count }: Range,
  ): Promise<{ rows: (columns: number[]) => string; rowCount: number | undefined }> {
    const { first, end, isLast } = await this.overView(db, view, [], (rows) =>
      this.places.cover(rows, view, start, start + count),
    );
    const rowCount = !isFiltered(view) ? this.dataset.rows : isLast ? end : undefined;
    const places = `(SELECT ${first} + rowid AS position, place FROM places
      WHERE rowid >= ${start - first} AND rowid < ${start + count - first})`;
    const positioned = (rows: string): string => `(FROM ${rows} JOIN ${places} USING (place))`;
    if (count > MOST_LOOKUPS) return { rows: (columns) => positioned(this.scans.all(columns)), rowCount };
    const found = await db.rows<{ place: number }>(`SELECT place FROM ${places} ORDER BY place`);
    const wanted = found.map(({ place }) => place);
    return { rows: (columns) => positioned(this.scans.at(wanted, columns)), rowCount };
  }

  private async match(db: Runner, view: View): Promise<Matches> {
    const key = viewKey(unsorted(view));
    if (this.matches?.view === key) return this.matches;
    const blocks = await this.overView(db, unsorted(view), [], ({ sql }) =>
      db.rows<Matches['blocks'][number]>(
        `SELECT place // ${SAMPLE.block} * ${SAMPLE.block} AS start, count(*) AS rows FROM ${sql} GROUP BY ALL ORDER BY ALL`,
      ),
    );
    return (this.matches = { view: key, blocks });
  }

  /** Takes only blocks that hold a match, since evenly spaced ones could all miss a node or a day. */
  private async sampleMatches(db: Runner, view: View, column: number): Promise<Sample> {
    const matches = await this.match(db, view);
    const spots = evenlySpaced(matches.blocks.length - 1);
    const chosen = matches.blocks.filter((_, index) => spots.includes(index));
    const starts = chosen.map(({ start }) => start);
    const blocks = (columns: number[]): string => this.scans.runs(starts, SAMPLE.block, columns);
    // A search may read every column, so it is not repeated for each.
    if (!matches.isSampled) {
      await db.run(`CREATE OR REPLACE TEMP TABLE sampled AS
        SELECT place FROM ${blocks(columnsRead(this.columns, unsorted(view)))} ${whereClause(this.columns, view)}`);
      matches.isSampled = true;
    }
    const isAll = chosen.length === matches.blocks.length;
    const description = isAll ? undefined : describeSample(sumBy(chosen, ({ rows }) => rows));
    return { db, sql: `(FROM ${blocks([column])} SEMI JOIN sampled USING (place))`, description };
  }

  /** Calls `work` with the rows of a view in the dataset's order: their places, `columns`, and what decides the view. */
  private overView<T>(db: Runner, view: View, columns: number[], work: (rows: Relation) => Promise<T>): Promise<T> {
    const read = [...columns, ...columnsRead(this.columns, view)];
    const firstRow = (some: number[]): string => this.scans.runs([0], 1, some);
    return this.sparingUnreadable(db, read, firstRow, async () => {
      refuseUnreadable(this, columnsRead(this.columns, { ...view, search: '' }));
      return work({ db, sql: `(FROM ${this.scans.all(read)} ${whereClause(this.columns, view)})` });
    });
  }

  /** If `work` fails because some columns of `rows` cannot be decoded, notes which and tries again without them. */
  private async sparingUnreadable<T>(
    db: Runner,
    columns: number[],
    rows: (columns: number[]) => string,
    work: () => Promise<T>,
  ): Promise<T> {
    const probe = async (some: number[]): Promise<void> => {
      try {
        await db.run(`SELECT ${some.map((column) => `max(hash(${slot(column)}))`).join(', ')} FROM ${rows(some)}`);
      } catch (error) {
        if (!(error instanceof SqlError)) throw error;
        // These say nothing about a column.
        if (/^(Out of Memory|FATAL|INTERNAL)/i.test(error.kind) || /No files found|magic bytes/.test(error.message))
          throw error;
        if (some.length === 1) return void this.problems.set(some[0] as number, error.message);
        await probe(some.slice(0, some.length >> 1));
        await probe(some.slice(some.length >> 1));
      }
    };
    try {
      return await work();
    } catch (error) {
      const known = this.problems.size;
      if (error instanceof SqlError && columns.length > 0) await probe(columns);
      if (this.problems.size === known) throw error;
      return work();
    }
  }
}

/** A whole number for each run of a sample, from 0 to `last`. */
function evenlySpaced(last: number): number[] {
  return range(SAMPLE.runs).map((run) => Math.floor((last * run) / (SAMPLE.runs - 1)));
}

function describeSample(rows: number): string {
  return `${counted(rows, 'row')} from ${SAMPLE.runs} evenly spaced places`;
}
