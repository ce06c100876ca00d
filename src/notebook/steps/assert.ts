import { SqlError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import { splitStatements } from '../../engine/statements';
import { counted } from '../../protocol/counted';
import type { NoteOutput } from '../../protocol/outputs';
import { anchorPaths } from '../sql/paths';
import { isMap, OptionError } from './readers';

interface Assertion {
  /** A query for the condition's value. */
  query: string;
  words: string;
  at: OptionError['path'];
}

/** Reads a condition, a map of `that` and `message`, or a list of either. */
export function assertionsOf(value: unknown): Assertion[] {
  return [value].flat().map((item: unknown, index) => {
    const at = Array.isArray(value) ? ['assert', index] : ['assert'];
    const { that, message, ...others } = isMap(item) ? item : { that: item };
    const [condition, ...more] = /^(string|boolean)$/.test(typeof that) ? splitStatements(String(that)) : [];
    if (!condition || more.length > 0 || Object.keys(others).length > 0) {
      throw new OptionError(
        at,
        'assert needs one SQL condition, as in "assert: SELECT count(*) > 0 FROM jobs", or "that" and "message".',
      );
    }
    return {
      query: `SELECT (${condition.text}) AS holds`,
      words: typeof message === 'string' ? message : condition.text,
      at,
    };
  });
}

export async function checkAssertions(db: Runner, value: unknown, folder: string): Promise<NoteOutput> {
  const assertions = assertionsOf(value);
  for (const { query, words, at } of assertions) {
    const { holds } = await db.row<{ holds: unknown }>(anchorPaths(query, folder).sql).catch((error: unknown) => {
      throw error instanceof SqlError ? new OptionError(at, error.message) : error;
    });
    if (holds === true) continue;
    const why = holds === false ? '' : holds === null ? ', since it is NULL' : ', since it is neither true nor false';
    throw new OptionError(at, `The assertion failed${why}: ${words}`);
  }
  return { kind: 'note', text: `${counted(assertions.length, 'assertion')} held.` };
}
