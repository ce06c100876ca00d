import { isMap, isScalar } from 'yaml';
import type { Span } from '../../../engine/errors';
import { yamlDocument } from '../../file/yaml';

/** A key of a map, and the keys under it. */
export interface Entry {
  name: string;
  span: Span;
  /** The value as it is written. */
  source: string;
  entries: Entry[];
}

/** The steps of a cell, as far as it parses. */
export function stepsIn(text: string): Entry[] {
  const entriesOf = (node: unknown): Entry[] =>
    (isMap(node) ? node.items : []).flatMap(({ key, value }) => {
      if (!isScalar(key) || !key.range) return [];
      const [from, to] = (value as { range?: number[] } | null)?.range ?? [0, 0];
      const span = { start: key.range[0], end: key.range[1] };
      return { name: String(key.value), span, source: text.slice(from, to).trim(), entries: entriesOf(value) };
    });
  return entriesOf(yamlDocument(text).contents);
}
