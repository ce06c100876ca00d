import { isDeepStrictEqual } from 'node:util';
import { parseExpression } from 'vega';
import { literal } from '../../engine/sql';
import type { Node, Signal } from '../vega';
import { column, double, number, timestampOf, timeValue, Untranslatable, valid } from './relation';
import type { Relation, Value } from './relation';

const NULL: Value = { kind: 'number', sql: 'NULL' };
const CONSTANTS = new Map(Object.entries({ PI: Math.PI, E: Math.E, LN2: Math.LN2, LN10: Math.LN10, NaN }));

/** Functions of numbers, with `#0`, `#1` for their arguments. */
const MATH: Record<string, string> = {
  abs: 'abs(#0)',
  ceil: 'ceil(#0)',
  floor: 'floor(#0)',
  round: 'floor(#0 + 0.5)',
  exp: 'exp(#0)',
  log: 'ln(#0)',
  sqrt: 'sqrt(#0)',
  pow: 'pow(#0, #1)',
};

/** Parts of a TIMESTAMP `#`, counted as JavaScript counts them. */
export const TIME_PARTS: Record<string, string> = {
  year: 'year(#)',
  quarter: '(quarter(#) - 1)',
  month: '(month(#) - 1)',
  date: 'day(#)',
  day: 'dayofweek(#)',
  dayofyear: 'dayofyear(#)',
  week: '((dayofyear(#) + 6 - dayofweek(#)) // 7)',
  hours: 'hour(#)',
  minutes: 'minute(#)',
  seconds: 'second(#)',
  milliseconds: '(millisecond(#) % 1000)',
};

/** A TIMESTAMP from whole numbers, which carry over as in `Date.UTC`. */
export function utcDate(parts: (string | undefined)[]): string {
  const [year, month = '0', day = '1', hours = '0', minutes = '0', seconds = '0', milliseconds = '0'] = parts;
  const first = `make_date(${year} + ${month} // 12, ${month} % 12 + 1, 1)`;
  const rest = `((((${day} - 1)::BIGINT * 24 + ${hours}) * 60 + ${minutes}) * 60 + ${seconds}) * 1000 + ${milliseconds}`;
  return `epoch_ms(epoch_ms(${first}) + ${rest})`;
}

/** Translates Vega's expressions, by JavaScript's rules for null and NaN. */
export class Expressions {
  constructor(
    private readonly relation: Relation,
    private readonly signals: Signal[],
  ) {}

  value(expression: string): Value {
    return this.of(parseExpression(expression) as Node);
  }

  condition(expression: string): string {
    return this.test(parseExpression(expression) as Node);
  }

  private test(node: Node): string {
    if (node.type === 'LogicalExpression') {
      return `(${this.test(node.left)} ${node.operator === '&&' ? 'AND' : 'OR'} ${this.test(node.right)})`;
    }
    const value = this.of(node);
    return `coalesce(${value.kind === 'boolean' ? value.sql : `${valid(value)} <> ${value.kind === 'text' ? "''" : 0}`}, false)`;
  }

  private of(node: Node): Value {
    switch (node.type) {
      case 'Literal':
        return constant(node.value);
      case 'Identifier':
        return this.named(node.name);
      case 'MemberExpression': {
        const { object, property, computed } = node;
        const name = property.type === 'Literal' ? property.value : !computed && 'name' in property && property.name;
        if (!('name' in object) || object.name !== 'datum' || typeof name !== 'string') break;
        return column(this.relation, name);
      }
      case 'UnaryExpression':
        if (node.operator === '!') return boolean(`NOT ${this.test(node.argument)}`);
        return node.operator === '~' ? unknown('~') : number(`(${node.operator}${numeric(this.of(node.argument))})`);
      case 'BinaryExpression':
        return this.binary(node.operator, node.left, node.right);
      case 'LogicalExpression':
        return node.operator === '&&'
          ? this.choose(node.left, node.right, node.left)
          : this.choose(node.left, node.left, node.right);
      case 'ConditionalExpression':
        return this.choose(node.test, node.consequent, node.alternate);
      case 'CallExpression':
        return this.call(node.callee.name, node.arguments);
    }
    return unknown('an array or object in an expression');
  }

  private named(name: string): Value {
    const signal = this.signals.find((candidate) => candidate.name === name);
    // One with any other key can change while the chart is shown.
    if (signal && Object.keys(signal).sort().join() === 'name,value') return constant(signal.value);
    return CONSTANTS.has(name) ? constant(CONSTANTS.get(name)) : unknown(`the parameter ${name}`);
  }

  private choose(test: Node, ...branches: [Node, Node]): Value {
    const [yes, no] = branches.map((branch) => this.of(branch)) as [Value, Value];
    if (marksMissing(test, ...branches)) {
      return yes.kind === 'text' ? yes : { ...yes, ...orNaN(yes.sql), key: undefined };
    }
    if (yes.kind !== no.kind && yes !== NULL && no !== NULL) unknown('a choice between values of different types');
    const sql = `CASE WHEN ${this.test(test)} THEN ${yes.sql} ELSE ${no.sql} END`;
    return { sql, kind: (yes === NULL ? no : yes).kind, calculated: yes.calculated || no.calculated };
  }

  private binary(operator: string, ...operands: [Node, Node]): Value {
    const [a, b] = operands.map((operand) => this.of(operand)) as [Value, Value];
    if (/^[=!]==?$/.test(operator)) return boolean(`${operator.startsWith('!') ? 'NOT ' : ''}${equal(a, b)}`);
    if (/^[<>]=?$/.test(operator)) return compare(a, operator, b);
    if (operator === '+' && a.kind === 'text' && b.kind === 'text') {
      return { kind: 'text', sql: `(coalesce(${a.sql}, 'null') || coalesce(${b.sql}, 'null'))` };
    }
    return '+-*/%'.includes(operator) ? number(`(${numeric(a)} ${operator} ${numeric(b)})`) : unknown(operator);
  }

  private call(name: string, nodes: Node[]): Value {
    const [first, second] = nodes;
    if (name === 'if' && nodes.length === 3) return this.choose(...(nodes as [Node, Node, Node]));
    if (name === 'indexof' && first?.type === 'ArrayExpression' && second) {
      const cases = first.elements.map((item, i) => `WHEN ${equal(this.of(item), this.of(second))} THEN ${i}`);
      return number(`(CASE WHEN false THEN 0 ${cases.join(' ')} ELSE -1 END)::DOUBLE`);
    }
    if (name === 'inrange' && first && second?.type === 'ArrayExpression' && nodes.length === 2) {
      const ends = second.elements.map((end) => numeric(this.of(end))).join(', ');
      return boolean(`${numeric(this.of(first))} BETWEEN least(${ends}) AND greatest(${ends})`);
    }
    if (name.startsWith('vlSelection')) unknown('a filter by a selection');
    const values = nodes.map((node) => this.of(node));
    return (values[0] && ofValues(name, values[0], values)) ?? unknown(`the function ${name}`);
  }
}

function ofValues(name: string, value: Value, all: Value[]): Value | undefined {
  const { sql, kind } = value;
  const part = name.startsWith('utc') && TIME_PARTS[name.slice(3)];
  if (part) {
    const time = timestampOf(kind === 'number' ? value : unknown('text as a time'));
    return orNaN(`(${part.replaceAll('#', () => time)} + ${name === 'utcquarter' ? 1 : 0})`);
  }
  if (Object.hasOwn(MATH, name)) {
    return number((MATH[name] as string).replace(/#(\d)/g, (_, i: string) => numeric(all[Number(i)] ?? NULL)));
  }
  switch (name) {
    case 'min':
    case 'max': {
      const list = all.map(numeric).join(', ');
      // DuckDB takes NaN for the greatest number, and JavaScript lets it win either way.
      const greatest = `greatest(${list})`;
      return number(name === 'max' ? greatest : `if(isnan(${greatest}), ${greatest}, least(${list}))`);
    }
    case 'utc': {
      const time = timeValue(utcDate(all.map((item) => `try_cast(trunc(${numeric(item)}) AS INTEGER)`)));
      return { ...time, ...orNaN(time.sql) };
    }
    case 'time':
      return number(numeric(value));
    case 'isValid':
      return boolean(`${kind === 'number' ? valid(value) : sql} IS NOT NULL`);
    case 'isFinite':
      return kind === 'number' ? boolean(`coalesce(isfinite(${sql}), false)`) : undefined;
    case 'isDate':
      return boolean('false');
    case 'toDate':
    case 'toNumber':
      return kind === 'number' ? value : undefined;
    case 'toBoolean':
      return kind === 'boolean' ? value : undefined;
    case 'toString':
      return kind === 'text' ? { kind, sql: valid(value) } : undefined;
  }
  return undefined;
}

/** Whether a choice is `if(isValid(x), x, NaN)`, as `keepMissing` writes it. */
function marksMissing(test: Node, yes: Node, no: Node): boolean {
  const isValidity = test.type === 'CallExpression' && test.callee.name === 'isValid';
  return isValidity && isDeepStrictEqual(test.arguments, [yes]) && no.type === 'Identifier' && no.name === 'NaN';
}

function orNaN(sql: string): Value {
  return number(`coalesce(${sql}::DOUBLE, ${double(NaN)})`);
}

function constant(value: unknown): Value {
  if (typeof value === 'number') return { kind: 'number', sql: double(value), calculated: Number.isNaN(value) };
  if (typeof value === 'string') return { kind: 'text', sql: literal(value) };
  if (typeof value === 'boolean') return boolean(String(value));
  return value === null ? NULL : unknown('a constant that is no number or text');
}

function boolean(sql: string): Value {
  return { kind: 'boolean', sql: `(${sql})` };
}

function numeric({ kind, sql }: Value): string {
  return kind === 'text' ? unknown('text as a number') : `coalesce(${sql}::DOUBLE, 0)`;
}

function equal(a: Value, b: Value): string {
  if (a.kind !== b.kind && a !== NULL && b !== NULL) unknown('a comparison of different types');
  return `(${[`${a.sql} IS NOT DISTINCT FROM ${b.sql}`, ...notNaN(a, b)].join(' AND ')})`;
}

function compare(a: Value, operator: string, b: Value): Value {
  if (a.kind === 'text' && b.kind === 'text') return boolean(`coalesce(${a.sql} ${operator} ${b.sql}, false)`);
  return boolean([`${numeric(a)} ${operator} ${numeric(b)}`, ...notNaN(a, b)].join(' AND '));
}

function notNaN(...values: Value[]): string[] {
  return values.filter((value) => value.calculated).map((value) => `NOT isnan(${numeric(value)})`);
}

function unknown(what: string): never {
  throw new Untranslatable(what);
}
