import type { HpcPackOptions } from '../../traces/hpcPack/tables';
import type { LoadOptions } from '../../traces/load';
import { HOST_STATES, type SchedulingOptions } from '../../traces/monitors/tables';
import { COMBINERS } from '../../traces/prometheus/options';
import { ROLE_NAMES, type GivenRole } from '../../traces/roles';
import {
  amount,
  instant,
  isMap,
  listOf,
  mapOf,
  names,
  oneOf,
  pairsOf,
  readOptions,
  refuse,
  text,
  type Path,
  type Reader,
} from './readers';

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

/** The options that can differ from path to path. */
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
const roles: Reader<GivenRole[]> = (value, path) =>
  pairsOf(value, path).flatMap(([name, metrics]) => {
    const role = oneOf(...ROLE_NAMES)(name, path);
    return listOf(text)(metrics, [...path, role]).map((words) => {
      const [metric = '', unit] = words.split(/ in (?=\S+$)/);
      return { role, metric, unit };
    });
  });

export const LOAD_OPTIONS = {
  paths: listOf(onePath),
  ...PER_PATH,
  power: text,
  roles,
  schema: text,
  watts,
  repeats: oneOf('drop', 'keep'),
  slowdown_bound: amount,
  core_prices: prices,
};
