import type { Runner } from '../engine/runner';
import { identifier, literal } from '../engine/sql';
import { isMap, OptionError } from './steps/options';

type Scalar = string | number | boolean | null;
type Value = Scalar | Scalar[];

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
    for (const [name, given] of Object.entries(declared)) {
      const at = ['params', name];
      if (!/^[a-z_]\w*$/i.test(name))
        throw new OptionError(at, `"${name}" is not a name. Use letters, digits and underscores.`);
      if (!isValue(given)) throw new OptionError(at, `${name} must be text, a number, true, false or a list of those.`);
      const override = this.overrides.get(name);
      const value = override === undefined ? given : convert(name, override, given);
      await db.define(`SET VARIABLE ${identifier(name)} = ${toSql(value)}`);
      this.values.set(name, value);
    }
  }

  /** Options with each `$name` value, and each `${name}` within text, replaced by the parameter. */
  substitute(options: unknown, at: (string | number)[]): unknown {
    if (Array.isArray(options)) return options.flatMap((item, index) => this.substitute(item, [...at, index]));
    if (isMap(options)) {
      return Object.fromEntries(
        Object.entries(options).map(([key, item]) => [key, this.substitute(item, [...at, key])]),
      );
    }
    if (typeof options !== 'string') return options;
    const lookUp = (name: string): Value => {
      const value = this.values.get(name);
      if (value === undefined)
        throw new OptionError(at, `There is no parameter ${name}. Give it in a params step, and run that first.`);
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
function convert(name: string, text: string, like: Value | undefined): Value {
  if (Array.isArray(like)) return text.split(',').map((item) => convert(name, item, like[0]) as Scalar);
  if (typeof like === 'number') {
    if (text.trim() && Number.isFinite(Number(text))) return Number(text);
    throw new Error(`The parameter ${name} is a number, and "${text}" is not one.`);
  }
  if (typeof like === 'boolean') {
    if (/^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
    throw new Error(`The parameter ${name} is true or false, not "${text}".`);
  }
  return text;
}

function toSql(value: Value): string {
  if (Array.isArray(value)) return `[${value.map(toSql).join(', ')}]`;
  if (typeof value === 'number') return `'${value}'::${Number.isSafeInteger(value) ? 'BIGINT' : 'DOUBLE'}`;
  return typeof value === 'string' ? literal(value) : String(value);
}
