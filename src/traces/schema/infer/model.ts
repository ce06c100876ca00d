import { identifier, isNumeric } from '../../../engine/sql';
import type { ColumnSchema, ModelSchema, Relationship, TableSchema } from '../types';
import { namesNode, namesTime, roleOf, says, WHEN, words } from './words';

const COUNT = '(n|num|alloc|total)?_?';
const AMOUNTS = {
  cores: `${COUNT}(cores|cpus|procs|processors|threads)|(cpu|core)_(count|num)`,
  gpus: `${COUNT}gpus|gpu_count`,
};
const LABELS = {
  state: '(job_)?(state|status|outcome|result)',
  user: '(user|owner)(_?(name|id))?|uid',
  account: 'account|project',
  partition: 'partition|queue',
};

/** The likely mapping of some tables. The metrics of the one that is taken for samples are given their roles. */
export function inferModel(tables: TableSchema[], relationships: Relationship[]): ModelSchema {
  const model: ModelSchema = {};
  const linksTo = (table: TableSchema): Relationship[] =>
    relationships.filter(({ to, columns }) => to === table.name && columns.length === 1);
  const [jobs] = tables
    .filter((table) => jobId(table) && (time(table, 'start_time') ?? time(table, 'submit_time')))
    .sort((a, b) => linksTo(b).length - linksTo(a).length);

  if (jobs) {
    const times = { start_time: time(jobs, 'start_time'), end_time: time(jobs, 'end_time') };
    model.jobs = {
      from: jobs.name,
      job_id: jobId(jobs) ?? '',
      submit_time: time(jobs, 'submit_time'),
      ...times,
      ...named(jobs.columns, LABELS),
      ...named(jobs.columns.filter(isNumeric), { node_count: `${COUNT}nodes|node_count`, ...AMOUNTS }),
    };
    for (const { from, columns } of jobs.key?.[0] === model.jobs.job_id ? linksTo(jobs) : []) {
      const table = tables.find(({ name }) => name === from);
      if (table) model.allocations ??= allocations(table, columns[0] ?? '', jobs, times);
    }
    const texts = jobs.columns.filter(({ type }) => type.startsWith('VARCHAR'));
    const { hosts } = named(texts, { hosts: '(node|host|machine)(s|_?list)' });
    if (!model.allocations) model.jobs.host_list = hosts ?? nodeOf(jobs);
  }

  const rest = tables.filter((table) => table !== jobs && !time(table, 'end_time'));
  const [samples] = rest
    .filter((table) => nodeOf(table) && time(table, 'timestamp') && table.name !== model.allocations?.from)
    .sort((a, b) => b.columns.filter(roleOf).length - a.columns.filter(roleOf).length);
  if (samples) {
    model.samples = { from: samples.name, node: nodeOf(samples) ?? '', timestamp: time(samples, 'timestamp') ?? '' };
    for (const column of samples.columns) {
      const role = roleOf(column);
      if (role && !samples.columns.some((other) => other.role === role)) column.role = role;
    }
  }
  for (const { name, key: [node = '', more] = [], columns } of rest) {
    if (!more && (namesNode(node) || (node && says(name, 'nodes|hosts|machines'))) && name !== samples?.name)
      model.nodes ??= { from: name, node, ...named(columns.filter(isNumeric), AMOUNTS) };
  }
  return model;
}

/** A table that places jobs on nodes, for a period of its own or for that of the job. */
function allocations(
  table: TableSchema,
  job: string,
  jobs: TableSchema,
  period: { start_time?: string; end_time?: string },
): ModelSchema['allocations'] {
  const node = nodeOf(table);
  if (!node) return undefined;
  const fields = { job, node, ...named(table.columns.filter(isNumeric), AMOUNTS) };
  const start_time = time(table, 'start_time');
  if (start_time) return { from: table.name, ...fields, start_time, end_time: time(table, 'end_time') };
  if (time(table, 'timestamp') || !period.start_time || !period.end_time) return undefined;
  const times = [period.start_time, period.end_time].map((name) => `j.${identifier(name)}`).join(', ');
  const on = `a.${identifier(job)} = j.${identifier(jobs.key?.[0] ?? '')}`;
  const from = `SELECT a.*, ${times} FROM ${identifier(table.name)} a LEFT JOIN ${identifier(jobs.name)} j ON ${on}`;
  return { from, ...fields, start_time: period.start_time, end_time: period.end_time };
}

function jobId({ columns, key }: TableSchema): string | undefined {
  return key?.length === 1 ? key[0] : named(columns, { id: '(job|run)(_?(id|name|number))?|id' }).id;
}

function nodeOf({ columns }: TableSchema): string | undefined {
  return columns.find(({ name }) => namesNode(name))?.name;
}

function time({ columns }: TableSchema, field: keyof typeof WHEN): string | undefined {
  const times = columns.filter((each) => each.type === 'TIMESTAMP' || (isNumeric(each) && namesTime(each.name)));
  const stamps = times.filter(({ type }) => type === 'TIMESTAMP');
  const found = [...stamps, ...times].find(({ name }) => says(name, WHEN[field]));
  return (field === 'timestamp' && stamps.length === 1 ? stamps[0] : found)?.name;
}

/** For each field, the first column whose whole name fits its pattern. */
function named<Field extends string>(
  columns: ColumnSchema[],
  patterns: Record<Field, string>,
): Partial<Record<Field, string>> {
  const find = (pattern: string): unknown =>
    columns.find(({ name }) => new RegExp(`^(${pattern})$`).test(words(name)))?.name;
  const found = Object.entries<string>(patterns).map(([field, pattern]) => [field, find(pattern)]);
  return Object.fromEntries(found) as Partial<Record<Field, string>>;
}
