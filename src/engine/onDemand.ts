import { SqlError } from './errors';
import type { Runner } from './runner';
import { splitStatements } from './statements';

/** What completion can say of a table without making it, which may be costly. */
export interface Offer {
  /** What one row is. */
  meaning: string;
  columns: readonly string[];
}

/** A table or view that is made when a statement first names it. */
export interface OnDemandTable {
  /** Without its schema. */
  name: string;
  /** A table that only serves others has none. */
  offer?: Offer | undefined;
  /** Its SQL may name other such tables. */
  create: (db: Runner) => Promise<void>;
}

const MISSING = /^Table with name (\w+) does not exist/;

/**
 * Tables that cost nothing until they are used. DuckDB says which table a statement lacks, so one of the user's own
 * by the same name wins, and one that was dropped or rolled back is made again.
 */
export class OnDemandTables {
  private tables: readonly OnDemandTable[] = [];
  /** One `create` can make several tables. */
  private readonly called = new Set<OnDemandTable['create']>();

  replace(tables: readonly OnDemandTable[]): void {
    this.tables = tables;
    this.called.clear();
  }

  /** For completion, since the catalog has only those that were used. */
  get offered(): (Offer & { name: string })[] {
    return this.tables.flatMap(({ name, offer }) => (offer ? { name, ...offer } : []));
  }

  /** Makes the tables that our own SQL names as `hpcnb.NAME` and that were never made, to spare it a failure for each. */
  async prepare(db: Runner, sql: string): Promise<void> {
    for (const [, name] of sql.matchAll(/\b(?:FROM|JOIN) hpcnb\.(\w+)/g)) {
      const table = this.tables.find((each) => each.name === name);
      if (table && !this.called.has(table.create)) await this.make(db, table);
    }
  }

  /** Calls `execute`, and again after making each table that it lacks. */
  async supply<T>(db: Runner, sql: string, execute: () => Promise<T>): Promise<T> {
    for (const made = new Set<OnDemandTable>(); ;) {
      try {
        return await execute();
      } catch (error) {
        const missing = error instanceof SqlError && MISSING.exec(error.message)?.[1]?.toLowerCase();
        const table = this.tables.find(({ name }) => name.toLowerCase() === missing);
        // Of several statements, the earlier ones have run, and must not run twice.
        if (!table || made.has(table) || splitStatements(sql).length > 1) throw error;
        made.add(table);
        await this.make(db, table);
      }
    }
  }

  private make(db: Runner, table: OnDemandTable): Promise<void> {
    this.called.add(table.create);
    return table.create(db);
  }
}
