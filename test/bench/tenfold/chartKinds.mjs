import { countBy, sum } from 'es-toolkit';

const [power, load] = ['power', 'load'].map((field) => ({ field, type: 'quantitative' }));
const [time, rack, node] = [{ field: 'timestamp', type: 'temporal' }, { field: 'rack' }, { field: 'node' }];
const count = { aggregate: 'count' };
const mean = { ...power, aggregate: 'mean' };
const highest = { ...power, aggregate: 'max' };
const hourly = { ...time, timeUnit: 'yearmonthdatehours' };
const histogram = (field) => ({ mark: 'bar', encoding: { x: { field, bin: { maxbins: 50 } }, y: count } });
const binned = { x: { ...power, bin: { maxbins: 40 } }, y: { ...load, bin: { maxbins: 20 } } };
const curve = (transform, x, y) => ({
  transform,
  mark: 'line',
  encoding: { x: { ...power, field: x }, y: { ...power, field: y } },
});

/* What the rows that go to the view must show, whatever reduced them. */
const values = (rows, field) => rows.map((row) => row[field] ?? 0);
const near = (a, b, within = 1e-9) => Math.abs(a / b - 1) <= within;
const counts =
  (times = 1) =>
  (rows, trace) =>
    sum(values(rows, '__count')) === times * trace.samples;
const peaks = (field) => (rows, trace) => Math.max(...values(rows, field)) === trace.peak;
const has = (field, expected) => (rows, trace) => rows.filter((row) => field in row).length === expected(trace);

/** By name: a spec over the view `racked`, and a test of its rows. */
export const KINDS = {
  histogram: [histogram('power'), counts()],
  pie: [{ mark: 'arc', encoding: { theta: count, color: rack } }, counts()],
  'heat map of bins': [{ mark: 'rect', encoding: { ...binned, color: count } }, counts()],
  'heat map of nodes by day': [
    { mark: 'rect', height: 300, encoding: { x: { ...time, timeUnit: 'yearmonthdate' }, y: node, color: highest } },
    peaks('max_power'),
  ],
  'points, circles, squares, ticks, rules and text': [
    {
      encoding: { x: { ...rack, type: 'nominal' } },
      layer: [
        ...Object.entries({ point: 'min', circle: 'mean', square: 'max', tick: 'median' }).map(([mark, aggregate]) => ({
          mark,
          encoding: { y: { ...power, aggregate } },
        })),
        { mark: 'rule', encoding: { y: { ...power, aggregate: 'min' }, y2: { field: 'power', aggregate: 'max' } } },
        { mark: { type: 'text', dx: 24 }, encoding: { y: highest, text: { ...highest, format: '.0f' } } },
      ],
    },
    peaks('max_power'),
  ],
  line: [{ mark: 'line', encoding: { x: time, y: power } }, peaks('power')],
  'lines by rack': [{ mark: 'line', encoding: { x: time, y: power, color: rack } }, peaks('power')],
  trail: [
    { mark: 'trail', encoding: { x: time, y: highest, size: { ...load, aggregate: 'mean' } } },
    peaks('max_power'),
  ],
  'stacked areas': [
    { mark: 'area', encoding: { x: time, y: highest, color: rack } },
    (rows) => Object.values(countBy(rows, (row) => row.timestamp)).every((racks) => racks === 4),
  ],
  'faceted areas': [{ mark: 'area', height: 60, encoding: { x: time, y: highest, row: rack } }, peaks('max_power')],
  'lines in a facet for each node': [
    {
      mark: 'line',
      width: 90,
      height: 30,
      encoding: { x: { ...hourly, timeUnit: 'hours' }, y: highest, facet: { ...node, columns: 10 } },
    },
    peaks('max_power'),
  ],
  'box plots': [{ mark: 'boxplot', encoding: { x: power, y: rack } }, has('mid_box_power', () => 4)],
  'error bars': [{ mark: 'errorbar', encoding: { x: node, y: power } }, has('center_power', ({ nodes }) => nodes)],
  'an error band under a line': [
    {
      encoding: { x: hourly },
      layer: [
        { mark: { type: 'errorband', extent: 'stdev' }, encoding: { y: power } },
        { mark: 'line', encoding: { y: mean } },
      ],
    },
    has('mean_power', ({ time }) => Math.ceil((time[1] - time[0]) / 3_600_000)),
  ],
  'a repeat': [{ repeat: ['power', 'load'], spec: { ...histogram({ repeat: 'repeat' }), width: 350 } }, counts(2)],
  'fold, calculate and filter': [
    {
      transform: [
        { fold: ['power', 'load'] },
        { calculate: 'log(datum.value)', as: 'log' },
        { filter: 'datum.log > 0' },
      ],
      ...histogram('log'),
    },
    counts(2),
  ],
  joinaggregate: [
    {
      transform: [
        { joinaggregate: [{ op: 'mean', field: 'power', as: 'usual' }], groupby: ['node'] },
        { calculate: 'datum.power - datum.usual', as: 'above' },
      ],
      ...histogram('above'),
    },
    counts(),
  ],
  'moving mean': [
    {
      transform: [
        {
          window: [{ op: 'mean', field: 'power', as: 'smooth' }],
          sort: [{ field: 'timestamp' }],
          groupby: ['node'],
          frame: [-9, 0],
        },
      ],
      ...histogram('smooth'),
    },
    counts(),
  ],
  'cumulative distribution': [
    curve([{ window: [{ op: 'cume_dist', as: 'part' }], sort: [{ field: 'power' }] }], 'power', 'part'),
    peaks('power'),
  ],
  quantiles: [
    curve([{ quantile: 'power', probs: [0, 0.01, 0.25, 0.5, 0.75, 0.99, 1] }], 'value', 'prob'),
    peaks('value'),
  ],
  density: [
    curve([{ density: 'power' }], 'value', 'density'),
    (rows) => near(sum(values(rows, 'density')) * (rows[1].value - rows[0].value), 1, 0.02),
  ],
};
