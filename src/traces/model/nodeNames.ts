import { isIP } from 'node:net';
import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import { counted, firstOf } from '../../protocol/counted';
import type { Input, SampleSource, Source } from '../format';

/** A user's word on which node a host is. One `*` in `host` stands for any text, which a `*` in `node` repeats. */
export interface Renaming {
  host: string;
  node: string;
}

export interface NodeMatch {
  /** By label. */
  nodes: Map<string, string>;
  notes: string[];
}

const MOST_NAMED = 5;
/** The labels that can name a node, the likeliest first. */
const NODE_LABELS = ['instance', 'Hostname', 'hostname', 'nodename', 'node', 'host'];

/** The nodes that jobs, allocations and hardware tables name. */
export async function knownNodes(db: Runner, sources: Source[]): Promise<string[]> {
  const selects = sources.flatMap(({ from, ...source }) => {
    if (source.holds === 'samples') return [];
    if (source.holds !== 'jobs') return `SELECT (${source.fields.node})::VARCHAR FROM ${from}`;
    const hosts = source.fields.host_list;
    return hosts
      ? `SELECT unnest(expand_hosts(hosts)) FROM (SELECT DISTINCT (${hosts})::VARCHAR AS hosts FROM ${from})`
      : [];
  });
  if (selects.length === 0) return [];
  const rows = await db.rows<{ node: string }>(
    `SELECT DISTINCT node FROM (${selects.join(' UNION ALL ')}) named(node) WHERE node IS NOT NULL ORDER BY node`,
  );
  return rows.map(({ node }) => node);
}

/** Matches the nodes of plain tables too, where the option `node_names` asks for it. That takes a pass over them. */
export async function withNodeNames(
  db: Runner,
  samples: SampleSource[],
  sources: Source[],
  notes: string[],
): Promise<SampleSource[]> {
  const asking = samples.filter(({ matched, table }) => !matched && table.input.options?.node_names);
  if (asking.length === 0) return samples;
  const names = new NodeNames(
    await knownNodes(db, sources),
    asking.map(({ table }) => table.input),
  );
  const labels = asking.map(({ node, from }) => `SELECT DISTINCT ${node} AS label FROM ${from}`);
  const rows = await db.rows<{ label: string }>(`FROM (${labels.join(' UNION ')}) WHERE label IS NOT NULL`);
  const { nodes, notes: unmatched } = names.match(rows.map(({ label }) => label));
  notes.push(...unmatched);
  if (nodes.size === 0) return samples;
  const pairs = [...nodes].map((pair) => `(${pair.map(literal).join(', ')})`);
  await db.define(`CREATE TABLE hpcnb.node_names AS FROM (VALUES ${pairs.join(', ')}) names(hpcnb_label, hpcnb_name)`);
  return samples.map((source) =>
    asking.includes(source)
      ? {
          ...source,
          node: 'hpcnb_name',
          from: `(FROM ${source.from}) LEFT JOIN hpcnb.node_names ON hpcnb_label = ${source.node}`,
        }
      : source,
  );
}

/** The host in a label such as `n1.example:9100`, `[::1]:9100` or `https://n1:9100/metrics`. */
export function hostOf(label: string): string {
  const address = /^[a-z]+:\/\/([^/]+)/i.exec(label)?.[1] ?? label;
  const host = /^\[(.+)\](?::\d+)?$/.exec(address)?.[1] ?? /^([^:]+):\d+$/.exec(address)?.[1] ?? address;
  return host.replace(/(?<=.)\.$/, '');
}

/** A name, then what is left of it as its domain is cut off part by part. An address has no domain. */
function shortenings(host: string): string[] {
  const parts = isIP(host) ? [host] : host.split('.');
  return parts.map((_, cut) => parts.slice(0, parts.length - cut).join('.'));
}

/** Gives the names by which monitoring knows machines, with ports and domains, the names that jobs use. */
export class NodeNames {
  private readonly known: Set<string>;
  /** By lower-case name. Like `byShortening`, it holds undefined for a name that could be several nodes. */
  private readonly byName = new Map<string, string | undefined>();
  private readonly byShortening = new Map<string, string | undefined>();

  private readonly renamings: Renaming[];

  /** The inputs' option `node_names` comes before any other `renamings`. */
  constructor(known: string[], inputs: Input[] = [], renamings: Renaming[] = []) {
    this.renamings = [...new Set(inputs.flatMap(({ options }) => options?.node_names ?? [])), ...renamings];
    this.known = new Set(known);
    const add = (map: typeof this.byName, key: string, node: string): unknown =>
      map.set(key, map.has(key) ? undefined : node);
    for (const node of this.known) {
      add(this.byName, node.toLowerCase(), node);
      for (const short of shortenings(node.toLowerCase()).slice(1)) add(this.byShortening, short, node);
    }
  }

  /** How many of some labels could be nodes of the jobs. */
  countKnown(labels: Iterable<string>): number {
    return [...new Set(labels)].filter((label) => this.find(this.renamed(label))).length;
  }

  /** Which label of some series names their nodes: the one that matches the most. */
  labelIn(series: Record<string, string>[]): string | undefined {
    return NODE_LABELS.map((label) => ({ label, values: series.flatMap((labels) => labels[label] ?? []) }))
      .filter(({ values }) => values.length > 0)
      .map(({ label, values }) => ({ label, matches: this.countKnown(values) }))
      .sort((a, b) => b.matches - a.matches)[0]?.label;
  }

  /** The node of each label. One that matches none keeps its host, less a domain that the others lost. */
  match(labels: Iterable<string>): NodeMatch {
    const hosts = new Map([...new Set(labels)].sort().map((label) => [label, this.renamed(label)]));
    const wanted = new Map([...hosts.values()].map((host) => [host, this.find(host)]));
    const domains = new Set(
      [...wanted].flatMap(([host, node]) => (node && host[node.length] === '.' ? host.slice(node.length) : [])),
    );
    const claims = new Map<string, string[]>();
    for (const [host, found] of wanted) {
      const node = found ?? this.shortened(host, domains);
      claims.set(node, [...(claims.get(node) ?? []), host]);
    }

    const nodeOfHost = new Map<string, string>();
    const rivals: string[] = [];
    for (const [node, claimants] of claims) {
      // n1 and n1.a.org can be one machine, but n1.a.org and n1.b.org are two.
      const longest = claimants.reduce((a, b) => (b.length > a.length ? b : a));
      const areOne = claimants.every((host) => shortenings(longest.toLowerCase()).includes(host.toLowerCase()));
      for (const host of claimants) nodeOfHost.set(host, areOne ? node : host);
      if (!areOne) rivals.push(...claimants.filter((host) => host !== node));
    }
    const nodes = new Map([...hosts].map(([label, host]) => [label, nodeOfHost.get(host) ?? host]));
    return { nodes, notes: this.notes(new Set(nodes.values()), rivals) };
  }

  private renamed(label: string): string {
    if (this.known.has(label)) return label;
    const host = hostOf(label);
    for (const { host: pattern, node } of this.renamings) {
      const [start = '', end] = pattern.split('*');
      for (const name of [host, label]) {
        if (end === undefined ? name !== start : !(name.startsWith(start) && name.slice(start.length).endsWith(end)))
          continue;
        return node.replace('*', () => name.slice(start.length, name.length - (end?.length ?? 0)));
      }
    }
    return host;
  }

  private find(host: string): string | undefined {
    const name = shortenings(host).find((short) => this.byName.has(short.toLowerCase()));
    if (!name) return this.byShortening.get(host.toLowerCase());
    return this.known.has(name) ? name : this.byName.get(name.toLowerCase());
  }

  private shortened(host: string, domains: Set<string>): string {
    const dot = isIP(host) ? -1 : host.indexOf('.');
    return dot > 0 && (this.known.size === 0 || domains.has(host.slice(dot))) ? host.slice(0, dot) : host;
  }

  private notes(nodes: Set<string>, rivals: string[]): string[] {
    const strangers =
      this.known.size > 0 ? [...nodes].filter((node) => !this.known.has(node) && !rivals.includes(node)) : [];
    return [
      rivals.length > 0 &&
        `Hosts that differ only in their domain were kept apart: ${firstOf(rivals, MOST_NAMED)}. Say which node each is with the option node_names.`,
      strangers.length > 0 &&
        `No job ran on ${strangers.length.toLocaleString('en')} of the ${counted(nodes.size, 'host')} with samples: ${firstOf(strangers, MOST_NAMED)}. If the jobs call them otherwise, give the option node_names.`,
    ].filter((note) => note !== false);
  }
}
