import { Database } from '../../engine/database';
import type { Runner } from '../../engine/runner';
import { identifier } from '../../engine/sql';
import { defineFunctions } from '../sql/functions';
import { readFunctions, type KnownFunction } from './sql/functions';
import type { KnownTable } from './types';

/**
 * A DuckDB in which unfinished cells are bound. It is apart from every session, its tables are empty, and it can
 * reach no file or host, so checking a cell can change nothing.
 */
export class Sketch {
  private turn: Promise<unknown> = Promise.resolve();

  private constructor(
    private readonly database: Database,
    readonly functions: KnownFunction[],
  ) {}

  static async open(scratch?: string): Promise<Sketch> {
    const database = await Database.open({ threads: 1, memory: '256MB', scratch });
    const functions = await database.aside({}, async (db) => {
      await db.run('SET enable_external_access = false');
      await defineFunctions(db);
      return readFunctions(db);
    });
    return new Sketch(database, functions);
  }

  /** Runs `work` with no tables or variables, once earlier work has ended. */
  use<T>(signal: AbortSignal, work: (draft: Draft) => Promise<T>): Promise<T> {
    const result = this.turn.then(() =>
      this.database.aside({ signal }, async (db) => {
        await db.run('DROP SCHEMA IF EXISTS draft CASCADE; CREATE SCHEMA draft; USE draft');
        return work(new Draft(db));
      }),
    );
    this.turn = result.catch(() => undefined);
    return result;
  }

  get isBroken(): boolean {
    return this.database.isBroken;
  }

  close(): Promise<void> {
    return this.database.close();
  }
}

/** The empty tables of one check, made as statements come to need them. */
export class Draft {
  private readonly made = new Map<string, KnownTable>();

  constructor(readonly db: Runner) {}

  /** Makes the tables, and tells whether all their types are known. */
  async provide(tables: KnownTable[]): Promise<boolean> {
    for (const table of tables) {
      const { name, columns } = table;
      if (this.made.get(name.toLowerCase()) === table) continue;
      if (columns.length === 0 || columns.some(({ type }) => !type || type.includes('"NULL"'))) return false;
      const list = columns.map((column) => `${identifier(column.name)} ${column.type}`);
      // A type of the user's own is not here.
      const failure = await this.db
        .run(`CREATE OR REPLACE TABLE ${identifier(name)} (${list.join()})`)
        .catch(() => true);
      if (failure) return false;
      this.made.set(name.toLowerCase(), table);
    }
    return true;
  }

  async drop(name: string): Promise<void> {
    this.made.delete(name.toLowerCase());
    await this.db.run(`DROP TABLE IF EXISTS ${identifier(name)}`);
  }
}
