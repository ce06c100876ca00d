import { partition } from 'es-toolkit';
import { isIP } from 'node:net';
import { hostOf, type NodeNames } from '../model/nodeNames';
import { groupBy, type Labels } from '../prometheus/series';

/** What a series' heading says. */
export interface Named {
  heading: string;
  /** As the dashboard spells it. */
  node: string;
  /** That of its metric. */
  name: string;
  /** `name`, with the labels that differ within a node, such as `gpu`. */
  column: string;
  /** They have `__name__` if it is the heading that names the metric. */
  labels: Labels;
}

export function plainSeries(heading: string, node: string, name: string): Named {
  return { heading, node, name, column: name, labels: { __name__: name } };
}

/** Tried in order. */
const SEPARATORS = [/^(.*\S)\s*\|\s*(\S.*)$/s, /^(.*\S)\s+-\s+(\S.*)$/s, /^(.*\S):\s+(\S.*)$/s];
/** As Prometheus names a series, `power{instance="n1"}`, or InfluxDB, `power {host: n1}`. */
const LABELLED = /^([^{]*)\{(.+)\}$/s;
const LABEL = /(\w+)(?:="((?:[^"\\]|\\.)*)"|: ([^,]*))/g;

const hasPort = (name: string): boolean => hostOf(name) !== name || isIP(name) > 0;

/** Whether the headings of a table can only be those of series. */
export function areSeriesNames(names: string[]): boolean {
  const isLabelled = (name: string): boolean => Object.keys(labelsOf(name).labels).length > 0;
  if (names.every(isLabelled) || names.every(hasPort) || names.every((name) => SEPARATORS[0]?.test(name))) return true;
  // Other headings could be metrics of one machine, so they must have the numbered hosts of a cluster.
  const sides = sidesOf(names);
  if (sides) return sides.some((side) => side.every(isHostLike));
  return names.length > 1 && names.every((name) => /^[a-z][\w.-]*\d[\w.-]*$/i.test(name));
}

/** Headings of plain words, such as `Comment`, beside those of series. */
export function extraHeadings(names: string[]): string[] {
  const [words, rest] = partition(names, (name) => /^[\p{L} _]+$/u.test(name));
  return rest.length > 0 && areSeriesNames(rest) ? words : [];
}

/** Whether a heading is a host's name and no more, so that a plain word beside it could be one too. */
export function isBareHost(name: string): boolean {
  return /^[\w.-]*\d[\w.-]*$/.test(name);
}

/** Splits the names of one export's series. A name with no metric gets `fallback`. */
export function splitNames(names: string[], fallback: string, nodes: NodeNames): Named[] {
  if (names.every((name) => LABELLED.test(name))) return fromLabels(names, fallback, nodes);
  const sides = sidesOf(names);
  if (!sides) return names.map((node) => ({ ...plainSeries(node, node, fallback), labels: {} }));
  // A dashboard may put the node on either side. The jobs tell best, and there are usually more nodes than metrics.
  const signs = [
    (side: string[]) => nodes.countKnown(side),
    (side: string[]) => Number(side.every(isHostLike)),
    (side: string[]) => new Set(side).size,
  ];
  const [before, after] = sides;
  const lean = signs.map((sign) => sign(before) - sign(after)).find((difference) => difference !== 0) ?? 0;
  const [node, metric] = lean > 0 ? [before, after] : [after, before];
  return names.map((heading, index) => plainSeries(heading, node[index] ?? '', metric[index] ?? ''));
}

/** A name that lacks the form of others, such as that of a total. It would have them all taken for nodes. */
export function oddOneOut(names: string[]): string | undefined {
  if (sidesOf(names) ?? names.every((name) => LABELLED.test(name))) return undefined;
  const form = [LABELLED, ...SEPARATORS].find((each) => names.some((name) => each.test(name)));
  return form && names.find((name) => !form.test(name));
}

function isHostLike(name: string): boolean {
  return hasPort(name) || /^[a-z][a-z\d-]*\d[a-z]?(\.[\w.-]+)?$/i.test(name);
}

function sidesOf(names: string[]): [string[], string[]] | undefined {
  const separator = SEPARATORS.find((each) => names.every((name) => each.test(name)));
  const side = (index: number): string[] => names.map((name) => separator?.exec(name)?.[index] ?? '');
  return separator && [side(1), side(2)];
}

function labelsOf(name: string): { prefix: string; labels: Labels } {
  const [, prefix = '', list = ''] = LABELLED.exec(name) ?? [];
  const pairs = [...list.matchAll(LABEL)].map(([, label = '', quoted, bare = '']) => [label, quoted ?? bare] as const);
  return { prefix: prefix.trim(), labels: Object.fromEntries(pairs) };
}

function fromLabels(headings: string[], fallback: string, nodes: NodeNames): Named[] {
  const parsed = headings.map((heading) => ({ heading, ...labelsOf(heading) }));
  const nodeLabel = nodes.labelIn(parsed.map(({ labels }) => labels)) ?? '';
  const series = parsed.map(({ heading, prefix, labels: given }) => {
    const labels: Labels = { ...(prefix && { __name__: prefix }), ...given };
    return { heading, node: labels[nodeLabel] ?? '', name: labels.__name__ ?? fallback, labels };
  });
  const telling = new Map<string, Set<string>>();
  for (const same of groupBy(series, ({ node, name }) => `${node}\n${name}`).values()) {
    for (const { name, labels } of same) {
      const differing = Object.keys(labels).filter((label) => labels[label] !== same[0]?.labels[label]);
      telling.set(name, new Set([...(telling.get(name) ?? []), ...differing]));
    }
  }
  return series.map((each) => ({
    ...each,
    column: [each.name, ...[...(telling.get(each.name) ?? [])].flatMap((label) => each.labels[label] ?? [])].join('_'),
  }));
}
