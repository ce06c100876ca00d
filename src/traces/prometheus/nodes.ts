import { isIP } from 'node:net';
import { hostOf, NodeNames, type Renaming } from '../model/nodeNames';
import { UNAME } from './ready';
import { groupBy, labelText, metricOf, type Placed, type Series } from './series';

/** Gives each series its node. */
export function placeSeries(all: Series[], known: string[], notes: string[]): Placed[] {
  const byInput = groupBy(all, ({ input }) => input);
  const names = new NodeNames(known, [...byInput.keys()], namedAddresses(all, known));
  const labelled: Placed[] = [];
  for (const [input, ofInput] of byInput) {
    for (const [metric, series] of groupBy(ofInput, metricOf)) {
      if (metric === UNAME) continue;
      const label = input.options?.node_label ?? names.labelIn(series.map(({ labels }) => labels));
      if (!label || !series.some(({ labels }) => labels[label])) {
        throw new Error(
          `In ${input.path}, no label of ${metric} names a node: its first series has ${labelText(series[0]?.labels ?? {})}. ` +
            'Keep the node in the query, as in "sum by (instance) (…)", or name its label with the option node_label.',
        );
      }
      const before = labelled.length;
      for (const each of series) {
        const node = each.labels[label];
        if (node) labelled.push({ ...each, node });
      }
      const lacking = series.length - (labelled.length - before);
      if (lacking > 0) notes.push(`${input.path}: Left out ${lacking} series of ${metric} with no label ${label}.`);
    }
  }
  const { nodes, notes: unmatched } = names.match(labelled.map(({ node }) => node));
  notes.push(...unmatched);
  for (const each of labelled) each.node = nodes.get(each.node) ?? each.node;
  return labelled;
}

/** What node_exporter calls the machines that are scraped by address, unless an address and a name ever part. */
function namedAddresses(series: Series[], known: string[]): Renaming[] {
  const names = new NodeNames(known);
  const pairs = series.flatMap(({ labels: { __name__, instance = '', nodename } }) =>
    __name__ === UNAME && nodename && isIP(hostOf(instance)) ? { host: hostOf(instance), node: nodename } : [],
  );
  const [byHost, byNode] = [groupBy(pairs, ({ host }) => host), groupBy(pairs, ({ node }) => node)];
  return pairs.filter(
    ({ host, node }) =>
      names.countKnown([host]) === 0 &&
      byHost.get(host)?.every((other) => other.node === node) &&
      byNode.get(node)?.every((other) => other.host === host),
  );
}
