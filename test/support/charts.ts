import { Charts } from '../../src/charts/charts';
import { marksOf } from '../../src/webviews/chart/scene';
import { PRINT_INK } from '../../src/webviews/chart/theme';
import { createView, decodeRows } from '../../src/webviews/chart/view';
import { openRunner } from './database';

/** Charts over a new database in which `sql` has run. The column `watts` has a unit. */
export async function openCharts(sql, context = {}) {
  const db = await openRunner();
  await db.run(sql);
  const unitOf = (column) => (column === 'watts' ? 'W' : undefined);
  const charts = new Charts(db.connection, { resolveSql: (text) => text, unitOf, elapsed: () => false, ...context });
  return {
    db,
    charts,
    prepare: (spec) => db.connection.use({}, (task) => charts.prepare(task, spec)),
    zoom: ({ id }, range) => charts.handlers.chartZoom({ id, range }, new AbortController().signal),
  };
}

export const layOut = (output, zoom = null) => createView(output, { ink: PRINT_INK, zoom, stretch: 1 });

/** The items of each mark that draws data. */
export const itemsOf = (view) => marksOf(view).map(({ mark }) => mark.items);

export const rowsSent = (output) => Object.values(output.data).flatMap(decodeRows);

export const quantity = (field, more = {}) => ({ field, type: 'quantitative', ...more });
export const time = (field, more = {}) => ({ field, type: 'temporal', ...more });
