import { SqlError } from '../../../engine/errors';
import type { Column } from '../../../engine/runner';
import { identifier } from '../../../engine/sql';
import type { Statement } from '../../../engine/statements';
import { checkSyntax } from '../../../engine/syntax';
import type { Known } from '../known';
import { likelyMeant } from '../misspelling';
import type { Draft } from '../sketch';
import type { Problem } from '../types';
import { changeOf, makesMacro, makesTable } from '../../sql/change';
import { isGroup, nest } from './nest';
import { queryIn } from './query';
import { renamed } from './scope';
import { namesIn } from './words';
import { endOf, unquoted } from '../../sql/tokens';

export interface Verdict {
  problem?: Problem | undefined;
  /** Those of the table that the statement makes, if they are sure. */
  columns?: Column[];
  /** Whether the macro that the statement makes can now be called. */
  defined?: boolean;
}

/** Wrong whatever other columns the tables turn out to have. */
const ALWAYS_WRONG =
  /^(\w+ Function with name|No function matches|Values were not provided)|must appear in the GROUP BY/;
const NO_TABLE = /^Table with name "?(.+?)"? does not exist/;
const NO_COLUMN =
  /^Referenced (?:update )?column "?(.+?)"? (?:was )?not found|does not have a column (?:named|with name) "(.+)"/;

/** How far a statement can be judged: not at all, for some errors, or for all. Makes the tables that it reads. */
async function prepareFor(draft: Draft, statement: Statement, known: Known): Promise<'no' | 'partly' | 'fully'> {
  const tables = known.mentionedBy(statement).filter(({ guessed }) => !guessed);
  const isOpaque = namesIn(statement).some((name) => known.opaque.has(name));
  if (known.isBlind || isOpaque || !(await draft.provide(tables))) return 'no';
  return tables.every(({ certain }) => certain) ? 'fully' : 'partly';
}

/** Parses and binds a statement. With `isGuarded`, its cell runs only on traces that have what it names. */
export async function checkStatement(
  draft: Draft,
  statement: Statement,
  known: Known,
  isGuarded: boolean,
): Promise<Verdict> {
  const syntax = await checkSyntax(draft.db, statement.text).catch(onlySqlError);
  if (syntax) return { problem: syntax.kind === 'Parser' ? placed(syntax, statement, 0) : undefined };

  const [query, change] = [queryIn(statement), changeOf(statement.tokens)];
  const [list, ...others] = nest(change?.rest ?? []);
  const reach = await prepareFor(draft, query ?? statement, known);
  if (reach === 'no') return {};
  const bound = query ?? statement;
  const prefix = query ? 'DESCRIBE FROM (' : change ? '' : 'EXPLAIN ';
  try {
    if (query) {
      const described = await draft.db.columns(`FROM (${query.text}\n)`);
      const columns = renamed(described, list) as Column[];
      return reach === 'fully' && columns.length === described.length ? { columns } : {};
    }
    if (/^(INSERT|UPDATE|DELETE)\b/i.test(statement.text)) await draft.db.run(prefix + statement.text);
    const name = change?.path.join('.') ?? '';
    if (!change || name.includes('.') || !isGroup(list)) return {};
    if (makesMacro(change)) {
      await draft.db.run(statement.text);
      return { defined: reach === 'fully' };
    }
    if (!makesTable(change) || others.length > 0) return {};
    await draft.drop(name);
    await draft.db.run(statement.text);
    const columns = await draft.db.columns(`FROM ${identifier(name)}`);
    await draft.drop(name);
    return { columns };
  } catch (thrown) {
    const error = onlySqlError(thrown);
    const problem = placed(error, bound, prefix.length);
    const source = bound.text.slice(problem.start - bound.start, problem.end - bound.start);
    const isSure = reach === 'fully' && !isGuarded;
    return { problem: judged(error, problem, { source, known, statement, isSure, isQuery: !!query, isGuarded }) };
  }
}

interface Case {
  /** The text that the error points at. */
  source: string;
  known: Known;
  statement: Statement;
  isSure: boolean;
  isQuery: boolean;
  isGuarded: boolean;
}

/** The problem, if a run would meet it too. The empty tables lack files, keys and other databases. */
function judged({ kind, message }: SqlError, problem: Problem, found: Case): Problem | undefined {
  const { source, known, statement, isSure, isQuery, isGuarded } = found;
  if (ALWAYS_WRONG.test(message)) return problem;
  const doubted = (name: string, names: string[]): Problem | undefined => {
    const meant = isGuarded ? undefined : likelyMeant(name, names);
    if (!meant) return undefined;
    return {
      ...problem,
      isDoubt: true,
      message: `Did you mean ${meant}? Only a run can tell whether there is ${name}.`,
    };
  };
  const [, table] = NO_TABLE.exec(message) ?? [];
  if (table !== undefined) {
    if (/[.']/.test(source) || isGuarded) return undefined;
    const real = [...known.tables.values()].filter(({ guessed }) => !guessed).map(({ name }) => name);
    if (known.awaitsLoad) return known.find(table) ? undefined : doubted(table, real);
    const meant = likelyMeant(table, real);
    const advice = known.find(table)
      ? ' It comes from a load step: add one above.'
      : meant
        ? ` Did you mean ${meant}?`
        : '';
    return { ...problem, message: `There is no table ${table}.${advice}` };
  }
  const [, plain, qualified] = NO_COLUMN.exec(message) ?? [];
  const column = plain ?? qualified;
  if (column === undefined)
    return isSure && isQuery && kind === 'Binder' && !/^Catalog /.test(message) ? problem : undefined;
  const names = known.mentionedBy(statement).flatMap(({ columns }) => columns.map(({ name }) => name));
  return isSure ? problem : doubted(column, names);
}

function onlySqlError(error: unknown): SqlError {
  if (error instanceof SqlError) return error;
  throw error;
}

/** An error's place in the cell, given how much was put before the statement. */
function placed({ message, span }: SqlError, { text, start, tokens }: Statement, shift: number): Problem {
  const last = tokens.at(-1);
  const within = (offset: number): number => start + Math.max(0, Math.min(offset - shift, text.length));
  if (span && within(span.start) < within(span.end))
    return { start: within(span.start), end: within(span.end), message };
  // DuckDB names some things without placing them.
  const [, name] = (NO_COLUMN.exec(message) ?? /parameters: (\w+)/.exec(message))?.filter(Boolean) ?? [];
  const token = span ? last : (tokens.findLast((each) => each.kind === 'name' && unquoted(each) === name) ?? tokens[0]);
  return { start: token?.start ?? start, end: token ? endOf(token) : start, message };
}
