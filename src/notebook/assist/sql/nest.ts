import type { Token } from '../../../engine/statements';
import { RESERVED } from './words';

/** What stands between a pair of brackets. */
export interface Group {
  kind: 'group';
  /** The opening bracket. */
  text: string;
  start: number;
  /** Infinity while it is not closed. */
  end: number;
  items: Item[];
}

export type Item = Token | Group;

/** Deeper brackets are left as they are, which bounds all recursion over the result. */
const MOST_DEPTH = 64;

/** Tokens as a tree of brackets. Text that is being typed is seldom valid, so this never fails. */
export function nest(tokens: Token[]): Item[] {
  const top: Item[] = [];
  const open: Group[] = [];
  for (const token of tokens) {
    const items = open.at(-1)?.items ?? top;
    if (/^[([{]$/.test(token.text) && open.length < MOST_DEPTH) {
      const group: Group = { kind: 'group', text: token.text, start: token.start, end: Infinity, items: [] };
      items.push(group);
      open.push(group);
    } else if (/^[)\]}]$/.test(token.text) && open.length > 0) {
      (open.pop() as Group).end = token.start + 1;
    } else items.push(token);
  }
  return top;
}

/** An item's text in capitals, for comparing with keywords. After a dot, a keyword is a name. */
export function wordAt(items: Item[], index: number): string {
  return items[index - 1]?.text === '.' ? '' : (items[index]?.text.toUpperCase() ?? '');
}

export function isName(item: Item | undefined): item is Token {
  return item?.kind === 'name' && !/^\d/.test(item.text) && !RESERVED.has(item.text.toLowerCase());
}

export function isGroup(item: Item | undefined): item is Group {
  return item?.kind === 'group';
}

/** The parts of a name such as `my.results` that starts at `index`. */
export function dottedAt(items: Item[], index: number): Token[] {
  const parts: Token[] = [];
  for (let at = index, item = items[at]; item?.kind === 'name'; item = items[(at += 2)]) {
    parts.push(item);
    if (items[at + 1]?.text !== '.') break;
  }
  return parts;
}

export function splitAt(items: Item[], separator: RegExp): Item[][] {
  const parts: Item[][] = [[]];
  items.forEach((item, index) => (separator.test(wordAt(items, index)) ? parts.push([]) : parts.at(-1)?.push(item)));
  return parts;
}

export function isQuery(items: Item[]): boolean {
  const [first] = items;
  if (isGroup(first)) return isQuery(first.items);
  return /^(SELECT|FROM|WITH|VALUES|PIVOT|UNPIVOT|SUMMARIZE|DESCRIBE)$/.test(wordAt(items, 0));
}
