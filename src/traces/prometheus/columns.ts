import { READY, type Rule } from './ready';
import { groupBy, labelText, metricOf, type Placed } from './series';

export const MOST_COLUMNS = 500;

export interface Column {
  name: string;
  rule: Rule;
  /** The series of each device of each node. Those of one device are one reading, however often it was exported. */
  parts: Placed[][];
}

const patterns = new Map(
  READY.map((rule) => [
    rule,
    Object.entries(rule.where ?? {}).map(([label, pattern]) => ({ label, pattern: new RegExp(`^(${pattern})$`) })),
  ]),
);

/** Sorts series into the columns of `samples`. */
export function planColumns(series: Placed[], notes: string[]): Column[] {
  const ruled = series.map((each) => ({ series: each, ...ruleFor(each) }));
  const columns: Column[] = [];
  for (const group of groupBy(ruled, ({ name }) => name.toLowerCase()).values()) {
    const [first] = group;
    if (!first) continue;
    const { name, rule } = first;
    const rival = group.find(
      (each) => each.rule.metric !== rule.metric && each.series.labels.__name__ && first.series.labels.__name__,
    );
    if (rival)
      throw new Error(
        `Both ${rule.metric} and ${rival.rule.metric} would be the column ${name}. Give each a name of its own.`,
      );
    const members = group.map((each) => each.series);
    const split = rule.combine ? [] : telling(members);
    const suffixOf = ({ labels }: Placed): string =>
      split.map((label) => (labels[label] ? `_${labels[label]}` : '')).join('');
    for (const [suffix, own] of groupBy(members, suffixOf)) {
      const parts = groupBy(own, ({ node, labels }) =>
        JSON.stringify([node, rule.per?.map((label) => labels[label]) ?? (rule.combine ? labelText(labels) : '')]),
      );
      columns.push({
        name: name + suffix,
        rule: split.length > 0 ? { ...rule, role: undefined } : rule,
        parts: [...parts.values()],
      });
    }
    if (split.length > 0) {
      const advice = `To make them one, give "combine: {${name}: sum}", or mean, max or min; to take some, give the option labels.`;
      if (columns.length > MOST_COLUMNS)
        throw new Error(
          `With a column of ${name} for each ${split.join(' and ')}, there would be over ${MOST_COLUMNS}. ${advice}`,
        );
      notes.push(
        `A node has several series of ${name}, so there is a column for each ${split.join(' and ')}. ${advice}`,
      );
    }
  }
  if (columns.length > MOST_COLUMNS) throw new Error(`There are over ${MOST_COLUMNS} metrics. Load fewer at a time.`);
  const rank = ({ rule }: Column): number =>
    READY.findIndex(({ metric, column }) => metric === rule.metric && column === rule.column) >>> 0;
  return columns.sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name, 'en', { numeric: true }));
}

function ruleFor(series: Placed): { name: string; rule: Rule } {
  const { labels, alias, input } = series;
  const metric = metricOf(series);
  let rule = labels.__name__
    ? (READY.find(
        (each) =>
          each.metric === metric &&
          patterns.get(each)?.every(({ label, pattern }) => pattern.test(labels[label] ?? '')),
      ) ?? unknown(metric))
    : computed(metric);

  const counter = input.options?.counters?.find((each) => each.metric === metric || each.metric === alias);
  if (counter) {
    const wraps = counter.wrap ? { wraps: [counter.wrap], fastest: undefined } : {};
    rule = { ...(rule.counter ? rule : counting(metric)), counter: { ...rule.counter, ...wraps } };
  }
  const name = alias ?? rule.column ?? metric;
  const combine = Object.entries(input.options?.combine ?? {}).find(([key]) => key === name || key === metric)?.[1];
  return { name, rule: combine ? { ...rule, combine, per: undefined } : rule };
}

/** PromQL drops the name of a metric that it computes with, so what has none is no counter any more. */
function computed(name: string): Rule {
  const ready = READY.find((each) => (each.column ?? each.metric) === name);
  return ready ? { ...ready, counter: undefined, combine: undefined, per: undefined } : { metric: name };
}

function unknown(metric: string): Rule {
  return metric.endsWith('_total') ? counting(metric) : { metric };
}

function counting(metric: string): Rule {
  const stem = metric.replace(/_total$/, '');
  return stem.endsWith('_joules')
    ? { metric, column: stem.replace(/joules$/, 'watts'), unit: 'W', counter: {} }
    : { metric, column: `${stem}_per_second`, counter: {} };
}

/**
 * The labels that tell apart series which one node has at the same time. Series that differ in `instance` alone
 * may be different machines, and no column would keep them apart, so they are left to disagree.
 */
function telling(series: Placed[]): string[] {
  const names = new Set<string>();
  for (const ofNode of groupBy(series, ({ node }) => node).values()) {
    let latest: Placed | undefined;
    for (const each of ofNode.sort((a, b) => a.first - b.first)) {
      if (latest && each.first <= latest.last)
        for (const name of Object.keys({ ...each.labels, ...latest.labels }))
          if (each.labels[name] !== latest.labels[name]) names.add(name);
      if (!latest || each.last > latest.last) latest = each;
    }
  }
  return [...names].filter((name) => name !== 'instance' && name !== '__name__').sort();
}
