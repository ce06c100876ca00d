import { mapValues } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import { isDay, isMap, OptionError } from './readers';

type Scalar = string | number | boolean | null;
export type Value = Scalar | Scalar[];

const asNumber = (test: (number: number) => boolean) => (text: string) =>
  text.trim() && test(Number(text)) ? Number(text) : undefined;

const asTime = (pattern: RegExp) => (text: string) =>
  pattern.test(text) && isDay(text.slice(0, 10)) ? text : undefined;

/** `read` gives nothing for text that is not of the type. */
export const TYPES = {
  text: { sql: 'VARCHAR', words: 'text', read: (text: string) => text },
  integer: { sql: 'BIGINT', words: 'a whole number', read: asNumber(Number.isSafeInteger) },
  number: { sql: 'DOUBLE', words: 'a number', read: asNumber(Number.isFinite) },
  boolean: {
    sql: 'BOOLEAN',
    words: 'true or false',
    read: (text: string) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
  },
  date: { sql: 'DATE', words: 'a date such as 2022-07-01', read: asTime(/^\d{4}-\d\d-\d\d$/) },
  timestamp: {
    sql: 'TIMESTAMP',
    words: 'a time such as 2022-07-01 13:30',
    read: asTime(/^\d{4}-\d\d-\d\d([ T]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?)?$/),
  },
};

/** A notebook's parameters. SQL reads one as `$name`, and so does a step. */
export class Parameters {
  private readonly values = new Map<string, Value>();

  constructor(
    /** From the command line; these win over the notebook's own values. */
    private readonly overrides: ReadonlyMap<string, string> = new Map(),
  ) {}

  async declare(db: Runner, declared: unknown): Promise<void> {
    if (!isMap(declared))
      throw new OptionError(['params'], 'params must list names and values, as in "params: {node: r10n1}".');
    for (const [name, given] of Object.entries(declared))
      await db.define(`SET VARIABLE ${identifier(name)} = ${this.set(name, given).sql}`);
  }

  /** Takes a parameter as the notebook gives it: a value, or a map of its type and default. */
  set(name: string, given: unknown): { value: Value; sql: string } {
    const at = ['params', name];
    if (!/^[a-z_]\w*$/i.test(name))
      throw new OptionError(at, `"${name}" is not a name. Use letters, digits and underscores.`);
    const { type, default: usual = null, ...others } = isMap(given) ? given : { default: given };
    const [stray] = Object.keys(others);
    if (stray) throw new OptionError([...at, stray], `There is no option "${stray}". The options are: type, default.`);
    if (!isValue(usual)) throw new OptionError(at, `${name} must be text, a number, true, false or a list of those.`);
    const override = this.overrides.get(name);
    const { value, sql } = type === undefined ? untyped(name, usual, override) : typed(name, type, usual, override);
    this.values.set(name, value);
    return { value, sql };
  }

  forget(name: string): void {
    this.values.delete(name);
  }

  /** Options with each `$name` value, and each `${name}` within text, replaced by the parameter. */
  substitute(options: unknown, at: (string | number)[]): unknown {
    if (Array.isArray(options)) return options.flatMap((item, index) => this.substitute(item, [...at, index]));
    if (isMap(options)) return mapValues(options, (item, key) => this.substitute(item, [...at, key]));
    if (typeof options !== 'string') return options;
    const lookUp = (name: string): Value => {
      const value = this.values.get(name);
      if (value === undefined)
        throw new OptionError(at, `There is no parameter ${name}. Give it in a params step above.`);
      return value;
    };
    const [, whole] = /^\$(\w+)$/.exec(options) ?? [];
    return whole ? lookUp(whole) : options.replace(/\$\{(\w+)\}/g, (_, name: string) => String(lookUp(name) ?? ''));
  }
}

function isValue(value: unknown): value is Value {
  return [value].flat().every((item) => item === null || typeof item !== 'object');
}

/** Text from the command line takes the type of the value that it replaces. */
function untyped(name: string, usual: Value, override: string | undefined): { value: Value; sql: string } {
  const [like] = [usual].flat();
  const type = typeof like === 'number' ? 'number' : typeof like === 'boolean' ? 'boolean' : 'text';
  const value = override === undefined ? usual : convert(name, type, Array.isArray(usual) ? items(override) : override);
  return { value, sql: toSql(value) };
}

function typed(
  name: string,
  declared: unknown,
  usual: Value,
  override: string | undefined,
): { value: Value; sql: string } {
  const [, list, word = ''] = /^(list of )?(\w+)$/.exec(typeof declared === 'string' ? declared : '') ?? [];
  if (!Object.hasOwn(TYPES, word)) {
    const words = Object.keys(TYPES).join(', ');
    throw new OptionError(['params', name, 'type'], `type must be one of ${words}, or such as "list of text".`);
  }
  const type = word as keyof typeof TYPES;
  if (!list && Array.isArray(usual))
    throw new OptionError(['params', name], `${name} has a list as its default. Give it "type: list of ${type}".`);
  const given =
    override === undefined ? (list && usual !== null ? [usual].flat() : usual) : list ? items(override) : override;
  const value = convert(name, type, given);
  return { value, sql: `CAST(${toSql(value)} AS ${TYPES[type].sql}${list ? '[]' : ''})` };
}

function items(text: string): string[] {
  return text ? text.split(',') : [];
}

function convert(name: string, type: keyof typeof TYPES, given: Value): Value {
  if (Array.isArray(given)) return given.map((item) => convert(name, type, item) as Scalar);
  const { words, read } = TYPES[type];
  const value = given === null ? null : read(String(given));
  if (value !== undefined) return value;
  throw new OptionError(['params', name], `The parameter ${name} is ${words}, and "${given}" is not one.`);
}

function toSql(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(toSql).join(', ')}]`;
  if (typeof value === 'number') return `'${value}'::${Number.isSafeInteger(value) ? 'BIGINT' : 'DOUBLE'}`;
  return typeof value === 'string' ? literal(value) : String(value);
}
