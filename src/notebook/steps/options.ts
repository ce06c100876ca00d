import type { ExploreOptions } from '../../analysis/explorer/view';
import type { Cluster } from '../../analysis/export/spark/cluster';
import { RULES, SPLITS, type JoinOptions } from '../../analysis/join/options';
import { parseElapsed } from '../../protocol/elapsed';
import type { HpcPackOptions } from '../../traces/hpcPack/tables';
import type { LoadOptions } from '../../traces/load';
import { HOST_STATES, type SchedulingOptions } from '../../traces/monitors/tables';
import { COMBINERS } from '../../traces/prometheus/options';
import { ROLE_NAMES, type GivenRole } from '../../traces/roles';

/** A mistake in a step's options, at a path of keys. */
export class OptionError extends Error {
  constructor(
    readonly path: (string | number)[],
    message: string,
  ) {
    super(message);
  }
}

type Path = OptionError['path'];
type Reader<T> = (value: unknown, path: Path) => T;
type Read<Readers> = { [Key in keyof Readers]?: Readers[Key] extends Reader<infer T> ? T : never };

function refuse(path: Path, expected: string, value: unknown): never {
  const name = path.findLast((key) => typeof key === 'string');
  throw new OptionError(path, `${name} must be ${expected}, not ${JSON.stringify(value ?? null)}.`);
}

const text: Reader<string> = (value, path) =>
  (typeof value === 'string' && value) || typeof value === 'number' ? String(value) : refuse(path, 'text', value);

/** The command line gives every value as text. */
const amount: Reader<number> = (value, path) => {
  const number = typeof value === 'string' && value.trim() ? Number(value) : value;
  return typeof number === 'number' && number >= 0 && number < Infinity
    ? number
    : refuse(path, 'a number, 0 or more', value);
};

/** The reader carries its choices, for completion. */
function oneOf<T extends string>(...choices: readonly T[]): Reader<T> {
  const read: Reader<T> = (value, path) =>
    choices.find((choice) => choice === value) ?? refuse(path, `one of ${choices.join(', ')}`, value);
  return Object.assign(read, { choices });
}

const listOf =
  <T>(item: Reader<T>): Reader<T[]> =>
  (value, path) =>
    Array.isArray(value) ? value.map((each, index) => item(each, [...path, index])) : [item(value, path)];

const names: Reader<string[]> = (value, path) => listOf(text)(value, path).flatMap((each) => each.split(/\s*[,|]\s*/));

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads a map of options. Any other value is the short form, and stands for the option `short`. */
function readOptions<Readers extends Record<string, Reader<unknown>>>(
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

/** A map, or as on the command line, `spark.a=1 spark.b=2`. */
const sparkProperties: Reader<Record<string, string>> = (value, path) => {
  const entries = isMap(value)
    ? Object.entries(value)
    : text(value, path)
        .split(/\s+(?=spark\.\S+=)/)
        .map((pair) => pair.split(/=(.*)/s));
  return Object.fromEntries(
    entries.map(([key = '', given]) =>
      /^spark\.[^\s=]+$/.test(key) && ['string', 'number', 'boolean'].includes(typeof given)
        ? [key, String(given)]
        : refuse(path, 'Spark properties with their values, such as spark.executor.memory=8g', value),
    ),
  );
};

const mapOf =
  <T>(item: Reader<T>): Reader<[string, T][]> =>
  (value, path) =>
    pairsOf(value, path).map(([key, given]) =>
      given === undefined
        ? refuse(path, 'pairs, as in "a: b, c: d"', value)
        : [String(key), item(given, [...path, String(key)])],
    );

/** A date and time, or seconds since 1970. */
const moment: Reader<number> = (value, path) => {
  const given = text(value, path);
  if (/^\d{9,10}$/.test(given)) return Number(given) * 1000;
  return /^\d{4}-/.test(given) ? instant(value, path) : refuse(path, 'a time such as 2022-07-01 13:30', value);
};

const wholeSeconds: Reader<number> = (value, path) => {
  const [, count, unit = ''] = /^(\d{1,6})\s*([smh]?)$/.exec(text(value, path)) ?? [];
  return Number(count) * ({ m: 60, h: 3600 }[unit] ?? 1) || refuse(path, 'a time such as 30s, 5m or 1h', value);
};

/** A map from name to PromQL, a list of metrics, or as on the command line, `name: PromQL; metric`. */
const queries: Reader<{ name?: string | undefined; query: string }[]> = (value, path) => {
  if (isMap(value)) return mapOf(text)(value, path).map(([name, query]) => ({ name, query }));
  return (Array.isArray(value) ? listOf(text)(value, path) : text(value, path).split(/;\s+/)).map((each) => {
    const [, name, query = each] = /^(\w+):\s+(.+)$/s.exec(each) ?? [];
    return { name, query };
  });
};

const counters: Reader<{ metric: string; wrap?: number | undefined }[]> = (value, path) =>
  names(value, path).map((words) => {
    const [metric = '', wrap] = words.split(' wraps at ');
    return { metric, wrap: wrap === undefined ? undefined : amount(wrap, path) };
  });

const labels: Reader<Record<string, string>> = (value, path) =>
  Object.fromEntries(
    mapOf(text)(value, path).map((pair) =>
      /^[a-z_]\w*$/i.test(pair[0]) ? pair : refuse(path, 'names of labels, with values', value),
    ),
  );

export const PER_PATH = {
  timezone: text,
  columns: names,
  node_names: (value: unknown, path: Path) => mapOf(text)(value, path).map(([host, node]) => ({ host, node })),
  from: moment,
  until: moment,
  step: wholeSeconds,
  queries,
  keep: text,
  metric: text,
  labels,
  node_label: text,
  combine: (value: unknown, path: Path) => Object.fromEntries(mapOf(oneOf(...COMBINERS))(value, path)),
  counters,
};
const onePath: Reader<LoadOptions['paths'][number]> = (value, at) => {
  const { path, ...rest } = readOptions({ path: text, ...PER_PATH }, 'path', value, at);
  return path ? { path, ...rest } : refuse(at, 'a path, or a map with one', value);
};

/** The entries of a map, which the command line gives as text, without the braces. */
function pairsOf(value: unknown, path: Path): unknown[][] {
  // A key such as host:9100 has a colon of its own.
  return isMap(value)
    ? Object.entries(value)
    : names(value, path).map((pair) => pair.split(pair.includes(': ') ? /\s*:\s+(.*)/ : /\s*:(.*)/));
}

const watts: Reader<SchedulingOptions['watts']> = (value, path) =>
  Object.fromEntries(
    pairsOf(value, path).map(([name, given]) => {
      const state = oneOf(...HOST_STATES)(name, path);
      return [state, amount(given, [...path, state])];
    }),
  );

const prices: Reader<HpcPackOptions['core_prices']> = (value, path) =>
  pairsOf(value, path).map(([pattern, price]) => [String(pattern), amount(price, [...path, String(pattern)])]);

/** A map from role to `METRIC` or `METRIC in UNIT`. */
const roles: Reader<GivenRole[]> = (value, path) => {
  return pairsOf(value, path).flatMap(([name, metrics]) => {
    const role = oneOf(...ROLE_NAMES)(name, path);
    return listOf(text)(metrics, [...path, role]).map((words) => {
      const [metric = '', unit] = words.split(/ in (?=\S+$)/);
      return { role, metric, unit };
    });
  });
};

export const OPTIONS = {
  load: {
    paths: listOf(onePath),
    ...PER_PATH,
    power: text,
    roles,
    schema: text,
    watts,
    slowdown_bound: amount,
    core_prices: prices,
  },
  join: {
    rule: oneOf('default', 'published'),
    end: oneOf('excluded', 'included'),
    jobs: oneOf('overlapping', 'inside'),
    tolerance: amount,
    split: oneOf(...SPLITS),
    node_cores: amount,
    price: amount,
    grid_factor: amount,
  },
  export: {
    to: text,
    format: text,
    engine: oneOf('duckdb', 'spark'),
    master: text,
    spark_submit: text,
    properties: sparkProperties,
    wait: amount,
  },
};

export interface ExportOptions {
  to: string;
  /** Given if the trace is to be written in another tool's format, rather than joined. */
  format?: string | undefined;
  /** Given if Spark is to do the join. */
  cluster?: Cluster;
}

/** Options from the command line, by step. They win over those in a notebook. */
export type Settings = Record<keyof typeof OPTIONS, Record<string, string>>;

function readStep<Step extends keyof Settings>(
  step: Step,
  short: keyof (typeof OPTIONS)[Step],
  value: unknown,
  settings: object,
): Read<(typeof OPTIONS)[Step]> {
  const read = (given: unknown): Read<(typeof OPTIONS)[Step]> => readOptions(OPTIONS[step], short, given, [step]);
  return { ...read(value), ...read(settings) };
}

export type LoadStep = LoadOptions & SchedulingOptions & HpcPackOptions;

export function loadOptions(value: unknown, settings = {}): LoadStep {
  const { paths, ...rest } = readStep('load', 'paths', value, settings);
  if (!paths?.length) throw new OptionError(['load'], 'load needs paths, as in "load: [jobs.txt, power.csv]".');
  const defaults = Object.fromEntries(Object.entries(rest).filter(([key]) => Object.hasOwn(PER_PATH, key)));
  return { ...rest, paths: paths.map((path) => ({ ...defaults, ...path })) };
}

export function joinOptions(value: unknown, settings = {}): JoinOptions {
  const { rule = 'default', ...rest } = readStep('join', 'rule', value, settings);
  return { ...RULES[rule], split: 'cores', ...rest };
}

/** A time on the trace's clock, in milliseconds. */
const instant: Reader<number> = (value, path) => {
  const elapsed = parseElapsed(text(value, path));
  if (elapsed !== undefined) return Math.round(elapsed);
  const [, day, clock = '00:00', zone = 'Z'] =
    /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d)?)(Z|[+-]\d\d:\d\d)?)?$/.exec(text(value, path)) ?? [];
  const time = Date.parse(`${day}T${clock}${zone}`);
  // JavaScript would read 30 February as 2 March.
  const isDay = new Date(`${day}`).toJSON()?.slice(0, 10) === day;
  return isDay && !Number.isNaN(time)
    ? time
    : refuse(path, 'a time such as 2022-07-01 or 2022-07-01 13:30, or an elapsed time such as 1d 6h', value);
};

const texts = listOf(text);
export const EXPLORE_OPTIONS = {
  metric: text,
  from: instant,
  to: instant,
  nodes: texts,
  state: texts,
  user: texts,
  partition: texts,
};

export function exploreOptions(value: unknown): ExploreOptions {
  return readOptions(EXPLORE_OPTIONS, 'metric', value, ['explore']);
}

export function exportOptions(value: unknown, settings = {}): ExportOptions {
  const { to, format, engine, ...forSpark } = readStep('export', 'to', value, settings);
  if (!to) throw new OptionError(['export'], 'export needs a folder to write, as in "export: joined.parquet".');
  const [stray] = Object.keys(forSpark);
  if (!engine && stray) throw new OptionError(['export'], `${stray} is an option for Spark. Add "engine: spark".`);
  if (engine !== 'spark') return { to, format };
  if (format) throw new OptionError(['export'], 'Spark exports only the join. Remove "engine" or "format".');
  const { master, spark_submit: submit, properties, wait } = forSpark;
  if (!master) throw new OptionError(['export'], 'engine: spark needs a master, as in "master: spark://head:7077".');
  if (wait === 0) refuse(['export', 'wait'], 'above 0', wait);
  return { to, cluster: { master, submit, properties, wait } };
}
