import type { TraceFormat } from '../format';
import { findColumn } from '../input/cells';
import { NODE, TIME } from '../plain/format';
import { areSeriesNames, extraHeadings, isBareHost } from './names';

/** The columns of an export that has a row for each value. */
export interface LongColumns {
  value: string;
  /** Without one, the metric is called after `value`. */
  series: string | undefined;
  /** If there is one, `series` holds only the metric. */
  node: string | undefined;
}

export function longColumns(header: string[]): LongColumns | undefined {
  const [time, value, series, node, instance, job] = [
    TIME,
    'value',
    'series metric metric_name name field',
    NODE,
    'instance',
    'job',
  ].map((names) => findColumn(header, names));
  // A table of a Prometheus query also has the scrape job.
  const expected = ['', time, value, series, node, instance && job];
  return time && value && (series ?? instance) && header.every((name) => expected.includes(name))
    ? { series, value, node }
    : undefined;
}

/** Those beside the time, in a table that has one and no column for the node. */
function wideHeadings(header: string[]): string[] {
  const time = findColumn(header, TIME);
  return time && !findColumn(header, NODE) ? header.filter((name) => name && name !== time) : [];
}

/** A wide export, with a time and a column for each series, or a long one, with a time, a series and a value. */
export const grafana: TraceFormat = {
  name: 'Grafana CSV',
  afterJobs: true,

  recognises(header, delimiter) {
    if (!delimiter) return false;
    if (longColumns(header)) return true;
    const headings = wideHeadings(header);
    if (headings.length === 0) return false;
    return areSeriesNames(headings) || (extraHeadings(headings).length > 0 && !headings.some(isBareHost));
  },

  adopt({ path, header, text, found }) {
    const [extra] = text && !found ? extraHeadings(wideHeadings(header)) : [];
    if (!extra) return undefined;
    throw new Error(
      `In ${path}, the column "${extra}" may or may not be a node. Remove it, or head each series "METRIC | NODE".`,
    );
  },

  load: async (db, inputs, context) => (await import('./load')).loadGrafana(db, inputs, context),
};
