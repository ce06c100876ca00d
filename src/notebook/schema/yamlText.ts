import { Document, isCollection, isMap, isScalar, visit } from 'yaml';

/** Nothing is folded, so that a value can go anywhere. */
const STYLE = { lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false };

/** Whether text of several lines, such as a query, can stand under a `|` at any depth. */
export function isLiteral(value: unknown): value is string {
  return typeof value === 'string' && value.includes('\n') && /^\S([^\p{Cc}]|\n)*\S\n?$/u.test(value);
}

/** A value on one line, as it can stand between brackets. */
export function flowText(value: unknown): string {
  const document = new Document([value], { aliasDuplicateObjects: false });
  visit(document, {
    Collection: (_, node) => void (node.flow = true),
    Scalar: (_, node) => void (node.type = styleOf(node.value)),
  });
  return document.toString(STYLE).trim().slice(1, -1).trim();
}

/** A value as people write it: a line for each column, relationship or list of names, and blocks above those. */
export function blockText(value: unknown): string {
  const document = new Document(value, { aliasDuplicateObjects: false });
  const isFlat = (node: unknown): boolean =>
    isCollection(node) ? !isMap(node) && node.items.every(isScalar) : !(isScalar(node) && isLiteral(node.value));
  visit(document, {
    Seq: (_, node) => void (node.flow = isFlat(node)),
    Map: (key, node) => void (node.flow = typeof key === 'number' && node.items.every((pair) => isFlat(pair.value))),
    Scalar: (key, node) =>
      void (node.type = key === 'value' && isLiteral(node.value) ? 'BLOCK_LITERAL' : styleOf(node.value)),
  });
  return document.toString(STYLE).trimEnd();
}

function styleOf(value: unknown): 'QUOTE_DOUBLE' | undefined {
  return typeof value === 'string' && /[\n\r]|^(---|\.\.\.|%)/.test(value) ? 'QUOTE_DOUBLE' : undefined;
}
