import { toSqlError } from './errors';
import type { Runner } from './runner';

/** Rejects with a SqlError if `sql` does not parse. Nothing is bound or run. */
export async function checkSyntax(db: Runner, sql: string): Promise<void> {
  await db.connection.native.extractStatements(sql).catch((error: unknown) => {
    throw toSqlError(error, sql);
  });
}
