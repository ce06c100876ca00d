import { meanBy } from 'es-toolkit';
import { parse, View } from 'vega';
import { compile } from 'vega-lite';
import { expect, test } from 'vitest';
import { STYLE } from '../../../src/charts/spec/style';
import { SIGNALS } from '../../../src/protocol/chart';
import { marksOf } from '../../../src/webviews/chart/scene';
import { layOut, openCharts, quantity, rowsSent, time } from '../../support/charts';
import { inTimeZone } from '../../support/timeZone';

// The reference is Vega in its local zone.
inTimeZone('UTC');

/** Just too many rows to be sent as they are: over New Year and a leap day, with missing and repeated values. */
const ROWS = 5200;
const TABLE = `CREATE TABLE t AS SELECT
  TIMESTAMP '2019-11-20' + to_milliseconds(i * 1987654) AS "at",
  CASE WHEN i % 97 > 0 THEN (hash(i) % 60 + i % 5 * 10 + if(i % 211 = 1, 150, 0))::DOUBLE END AS "load",
  (hash(i, 1) % 1000003) / 1000.0 - 300 AS heat,
  CASE WHEN i % 301 > 0 THEN 'n' || (hash(i, 2) % 4) END AS node,
  ['b', 'a', 'it''s'][i % 3 + 1] AS rack,
  i % 4 = 0 AS busy,
  i % 11 AS "odd.name"
  FROM range(${ROWS}) r(i)`;

const count = { aggregate: 'count' };
const [node, rack] = [{ field: 'node' }, { field: 'rack' }];
const bars = (encoding, transform = []) => ({ transform, mark: 'bar', encoding });
const counted = (...transform) => bars({ x: rack, y: count }, transform);
const summed = (calculate) => bars({ x: rack, y: quantity('v', { aggregate: 'sum' }) }, [{ calculate, as: 'v' }]);
const windowed = (window) =>
  bars({ x: quantity('w', { bin: { maxbins: 40 } }), y: quantity('heat', { aggregate: 'sum' }) }, [window]);
const mean = (field, more = {}) => quantity(field, { aggregate: 'mean', ...more });
const meanAndMax = [
  { mark: 'bar', encoding: { x: node, y: mean('load') } },
  { mark: 'tick', encoding: { x: node, y: quantity('load', { aggregate: 'max' }) } },
];
const each = (label, items, make) =>
  Object.fromEntries(items.map((item) => [`${label} ${JSON.stringify(item)}`, make(item)]));

const SPECS = {
  ...each(
    'bin',
    [true, { maxbins: 60 }, { step: 0.7 }, { extent: [20, 70] }, { step: 7, anchor: 3 }, { nice: false }],
    (bin) => bars({ x: quantity('load', { bin }), y: count }),
  ),
  ...each(
    'aggregate',
    'valid missing distinct sum mean variance variancep stdev stdevp stderr median q1 q3 min max'.split(' '),
    (aggregate) => bars({ x: node, y: quantity('load', { aggregate }) }),
  ),
  ...each(
    'time unit',
    [
      ...'year quarter month week day date dayofyear hours minutes seconds yearquarter yearmonth yearweek'.split(' '),
      ...'yearmonthdate monthdate dayhours weekday yearweekday yeardayofyear utcyearmonthdate'.split(' '),
      { unit: 'yearmonthdatehours', step: 12 },
      { unit: 'yearmonthdate', step: 5 },
      { unit: 'yearweek', step: 2 },
      { unit: 'yearmonth', step: 2 },
    ],
    (timeUnit) => bars({ x: time('at', { timeUnit }), y: mean('heat') }),
  ),
  ...each(
    'filter',
    [
      'datum.load < 30',
      'datum.load / datum["odd.name"] > 9 || !datum.busy && datum.node != "n1"',
      'datum.load && datum.node',
      'sqrt(datum.heat) >= 10',
      'month(datum.at) == 1 && day(datum.at) < 3',
      { field: 'load', range: [10, 40] },
      { field: 'node', oneOf: ['n1', 'n3'] },
      { field: 'rack', equal: "it's" },
      { field: 'load', valid: true },
      { not: { field: 'busy', equal: true } },
      { field: 'at', gte: { year: 2020, month: 2, date: 29 } },
      { field: 'at', timeUnit: 'hours', range: [9, 17] },
    ],
    (filter) => counted({ filter }),
  ),
  ...each(
    'calculate',
    [
      'datum.load * 2 - datum.heat % 7',
      'log(datum.heat)',
      'round(datum.heat) + floor(datum.heat / 3) + ceil(abs(datum.heat)) + pow(datum.load, 2)',
      'datum.busy ? datum.load : null',
      'min(datum.load, sqrt(datum.heat)) + max(datum.load, 40)',
      'quarter(datum.at) + week(datum.at) + dayofyear(datum.at) + milliseconds(datum.at) + date(datum.at)',
      'datum.load || 1000',
    ],
    summed,
  ),
  ...each(
    'window',
    [
      { window: [{ op: 'count', as: 'w' }], sort: [{ field: 'load' }], groupby: ['rack'] },
      { window: [{ op: 'rank', as: 'w' }], sort: [{ field: 'load', order: 'descending' }] },
      { window: [{ op: 'row_number', as: 'w' }], sort: [{ field: 'load' }] },
      { window: [{ op: 'cume_dist', as: 'w' }], sort: [{ field: 'heat' }] },
      { window: [{ op: 'sum', field: 'load', as: 'w' }] },
      { window: [{ op: 'max', field: 'load', as: 'w' }], sort: [{ field: 'at' }], frame: [-5, 2] },
      { window: [{ op: 'lag', field: 'load', as: 'w' }], groupby: ['node'] },
      { joinaggregate: [{ op: 'mean', field: 'load', as: 'w' }], groupby: ['node', 'rack'] },
    ],
    windowed,
  ),
  ...each(
    'density',
    [{}, { cumulative: true }, { counts: true, bandwidth: 20, extent: [0, 99], steps: 30 }],
    (more) => ({
      transform: [{ density: 'heat', groupby: ['rack'], ...more }],
      mark: 'line',
      encoding: { x: quantity('value'), y: quantity('density'), color: rack },
    }),
  ),
  ...each('quantiles of', ['load', 'heat'], (field) => ({
    transform: [{ quantile: field, groupby: ['busy'] }],
    mark: 'line',
    encoding: { x: quantity('value'), y: quantity('prob'), color: { field: 'busy' } },
  })),
  ...each('box plot of', ['load', 'heat'], (field) => ({ mark: 'boxplot', encoding: { x: rack, y: quantity(field) } })),
  'box plot to the extremes': { mark: { type: 'boxplot', extent: 'min-max' }, encoding: { x: quantity('load') } },
  'error bars': { mark: { type: 'errorbar', extent: 'stdev' }, encoding: { x: node, y: quantity('load') } },
  'ordinal bins, stacked': bars({ x: { field: 'load', bin: true, type: 'ordinal' }, y: count, color: node }),
  'a heat map': {
    mark: 'rect',
    encoding: {
      x: { field: 'at', timeUnit: 'hours', type: 'ordinal' },
      y: quantity('heat', { bin: true }),
      color: count,
    },
  },
  'bars sorted by height': bars({ x: { ...node, sort: '-y' }, y: mean('heat') }),
  'bars sorted by another field': bars({ x: { ...node, sort: { op: 'median', field: 'heat' } }, y: count }),
  'bars in the order of the rows': bars({ x: { ...rack, sort: null }, y: count }),
  'bars in a given order': bars({ x: { ...rack, sort: ["it's", 'b', 'a'] }, y: count }),
  'a name with a dot': bars({ x: { field: 'odd\\.name', type: 'ordinal' }, y: mean('odd\\.name') }),
  'a constant parameter': { ...counted({ filter: 'datum.load > least' }), params: [{ name: 'least', value: 50 }] },
  'a point selection': { ...counted(), params: [{ name: 'picked', select: 'point' }] },
  'a fold': bars({ x: { field: 'key' }, y: mean('value') }, [{ fold: ['load', 'heat'] }]),
  'a cumulative histogram': {
    transform: [
      { aggregate: [{ op: 'count', as: 'n' }], groupby: ['load'] },
      { window: [{ op: 'sum', field: 'n', as: 'below' }], sort: [{ field: 'load' }] },
    ],
    mark: 'area',
    encoding: { x: quantity('load'), y: quantity('below') },
  },
  layers: { layer: meanAndMax },
  concatenations: { vconcat: [counted(), { hconcat: [histogram('load'), histogram('heat')] }] },
  'a repeat': { repeat: ['load', 'heat'], spec: histogram({ repeat: 'repeat' }) },
  'facets in rows and columns': bars({
    x: quantity('load', { bin: true }),
    y: count,
    row: rack,
    column: { field: 'busy' },
  }),
  'facets by time': bars({ x: node, y: count, column: { field: 'at', timeUnit: 'yearmonth' } }),
  'facets of layers, sorted': {
    facet: { ...rack, sort: { op: 'mean', field: 'heat' } },
    columns: 2,
    spec: { layer: meanAndMax },
  },
  'facets of stacked counts, some of them 0': {
    mark: 'area',
    encoding: { x: quantity('load', { bin: { maxbins: 30 } }), y: count, color: rack, row: node },
  },
  'facets of box plots': { mark: 'boxplot', encoding: { x: node, y: quantity('load'), column: rack } },
  'facets with their own scales': {
    ...bars({ x: node, y: quantity('load', { aggregate: 'sum' }), row: { field: 'busy' } }),
    resolve: { scale: { x: 'independent', y: 'independent' } },
  },
};

function histogram(field) {
  return bars({ x: quantity(field, { bin: true }), y: count });
}

/** Each mark's place, and what its items look like and say, in no particular order. */
function pictureOf(view) {
  const round = (value) => (typeof value === 'number' ? Math.round(value * 100 + 0.123) / 100 + 0 : value);
  const looks = (item) => ['x', 'y', 'x2', 'y2', 'width', 'height', 'fill', 'stroke'].map((key) => round(item[key]));
  return marksOf(view)
    .map(({ mark, left, top }) => [
      mark.name,
      round(left),
      round(top),
      mark.items.map((item) => looks(item).join()).sort(),
    ])
    .sort();
}

async function drawnByVega(spec, values) {
  const { spec: compiled } = compile({ ...spec, data: { values } }, { config: STYLE });
  compiled.signals = [
    ...Object.values(SIGNALS).map((name) => ({ name, value: '#1f2328' })),
    ...(compiled.signals ?? []),
  ];
  return new View(parse(compiled), { renderer: 'none' }).runAsync();
}

test.each(Object.entries(SPECS))('DuckDB and Vega draw the same: %s', async (name, spec) => {
  const { db, prepare } = await openCharts(TABLE);
  const output = await prepare({ ...spec, data: { table: 't' } });
  const rows = await db.rows('SELECT * REPLACE (epoch_ms("at") AS "at") FROM t');
  // Plain Vega would calculate with null as with 0.
  if (/^(filter|calculate|box|facets of box)/.test(name)) for (const row of rows) row.load ??= NaN;
  const expected = pictureOf(await drawnByVega(spec, rows));

  expect(expected.flatMap((mark) => mark[3]).length).toBeGreaterThan(0);
  expect(pictureOf(await layOut(output))).toEqual(expected);
  expect(rowsSent(output).length).toBeLessThan(ROWS / 4);
});

test.each([
  ['a function', counted({ filter: 'test(/1$/, datum.node)' })],
  ['a facet in a facet', { facet: { row: rack }, spec: bars({ x: node, y: mean('heat'), column: { field: 'busy' } }) }],
  ['an operation', bars({ x: node, y: quantity('odd\\.name', { aggregate: 'product' }) })],
  [
    'a window with ties',
    windowed({ window: [{ op: 'sum', field: 'load', as: 'w' }], sort: [{ field: 'load' }], frame: [-2, 0] }),
  ],
])('%s that DuckDB cannot do is left to Vega, on all rows', async (_, spec) => {
  const { db, prepare } = await openCharts(TABLE);
  const output = await prepare({ ...spec, data: { table: 't' } });
  const rows = await db.rows('SELECT * REPLACE (epoch_ms("at") AS "at") FROM t');

  expect(rowsSent(output).length).toBeGreaterThanOrEqual(ROWS);
  expect(pictureOf(await layOut(output))).toEqual(pictureOf(await drawnByVega(spec, rows)));
});

test('a density of many distinct values is that of the kernels on all of them', async () => {
  const { db, prepare } = await openCharts(
    'CREATE TABLE t AS SELECT i % 2 AS odd, sqrt(i) + 100 * sin(i) AS heat FROM range(30000) r(i)',
  );
  const transform = [{ density: 'heat', groupby: ['odd'], bandwidth: 9, steps: 20 }];
  const encoding = { x: quantity('value'), y: quantity('density'), color: { field: 'odd' } };
  const rows = rowsSent(await prepare({ data: { table: 't' }, transform, mark: 'line', encoding }));
  const values = await db.rows('FROM t');

  expect(rows).toHaveLength(2 * 21);
  for (const { odd, value, density } of rows) {
    const own = values.filter((row) => row.odd === odd);
    const exact = meanBy(own, ({ heat }) => Math.exp(-(((value - heat) / 9) ** 2) / 2) / (9 * Math.sqrt(2 * Math.PI)));
    expect(density / exact).toBeCloseTo(1, 4);
  }
});
