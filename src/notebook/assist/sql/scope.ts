import type { KnownColumn, KnownTable } from '../types';
import { dottedAt, isGroup, isName, isQuery, splitAt, wordAt, type Group, type Item } from './nest';
import { columnsOf, selected, type Source } from './selectList';
import { endOf, unquoted } from '../../sql/tokens';
import { named } from './words';

/** The tables that a query can name. */
export interface Surroundings {
  cell: number;
  find(name: string): KnownTable | undefined;
  /** The innermost first. */
  ctes: KnownTable[];
}

/** What names mean at one place in a statement. */
export interface Scope {
  ctes: KnownTable[];
  /** Those of the query itself, then those of the queries around it. */
  sources: Source[];
  /** The columns that the query gives. */
  results: KnownColumn[];
  /** Whether a table's name belongs here. */
  atTable: boolean;
  /** The innermost brackets that hold no query, and the word before them. */
  call?: { name: string; group: Group } | undefined;
}

const SET_OPERATION = /^(UNION|EXCEPT|INTERSECT)$/;
const CLAUSE = /^(SELECT|FROM|WHERE|GROUP|HAVING|WINDOW|QUALIFY|ORDER|LIMIT|SET|VALUES|RETURNING)$/;
const BEFORE_TABLE = /^(JOIN|INTO|UPDATE|PIVOT|UNPIVOT|SUMMARIZE|DESCRIBE|COPY|TRUNCATE|TABLE|VIEW)$/;

/** The scope at an offset in a statement or subquery. */
export function scopeAt(items: Item[], offset: number, around: Surroundings, outer: Source[] = []): Scope {
  const inner = withCtes(items, around, offset);
  const branch = splitAt(items, SET_OPERATION).findLast(([first]) => first && first.start <= offset) ?? [];
  const { sources: own, results, tablePlaces } = readBranch(branch, inner);
  const sources = [...own, ...outer];
  const scope: Scope = { ctes: inner.ctes, sources, results, atTable: tablePlaces.some(covers(offset)) };
  for (let level = branch; ;) {
    const index = level.findIndex((item) => isGroup(item) && item.start < offset && offset < item.end);
    const group = level[index];
    if (!isGroup(group)) return scope;
    if (isQuery(group.items)) {
      // A CTE or a table in FROM is not part of the query that reads it.
      const standsAlone = level === branch && /^(AS|MATERIALIZED|FROM)$/.test(wordAt(level, index - 1));
      return scopeAt(group.items, offset, inner, standsAlone ? outer : sources);
    }
    scope.call = { name: level[index - 1]?.text ?? '', group };
    // Brackets that are not closed yet have swallowed the rest of the query.
    if (group.end === Infinity) sources.push(...readBranch(group.items, inner).sources);
    level = group.items;
  }
}

/** The columns that a query gives. */
export function resultOf(items: Item[], around: Surroundings): KnownColumn[] {
  const [branch = []] = splitAt(items, SET_OPERATION);
  const [first] = branch;
  return isGroup(first) ? resultOf(first.items, around) : readBranch(branch, withCtes(items, around)).results;
}

const covers =
  (offset: number) =>
  ({ start, end }: { start: number; end: number }): boolean =>
    start <= offset && offset <= end;

/** Adds the CTEs that a query defines before an offset. */
function withCtes(items: Item[], around: Surroundings, offset = Infinity): Surroundings {
  const isRecursive = items.some((_, index) => wordAt(items, index) === 'RECURSIVE');
  let inner = around;
  items.forEach((name, index) => {
    if (!isName(name) || !/^(WITH|RECURSIVE|,)$/.test(wordAt(items, index - 1))) return;
    const names = items[index + 1];
    let at = index + (isGroup(names) ? 2 : 1);
    if (wordAt(items, at) !== 'AS') return;
    while (/^(AS|NOT|MATERIALIZED)$/.test(wordAt(items, at))) at++;
    const body = items[at];
    if (!isGroup(body) || !isQuery(body.items) || offset < (isRecursive ? body.start : body.end)) return;
    const cte: KnownTable = {
      name: unquoted(name),
      columns: renamed(resultOf(body.items, inner), names),
      certain: true,
      origin: { cell: around.cell, start: name.start, end: endOf(name) },
    };
    inner = { ...inner, ctes: [cte, ...inner.ctes] };
  });
  return inner;
}

/** Columns under the names of a list such as that in `t(a, b)`. */
export function renamed(columns: KnownColumn[], list: Item | undefined): KnownColumn[] {
  const names = isGroup(list) ? splitAt(list.items, /^,$/).flatMap(([name]) => (isName(name) ? name : [])) : [];
  return [...names.map((name, index) => ({ ...columns[index], name: unquoted(name) })), ...columns.slice(names.length)];
}

interface Branch {
  sources: Source[];
  results: KnownColumn[];
  tablePlaces: { start: number; end: number }[];
}

function readBranch(items: Item[], around: Surroundings): Branch {
  const branch: Branch = { sources: [], results: [], tablePlaces: [] };
  let list: Item[] | undefined;
  let clause = '';
  items.forEach((item, index) => {
    const word = wordAt(items, index);
    const startsClause = CLAUSE.test(word) && !(word === 'FROM' && wordAt(items, index - 1) === 'DISTINCT');
    if (startsClause) clause = word;
    if (word === 'SELECT') list = [];
    else if (clause === 'SELECT') list?.push(item);
    const isNewName = /^(TABLE|VIEW)$/.test(word) && wordAt(items, 0) === 'CREATE';
    if ((clause === 'FROM' && (startsClause || word === ',')) || (BEFORE_TABLE.test(word) && !isNewName))
      readSource(items, index + 1, around, branch);
  });
  return { ...branch, results: list ? selected(list, branch.sources) : columnsOf(branch.sources) };
}

function readSource(items: Item[], from: number, around: Surroundings, { sources, tablePlaces }: Branch): void {
  let at = wordAt(items, from) === 'LATERAL' ? from + 1 : from;
  let alias = items[at + 1]?.text === ':' ? items[(at += 2) - 2] : undefined;
  const first = items[at];
  const parts = isName(first) ? dottedAt(items, at) : [];
  const last = parts.at(-1);
  if (!first || (first.kind === 'name' && !last)) return;
  let table: KnownTable = { name: last ? unquoted(last) : '', columns: [], certain: false };
  at += Math.max(1, 2 * parts.length - 1);
  if (isGroup(first)) table.columns = resultOf(first.items, around);
  if (last) {
    tablePlaces.push({ start: first.start, end: endOf(last) });
    const name = parts.map(unquoted).join('.');
    if (isGroup(items[at]) && wordAt(items, from - 1) !== 'INTO') at++;
    else table = named(around.ctes, name) ?? around.find(name) ?? table;
  }
  if (wordAt(items, at) === 'AS') at++;
  if (isName(items[at]) && wordAt(items, at) !== 'SET') {
    alias = items[at];
    table = { ...table, columns: renamed(table.columns, items[at + 1]) };
  }
  sources.push({ name: isName(alias) ? unquoted(alias) : last ? unquoted(last) : '', table });
}
