import { expect, test } from 'vitest';
import { itemsOf, layOut, openCharts, quantity, rowsSent, time } from '../../support/charts';
import { inTimeZone } from '../../support/timeZone';

// Nothing may follow the viewer's zone.
inTimeZone('Asia/Kathmandu');

const START = Date.UTC(2022, 0, 1);
const tick = (i) => START + i * 30_000;
/** Two nodes every 30 s. Node a has a spike at tick 1234, and no samples from tick 2000 to before `resumes`. */
const samples = (ticks, resumes) => `CREATE TABLE t AS
  SELECT node, epoch_ms(${START} + i * 30000) AS ts, if(i = 1234 AND node = 'a', 900, 100 + hash(i, node) % 50) AS watts
  FROM range(${ticks}) r(i), (VALUES ('a'), ('b')) n(node) WHERE node = 'b' OR i < 2000 OR i >= ${resumes}`;
const lines = (mark = 'line') => ({
  data: { table: 't' },
  mark,
  encoding: { x: time('ts'), y: quantity('watts'), color: { field: 'node' } },
});
const breaksOf = (items) => items.filter((item) => !item.defined).map((item) => item.datum.ts);

test('a thinned line keeps the ends and extremes of every pixel column', async () => {
  const { db, prepare } = await openCharts(samples(20_000, 2000));
  const kept = rowsSent(await prepare(lines()));
  const outline = (rows) => {
    const columns = {};
    for (const { node, ts, watts } of rows.toSorted((a, b) => a.ts - b.ts)) {
      (columns[`${node} ${Math.floor((ts - START) * (841 / (tick(19_999) - START)))}`] ??= []).push(watts);
    }
    return Object.entries(columns)
      .map(([key, ys]) => [key, ys[0], ys.at(-1), Math.min(...ys), Math.max(...ys)])
      .sort();
  };
  expect(kept.length).toBeLessThanOrEqual(2 * 4 * 842);
  expect(outline(kept)).toEqual(outline(await db.rows('SELECT node, epoch_ms(ts) AS ts, watts FROM t')));
});

test.each([
  ['whole', `${samples(2200, 2010)} ; DELETE FROM t WHERE epoch_ms(ts) < ${tick(1500)}`],
  ['thinned', samples(300_000, 9000)],
])('a %s line breaks at its gap and nowhere else', async (_, sql) => {
  const { prepare } = await openCharts(sql);
  const breaks = itemsOf(await layOut(await prepare(lines()))).map(breaksOf);
  expect(breaks.flat()).toEqual([tick(1999)]);
});

test('events at no usual interval are not broken up', async () => {
  const { prepare } = await openCharts(`CREATE TABLE t AS
    SELECT 'a' AS node, epoch_ms((hash(i) % 1000000000)::BIGINT) AS ts, i AS watts FROM range(500) r(i)`);
  const [items] = itemsOf(await layOut(await prepare(lines())));
  expect([items.length, breaksOf(items)]).toEqual([500, []]);
});

test('zooming gives every sample in the range, until the chart is released', async () => {
  const { db, charts, prepare, zoom } = await openCharts(samples(300_000, 9000));
  const output = await prepare(lines());
  const [from, to] = [tick(1200), tick(1300)];
  const shown = rowsSent(await zoom(output, [from, to])).filter(({ ts }) => ts >= from && ts <= to);
  expect(shown).toHaveLength(2 * 101);
  expect(shown.filter(({ watts }) => watts === 900)).toMatchObject([{ node: 'a', ts: tick(1234) }]);

  charts.release(output.id);
  await expect(zoom(output, [from, to])).rejects.toThrow('Run its cell again');
  const tables = await db.connection.use({}, (task) => task.rows('SELECT table_name FROM duckdb_tables()'));
  expect(tables).toEqual([{ table_name: 't' }]);
});

test('a thinned stack keeps its highest total, and every layer at each instant', async () => {
  const { db, prepare } = await openCharts(samples(20_000, 2000));
  const [a, b] = itemsOf(await layOut(await prepare(lines('area'))));
  const { peak } = await db.row('SELECT max(w) AS peak FROM (SELECT sum(watts) AS w FROM t GROUP BY ts)');
  expect(a.length).toBeLessThanOrEqual(4 * 842);
  expect([...a, ...b].filter(({ datum, defined }) => datum.watts === 0 || !defined)).toEqual([]);
  expect(Math.max(...[...a, ...b].map(({ datum }) => datum.watts_end))).toBe(peak);
});

const stack = lines('area').encoding;
const inRows = { mark: 'area', encoding: { ...stack, row: { field: 'rack' } } };
const outlined = { facet: { row: { field: 'rack' } }, spec: { mark: { type: 'area', line: true }, encoding: stack } };
test.each([
  ['few', 100, inRows],
  ['many', 20_000, inRows],
  ['many outlined', 20_000, outlined],
  ['many, on their own scales,', 20_000, { ...inRows, resolve: { scale: { y: 'independent' } } }],
])('%s stacked samples leave no gap in a facet that has other instants', async (_, ticks, spec) => {
  const { db, prepare } = await openCharts(`${samples(ticks, 2000)};
    CREATE TABLE racked AS SELECT node, ts + to_seconds(7 * rack) AS ts, watts * rack AS watts, rack FROM t, range(1, 3) r(rack)`);
  const paths = itemsOf(await layOut(await prepare({ data: { table: 'racked' }, ...spec })));
  const items = paths.flat();
  const { peak } = await db.row('SELECT max(w) AS peak FROM (SELECT sum(watts) AS w FROM racked GROUP BY ts)');

  expect(paths).toHaveLength(spec === outlined ? 8 : 4);
  expect(items.filter(({ datum, defined }) => datum.watts === 0 || !defined)).toEqual([]);
  expect(Math.max(...items.map(({ datum }) => datum.watts_end))).toBe(peak);
  expect(Math.min(...items.map(({ y }) => y))).toBeGreaterThanOrEqual(0);
});

test('faceted areas follow a parameter', async () => {
  const { prepare } = await openCharts(`${samples(50, 2000)}; CREATE TABLE racked AS FROM t, range(2) r(rack)`);
  const params = [{ name: 'until', value: tick(9), bind: { input: 'number' } }];
  const transform = [{ filter: 'datum.ts <= until' }];
  const view = await layOut(await prepare({ data: { table: 'racked' }, params, transform, ...inRows }));
  for (const ticks of [30, 5]) {
    await view.signal('until', tick(ticks - 1)).runAsync();
    expect(itemsOf(view).map(({ length }) => length)).toEqual(Array(4).fill(ticks));
  }
});

test('a cumulative distribution of many rows has the share of each value', async () => {
  const { db, prepare } = await openCharts(samples(300_000, 2000));
  const output = await prepare({
    data: { table: 't' },
    transform: [{ window: [{ op: 'cume_dist', as: 'part' }], sort: [{ field: 'watts' }] }],
    mark: 'line',
    encoding: { x: quantity('watts', { scale: { type: 'log' } }), y: quantity('part') },
  });
  const expected = await db.rows('SELECT DISTINCT watts, cume_dist() OVER (ORDER BY watts) AS part FROM t ORDER BY 1');
  expect(rowsSent(output).sort((a, b) => a.watts - b.watts)).toMatchObject(expected);
});

test('times and their bounds are as stored, and titles have units', async () => {
  const { prepare } = await openCharts(samples(500, 2000));
  const transform = [{ filter: { field: 'ts', range: ['2022-01-01 01:00', '2022-01-01T03:00'] } }];
  const view = await layOut(await prepare({ ...lines(), transform }));
  expect(itemsOf(view)[0][0].tooltip).toMatchObject({ ts: '2022-01-01 01:00:00' });
  expect(await view.toSVG()).toMatch(/>01:00<.*>03:00<.*>watts \(W\)</);
});

test.each([
  [{ encoding: { x: time('ts'), y: quantity('wats') } }, 'no field "wats". It has: watts'],
  [{ transform: [{ filter: 'datum.nod == "a"' }] }, 'no field "nod"'],
  [{ transform: [{ filter: 'datum.node ==' }] }, 'not valid Vega-Lite'],
  [{ encoding: { x: time('ts'), why: quantity('watts') } }, 'why'],
  [{ encoding: { y: quantity('watts', { aggregate: 'avg' }) } }, 'avg'],
  [{ mark: 'lines' }, '"lines" is not a mark'],
  [{ data: undefined }, 'has no data'],
  [{ data: { table: 'absent' } }, 'absent'],
  [{ data: { query: 'FROM t; DROP TABLE t' } }, 'one SELECT'],
  [{ data: { url: 'data.csv' } }, 'cannot load'],
  [{ mark: 'point' }, /over 60,000 rows\. Use an aggregate/],
  [{ encoding: { x: time('ts'), y: { field: 'watts', type: 'ordinal' } } }, 'over 60,000 rows'],
  [
    { encoding: { x: time('ts'), y: quantity('watts'), detail: { field: 'ts' }, color: { field: 'node' } } },
    'too many lines',
  ],
  [{ transform: [{ sample: 100 }] }, 'cannot take over the transform sample'],
])('%j is refused', async (change, message) => {
  const { prepare } = await openCharts(samples(31_000, 2000));
  await expect(prepare({ ...lines(), ...change })).rejects.toThrow(message);
});

test('a chart that encodes no field has a mark for each row', async () => {
  const { prepare } = await openCharts('CREATE TABLE t AS FROM range(3)');
  expect(itemsOf(await layOut(await prepare({ data: { table: 't' }, mark: 'point' }))).flat()).toHaveLength(3);
});

const [i, square] = [{ field: 'i' }, { field: 'square' }];
test.each([
  [
    { mark: 'line', encoding: { x: i, y: square } },
    { x: 'linear', y: 'linear' },
  ],
  [
    { mark: 'bar', encoding: { x: i, y: square } },
    { x: 'band', y: 'linear' },
  ],
  [
    { mark: 'bar', encoding: { x: { aggregate: 'count' }, y: i } },
    { x: 'linear', y: 'band' },
  ],
  [
    { layer: [{ mark: 'line' }, { mark: 'bar' }], encoding: { x: i, y: square } },
    { x: 'band', y: 'linear' },
  ],
  [
    { mark: 'rect', encoding: { x: i, color: square } },
    { x: 'band', color: 'linear' },
  ],
  [
    { mark: 'line', encoding: { y: { ...square, type: 'ordinal' }, color: i } },
    { y: 'point', color: 'ordinal' },
  ],
  [
    { mark: 'arc', transform: [{ aggregate: [{ op: 'count', as: 'n' }] }], encoding: { theta: { field: 'n' } } },
    { theta: 'linear' },
  ],
  [
    { mark: 'point', transform: [{ calculate: 'datum.i / 2', as: 'half' }], encoding: { x: { field: 'half' } } },
    { x: 'linear' },
  ],
])('numbers need no type in %j', async (spec, scales) => {
  const { prepare } = await openCharts('CREATE TABLE t AS SELECT i, i * i AS square FROM range(3) r(i)');
  const output = await prepare({ data: { table: 't' }, ...spec });
  expect(Object.fromEntries(output.spec.scales.map(({ name, type }) => [name, type]))).toEqual(scales);
});
