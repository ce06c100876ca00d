import { Document, isCollection, visit } from 'yaml';
import { statement, type Recipe } from '../../analysis/explorer/recipe';
import type { Cell } from '../file/cells';

/** A collection whose JSON is at most this long goes on one line. */
const SHORT = 100;

/** An SQL cell and a chart cell that draw a figure of the explorer. */
export function recipeCells({ title, steps, chart }: Recipe): Cell[] {
  const document = new Document({ title, ...chart }, { aliasDuplicateObjects: false });
  visit(document, (_key, node) => {
    if (!isCollection(node)) return;
    const value: unknown = node.toJSON();
    node.flow = JSON.stringify(value).length <= SHORT || (Array.isArray(value) && typeof value[0] !== 'object');
  });
  return [
    { kind: 'sql cell', text: steps.map(statement).join('\n\n') },
    { kind: 'yaml chart', text: document.toString({ lineWidth: 0, flowCollectionPadding: false }).trimEnd() },
  ];
}
