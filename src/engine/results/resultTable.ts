import { counted } from '../../protocol/counted';
import { isFiltered, isPlain, PLAIN_VIEW, unsorted, type TableColumn, type View } from '../../protocol/table';
import type { Connection } from '../connection';
import type { Runner } from '../runner';
import { readPlan, readShape, type Plan } from './plan';
import { shareZone, takeSnapshot, type Snapshot } from './snapshot';
import { countRows, slot, type Range, type Relation, type Sample, type Table, type Window } from './table';
import { orderClause, viewKey, whereClause } from './view';

/** Where the rows beyond an incomplete snapshot come from. */
export interface Origin {
  connection: Connection;
  query: string;
  plan: Plan;
  shape: string;
  /** Counts the statements that may have changed a table, which a plan would not show. */
  changes: () => number;
  /** Whether the tables are still those that the query read, where its caller keeps track. */
  holds: () => boolean;
}

/** The rows of one view that are at hand. */
interface Held extends Snapshot {
  version: number;
  /** The state of the origin when they were read. */
  stamp?: string | undefined;
  rowCount?: number | undefined;
}

const FIRST_ROWS = 1000;
const MAX_CELLS = 200_000_000;
const QUICK_COUNT_MS = 300;

/**
 * A statement's result. Its rows are kept on a connection of their own, so they page while other cells run.
 * Beyond those, a scan is read with OFFSET. Any other query runs again for a longer snapshot that replaces the
 * old one, since its rows may come in another order.
 */
export class ResultTable implements Table {
  /** By view: the plain one and the latest other. */
  private readonly held = new Map<string, Held>();
  private lastVersion = 0;

  constructor(
    readonly columns: TableColumn[],
    private readonly store: Connection,
    snapshot: Snapshot,
    private readonly origin: Origin | undefined,
  ) {
    this.hold(PLAIN_VIEW, snapshot, origin && stamp(origin, origin.plan));
  }

  window<T>(view: View, range: Range, signal: AbortSignal, read: (rows: Window) => Promise<T>): Promise<T> {
    const { start, count } = range;
    const end = start + count;
    return this.store.use({ signal }, async (store) => {
      const readHeld = ({ name, rows, version, rowCount }: Held): Promise<T> => {
        const sql = `(SELECT rowid AS position, * FROM ${name} WHERE rowid >= ${start} AND rowid < ${end})`;
        return read({ db: store, sql, version, rowCount, leastRows: rows });
      };
      const held = this.held.get(viewKey(view));
      if (held && (held.complete || end <= held.rows)) return readHeld(held);
      if (!this.origin) return readHeld(await this.copyView(store, view));

      return this.rerun(this.origin, store.task.signal, async (db, origin) => {
        const plan = await readPlan(db, origin.query);
        const now = stamp(origin, plan);
        const byOffset = plan.isScan && view.sort.length === 0;
        if (!byOffset)
          return readHeld(await this.grow(db, store, view, Math.max(end, 4 * (held?.rows ?? 0)), end, now));
        const fresh = held?.stamp === now ? held : await this.grow(db, store, view, 0, 0, now);
        if (fresh.complete || end <= fresh.rows) return readHeld(fresh);
        const rows = `${this.query(view)} LIMIT ${count} OFFSET ${start}`;
        const sql = `(SELECT ${start} + row_number() OVER () - 1 AS position, * FROM (${rows}))`;
        return read({ db, sql, version: fresh.version, rowCount: fresh.rowCount });
      });
    });
  }

  whole<T>(view: View, _: number[], signal: AbortSignal, read: (rows: Relation) => Promise<T>): Promise<T> {
    const work = (db: Runner): Promise<T> => read({ db, sql: `(${this.query(view)})` });
    return this.origin ? this.rerun(this.origin, signal, work) : this.store.use({ signal }, work);
  }

  /** Takes only rows at hand, since running the query again would hold up the user's cells. */
  sample<T>(view: View, _: number, signal: AbortSignal, read: (rows: Sample) => Promise<T>): Promise<T> {
    return this.store.use({ signal }, (db) => {
      const own = isFiltered(view) ? this.held.get(viewKey(view)) : undefined;
      // The top of a sort says little about the rest.
      const held = own && (own.complete || view.sort.length === 0) ? own : this.plain;
      const where = held === own ? '' : whereClause(this.columns, view);
      const description = `${where && 'the matches among '}the first ${counted(held.rows, 'row')}`;
      return read({ db, sql: `(FROM ${held.name} ${where})`, description: held.complete ? undefined : description });
    });
  }

  async count(view: View, patient: boolean, signal: AbortSignal): Promise<number | undefined> {
    const known = this.held.get(viewKey(view))?.rowCount;
    if (known !== undefined) return known;
    const hurried = this.origin && !patient;
    if (hurried && (!this.origin.plan.isScan || isFiltered(view))) return undefined;
    const deadline = new AbortController();
    try {
      return await this.whole(unsorted(view), [], AbortSignal.any([signal, deadline.signal]), (rows) => {
        if (hurried) setTimeout(() => deadline.abort(), QUICK_COUNT_MS).unref();
        return countRows(rows);
      });
    } catch (error) {
      if (deadline.signal.aborted) return undefined;
      throw error;
    }
  }

  close(): Promise<void> {
    return this.store.close();
  }

  private get plain(): Held {
    return this.held.get(viewKey(PLAIN_VIEW)) as Held;
  }

  private query(view: View): string {
    const slots = this.columns.map((_, index) => slot(index)).join(', ');
    const source = this.origin ? `(${this.origin.query}\n) AS result(${slots})` : this.plain.name;
    const order = orderClause(view, this.origin ? [] : ['rowid']);
    return `SELECT * FROM ${source} ${whereClause(this.columns, view)} ${order}`;
  }

  private rerun<T>(origin: Origin, signal: AbortSignal, work: (db: Runner, origin: Origin) => Promise<T>): Promise<T> {
    return origin.connection.use({ signal }, async (db) => {
      // A statement that fails or is stopped would take the user's transaction with it.
      if (await db.inTransaction()) throw new Error('This needs the query to run again. COMMIT or ROLLBACK first.');
      if (!origin.holds() || (await readShape(db, origin.query)) !== origin.shape) {
        throw new Error('The tables behind this result have changed. Run the cell again.');
      }
      return work(db, origin);
    });
  }

  private async copyView(store: Runner, view: View): Promise<Held> {
    const name = this.newName();
    await store.run(`CREATE OR REPLACE TEMP TABLE ${name} AS ${this.query(view)}`);
    return this.replace(store, view, { name, rows: await countRows({ db: store, sql: name }), complete: true });
  }

  private async grow(
    db: Runner,
    store: Runner,
    view: View,
    wanted: number,
    needed: number,
    now: string,
  ): Promise<Held> {
    const most = Math.floor(MAX_CELLS / this.columns.length);
    if (needed > most) {
      throw new Error(
        `Only the first ${counted(most, 'row')} of this result can be paged. ` +
          'Filter it, reverse the sort, or store it with CREATE TABLE.',
      );
    }
    const limit = Math.min(most, Math.max(wanted, FIRST_ROWS));
    const name = this.newName();
    const snapshot = await db.stream(`${this.query(view)} LIMIT ${limit}`, (result) =>
      takeSnapshot(store, name, this.columns, result, () => false),
    );
    await shareZone(db, store);
    return this.replace(store, view, { ...snapshot, complete: snapshot.rows < limit }, now);
  }

  /** A table that a stopped request left under this name is replaced by the next. */
  private newName(): string {
    return `rows_${this.lastVersion}`;
  }

  private async replace(store: Runner, view: View, snapshot: Snapshot, now?: string): Promise<Held> {
    const old = [...this.held].filter(([other]) => (other === viewKey(PLAIN_VIEW)) === isPlain(view));
    for (const [other] of old) this.held.delete(other);
    const held = this.hold(view, snapshot, now);
    for (const [, { name }] of old) await store.run(`DROP TABLE ${name}`);
    return held;
  }

  private hold(view: View, snapshot: Snapshot, now: string | undefined): Held {
    const rowCount = snapshot.complete ? snapshot.rows : undefined;
    const held = { ...snapshot, version: this.lastVersion++, stamp: now, rowCount };
    this.held.set(viewKey(view), held);
    return held;
  }
}

function stamp(origin: Origin, plan: Plan): string {
  return `${origin.changes()} ${plan.fingerprint}`;
}
