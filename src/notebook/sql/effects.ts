import { parse } from 'node:path';
import type { Token } from '../../engine/statements';
import type { Effects, Write } from '../flow/effects';
import { endOfArgument } from './paths';
import { dottedName, noReads, pathsIn, readsOf, unquoted } from './reads';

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

/** A statement's tokens, read from the left. */
class Cursor {
  at = 0;
  constructor(readonly tokens: Token[]) {}

  get word(): string {
    return this.tokens[this.at]?.text.toUpperCase() ?? '';
  }

  get rest(): Token[] {
    return this.tokens.slice(this.at);
  }

  /** Passes these words if they come next. */
  take(words: string): boolean {
    const list = words.split(' ');
    const found = list.every((word, offset) => this.tokens[this.at + offset]?.text.toUpperCase() === word);
    if (found) this.at += list.length;
    return found;
  }

  next(): string {
    const { word } = this;
    this.at++;
    return word;
  }

  name(kind: string): Write {
    const { parts, end } = dottedName(this.tokens, this.at);
    this.at = end;
    const lower = parts.map((part) => part.toLowerCase());
    return { resource: `${kind}:${lower.at(-1)}`, within: lower.length > 1 ? lower[0] : undefined };
  }

  /** The index of the first such word outside brackets, or -1. */
  find(pattern: RegExp): number {
    let depth = 0;
    return this.tokens.findIndex(({ text }, index) => {
      depth += text === '(' ? 1 : text === ')' ? -1 : 0;
      return depth === 0 && index >= this.at && pattern.test(text.toUpperCase());
    });
  }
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
    const change = cursor.find(/^(INSERT|UPDATE|DELETE|MERGE)$/);
    if (change >= 0) cursor.at = change;
  }
  if (QUERY.test(cursor.word)) {
    const changesRows = all.some(
      ({ text }, index) => /^(INSERT|UPDATE|DELETE)$/i.test(text) && all[index - 1]?.text === '(',
    );
    const reads = readsOf(all);
    reads.mentions.push('elapsed');
    return changesRows ? undefined : { reads, writes: [] };
  }
  const verb = cursor.next();
  switch (verb) {
    case 'CREATE':
      return create(cursor);
    case 'INSERT':
    case 'MERGE':
      cursor.at = cursor.find(/^INTO$/) + 1;
      return { writes: [cursor.name('table')], reads: readsOf(all) };
    case 'UPDATE':
    case 'DELETE':
    case 'TRUNCATE':
      void (cursor.take('FROM') || cursor.take('TABLE'));
      return { writes: [cursor.name('table')], reads: readsOf(all) };
    case 'ALTER':
    case 'DROP':
    case 'COMMENT':
      return change(cursor);
    case 'COPY':
      return copy(cursor);
    case 'EXPORT':
      return { reads: noReads({ everything: true }), writes: [], outputs: pathsIn(all.slice(2, 3)) ?? [] };
    case 'EXPLAIN': {
      void (cursor.take('ANALYZE') || cursor.take('ANALYSE'));
      if (cursor.word === '(' && /^(FORMAT|ANALY[SZ]E)$/i.test(all[cursor.at + 1]?.text ?? ''))
        cursor.at = cursor.find(/^\)$/) + 1;
      const inner = understand(cursor);
      return inner && { ...inner, reads: { ...inner.reads, volatile: true } };
    }
    case 'SET':
    case 'RESET':
      if (!cursor.take('VARIABLE')) return { reads: readsOf(all), writes: SESSION };
      return { writes: [{ ...cursor.name('variable'), form: 'variable' }], reads: readsOf(cursor.rest) };
    case 'PRAGMA':
    case 'CALL':
      if (/^(EN|DIS)ABLE_/.test(cursor.word) || all[2]?.text === '=') return { reads: noReads(), writes: SESSION };
      return { reads: { ...readsOf(all), everything: true, volatile: true }, writes: [] };
    case 'ATTACH':
      return attach(cursor);
    case 'USE':
      return { reads: readsOf(all), writes: SESSION, uses: dottedName(all, 1).parts[0]?.toLowerCase() };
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
      return /^(IMPORT|PREPARE|EXECUTE|DEALLOCATE)$/.test(verb) ? undefined : { reads: readsOf(all), writes: [] };
  }
}

function create(cursor: Cursor): Effects | undefined {
  const replaces = cursor.take('OR REPLACE');
  const isTemporary = cursor.take('TEMP') || cursor.take('TEMPORARY');
  void (cursor.take('UNIQUE') || cursor.take('RECURSIVE'));
  const noun = cursor.next();
  const kind = KINDS[noun];
  if (!kind) return undefined;
  cursor.take('IF NOT EXISTS');
  const write = cursor.name(kind);
  const reads = readsOf(cursor.rest);
  // A checkpoint would not bring the index back.
  if (kind === 'index')
    return { reads: { ...reads, volatile: true }, writes: cursor.take('ON') ? [write, cursor.name('table')] : [write] };
  // The default of a macro's parameter may name a table for `query_table`.
  if (reads.byName && cursor.tokens.slice(0, cursor.find(/^AS$/)).some(({ text }) => text === ':'))
    reads.words.push(null);
  const form = replaces && !write.within ? `${isTemporary ? 'temp ' : ''}${noun.toLowerCase()}` : undefined;
  // The defaults and checks of a table's columns are evaluated at each change.
  const lazy = noun === 'VIEW' || kind === 'function' || (noun === 'TABLE' && cursor.find(/^AS$/) < 0);
  return { reads, writes: [{ ...write, form, view: noun === 'VIEW' }], lazy };
}

function change(cursor: Cursor): Effects | undefined {
  cursor.take('ON');
  const noun = cursor.next();
  const kind = KINDS[noun];
  if (!kind) return undefined;
  if (kind === 'function') cursor.take('TABLE');
  cursor.take('IF EXISTS');
  if (noun === 'COLUMN') cursor.at = dottedName(cursor.tokens, cursor.at).end - 3;
  const write = noun === 'COLUMN' ? new Cursor(cursor.rest.slice(0, 1)).name(kind) : cursor.name(kind);
  // What goes with a schema is not known.
  if (cursor.word === 'CASCADE') return undefined;
  const renamed = cursor.take('RENAME TO') ? [{ ...cursor.name(kind), within: write.within }] : [];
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
  const table = cursor.word === '(' ? undefined : cursor.name('table');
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
