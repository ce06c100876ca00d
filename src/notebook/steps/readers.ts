import { parseElapsed } from '../../protocol/elapsed';

/** A mistake in a step's options, at a path of keys. */
export class OptionError extends Error {
  constructor(
    readonly path: (string | number)[],
    message: string,
  ) {
    super(message);
  }
}

export type Path = OptionError['path'];
export type Reader<T> = (value: unknown, path: Path) => T;
export type Read<Readers> = { [Key in keyof Readers]?: Readers[Key] extends Reader<infer T> ? T : never };

export function refuse(path: Path, expected: string, value: unknown): never {
  const name = path.findLast((key) => typeof key === 'string');
  throw new OptionError(path, `${name} must be ${expected}, not ${JSON.stringify(value ?? null)}.`);
}

export const text: Reader<string> = (value, path) =>
  (typeof value === 'string' && value) || typeof value === 'number' ? String(value) : refuse(path, 'text', value);

/** The command line gives every value as text. */
export const amount: Reader<number> = (value, path) => {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof number === 'number' && number >= 0 && number < Infinity
    ? number
    : refuse(path, 'a number, 0 or more', value);
};

/** The reader carries its choices, for completion. */
export function oneOf<T extends string>(...choices: readonly T[]): Reader<T> {
  const read: Reader<T> = (value, path) =>
    choices.find((choice) => choice === value) ?? refuse(path, `one of ${choices.join(', ')}`, value);
  return Object.assign(read, { choices });
}

export const listOf =
  <T>(item: Reader<T>): Reader<T[]> =>
  (value, path) =>
    Array.isArray(value) ? value.map((each, index) => item(each, [...path, index])) : [item(value, path)];

export const names: Reader<string[]> = (value, path) =>
  listOf(text)(value, path).flatMap((each) => each.split(/\s*[,|]\s*/));

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a map of options. Any other value is the short form, and stands for the option `short`. */
export function readOptions<Readers extends Record<string, Reader<unknown>>>(
  readers: Readers,
  short: keyof Readers,
  value: unknown,
  path: Path,
): Read<Readers> {
  if (value === null) return {};
  const entries = Object.entries(isMap(value) ? value : { [short]: value }).map(([key, given]) => {
    const reader = Object.hasOwn(readers, key) && readers[key];
    const at = isMap(value) ? [...path, key] : path;
    if (!reader)
      throw new OptionError(at, `There is no option "${key}". The options are: ${Object.keys(readers).join(', ')}.`);
    // An empty parameter leaves the option at its default.
    return given === null ? [] : [[key, reader(given, at)]];
  });
  return Object.fromEntries(entries.flat()) as Read<Readers>;
}

/** The entries of a map, which the command line gives as text, without the braces. */
export function pairsOf(value: unknown, path: Path): unknown[][] {
  // A key such as host:9100 has a colon of its own.
  return isMap(value)
    ? Object.entries(value)
    : names(value, path).map((pair) => pair.split(pair.includes(': ') ? /\s*:\s+(.*)/ : /\s*:(.*)/));
}

export const mapOf =
  <T>(item: Reader<T>): Reader<[string, T][]> =>
  (value, path) =>
    pairsOf(value, path).map(([key, given]) =>
      given === undefined
        ? refuse(path, 'pairs, as in "a: b, c: d"', value)
        : [String(key), item(given, [...path, String(key)])],
    );

/** JavaScript would read 30 February as 2 March. */
export function isDay(text: string): boolean {
  return new Date(text).toJSON()?.slice(0, 10) === text;
}

/** A time on the trace's clock, in milliseconds. */
export const instant: Reader<number> = (value, path) => {
  const elapsed = parseElapsed(text(value, path));
  if (elapsed !== undefined) return Math.round(elapsed);
  const [, day, clock = '00:00', zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text(value, path)) ?? [];
  const time = Date.parse(`${day}T${clock}${zone}`);
  return isDay(`${day}`) && !Number.isNaN(time)
    ? time
    : refuse(path, 'a time such as 2022-07-01 or 2022-07-01 13:30, or an elapsed time such as 1d 6h', value);
};
