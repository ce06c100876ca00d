import { parseExpression } from 'vega';
import { objectsIn } from '../json';
import type { Node, VegaSpec } from '../vega';

const ON_NUMBERS = /^([-+*/%]|[<>]=?)$/;
const OF_NUMBERS = new RegExp(
  '^(abs|ceil|floor|round|exp|log|sqrt|pow|min|max|clamp|a?(sin|cos|tan)|inrange|time|' +
    'utc(year|quarter|month|week|date|day|dayofyear|hours|minutes|seconds|milliseconds))$',
);

/**
 * JavaScript counts null as 0, so a missing reading would pull down a mean of `datum.watts / 1000` and pass
 * `datum.watts < 5`. This has filters, calculations, conditions and a mark's expressions take it as NaN, which Vega
 * leaves out.
 */
export function keepMissing(spec: VegaSpec): void {
  for (const part of objectsIn(spec)) {
    for (const key of ['expr', 'test', 'signal']) {
      const text = part[key];
      if (typeof text === 'string' && /\bdatum[.[]/.test(text)) part[key] = written(parseExpression(text) as Node);
    }
  }
}

function written(node: Node): string {
  switch (node.type) {
    case 'Literal':
      return node.raw;
    case 'Identifier':
      return node.name;
    case 'MemberExpression':
      return written(node.object) + (node.computed ? `[${written(node.property)}]` : `.${written(node.property)}`);
    case 'UnaryExpression':
      return `(${node.operator}${(node.operator === '!' ? written : operand)(node.argument)})`;
    case 'BinaryExpression':
    case 'LogicalExpression': {
      const write = ON_NUMBERS.test(node.operator) && !isText(node) ? operand : written;
      return `(${write(node.left)} ${node.operator} ${write(node.right)})`;
    }
    case 'ConditionalExpression':
      return `(${written(node.test)} ? ${written(node.consequent)} : ${written(node.alternate)})`;
    case 'CallExpression':
      return `${node.callee.name}(${node.arguments.map(OF_NUMBERS.test(node.callee.name) ? operand : written).join(', ')})`;
    case 'ArrayExpression':
      return `[${node.elements.map(written).join(', ')}]`;
    case 'ObjectExpression':
      return `{${node.properties.map(({ key, value }) => `${written(key)}: ${written(value)}`).join(', ')}}`;
  }
}

function operand(node: Node): string {
  const text = written(node);
  const canBeNull = node.type === 'MemberExpression' || node.type === 'ConditionalExpression';
  return canBeNull ? `if(isValid(${text}), ${text}, NaN)` : text;
}

function isText(node: Node): boolean {
  if (node.type === 'Literal') return typeof node.value === 'string';
  return node.type === 'BinaryExpression' && node.operator === '+' && (isText(node.left) || isText(node.right));
}
