import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Results } from '../../../src/engine/results/results';
import { elapsedText, elapsedTick, parseElapsed } from '../../../src/protocol/elapsed';
import { itemsOf, layOut, openCharts } from '../../support/charts';
import { openRunner } from '../../support/database';
import { gridOf } from '../../support/tables';

const TIMES = `SELECT unnest(['1970-01-01', '1970-01-03 03:04:05.000001', '1969-12-31 23:59:30', '2024-03-01', 'infinity', NULL])::TIMESTAMP AS t`;

async function openGrid() {
  const db = await openRunner();
  const results = new Results(db.connection);
  return gridOf(results.handlers, await results.capture(db, TIMES, true));
}

test('a grid shows, finds and filters elapsed time, and leaves real dates', async () => {
  const grid = await openGrid();
  const shown = async (view = {}) => (await grid.rows(view)).flat();
  expect(await shown()).toEqual([
    '00:00:00',
    '2d 03:04:05.000001',
    '-00:00:30',
    '2024-03-01 00:00:00',
    'infinity',
    null,
  ]);
  const where = (test, value) => shown({ filters: [{ column: 0, test, value }] });
  expect(await where('=', '2d 03:04:05.000001')).toEqual(['2d 03:04:05.000001']);
  expect(await where('<', '1d 6h')).toEqual(['00:00:00', '-00:00:30']);
  expect(await where('=', '2024-03-01')).toEqual(['2024-03-01 00:00:00']);
  expect(await shown({ search: '2d' })).toEqual(['2d 03:04:05.000001']);
  expect(await grid.ask('tableSummary', { column: 0, exact: true })).toMatchObject({ min: '-00:00:30' });
});

test('a copy as CSV keeps the TIMESTAMP', async () => {
  const grid = await openGrid();
  const copy = async (spreadsheet) => (await grid.ask('tableCopy', { start: 0, count: 1, spreadsheet })).text;
  expect([await copy(true), await copy(false)]).toEqual(['00:00:00', '1970-01-01 00:00:00']);
});

test('the axis and tooltips of a chart show elapsed time', async () => {
  const { prepare } = await openCharts(
    'CREATE TABLE t AS SELECT make_timestamp(range * 3_600_000_000) AS time, range AS n FROM range(49)',
    { elapsed: () => true },
  );
  const view = await layOut(
    await prepare({
      data: { table: 't' },
      transform: [{ filter: { field: 'time', lte: '1d 12h' } }],
      mark: 'point',
      encoding: { x: { field: 'time' }, y: { field: 'n' } },
    }),
  );
  const svg = await view.toSVG();
  for (const label of ['>6h<', '>1d<', '>1d 6h<']) expect(svg).toContain(label);
  expect(svg).not.toMatch(/1970|Jan/);
  expect(itemsOf(view)[0].at(-1).tooltip).toMatchObject({ time: '1d 12:00:00' });
});

test('both ways of writing read back, and no other text is taken for one', () => {
  fc.assert(
    fc.property(fc.integer({ min: -3e8, max: 3e8 }), (seconds) => {
      for (const write of [elapsedText, elapsedTick]) expect(parseElapsed(write(seconds * 1000))).toBe(seconds * 1000);
    }),
    { seed: 1, examples: [[0], [86_400]] },
  );
  for (const text of ['', '-', 'd', '2022', '2022-07-01', '1:60', '1h 2d']) expect(parseElapsed(text)).toBeUndefined();
});
