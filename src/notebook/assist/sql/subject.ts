import { splitStatements } from '../../../engine/statements';
import { aboutColumn, aboutTable } from '../about';
import type { Known } from '../known';
import type { KnownTable, Subject } from '../types';
import { aboutFunction, type KnownFunction } from './functions';
import { endOf, unquoted } from '../../sql/tokens';
import { named } from './words';

/** What the name at an offset of some SQL stands for. */
export function sqlSubject(text: string, offset: number, known: Known): Subject | undefined {
  const statements = splitStatements(text);
  const tokens = statements.flatMap((statement) => statement.tokens);
  const index = tokens.findIndex((token) => token.kind === 'name' && token.start <= offset && offset <= endOf(token));
  const token = tokens[index];
  if (!token) return undefined;
  const scope = known.scopeIn(statements, token.start);
  const [name, span] = [unquoted(token), { start: token.start, end: endOf(token) }];
  const [earlier, previous, next] = [tokens[index - 2], tokens[index - 1]?.text, tokens[index + 1]?.text];
  const qualifier = previous === '.' && earlier ? unquoted(earlier) : undefined;
  const ofTable = (table: KnownTable | undefined): Subject | undefined =>
    table && { ...span, about: aboutTable(table), origin: table.origin };

  if (previous === '$') {
    const parameter = known.parameter(name);
    return parameter && { ...span, ...parameter };
  }
  const called = next === '(' ? named(known.functions, name) : undefined;
  if (called) return { ...span, about: aboutFunction(called), origin: known.macroOrigin(name) };
  if (scope.atTable) return ofTable(named(scope.ctes, name) ?? known.find(qualifier ? `${qualifier}.${name}` : name));
  if (next === '.') return ofTable(named(scope.sources, name)?.table);
  for (const source of scope.sources.filter((each) => qualifier === undefined || named([each], qualifier))) {
    const column = named(source.table.columns, name);
    if (column) return { ...span, about: aboutColumn(column, source.table.name), origin: source.table.origin };
  }
  const result = qualifier === undefined && named(scope.results, name);
  if (result && (result.type ?? result.unit)) return { ...span, about: aboutColumn(result) };
  return ofTable(named(scope.sources, name)?.table);
}

export interface Call {
  called: KnownFunction;
  /** From 0. */
  argument: number;
}

/** The function whose brackets hold an offset. */
export function callAt(text: string, offset: number, known: Known): Call | undefined {
  const { call } = known.scopeIn(splitStatements(text), offset);
  const called = call && named(known.functions, call.name);
  if (!called || called.givesTable) return undefined;
  return { called, argument: call.group.items.filter((item) => item.text === ',' && item.start < offset).length };
}
