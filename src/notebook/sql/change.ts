import type { Span } from '../../engine/errors';
import type { Token } from '../../engine/statements';
import { Cursor, endOf } from './tokens';

/** The head of a statement that makes, alters or drops something. The span is that of its name. */
export interface Change extends Span {
  verb: string;
  /** Such as TABLE, VIEW or MACRO. */
  noun: string;
  /** The name, part by part. */
  path: string[];
  replaces: boolean;
  isTemporary: boolean;
  /** Whether it says IF EXISTS or IF NOT EXISTS. */
  isConditional: boolean;
  /** What follows the name. */
  rest: Token[];
}

export function changeOf(tokens: Token[]): Change | undefined {
  const cursor = new Cursor(tokens);
  const verb = cursor.word;
  if (!cursor.take('CREATE', 'ALTER', 'DROP', 'COMMENT ON')) return undefined;
  const replaces = cursor.take('OR REPLACE');
  const isTemporary = cursor.take('TEMP', 'TEMPORARY');
  cursor.take('UNIQUE', 'RECURSIVE');
  const noun = cursor.next();
  if (noun === 'MACRO' || noun === 'FUNCTION') cursor.take('TABLE');
  const isConditional = cursor.take('IF EXISTS', 'IF NOT EXISTS');
  const first = tokens[cursor.at];
  if (!first || first.kind === 'symbol') return undefined;
  const path = cursor.name();
  const end = endOf(tokens[cursor.at - 1] ?? first);
  return { verb, noun, path, start: first.start, end, replaces, isTemporary, isConditional, rest: cursor.rest };
}

export function makesTable({ verb, noun }: Change): boolean {
  return verb === 'CREATE' && (noun === 'TABLE' || noun === 'VIEW');
}

export function makesMacro({ verb, noun }: Change): boolean {
  return verb === 'CREATE' && (noun === 'MACRO' || noun === 'FUNCTION');
}
