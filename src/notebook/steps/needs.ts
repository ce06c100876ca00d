import { PlacedError, SqlError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import { ROLE_NAMES } from '../../traces/roles';

const LEADING_COMMENTS = /^(?:\s*(?:--|#).*)*/;
const NEEDS = /(?:--|#)[ \t]*needs:[ \t]*(.*?)[ \t]*(?:\((.+)\))?[ \t]*$/gm;
const NEED = /^(?:role\s+(\w+)|(\w+)(?:\.(\w+))?)$/;

/**
 * What a cell lacks, as a sentence, by the comments at its top:
 *
 *     -- needs: role gpu, allocations, jobs.submit_time (words to show instead)
 *
 * Lines are checked in order up to the first that is not met, so a line can guard the tables that later ones name.
 */
export async function unmetNeed(db: Runner, text: string): Promise<string | undefined> {
  for (const { 0: line, 1: list = '', 2: words, index } of needLines(text)) {
    const lacking = await lackingOf(db, list.split(/\s*,\s*/)).catch((error: unknown) => {
      if (!(error instanceof PlacedError)) throw error;
      const advice = error instanceof SqlError ? '\nRun the cells above first.' : '';
      throw new PlacedError(error.message + advice, { start: index, end: index + line.length });
    });
    if (lacking.length > 0) return `Needs ${words ?? inWords(lacking)}.`;
  }
  return undefined;
}

export function needLines(text: string): RegExpExecArray[] {
  return [...(LEADING_COMMENTS.exec(text)?.[0] ?? '').matchAll(NEEDS)];
}

/** The tables that are looked at to check a cell's needs. */
export function neededTables(text: string): string[] {
  return needLines(text)
    .flatMap(([, list = '']) => list.split(/\s*,\s*/))
    .map((need) => (NEED.exec(need)?.[2] ?? 'metrics').toLowerCase());
}

async function lackingOf(db: Runner, needs: string[]): Promise<string[]> {
  const roles: string[] = [];
  const others: string[] = [];
  for (const need of needs) {
    const [, role, table, column] = NEED.exec(need) ?? [];
    if (role) {
      if (!(await hasRole(db, role))) roles.push(role);
    } else if (!table) {
      throw new PlacedError(`"${need}" is not a need. Write "role NAME", "TABLE" or "TABLE.COLUMN".`);
    } else if (!(await hasValues(db, table, column))) {
      others.push(column ? `values in the column ${column} of ${table}` : `rows in ${table}`);
    }
  }
  if (roles.length === 0) return others;
  return [`${roles.length > 1 ? 'metrics with the roles' : 'a metric with the role'} ${inWords(roles)}`, ...others];
}

function hasRole(db: Runner, role: string): Promise<boolean> {
  if (!ROLE_NAMES.some((name) => name === role))
    throw new PlacedError(`There is no role "${role}". The roles are: ${ROLE_NAMES.join(', ')}.`);
  return hasRows(db, `FROM metrics WHERE role = ${literal(role)}`);
}

async function hasValues(db: Runner, table: string, column: string | undefined): Promise<boolean> {
  const from = `FROM ${identifier(table)}`;
  if (!column) return hasRows(db, from);
  const exists = (await db.columns(from)).some(({ name }) => name.toLowerCase() === column.toLowerCase());
  return exists && hasRows(db, `${from} WHERE ${identifier(column)} IS NOT NULL`);
}

async function hasRows(db: Runner, from: string): Promise<boolean> {
  return (await db.rows(`SELECT 1 ${from} LIMIT 1`)).length > 0;
}

function inWords(items: string[]): string {
  return new Intl.ListFormat('en').format(items);
}
