import { partition } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { Input, LoadContext, Mapping, SampleSource, Table } from '../format';
import { typedColumns } from '../input/cells';
import { knownNodes, NodeNames } from '../model/nodeNames';
import { MOST_COLUMNS } from '../prometheus/columns';
import { isCounter, ratesOf } from './counters';
import { readExport, type Export } from './exports';
import { longColumns } from './format';

export async function loadGrafana(db: Runner, inputs: Input[], context: LoadContext): Promise<Mapping> {
  const names = new NodeNames(await knownNodes(db, context.earlier ?? []), inputs);
  const exports: Export[] = [];
  for (const input of inputs) exports.push(await readExport(db, await context.open(input), names));
  const { nodes, notes } = names.match(exports.flatMap(({ series }) => series.flatMap(({ node }) => node || [])));
  const sources: SampleSource[] = [];
  for (const each of exports) {
    for (const extra of each.extras ?? [])
      notes.push(`${each.table.input.path}: Left out the column "${extra}", which names no node.`);
    const [counters, gauges] = partition(each.series, (series) => isCounter(series, each.table.input));
    if (gauges.length > 0 || counters.length === 0)
      sources.push(await toSamples(db, { ...each, series: gauges }, nodes));
    if (counters.length > 0) sources.push(await ratesOf(db, { ...each, series: counters }, nodes, context, notes));
  }
  return {
    sources,
    tables: exports.map(({ table }) => ({ table, holds: 'samples' })),
    notes,
    spent: exports.flatMap(({ table }) => [table.relation, `${table.relation}_cells`]),
  };
}

async function toSamples(
  db: Runner,
  { table, timestamp, cells, series }: Export,
  nodes: Map<string, string>,
): Promise<SampleSource> {
  const { path } = table.input;
  const spellings = new Map<string, string>();
  const headings = new Map<string, string>();
  const rows = series.map(({ heading, node: label, column: spelt }) => {
    const [node, metric] = [nodes.get(label), spellings.get(spelt.toLowerCase()) ?? spelt];
    const rival = headings.get(`${node}\n${metric}`);
    if (rival)
      throw new Error(
        `In ${path}, both "${rival}" and "${heading}" give ${metric} for ${node}. Export one, or tell the machines apart with the option node_names.`,
      );
    spellings.set(metric.toLowerCase(), metric);
    headings.set(`${node}\n${metric}`, heading);
    return `(${literal(heading)}, ${node ? literal(node) : 'NULL::VARCHAR'}, ${literal(metric)})`;
  });
  const metrics = [...spellings.values()];
  if (metrics.length > MOST_COLUMNS)
    throw new Error(`${path} has over ${MOST_COLUMNS} metrics, such as ${metrics[0]}. Export fewer at a time.`);

  const relation = `${table.relation}_cells`;
  const picks = metrics.map(
    (metric) => `any_value(hpcnb_cell) FILTER (hpcnb_metric = ${literal(metric)}) AS ${identifier(metric)}`,
  );
  await db.define(`CREATE TABLE ${relation} AS
SELECT ${['hpcnb_node', 'hpcnb_time', 'min(hpcnb_order) AS hpcnb_order', ...picks].join(', ')}
FROM (SELECT heading, hpcnb_time, hpcnb_line, hpcnb_order, cell AS hpcnb_cell FROM (${cells}))
  JOIN (VALUES ${rows.join(', ') || "(NULL, '', '')"}) series(heading, hpcnb_node, hpcnb_metric) USING (heading)
GROUP BY hpcnb_node, hpcnb_time, hpcnb_line`);

  const long: Table = { ...table, relation, types: new Map(metrics.map((metric) => [metric, 'VARCHAR'])) };
  const others = await typedColumns(db, long, metrics, longColumns(table.input.header)?.node ? 'metrics' : 'numbers');
  return {
    holds: 'samples',
    table,
    // Grafana fills the grid, so a cell with no value is a sample that was never taken.
    from: `${relation} WHERE ${others.map(({ sql }) => `${sql} IS NOT NULL`).join(' OR ') || 'false'}`,
    node: 'hpcnb_node',
    line: 'hpcnb_order',
    times: { timestamp: { ...timestamp, sql: 'hpcnb_time' } },
    others,
    ownTimes: true,
    matched: true,
  };
}
