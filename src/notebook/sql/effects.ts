import { parse } from 'node:path';
import type { Token } from '../../engine/statements';
import type { Effects, Write } from '../flow/effects';
import { changeOf, type Change } from './change';
import { noReads, pathsIn, readsOf } from './reads';
import { Cursor, endOfArgument, unquoted } from './tokens';

const KINDS: Record<string, string> = {
  TABLE: 'table',
  VIEW: 'table',
  MACRO: 'function',
  FUNCTION: 'function',
  TYPE: 'type',
  SCHEMA: 'schema',
  SEQUENCE: 'sequence',
  INDEX: 'index',
  COLUMN: 'table',
};
const QUERY = /^(SELECT|FROM|WITH|VALUES|TABLE|DESC|DESCRIBE|SUMMARIZE|SHOW|(UN)?PIVOT|PIVOT_WIDER|PIVOT_LONGER|\()$/;
const SESSION: Write[] = [{ resource: 'session' }];

function writeOf(kind: string, path: string[]): Write {
  const lower = path.map((part) => part.toLowerCase());
  return { resource: `${kind}:${lower.at(-1)}`, within: lower.length > 1 ? lower[0] : undefined };
}

/** What a statement reads and writes. One that is not understood may do anything to the session. */
export function effectsOf(tokens: Token[]): Effects {
  const effects = understand(new Cursor(tokens)) ?? {
    reads: { ...readsOf(tokens), everything: true, unwatched: true },
    writes: SESSION,
  };
  const { mentions } = effects.reads;
  for (const { within } of effects.writes) if (within) mentions.push(`schema:${within}`);
  const seeds = !effects.lazy && mentions.includes('function:setseed');
  return seeds ? { ...effects, writes: [...effects.writes, { resource: 'seed' }] } : effects;
}

function understand(cursor: Cursor): Effects | undefined {
  const all = cursor.rest;
  if (cursor.word === 'WITH') {
    const verbAt = cursor.find(/^(INSERT|UPDATE|DELETE|MERGE)$/);
    if (verbAt >= 0) cursor.at = verbAt;
  }
  if (QUERY.test(cursor.word)) {
    const changesRows = all.some(
      ({ text }, index) => /^(INSERT|UPDATE|DELETE)$/i.test(text) && all[index - 1]?.text === '(',
    );
    const reads = readsOf(all);
    reads.mentions.push('elapsed');
    return changesRows ? undefined : { reads, writes: [] };
  }
  const change = changeOf(all);
  if (change) return change.verb === 'CREATE' ? create(change) : alter(change);
  const verb = cursor.next();
  switch (verb) {
    case 'INSERT':
    case 'MERGE':
      cursor.at = cursor.find(/^INTO$/) + 1;
      return { writes: [writeOf('table', cursor.name())], reads: readsOf(all) };
    case 'UPDATE':
    case 'DELETE':
    case 'TRUNCATE':
      cursor.take('FROM', 'TABLE');
      return { writes: [writeOf('table', cursor.name())], reads: readsOf(all) };
    case 'COPY':
      return copy(cursor);
    case 'EXPORT':
      return { reads: noReads({ everything: true }), writes: [], outputs: pathsIn(all.slice(2, 3)) ?? [] };
    case 'EXPLAIN': {
      cursor.take('ANALYZE', 'ANALYSE');
      if (cursor.word === '(' && /^(FORMAT|ANALY[SZ]E)$/i.test(all[cursor.at + 1]?.text ?? ''))
        cursor.at = cursor.find(/^\)$/) + 1;
      const inner = understand(cursor);
      return inner && { ...inner, reads: { ...inner.reads, volatile: true } };
    }
    case 'SET':
    case 'RESET':
      if (!cursor.take('VARIABLE')) return { reads: readsOf(all), writes: SESSION };
      return { writes: [{ ...writeOf('variable', cursor.name()), form: 'variable' }], reads: readsOf(cursor.rest) };
    case 'PRAGMA':
    case 'CALL':
      if (/^(EN|DIS)ABLE_/.test(cursor.word) || all[2]?.text === '=') return { reads: noReads(), writes: SESSION };
      return { reads: { ...readsOf(all), everything: true, volatile: true }, writes: [] };
    case 'ATTACH':
      return attach(cursor);
    case 'USE':
      return { reads: readsOf(all), writes: SESSION, uses: cursor.name()[0]?.toLowerCase() };
    case 'BEGIN':
    case 'START':
      return { reads: noReads(), writes: SESSION, begins: true };
    case 'COMMIT':
    case 'END':
    case 'ROLLBACK':
    case 'ABORT':
      return { reads: noReads(), writes: SESSION, ends: true };
    case 'DETACH':
    case 'LOAD':
    case 'INSTALL':
      return { reads: noReads(), writes: SESSION };
    default:
      // A misspelt statement fails, and so does nothing.
      return /^(CREATE|ALTER|DROP|COMMENT|IMPORT|PREPARE|EXECUTE|DEALLOCATE)$/.test(verb)
        ? undefined
        : { reads: readsOf(all), writes: [] };
  }
}

function create({ noun, path, replaces, isTemporary, rest }: Change): Effects | undefined {
  const kind = KINDS[noun];
  if (!kind) return undefined;
  const [write, reads, cursor] = [writeOf(kind, path), readsOf(rest), new Cursor(rest)];
  if (kind === 'index') {
    const tables = cursor.take('ON') ? [writeOf('table', cursor.name())] : [];
    // A checkpoint would not bring the index back.
    return { reads: { ...reads, volatile: true }, writes: [write, ...tables] };
  }
  const bodyAt = cursor.find(/^AS$/);
  // The default of a macro's parameter may name a table for `query_table`.
  if (reads.byName && rest.slice(0, bodyAt).some(({ text }) => text === ':')) reads.words.push(null);
  const form = replaces && !write.within ? `${isTemporary ? 'temp ' : ''}${noun.toLowerCase()}` : undefined;
  // The defaults and checks of a table's columns are evaluated at each change.
  const lazy = noun === 'VIEW' || kind === 'function' || (noun === 'TABLE' && bodyAt < 0);
  return { reads, writes: [{ ...write, form, view: noun === 'VIEW' }], lazy };
}

function alter({ noun, path, rest }: Change): Effects | undefined {
  const [kind, cursor] = [KINDS[noun], new Cursor(rest)];
  // What goes with a schema is not known.
  if (!kind || cursor.word === 'CASCADE') return undefined;
  const write = writeOf(kind, noun === 'COLUMN' ? path.slice(0, -1) : path);
  const renamed = cursor.take('RENAME TO') ? [{ ...writeOf(kind, cursor.name()), within: write.within }] : [];
  return { reads: readsOf(cursor.rest), writes: [write, ...renamed] };
}

function copy(cursor: Cursor): Effects | undefined {
  const { tokens } = cursor;
  const direction = cursor.find(/^(TO|FROM)$/);
  if (direction <= 1) return undefined;
  const start = direction + 1;
  const last =
    tokens[start]?.text === '(' ? endOfArgument(tokens, start + 1) : start + (tokens[start]?.text === '$' ? 1 : 0);
  const paths = pathsIn(tokens.slice(start, last + 1));
  const reads = readsOf([...tokens.slice(1, direction), ...tokens.slice(start)]);
  const table = cursor.word === '(' ? undefined : writeOf('table', cursor.name());
  if (tokens[direction]?.text.toUpperCase() === 'FROM')
    return table && { reads: { ...reads, paths: paths ?? [], unwatched: !paths }, writes: [table] };
  if (table) reads.tables.push(table.resource.slice('table:'.length));
  return { reads, writes: [], outputs: paths ?? [] };
}

function attach(cursor: Cursor): Effects {
  const file = cursor.tokens.find(({ kind }) => kind === 'string');
  const path = file ? unquoted(file) : '';
  const alias = cursor.tokens.find((_, index) => cursor.tokens[index - 1]?.text.toUpperCase() === 'AS');
  const name = alias ? unquoted(alias) : parse(path).name.replace(/\..*/, '');
  return {
    reads: readsOf(cursor.rest),
    writes: SESSION,
    attaches: path.startsWith(':memory:') ? undefined : name.toLowerCase(),
  };
}
