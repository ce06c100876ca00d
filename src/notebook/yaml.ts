import { isNode, parseDocument } from 'yaml';
import { PlacedError, type Span } from '../engine/errors';

export interface Yaml {
  /** Null for a text with nothing but comments. */
  value: unknown;
  /** Where the value at a path of keys is written, or the nearest one above it. */
  place(path: readonly PropertyKey[]): Span | undefined;
}

/** Reads YAML, and so JSON too. */
export function parseYaml(text: string): Yaml {
  const document = parseDocument(text, { prettyErrors: false });
  const [error] = document.errors;
  if (error) throw new PlacedError(`${error.message}.`, { start: error.pos[0], end: error.pos[1] });
  const place = (path: readonly PropertyKey[]): Span | undefined => {
    const node = document.getIn(path, true);
    if (isNode(node) && node.range) return { start: node.range[0], end: node.range[1] };
    return path.length > 0 ? place(path.slice(0, -1)) : undefined;
  };
  return { value: document.toJS(), place };
}
