import type { ExploreOptions } from '../../analysis/explorer/view';
import type { Cluster } from '../../analysis/export/spark/cluster';
import { RULES, SPLITS, type JoinOptions } from '../../analysis/join/options';
import type { HpcPackOptions } from '../../traces/hpcPack/tables';
import type { LoadOptions } from '../../traces/load';
import type { SchedulingOptions } from '../../traces/monitors/tables';
import { LOAD_OPTIONS, PER_PATH } from './loadReaders';
import {
  amount,
  instant,
  isMap,
  listOf,
  oneOf,
  OptionError,
  readOptions,
  refuse,
  text,
  type Read,
  type Reader,
} from './readers';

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

export const OPTIONS = {
  load: LOAD_OPTIONS,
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
