import type { Token } from '../../engine/statements';
import { READERS } from './paths';
import { dottedName, endOfArgument, unquoted } from './tokens';

/*
 * What SQL reads, from its tokens alone. DuckDB's own answer looks through views, mixes reads with writes and needs
 * the tables to exist. Whatever is not understood here counts as reading everything.
 */

/** A path, as text and the names of variables to be put together. */
export type PathParts = (string | { variable: string })[];

export interface Reads {
  /** In lower case and without their schema, as all names here. */
  tables: string[];
  /** Names that may be those of the notebook's macros, types and so on, as `function:NAME`. */
  mentions: string[];
  /** Table functions that are either the notebook's macros or unknown. */
  calls: string[];
  paths: PathParts[];
  /** The words given to table functions, which are tables if `byName`. Null is an argument that is computed. */
  words: (string | null)[];
  /** Whether a function such as `query_table` takes a table by its name. */
  byName: boolean;
  /** Whether it looks at the catalog. */
  everything: boolean;
  /** Whether it can give another result from the same inputs. */
  volatile: boolean;
  /** Whether it reads something that cannot be watched for changes. */
  unwatched: boolean;
}

export function noReads(some: Partial<Reads> = {}): Reads {
  const flags = { byName: false, everything: false, volatile: false, unwatched: false };
  return { tables: [], mentions: [], calls: [], paths: [], words: [], ...flags, ...some };
}

export function mergeReads(all: Reads[]): Reads {
  return {
    tables: all.flatMap(({ tables }) => tables),
    mentions: all.flatMap(({ mentions }) => mentions),
    calls: all.flatMap(({ calls }) => calls),
    paths: all.flatMap(({ paths }) => paths),
    words: all.flatMap(({ words }) => words),
    byName: all.some(({ byName }) => byName),
    everything: all.some(({ everything }) => everything),
    volatile: all.some(({ volatile }) => volatile),
    unwatched: all.some(({ unwatched }) => unwatched),
  };
}

const VOLATILE_CALL =
  /^(random|uuid|uuidv\d|gen_random_uuid|now|today|ago|age|(get_)?current_\w+|transaction_timestamp|txid_current|nextval|currval|setval|setseed|getenv|sleep_ms|write_log|reservoir_quantile|stats|vector_type|in_search_path|pg_\w+)$/;
const VOLATILE_WORD = /^(CURRENT_(DATE|TIME|TIMESTAMP)|LOCALTIME|LOCALTIMESTAMP|TABLESAMPLE)$/;
const DRAWS = /^(RANDOM|UUID|UUIDV\d|GEN_RANDOM_UUID|SAMPLE|TABLESAMPLE)$/;
const PURE_TABLE_FUNCTION = /^(range|generate_series|unnest|repeat|repeat_row|json_each|json_tree)$/;
const TAKES_TABLE_NAME = /^(query_table|histogram|histogram_values)$/;
export const CATALOG = /^(duckdb_|pragma_|pg_|sqlite_|information_schema$)/;
const STARTS_QUERY =
  /^(SELECT|FROM|WITH|VALUES|TABLE|LATERAL|DESCRIBE|SUMMARIZE|SHOW|(UN)?PIVOT|PIVOT_WIDER|PIVOT_LONGER)$/;
const ENDS_TABLES = /^(SELECT|WHERE|GROUP|ORDER|HAVING|WINDOW|QUALIFY|LIMIT|RETURNING|UNION|EXCEPT|INTERSECT)$/;
const DATA_FILE = /\.(csv|tsv|parquet|jsonl?|ndjson|duckdb|db)(\.(gz|zst))?$/i;

/** What lies between a pair of brackets. */
interface Scope {
  /** The word before the opening bracket. */
  caller: string;
  /** Whether a comma starts another table. */
  listsTables: boolean;
  inWith: boolean;
  /** The common table expression that is being defined, and those that hide tables from here on. */
  defining?: string | undefined;
  hidden: Set<string>;
}

export function readsOf(tokens: Token[]): Reads {
  const reads = noReads();
  const word = (index: number): string => tokens[index]?.text.toUpperCase() ?? '';
  const newScope = (caller: string, listsTables: boolean): Scope => ({
    caller,
    listsTables,
    inWith: false,
    hidden: new Set(),
  });
  const outer: Scope[] = [];
  let scope = newScope('', false);
  let tableAt = -1;

  for (const [index, token] of tokens.entries()) {
    const [previous, next] = [word(index - 1), word(index + 1)];
    const keyword = previous === '.' || previous === '$' || next === ':' ? '' : word(index);
    mention(reads, tokens, index);

    if (/^[([{]$/.test(token.text)) {
      outer.push(scope);
      scope = newScope(previous, index === tableAt);
      if (index === tableAt) tableAt++;
    } else if (/^[)\]}]$/.test(token.text)) {
      scope = outer.pop() ?? scope;
      if (scope.defining && next !== 'AS' && next !== 'USING') scope.hidden.add(scope.defining);
    } else if (index === tableAt && keyword === 'ONLY') {
      tableAt++;
    } else if (index === tableAt && next === ':') {
      tableAt += 2;
    } else if (index === tableAt && token.kind !== 'symbol' && !STARTS_QUERY.test(keyword)) {
      readTable(reads, tokens, index, (name) => [scope, ...outer].some(({ hidden }) => hidden.has(name)));
    } else if (keyword === 'WITH' && next !== 'ORDINALITY' && next !== 'TIME') {
      Object.assign(scope, { inWith: true, listsTables: false });
    } else if (keyword === 'FROM') {
      if (previous === 'DISTINCT' && /^(IS|NOT)$/.test(word(index - 2))) continue;
      if (/^(TRIM|EXTRACT|SUBSTRING|OVERLAY)$/.test(scope.caller)) continue;
      Object.assign(scope, { inWith: false, listsTables: true });
      tableAt = index + 1;
    } else if (/^((UN)?PIVOT|PIVOT_WIDER|PIVOT_LONGER)$/.test(keyword)) {
      // After a table, these take columns.
      if (scope.listsTables && index !== tableAt) continue;
      Object.assign(scope, { inWith: false, listsTables: false });
      tableAt = index + 1;
    } else if (keyword === 'SHOW' || (/^DESC(RIBE)?$/.test(keyword) && index === 0 && /^(|TABLES)$/.test(next))) {
      reads.everything = reads.volatile = true;
    } else if (
      /^(JOIN|LATERAL|TABLE|DESCRIBE|SUMMARIZE|REFERENCES)$/.test(keyword) ||
      (keyword === 'DESC' && index === 0)
    ) {
      tableAt = index + 1;
    } else if (keyword === 'USING' && outer.length === 0 && tokens.some(({ text }) => /^(DELETE|MERGE)$/i.test(text))) {
      scope.listsTables = true;
      tableAt = index + 1;
    } else if (keyword === ',' && scope.listsTables) {
      tableAt = index + 1;
    } else if (
      ENDS_TABLES.test(keyword) ||
      (keyword === 'VALUES' && previous === '(') ||
      (keyword === 'SET' && previous === 'UPDATE')
    ) {
      Object.assign(scope, { inWith: false, listsTables: false });
    } else if (scope.inWith && /^(WITH|RECURSIVE|,)$/.test(previous) && keyword !== 'RECURSIVE') {
      scope.defining = unquoted(token).toLowerCase();
    }
  }
  return reads;
}

function mention(reads: Reads, tokens: Token[], index: number): void {
  const [previous, token, next, argument] = [tokens[index - 1], tokens[index], tokens[index + 1], tokens[index + 2]];
  if (token?.kind !== 'name') return;
  const name = unquoted(token).toLowerCase();
  const keyword = token.text.toUpperCase();
  if (previous?.text === '$') return void reads.mentions.push(`variable:${name}`);
  reads.mentions.push(`${next?.text === '.' ? 'schema' : 'type'}:${name}`);
  if (VOLATILE_WORD.test(keyword) || (keyword === 'SAMPLE' && previous?.text.toUpperCase() === 'USING'))
    reads.volatile = true;
  if (DRAWS.test(keyword)) reads.mentions.push('seed');
  if (next?.text !== '(') return;
  reads.mentions.push(`function:${name}`);
  if (VOLATILE_CALL.test(name)) reads.volatile = true;
  const kind = name === 'getvariable' ? 'variable' : /^(next|curr|set)val$/.test(name) ? 'sequence' : undefined;
  if (!kind) return;
  const isPlain = argument?.text.startsWith("'") && /^[,)]$/.test(tokens[index + 3]?.text ?? '');
  if (!argument || !isPlain) return void (reads.everything = true);
  const given = unquoted(argument).toLowerCase();
  reads.mentions.push(`${kind}:${kind === 'sequence' ? given.replace(/.*\.|"/g, '') : given}`);
}

function readTable(reads: Reads, tokens: Token[], index: number, isHidden: (name: string) => boolean): void {
  const { parts, end } = dottedName(tokens, index);
  const lower = parts.map((part) => part.toLowerCase());
  const name = lower.at(-1) ?? '';
  const written = parts.join('.');
  if (tokens[end]?.text === '(' && tokens[index - 1]?.text.toUpperCase() !== 'REFERENCES') {
    if (READERS.test(name)) readPaths(reads, tokens.slice(end + 1, endOfArgument(tokens, end + 1) + 1));
    else if (!PURE_TABLE_FUNCTION.test(name)) readCall(reads, name, tokens, end + 1);
  } else if (tokens[index]?.kind === 'string' && !/^'\w+'$/.test(tokens[index].text)) {
    readPaths(reads, tokens.slice(index, index + 1));
  } else if (DATA_FILE.test(written)) {
    reads.paths.push([written]);
    // Unquoted, it may also be a table in a schema.
    if (parts.length > 1) reads.tables.push(name);
  } else if (lower.some((part) => CATALOG.test(part))) {
    reads.everything = reads.volatile = true;
  } else if (lower.includes('hpcnb')) {
    reads.mentions.push('model', 'join');
  } else if (parts.length > 1 || !isHidden(name)) {
    reads.tables.push(name);
  }
}

function readCall(reads: Reads, name: string, tokens: Token[], from: number): void {
  if (TAKES_TABLE_NAME.test(name)) reads.byName = true;
  else reads.calls.push(name);
  for (let start = from; /^[(,]$/.test(tokens[start - 1]?.text ?? '');) {
    const last = endOfArgument(tokens, start);
    const token = tokens[start];
    if (!token || last < start) return;
    reads.words.push(last === start && /^\w+$/.test(unquoted(token)) ? unquoted(token).toLowerCase() : null);
    start = last + 2;
  }
}

function readPaths(reads: Reads, expression: Token[]): void {
  const paths = pathsIn(expression);
  if (paths) reads.paths.push(...paths);
  else reads.unwatched = true;
}

/** The paths of an expression that has only strings, variables, `||` and lists. */
export function pathsIn(expression: Token[]): PathParts[] | undefined {
  const paths: PathParts[] = [[]];
  for (const [index, token] of expression.entries()) {
    if (token.text === ',') paths.push([]);
    else if (token.text.startsWith("'")) paths.at(-1)?.push(unquoted(token));
    else if (expression[index - 1]?.text === '$') paths.at(-1)?.push({ variable: unquoted(token).toLowerCase() });
    else if (!/^[$|[\]()]$/.test(token.text)) return undefined;
  }
  return paths;
}
