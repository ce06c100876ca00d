import { PlacedError, SqlError } from '../engine/errors';
import type { Runner } from '../engine/runner';
import { identifier, literal } from '../engine/sql';
import { ROLE_NAMES } from '../traces/roles';

const LEADING_COMMENTS = /^(?:\s*(?:--|#).*)*/;
const NEEDS = /(?:--|#)[ \t]*needs:[ \t]*(.*?)[ \t]*(?:\((.+)\))?[ \t]*$/gm;

/**
 * What a cell lacks, as a sentence, by the comments at its top:
 *
 *     -- needs: role gpu, allocations, jobs.submit_time (words to show instead)
 *
 * Lines are checked in order up to the first that is not met, so a line can guard the tables that later ones name.
 */
export async function unmetNeed(db: Runner, text: string): Promise<string | undefined> {
  for (const { 0: line, 1: list = '', 2: words, index } of (LEADING_COMMENTS.exec(text)?.[0] ?? '').matchAll(NEEDS)) {
    const lacking: string[] = [];
    try {
      for (const need of list.split(/\s*,\s*/)) lacking.push(...(await lacks(db, need)));
    } catch (error) {
      if (!(error instanceof PlacedError)) throw error;
      const advice = error instanceof SqlError ? '\nRun the cells above first.' : '';
      throw new PlacedError(error.message + advice, { start: index, end: index + line.length });
    }
    if (lacking.length > 0) return `Needs ${words ?? new Intl.ListFormat('en').format(lacking)}.`;
  }
  return undefined;
}

/** Nothing if the need is met, and otherwise its name in words. */
async function lacks(db: Runner, need: string): Promise<string[]> {
  const unless = async (query: string, words: string): Promise<string[]> =>
    (await db.rows(`SELECT 1 ${query} LIMIT 1`)).length > 0 ? [] : [words];

  const [, role] = /^role\s+(\w+)$/.exec(need) ?? [];
  if (role) {
    if (!ROLE_NAMES.some((name) => name === role))
      throw new PlacedError(`There is no role "${role}". The roles are: ${ROLE_NAMES.join(', ')}.`);
    return unless(`FROM metrics WHERE role = ${literal(role)}`, `a metric with the role ${role}`);
  }

  const [, table, column] = /^(\w+)(?:\.(\w+))?$/.exec(need) ?? [];
  if (!table) throw new PlacedError(`"${need}" is not a need. Write "role NAME", "TABLE" or "TABLE.COLUMN".`);
  const from = `FROM ${identifier(table)}`;
  if (!column) return unless(from, `rows in ${table}`);
  const words = `values in the column ${column} of ${table}`;
  const exists = (await db.columns(from)).some(({ name }) => name.toLowerCase() === column.toLowerCase());
  return exists ? unless(`${from} WHERE ${identifier(column)} IS NOT NULL`, words) : [words];
}
