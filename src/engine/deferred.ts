import { SqlError } from './errors';
import type { Runner } from './runner';
import { splitStatements } from './statements';

const PREFIX = 'hpcnb_needs_';

/** True in a statement for which the part has been computed; constant, so DuckDB drops the branches that it rules out. */
export function isSupplied(part: string): string {
  return `(getvariable('${PREFIX}${part}') IS NOT NULL)`;
}

/** An expression that is `value` once the part is supplied, and until then asks for it. */
export function needing(part: string, value: string): string {
  return `CASE WHEN ${isSupplied(part)} THEN ${value} ELSE error('${PREFIX}${part}') END`;
}

/** The name to give a `needing` column in a subquery. A plan shows names in place of expressions. */
export function needingAlias(part: string, column: string): string {
  return `${PREFIX}${part}_${column}`;
}

/**
 * Makes the empty table that a part fills, and gives a query for its rows. DuckDB would answer from the empty table,
 * so a row beside it asks for the part. It asks in every column, since a filter on a constant one would rule it out.
 */
export async function needingTable(
  db: Runner,
  part: string,
  table: string,
  types: Record<string, string>,
): Promise<string> {
  const columns = Object.entries(types).map(([name, type]) => `${name} ${type}`);
  await db.run(`CREATE OR REPLACE TABLE ${table} (${columns.join(', ')})`);
  const asking = Object.values(types).map((type) => needing(part, `NULL::${type}`));
  return `FROM ${table} UNION ALL SELECT ${asking.join(', ')} WHERE ${needing(part, 'false')}`;
}

/**
 * Costly parts of views, computed once, for the first statement that reads them.
 *
 * DuckDB prunes a view's unused columns but keeps the joins and sorts behind them. So such a column is written
 * with `needing`, over a table that starts empty. If it survives in a statement's plan, the table is filled and
 * the part is switched on for that statement. Should a plan hide it, the column raises its name instead of giving
 * a wrong value, and the statement runs again.
 */
export class DeferredParts {
  private readonly parts = new Map<string, { fill: (db: Runner) => Promise<void>; filled: boolean }>();
  private readonly switchedOn = new Set<string>();
  private busy = false;

  /** Sets the parts, by name, and how to fill their tables. They are filled in this order. */
  replace(fills: Record<string, (db: Runner) => Promise<void>>): void {
    this.parts.clear();
    for (const [part, fill] of Object.entries(fills)) this.parts.set(part, { fill, filled: false });
  }

  /** Runs statements that read no deferred column, without looking at their plans. */
  async bypass<T>(work: () => Promise<T>): Promise<T> {
    const { busy } = this;
    this.busy = true;
    try {
      return await work();
    } finally {
      this.busy = busy;
    }
  }

  /** Fills a part's table, unless that has been done. */
  async fill(db: Runner, name: string): Promise<void> {
    const part = this.parts.get(name);
    if (!part || part.filled) return;
    await this.bypass(async () => {
      await part.fill(db);
      // A rollback would empty the table again, so a fill inside the user's transaction serves one statement.
      part.filled = !(await db.inTransaction());
    });
  }

  isFilled(name: string): boolean {
    return this.parts.get(name)?.filled ?? false;
  }

  /** Calls `execute` with the parts that `sql` reads switched on. */
  async supply<T>(db: Runner, sql: string, execute: () => Promise<T>): Promise<T> {
    if (this.busy || this.parts.size === 0 || !readsRows(sql)) return execute();
    return this.bypass(async () => {
      await this.switchOn(db, this.namedIn(await this.plan(db, sql)));
      for (;;) {
        try {
          return await execute();
        } catch (error) {
          const missing = this.namedIn((error as Error).message).filter((part) => !this.switchedOn.has(part));
          if (missing.length === 0) throw error;
          await this.switchOn(db, missing);
        }
      }
    });
  }

  private async plan(db: Runner, sql: string): Promise<string> {
    try {
      for (const part of this.switchedOn) await db.run(`RESET VARIABLE ${PREFIX}${part}`);
      this.switchedOn.clear();
      return JSON.stringify(await db.rows(`EXPLAIN (FORMAT json) ${sql.replace(/^\s*EXPLAIN\s+ANALY[SZ]E\b/i, '')}`));
    } catch (error) {
      // The statement itself will fail in the same way, and with the right position.
      if (error instanceof SqlError) return '';
      throw error;
    }
  }

  private namedIn(text: string): string[] {
    return [...this.parts.keys()].filter((part) => text.includes(PREFIX + part));
  }

  private async switchOn(db: Runner, parts: string[]): Promise<void> {
    for (const part of parts) await this.fill(db, part);
    for (const part of parts) {
      this.switchedOn.add(part);
      await db.run(`SET VARIABLE ${PREFIX}${part} = true`);
    }
  }
}

/** Whether `sql` is one statement that may read rows. EXPLAIN before several would run all but the first. */
function readsRows(sql: string): boolean {
  const statements = splitStatements(sql);
  const keyword = statements[0]?.tokens[0]?.text ?? '';
  return statements.length === 1 && !/^(DESCRIBE|DROP|BEGIN|COMMIT|ROLLBACK|PRAGMA|ATTACH|DETACH|USE)$/i.test(keyword);
}
