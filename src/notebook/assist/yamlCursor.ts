import { isMap, isPair, isScalar, isSeq, visit, type Document, type Scalar } from 'yaml';
import type { Span } from '../../engine/errors';
import { yamlDocument } from '../file/yaml';
import { CURSOR } from './sql/complete';
import type { Suggestion } from './types';

/** A key or value of some YAML or JSON, and the way to it. */
export interface Spot extends Span {
  /** The keys and indexes down to the value, or to the map that the key is in. */
  path: (string | number)[];
  isKey: boolean;
  /** Whether it is an item of a list, which could still become a key. */
  isItem: boolean;
  isQuoted: boolean;
  /** Whether a colon follows already. */
  hasColon: boolean;
  text: string;
  /** The other keys of a key's map. */
  siblings: string[];
  document: Document;
}

/** The key or value at an offset. Its span leaves out quotes. */
export function spotAt(text: string, offset: number): Spot | undefined {
  const document = yamlDocument(text);
  let spot: Spot | undefined;
  visit(document, {
    Scalar(role, node, ancestors) {
      const [start = 0, end = 0] = node.range ?? [];
      if (offset < start || offset > end || start === end) return;
      const chain = [...ancestors, node];
      const path = chain.flatMap((each, index): (string | number)[] => {
        if (isSeq(each)) return [each.items.indexOf(chain[index + 1])];
        return isPair(each) && each.key !== node ? [String(each.key)] : [];
      });
      const map = ancestors.at(-2);
      const keys = role === 'key' && isMap(map) ? map.items.map(({ key }) => key).filter((key) => key !== node) : [];
      const quotes = isQuoted(node) ? 1 : 0;
      spot = {
        start: start + quotes,
        end: text[end - 1] === text[start] && end > start + 1 ? end - quotes : end,
        path,
        isKey: role === 'key',
        isItem: typeof role === 'number',
        isQuoted: quotes > 0,
        hasColon: /^\s*:/.test(text.slice(end)),
        text: String(node.value),
        siblings: keys.map(String),
        document,
      };
    },
  });
  return spot;
}

function isQuoted(node: Scalar): boolean {
  return isScalar(node) && !!node.type?.startsWith('QUOTE');
}

/** The key or value that is being typed at an offset, even if none of it is there yet. */
export function typingAt(text: string, offset: number): Spot | undefined {
  const [before, after] = [text.slice(0, offset), text.slice(offset)];
  const [rest = ''] = /^[\w$]*/.exec(after) ?? [];
  const isAlone =
    /^[ \t]*[\w$]*$/.test(before.slice(before.lastIndexOf('\n') + 1)) && /^[\w$]*[ \t]*(\r?\n|$)/.test(after);
  const marked = (colon: string): Spot | undefined => {
    const spot = spotAt(`${before}${CURSOR}${rest}${colon}${after.slice(rest.length)}`, offset + 1);
    return spot && { ...spot, end: spot.end - CURSOR.length, text: spot.text.replace(CURSOR, '') };
  };
  const plain = marked('');
  // A word alone on a line would run on into its neighbours, and is far likelier a key, unless it is in a query.
  const key = isAlone && plain?.path.at(-1) !== 'query' ? marked(': ') : undefined;
  return key?.isKey ? { ...key, hasColon: false } : plain;
}

/** Suggestions of keys and values, written so that they fit the spot. */
export function fitted(items: Suggestion[], spot: Spot, isJson: boolean): Suggestion[] {
  return items
    .filter(({ kind, label }) => kind !== 'option' || !spot.siblings.includes(label))
    .map((item) => {
      const text = item.insert ?? item.label;
      if (spot.isQuoted) return { ...item, insert: JSON.stringify(text).slice(1, -1), continues: false };
      const isLiteral = item.kind === 'keyword';
      const isPlain = !isJson && /^[\w$./][\w$./:+-]*(?<!:)$/.test(text) && !/^([\d.]+|null|true|false)$/i.test(text);
      const written = isLiteral || isPlain ? text : JSON.stringify(text);
      const opensValue = item.kind === 'option' && !spot.hasColon;
      return {
        ...item,
        insert: opensValue ? `${written}: ` : written,
        continues: opensValue && item.continues !== false,
      };
    });
}
