import { PlacedError, SqlError } from '../../engine/errors';
import { rereadable } from '../../engine/pipes';
import type { Runner } from '../../engine/runner';
import { splitStatements, type Statement } from '../../engine/statements';
import { anchorPaths, resolveFrom } from './paths';
import { readsOf } from './reads';

/** Runs each statement of a text in turn. An error comes out with its place in that text. */
export async function eachStatement(
  db: Runner,
  text: string,
  folder: string,
  run: (sql: string, isLast: boolean) => Promise<void>,
): Promise<void> {
  const statements = splitStatements(text);
  for (const [index, statement] of statements.entries())
    await runStatement(db, statement, folder, (sql) => run(sql, index === statements.length - 1));
}

export async function runStatement(
  db: Runner,
  statement: Statement,
  folder: string,
  run: (sql: string) => Promise<void>,
): Promise<void> {
  const anchored = anchorPaths(statement.text, folder, await copyPipes(db, statement, folder));
  try {
    await run(anchored.sql);
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const { length } = statement.text;
    const { start, end } = error.span ? anchored.original(error.span) : { start: 0, end: length };
    const span = { start: statement.start + Math.min(start, length), end: statement.start + Math.min(end, length) };
    throw new PlacedError(error.message + advice(error), span);
  }
}

/** The copy of each pipe that a statement reads, by its path as written. */
async function copyPipes(db: Runner, { tokens }: Statement, folder: string): Promise<Map<string, string>> {
  const copies = new Map<string, string>();
  for (const [written, ...rest] of readsOf(tokens).paths) {
    if (typeof written !== 'string' || rest.length > 0 || copies.has(written)) continue;
    const path = resolveFrom(folder, written);
    const copy = await rereadable(db, path);
    if (copy !== path) copies.set(written, copy);
  }
  return copies;
}

function advice({ kind, message }: SqlError): string {
  const needsLoad =
    /^Table with name (jobs|allocations|nodes|samples|job_samples|job_summary|join_report) does not exist/;
  if (kind === 'Catalog' && needsLoad.test(message) && !message.includes('memory.hpcnb.'))
    return '\nThis table comes from a load step. Run one first.';
  if (message.startsWith('Values were not provided')) return '\nGive it in a params step above.';
  return '';
}
