import { basename } from 'node:path';
import { identifier, literal } from '../../engine/sql';
import { tableByTable, type Table, type TraceFormat } from '../format';
import { findColumn, typedColumns } from '../input/cells';
import { timeColumn } from '../input/times';
import { TIME } from '../plain/format';

interface Series {
  column: string;
  node: string;
  metric: string;
}

/** A wide export: a time column, then a column per series, headed `metric | node` or by the node alone. */
export const grafana: TraceFormat = {
  name: 'Grafana CSV',

  recognises(header, delimiter) {
    const time = findColumn(header, TIME);
    const series = header.filter((name) => name && name !== time);
    const isNamed = (name: string): boolean => /\S\s*\|\s*\S/.test(name);
    // Bare headings could be metrics of one machine, so they must look like the numbered hosts of a cluster.
    const areHosts = series.length > 1 && series.every((name) => /^[a-z][\w.-]*\d[\w.-]*$/i.test(name));
    return !!delimiter && !!time && series.length > 0 && (series.every(isNamed) || areHosts);
  },

  load: tableByTable(async (db, table) => {
    const time = findColumn(table.types.keys(), TIME) ?? '';
    const series = parseSeries(table, time);
    const timestamp = await timeColumn(db, table, time);

    const cells = `${table.relation}_cells`;
    const rows = series.map(({ column, node, metric }) => `(${[column, node, metric].map(literal).join(', ')})`);
    const metrics = [...new Set(series.map(({ metric }) => metric))];
    const picks = metrics.map(
      (metric) => `any_value(cell) FILTER (metric = ${literal(metric)}) AS ${identifier(metric)}`,
    );
    await db.define(`CREATE TABLE ${cells} AS
SELECT hpcnb_node, any_value(hpcnb_time) AS hpcnb_time, ${picks.join(', ')}
FROM (SELECT * EXCLUDE (${identifier(time)}), rowid AS hpcnb_line, ${timestamp.sql} AS hpcnb_time FROM ${table.relation})
  UNPIVOT (cell FOR heading IN (COLUMNS(* EXCLUDE (hpcnb_line, hpcnb_time))))
  JOIN (VALUES ${rows.join(', ')}) series(heading, hpcnb_node, metric) USING (heading)
GROUP BY hpcnb_node, hpcnb_line`);

    const long: Table = { ...table, relation: cells, types: new Map(metrics.map((metric) => [metric, 'VARCHAR'])) };
    const others = await typedColumns(db, long, metrics, 'numbers');
    return {
      holds: 'samples',
      table,
      // Grafana fills the grid, so a cell with no value is a sample that was never taken.
      from: `${cells} WHERE coalesce(${others.map(({ sql }) => sql).join(', ')}) IS NOT NULL`,
      node: 'hpcnb_node',
      times: { timestamp: { sql: 'hpcnb_time', local: timestamp.local } },
      others,
    };
  }),
};

function parseSeries({ input, types }: Table, time: string): Series[] {
  const headings = input.header.filter(Boolean);
  const repeated = headings.find((name, index) => headings.indexOf(name) < index);
  if (repeated)
    throw new Error(`${input.path} has two columns headed "${repeated}". Export one series per node and metric.`);

  const fileName = basename(input.path).replace(/\..*/, '');
  const parsed = [...types.keys()]
    .filter((column) => column !== time)
    .map((column) => {
      const bar = column.lastIndexOf('|');
      return { column, before: bar < 0 ? fileName : column.slice(0, bar).trim(), after: column.slice(bar + 1).trim() };
    });
  // A dashboard may put the node on either side, and has more nodes than metrics, unless it shows one numbered host.
  const variety = (side: 'before' | 'after'): number => new Set(parsed.map((each) => each[side])).size;
  const numbered = (side: 'before' | 'after'): boolean => parsed.every((each) => /\d/.test(each[side]));
  const showsOneHost = numbered('after') && !numbered('before');
  const nodeFirst = variety('after') === 1 && variety('before') > 1 && !showsOneHost;
  return parsed.map(({ column, before, after }) =>
    nodeFirst ? { column, node: before, metric: after } : { column, node: after, metric: before },
  );
}
