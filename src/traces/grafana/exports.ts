import { difference, without } from 'es-toolkit';
import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { Table, Time } from '../format';
import { findColumn } from '../input/cells';
import { firstName } from '../input/names';
import { timeColumn } from '../input/times';
import type { NodeNames } from '../model/nodeNames';
import { TIME } from '../plain/format';
import { longColumns, type LongColumns } from './format';
import { extraHeadings, oddOneOut, plainSeries, splitNames, type Named } from './names';

/** An export of either shape, as a value to a row. */
export interface Export {
  table: Table;
  timestamp: Time;
  /** A query for `heading`, `hpcnb_time`, `cell`, its row's `hpcnb_order`, and `hpcnb_line`, which tells repeats of a time apart. */
  cells: string;
  series: Named[];
  /** The columns that are no series. */
  extras?: string[];
}

export async function readExport(db: Runner, table: Table, names: NodeNames): Promise<Export> {
  const time = findColumn(table.types.keys(), TIME) ?? '';
  const timestamp = await timeColumn(db, table, time);
  const long = longColumns(table.input.header);
  const shape = long ? await readLong(db, table, long, timestamp, names) : readWide(table, time, timestamp, names);
  return { table, timestamp, ...shape };
}

function named(headings: string[], { input }: Table, names: NodeNames): Named[] {
  const series = splitNames(headings, firstName(input.path), names);
  const odd = series.every(({ node }) => !node) ? headings[0] : oddOneOut(headings);
  if (odd !== undefined)
    throw new Error(
      `In ${input.path}, the series "${odd}" does not name a node and a metric. Remove it, or set the panel's legend to "METRIC | {{instance}}".`,
    );
  return series;
}

function readWide(
  table: Table,
  time: string,
  timestamp: Time,
  names: NodeNames,
): Pick<Export, 'cells' | 'series' | 'extras'> {
  const headings = table.input.header.filter(Boolean);
  const repeated = headings.find((name, index) => headings.indexOf(name) < index);
  if (repeated)
    throw new Error(`${table.input.path} has two columns headed "${repeated}". Export one series per node and metric.`);
  const columns = without([...table.types.keys()], time);
  const extras = extraHeadings(columns);
  return {
    series: named(difference(columns, extras), table, names),
    extras,
    cells: `FROM (SELECT * EXCLUDE (${[time, ...extras].map(identifier).join(', ')}), rowid AS hpcnb_line, rowid AS hpcnb_order, ${timestamp.sql} AS hpcnb_time FROM ${table.relation})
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
      ? found.map(({ heading, node, metric }) => plainSeries(heading, node ?? '', metric ?? ''))
      : named(
          found.map(({ heading }) => heading),
          table,
          names,
        ),
    cells: `SELECT *, row_number() OVER (PARTITION BY heading, hpcnb_time ORDER BY hpcnb_order) AS hpcnb_line
  FROM (SELECT ${heading} AS heading, ${timestamp.sql} AS hpcnb_time, ${identifier(columns.value)} AS cell, rowid AS hpcnb_order FROM ${table.relation})`,
  };
}
