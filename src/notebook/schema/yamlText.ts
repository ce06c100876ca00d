import { Document, isCollection, isMap, isScalar, visit } from 'yaml';

/** No folding, and text with line breaks on one line, so that a value can go anywhere. */
const STYLE = { lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true, flowCollectionPadding: false };

function documentOf(value: unknown): Document {
  const document = new Document(value, { aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string' && /[\n\r]|^(---|\.\.\.|%)/.test(node.value)) node.type = 'QUOTE_DOUBLE';
    },
  });
  return document;
}

/** A value on one line, as it can stand between brackets. */
export function flowText(value: unknown): string {
  const document = documentOf([value]);
  visit(document, { Seq: (_, node) => void (node.flow = true), Map: (_, node) => void (node.flow = true) });
  return document.toString(STYLE).trim().slice(1, -1).trim();
}

/** A value as people write it: a line for each column, relationship or list of names, and blocks above those. */
export function blockText(value: unknown): string {
  const document = documentOf(value);
  const isFlat = (node: unknown): boolean => !isCollection(node) || (!isMap(node) && node.items.every(isScalar));
  visit(document, {
    Seq: (_, node) => void (node.flow = isFlat(node)),
    Map: (key, node) => void (node.flow = typeof key === 'number' && node.items.every((pair) => isFlat(pair.value))),
  });
  return document.toString(STYLE).trimEnd();
}
