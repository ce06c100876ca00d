import { basename } from 'node:path';
import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { Input, LoadContext, Mapping, SampleSource, Table, Time } from '../format';
import { findColumn, typedColumns } from '../input/cells';
import { timeColumn } from '../input/times';
import { knownNodes, NodeNames } from '../model/nodeNames';
import { TIME } from '../plain/format';
import { longColumns, type LongColumns } from './format';
import { oddOneOut, splitNames, type Named } from './names';

const MOST_METRICS = 500;

/** An export of either shape, as a value to a row. */
interface Export {
  table: Table;
  timestamp: Time;
  /** A query for `heading`, `hpcnb_time`, `cell`, its row's `hpcnb_order`, and `hpcnb_line`, which tells repeats of a time apart. */
  cells: string;
  series: (Named & { heading: string })[];
}

export async function loadGrafana(db: Runner, inputs: Input[], context: LoadContext): Promise<Mapping> {
  const names = new NodeNames(await knownNodes(db, context.earlier ?? []), inputs);
  const exports: Export[] = [];
  for (const input of inputs) {
    const table = await context.open(input);
    const time = findColumn(table.types.keys(), TIME) ?? '';
    const timestamp = await timeColumn(db, table, time);
    const long = longColumns(input.header);
    exports.push({
      table,
      timestamp,
      ...(long ? await readLong(db, table, long, timestamp, names) : readWide(table, time, timestamp, names)),
    });
  }
  const { nodes, notes } = names.match(exports.flatMap(({ series }) => series.flatMap(({ node }) => node || [])));
  const sources: SampleSource[] = [];
  for (const each of exports) sources.push(await toSamples(db, each, nodes));
  return {
    sources,
    tables: sources,
    notes,
    spent: sources.flatMap(({ table }) => [table.relation, `${table.relation}_cells`]),
  };
}

function named(headings: string[], { input }: Table, names: NodeNames): Export['series'] {
  const series = splitNames(headings, basename(input.path).replace(/(?<=.)\..*/, ''), names);
  const odd = series.every(({ node }) => !node) ? headings[0] : oddOneOut(headings);
  if (odd !== undefined)
    throw new Error(
      `In ${input.path}, the series "${odd}" does not name a node and a metric. Remove it, or set the panel's legend to "METRIC | {{instance}}".`,
    );
  return series.map((each, index) => ({ ...each, heading: headings[index] ?? '' }));
}

function readWide(table: Table, time: string, timestamp: Time, names: NodeNames): Pick<Export, 'cells' | 'series'> {
  const headings = table.input.header.filter(Boolean);
  const repeated = headings.find((name, index) => headings.indexOf(name) < index);
  if (repeated)
    throw new Error(`${table.input.path} has two columns headed "${repeated}". Export one series per node and metric.`);
  return {
    series: named(
      [...table.types.keys()].filter((column) => column !== time),
      table,
      names,
    ),
    cells: `FROM (SELECT * EXCLUDE (${identifier(time)}), rowid AS hpcnb_line, rowid AS hpcnb_order, ${timestamp.sql} AS hpcnb_time FROM ${table.relation})
  UNPIVOT (cell FOR heading IN (COLUMNS(* EXCLUDE (hpcnb_line, hpcnb_order, hpcnb_time))))`,
  };
}

async function readLong(
  db: Runner,
  table: Table,
  columns: LongColumns,
  timestamp: Time,
  names: NodeNames,
): Promise<Pick<Export, 'cells' | 'series'>> {
  const [name, node] = [
    columns.series ? identifier(columns.series) : literal(columns.value),
    columns.node ? identifier(columns.node) : 'NULL',
  ];
  const heading = `concat(${node} || ' | ', ${name})`;
  const found = await db.rows<{ heading: string; node: string | null; metric: string | null }>(
    `SELECT ${heading} AS heading, ${node} AS node, ${name} AS metric FROM ${table.relation} GROUP BY 1, 2, 3 ORDER BY min(rowid)`,
  );
  if (found.some(({ metric }) => metric === null))
    throw new Error(
      `In ${table.input.path}, a row has nothing in column ${columns.series}. Name its series, or remove it.`,
    );
  return {
    series: columns.node
      ? found.map(({ heading, node, metric }) => ({ heading, node: node ?? '', metric: metric ?? '' }))
      : named(
          found.map(({ heading }) => heading),
          table,
          names,
        ),
    cells: `SELECT *, row_number() OVER (PARTITION BY heading, hpcnb_time ORDER BY hpcnb_order) AS hpcnb_line
  FROM (SELECT ${heading} AS heading, ${timestamp.sql} AS hpcnb_time, ${identifier(columns.value)} AS cell, rowid AS hpcnb_order FROM ${table.relation})`,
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
  const rows = series.map(({ heading, node: label, metric: spelt }) => {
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
  if (metrics.length > MOST_METRICS)
    throw new Error(`${path} has over ${MOST_METRICS} metrics, such as ${metrics[0]}. Export fewer at a time.`);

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
