import type { Statement, Token } from '../../../engine/statements';
import { changeOf, makesTable } from '../../sql/change';
import { endOf } from '../../sql/tokens';
import { isGroup, isQuery, nest, wordAt } from './nest';

/** The query that a statement is, or that it stores, writes out or explains. */
export function queryIn(statement: Statement): Statement | undefined {
  const items = nest(statement.tokens);
  const words = items.map((_, index) => wordAt(items, index));
  const change = changeOf(statement.tokens);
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
