import { splitStatements, type Token } from '../../../engine/statements';
import { distinct, suggestColumn, suggestTables } from '../about';
import type { Known } from '../known';
import type { KnownTable, Suggestion, Suggestions } from '../types';
import { aboutFunction } from './functions';
import { isName } from './nest';
import type { Scope } from './scope';
import { endOf, unquoted } from '../../sql/tokens';
import { CONTINUATIONS, named, OPENINGS, quoted, quotedPath, STATEMENTS, TYPES } from './words';

/** Stands at the cursor, so that there is a word there even before one is typed. */
export const CURSOR = 'hpcnb_cursor';

/** What can be written at an offset of some SQL. Inside text and comments, nothing. */
export function completeSql(text: string, offset: number, known: Known): Suggestions | undefined {
  const marked = `${text.slice(0, offset)}${CURSOR}${text.slice(offset)}`;
  const statements = splitStatements(marked);
  const isHere = (token: Token): boolean => token.start <= offset && offset < endOf(token);
  const statement = statements.find(({ tokens }) => tokens.some(isHere));
  const token = statement?.tokens.find(isHere);
  if (!statement || token?.kind !== 'name' || /^\d/.test(token.text)) return undefined;
  const before = statement.tokens.slice(0, statement.tokens.indexOf(token));
  const items = distinct(candidates(before, known.scopeIn(statements, token.start), known));
  const isQuoted = token.text.startsWith('"');
  return {
    start: token.start,
    // A quote that is not closed takes all that follows.
    end: isQuoted && !/^".*"$/.test(token.text) ? offset : endOf(token) - CURSOR.length,
    items: items.filter(({ kind }) => !isQuoted || kind === 'column' || kind === 'table'),
  };
}

function candidates(before: Token[], scope: Scope, known: Known): Suggestion[] {
  const [previous, earlier] = [before.at(-1), before.at(-2)];
  const word = previous?.text.toUpperCase();
  if (!previous) return keywords(STATEMENTS);
  if (word === '$') return known.suggestParameters();
  if ((word === ':' && earlier?.text === ':') || (word === 'AS' && /CAST$/i.test(scope.call?.name ?? '')))
    return keywords(TYPES);
  if (word === '.' && earlier?.kind === 'name') return members(unquoted(earlier), scope, known);
  if (scope.atTable) return [...tables([...scope.ctes, ...known.tables.values()]), ...functions(known, true)];
  if (word === 'AS') return /^CREATE$/i.test(before[0]?.text ?? '') ? keywords(['SELECT', 'FROM', 'WITH']) : [];
  if (endsValue(previous, earlier)) return keywords(CONTINUATIONS);
  if (scope.call?.name.toUpperCase() === 'USING') return sharedColumns(scope);

  const aliases = scope.results.filter(({ name }) => !name.includes(CURSOR));
  const sources = scope.sources.length > 0 ? scope.sources : everyTable(known);
  return [
    ...sources.flatMap(({ name, table }) => table.columns.map((column) => asSql(suggestColumn(column, name)))),
    ...aliases.map((column) => asSql(suggestColumn(column))),
    ...scope.sources.flatMap(({ name, table }) => (name ? tables([{ ...table, name }]) : [])),
    ...known.suggestParameters().map((item) => ({ ...item, label: `$${item.label}` })),
    ...keywords(OPENINGS),
    ...functions(known, false),
  ];
}

/** Before there is a FROM clause, a column can be of any table. */
function everyTable(known: Known): Scope['sources'] {
  return [...known.tables.values()].filter(({ guessed }) => !guessed).map((table) => ({ name: table.name, table }));
}

function endsValue(token: Token, earlier: Token | undefined): boolean {
  if (token.text === '*') return /^(SELECT|DISTINCT|,|\.)$/i.test(earlier?.text ?? '');
  if (/^(BETWEEN|SET|EXCLUDE)$/i.test(token.text)) return false;
  return (
    token.kind === 'string' || /^([)\]}]|\d.*|END|NULL|TRUE|FALSE|ALL|DESC|ASC)$/i.test(token.text) || isName(token)
  );
}

/** After a dot: the columns of a table, or the tables of a schema. */
function members(qualifier: string, scope: Scope, known: Known): Suggestion[] {
  const table = scope.atTable ? undefined : (named(scope.sources, qualifier)?.table ?? known.find(qualifier));
  if (table) return table.columns.map((column) => asSql(suggestColumn(column, table.name)));
  const prefix = `${qualifier.toLowerCase()}.`;
  const within = [...known.tables.values()].filter(({ name }) => name.toLowerCase().startsWith(prefix));
  return tables(within.map((each) => ({ ...each, name: each.name.slice(prefix.length) })));
}

function sharedColumns({ sources }: Scope): Suggestion[] {
  return sources.flatMap(({ table }, index) =>
    table.columns
      .filter(({ name }) => sources.slice(index + 1).some((other) => named(other.table.columns, name)))
      .map((column) => asSql(suggestColumn(column))),
  );
}

function asSql(item: Suggestion): Suggestion {
  return { ...item, insert: quoted(item.label) };
}

function tables(list: KnownTable[]): Suggestion[] {
  return suggestTables(list).map((item) => ({ ...item, insert: quotedPath(item.label) }));
}

function keywords(labels: string[]): Suggestion[] {
  return labels.map((label) => ({ label, kind: 'keyword' }));
}

function functions(known: Known, inFrom: boolean): Suggestion[] {
  return known.functions
    .filter(({ name, givesTable }) => givesTable === inFrom || name === 'unnest')
    .map((each) => ({
      label: each.name,
      kind: 'function',
      snippet: `${each.name.replace(/[$\\}]/g, '\\$&')}($0)`,
      detail: `(${each.forms.at(-1)?.join(', ') ?? ''})`,
      about: aboutFunction(each),
    }));
}
