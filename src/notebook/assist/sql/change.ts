import type { Statement, Token } from '../../../engine/statements';
import { dottedAt, isGroup, isQuery, nest, wordAt, type Item } from './nest';
import { endOf, unquoted } from './words';

/** A statement that makes, changes or drops something with a name. */
export interface Change {
  verb: 'CREATE' | 'ALTER' | 'DROP';
  /** Such as TABLE, VIEW or MACRO. */
  kind: string;
  name: string;
  start: number;
  end: number;
  /** What follows the name. */
  rest: Item[];
}

export function changeOf({ tokens }: Statement): Change | undefined {
  const items = nest(tokens);
  const verb = wordAt(items, 0);
  if (verb !== 'CREATE' && verb !== 'ALTER' && verb !== 'DROP') return undefined;
  let at = 1;
  while (/^(OR|REPLACE|TEMP|TEMPORARY|UNIQUE|RECURSIVE)$/.test(wordAt(items, at))) at++;
  const kind = wordAt(items, at++);
  while (/^(IF|NOT|EXISTS)$/.test(wordAt(items, at))) at++;
  const parts = dottedAt(items, at);
  const [first, last] = [parts[0], parts.at(-1)];
  if (!first || !last) return undefined;
  const name = parts.map(unquoted).join('.');
  return { verb, kind, name, start: first.start, end: endOf(last), rest: items.slice(at + 2 * parts.length - 1) };
}

export function makesTable({ verb, kind }: Change): boolean {
  return verb === 'CREATE' && (kind === 'TABLE' || kind === 'VIEW');
}

/** The query that a statement is, or that it stores, writes out or explains. */
export function queryIn(statement: Statement): Statement | undefined {
  const items = nest(statement.tokens);
  const words = items.map((_, index) => wordAt(items, index));
  const change = changeOf(statement);
  const between = (start = Infinity, end = Infinity): Statement | undefined =>
    slice(
      statement,
      statement.tokens.filter((token) => token.start >= start && token.start < end),
    );
  if (change) {
    if (!makesTable(change) || !words.includes('AS')) return undefined;
    const suffix = words.at(-1) === 'DATA' ? items[words.lastIndexOf('WITH')] : undefined;
    return between(items[words.indexOf('AS') + 1]?.start, suffix?.start);
  }
  if (words[0] === 'COPY') return isGroup(items[1]) ? between(items[1].start + 1, items[1].end - 1) : undefined;
  if (words[0] === 'EXPLAIN') return between(items[/^ANALY[SZ]E$/.test(words[1] ?? '') ? 2 : 1]?.start);
  return between(0);
}

function slice(whole: Statement, tokens: Token[]): Statement | undefined {
  const [first, last, items] = [tokens[0], tokens.at(-1), nest(tokens)];
  // WITH can also lead up to a statement that writes.
  const writes = items.some(
    (_, index) => isGroup(items[index - 1]) && /^(INSERT|UPDATE|DELETE|MERGE)$/.test(wordAt(items, index)),
  );
  if (!first || !last || !isQuery(items) || writes) return undefined;
  return { text: whole.text.slice(first.start - whole.start, endOf(last) - whole.start), start: first.start, tokens };
}
