import { describe, expect, test } from 'vitest';
import { itemsOf, layOut, openCharts, quantity, rowsSent, time } from '../../support/charts';

/** A third of the rows read 100 W at 03:00, a third 300 W at 15:00, and a third have neither power nor time. */
const table = (third) => `CREATE TABLE t AS SELECT [100, 300, NULL][i % 3 + 1] AS watts, 'n' || i % 3 AS node,
  [TIMESTAMP '2022-07-01 03:00', TIMESTAMP '2022-07-01 15:00', NULL][i % 3 + 1] AS "at" FROM range(${3 * third}) r(i)`;

describe.each([
  ['Vega', 2],
  ['DuckDB', 4000],
])('in %s', (_, third) => {
  async function barOf(transform, x) {
    const { prepare } = await openCharts(table(third));
    const output = await prepare({ data: { table: 't' }, transform, mark: 'bar', encoding: { x } });
    expect(rowsSent(output).length).toBeLessThan(10);
    return itemsOf(await layOut(output))[0][0].datum;
  }

  test.each([
    ['datum.watts / 1000', 0.2],
    ['datum.watts + 10', 210],
    ['max(-datum.watts, -200)', -150],
    ['hours(datum.at)', 9],
    ['isValid(datum.watts) ? datum.watts * 3 : 0', 400],
    ['(datum.watts || 50) * 2', 300],
  ])('the mean of %s is %s', async (calculate, mean) => {
    const bar = await barOf([{ calculate, as: 'v' }], quantity('v', { aggregate: 'mean' }));
    expect(bar.mean_v).toBeCloseTo(mean, 9);
  });

  test.each([
    'datum.watts < 200',
    'datum.watts == null',
    'datum.node + "!" == "n2!"',
    'datum.node < "n1"',
    { field: 'watts', range: [0, 200] },
    { field: 'at', lt: '2022-07-01 12:00' },
    { field: 'at', timeUnit: 'hours', range: [0, 6] },
  ])('the filter %j keeps a third of the rows', async (filter) => {
    expect((await barOf([{ filter }], { aggregate: 'count' })).__count).toBe(third);
  });
});

test.each([
  ['a test', { encoding: { color: { condition: { test: 'datum.watts < 200', value: 'red' }, value: 'blue' } } }],
  [
    'a predicate',
    { encoding: { color: { condition: { test: { field: 'watts', lte: 200 }, value: 'red' }, value: 'blue' } } },
  ],
  ['an expression', { mark: { type: 'square', color: { expr: "datum.watts < 200 ? 'red' : 'blue'" } } }],
])('a missing reading is not coloured as a low one by %s', async (_, spec) => {
  const { prepare } = await openCharts(table(1));
  const [items] = itemsOf(await layOut(await prepare({ data: { table: 't' }, mark: 'square', ...spec })));
  expect(items.map(({ fill }) => fill)).toEqual(['red', 'blue', 'blue']);
});

test('missing and infinite times do not move a thinned line', async () => {
  const { prepare } = await openCharts(`CREATE TABLE t AS
    SELECT TIMESTAMP '2022-07-01' + to_seconds(i) AS "at", i % 7 AS watts FROM range(20000) r(i)
    UNION ALL VALUES (NULL, 99), ('infinity'::TIMESTAMP, 99)`);
  const rows = rowsSent(
    await prepare({ data: { table: 't' }, mark: 'line', encoding: { x: time('at'), y: quantity('watts') } }),
  );

  expect(rows.length).toBeGreaterThan(2000);
  expect(Math.max(...rows.map(({ watts }) => watts))).toBe(6);
});
