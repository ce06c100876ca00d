import type { TraceFormat } from '../format';
import { findColumn } from '../input/cells';
import { NODE, TIME } from '../plain/format';
import { areSeriesNames } from './names';

/** The columns of an export that has a row for each value. */
export interface LongColumns {
  series: string;
  value: string;
  /** If there is one, `series` holds only the metric. */
  node: string | undefined;
}

export function longColumns(header: string[]): LongColumns | undefined {
  const found = [TIME, 'value', 'series metric metric_name name field', NODE].map((names) => findColumn(header, names));
  const [time, value, series, node] = found;
  return time && value && series && header.every((name) => !name || found.includes(name))
    ? { series, value, node }
    : undefined;
}

/** A wide export, with a time and a column for each series, or a long one, with a time, a series and a value. */
export const grafana: TraceFormat = {
  name: 'Grafana CSV',
  afterJobs: true,

  recognises(header, delimiter) {
    const time = findColumn(header, TIME);
    const series = header.filter((name) => name && name !== time);
    if (!delimiter || !time || series.length === 0) return false;
    return !!longColumns(header) || (!findColumn(header, NODE) && areSeriesNames(series));
  },

  load: async (db, inputs, context) => (await import('./load')).loadGrafana(db, inputs, context),
};
