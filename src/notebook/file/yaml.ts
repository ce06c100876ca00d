import { CST, Document, isAlias, isCollection, isNode, isPair, isScalar, Lexer } from 'yaml';
import { parseDocument, Parser, YAMLParseError } from 'yaml';
import { PlacedError, type Span } from '../../engine/errors';

export const MAX_YAML_CHARACTERS = 1_000_000;
const MAX_DEPTH = 100;
const MAX_ALIASES = 1000;

const TOO_LONG = `This is over ${MAX_YAML_CHARACTERS.toLocaleString('en')} characters`;
const TOO_DEEP = `This is nested over ${MAX_DEPTH} levels deep`;

export interface Yaml {
  /** Null for a text with nothing but comments. */
  value: unknown;
  /** Where the value at a path of keys is written, or the nearest one above it. */
  place(path: readonly PropertyKey[]): Span | undefined;
}

/** Reads YAML, and so JSON too. */
export function parseYaml(text: string): Yaml {
  const document = yamlDocument(text);
  const [error] = document.errors;
  if (error) throw new PlacedError(`${error.message}.`, { start: error.pos[0], end: error.pos[1] });
  const place = (path: readonly PropertyKey[]): Span | undefined => {
    const node = document.getIn(path, true);
    if (isNode(node) && node.range) return { start: node.range[0], end: node.range[1] };
    return path.length > 0 ? place(path.slice(0, -1)) : undefined;
  };
  return { value: document.toJS({ maxAliasCount: -1 }), place };
}

/** As much of a text as parses, with its errors. One that is past a limit gives that error and nothing else. */
export function yamlDocument(text: string): Document {
  try {
    refuseOutsize(text);
    // The library's own test for a repeated key takes quadratic time.
    const document = parseDocument(text, { prettyErrors: false, uniqueKeys: false });
    checkNodes(document);
    return document;
  } catch (error) {
    if (!(error instanceof YAMLParseError)) throw error;
    return Object.assign(new Document(), { errors: [error] });
  }
}

function problem(message: string, start = 0, end = start + 1): YAMLParseError {
  return new YAMLParseError([start, end], 'RESOURCE_EXHAUSTION', message);
}

/** Comes before the parse, which would run out of stack. */
function refuseOutsize(text: string): void {
  if (text.length > MAX_YAML_CHARACTERS) throw problem(`${TOO_LONG}. Put its data in a file, and load that`);
  const parser = new Parser();
  let aliases = 0;
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    // The document and the innermost value are on the stack too.
    if (parser.stack.length > MAX_DEPTH + 2) throw problem(TOO_DEEP, parser.offset - 1);
    if (CST.tokenType(lexeme) === 'alias' && ++aliases > MAX_ALIASES)
      throw problem(`This has over ${MAX_ALIASES.toLocaleString('en')} aliases`, parser.offset - 1);
  }
}

interface Extent {
  characters: number;
  depth: number;
}

/** Measures the document as it would be with its aliases written out, and finds keys that repeat. */
function checkNodes({ contents, errors }: Document): void {
  const anchored = new Map<string, Extent>();
  const measure = (node: unknown): Extent => {
    const extent = { characters: isScalar(node) ? (node.source?.length ?? 0) : 0, depth: 0 };
    if (!isNode(node)) return extent;
    const [start, end] = node.range ?? [];
    if (isAlias(node)) {
      if (!anchored.has(node.source)) errors.push(problem(`No anchor &${node.source} comes before this`, start, end));
      return anchored.get(node.source) ?? extent;
    }
    // An alias within the value that it names would never end.
    if (node.anchor) anchored.set(node.anchor, { characters: 0, depth: Infinity });
    const keys = new Set<unknown>();
    for (const item of isCollection(node) ? node.items : []) {
      if (isPair(item) && isScalar(item.key) && keys.size === keys.add(item.key.value).size)
        errors.push(problem('Map keys must be unique', item.key.range?.[0]));
      for (const inner of (isPair(item) ? [item.key, item.value] : [item]).map(measure)) {
        extent.characters += Math.max(1, inner.characters);
        extent.depth = Math.max(extent.depth, inner.depth + 1);
      }
    }
    if (extent.depth > MAX_DEPTH) throw problem(`${TOO_DEEP}, or an alias is inside its own anchor`, start);
    if (extent.characters > MAX_YAML_CHARACTERS) throw problem(`${TOO_LONG} with its aliases written out`, start);
    if (node.anchor) anchored.set(node.anchor, extent);
    return extent;
  };
  measure(contents);
}
