import { memoize } from 'es-toolkit';
import { deepEqual, equal } from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataFolder } from '../inputs.mjs';
import { duck } from '../measure.mjs';
import { withModule, withSession } from '../session.mjs';
import { growth } from './growth.mjs';

const NODES = 100;
/** `watts` is `id` times this, modulo the rows. A prime, so that each value comes once. */
const SHUFFLE = 7919;
const [ID, NODE, WATTS] = [0, 1, 3];

/** People bring a day of a few hundred nodes, an exporter's hundred metrics, or a Spark job's hundred parts. */
const SHAPES = [
  { unit: 'rows', small: 10_000, usual: 1_000_000, shape: (rows) => ({ rows, columns: 5, parts: 1 }) },
  { unit: 'columns', small: 10, usual: 100, shape: (columns) => ({ rows: 5000, columns, parts: 1 }) },
  { unit: 'files', small: 2, usual: 100, shape: (parts) => ({ rows: parts * 1000, columns: 5, parts }) },
];

async function table({ rows, columns, parts }) {
  const folder = join(dataFolder, `grid-${rows}-${columns}-${parts}`);
  if (existsSync(join(folder, '_SUCCESS'))) return folder;
  mkdirSync(folder, { recursive: true });
  const metrics = Array.from({ length: columns - 4 }, (_, index) => `hash(range, ${index}) % 1000 / 8 AS m${index}`);
  const copies = Array.from(
    { length: parts },
    (_, part) => `COPY (
      SELECT range AS id, 'node' || range % ${NODES} AS node, TIMESTAMP '2024-03-01' + to_seconds(range) AS time,
        range * ${SHUFFLE} % ${rows} AS watts, ${metrics}
      FROM range(${(part * rows) / parts}, ${((part + 1) * rows) / parts})) TO '${join(folder, `part-${part}.parquet`)}'`,
  );
  await duck(copies.join(';'));
  writeFileSync(join(folder, '_SUCCESS'), '');
  return folder;
}

/** Does what a user does with a grid, checks each answer, and gives the seconds of each action. */
async function useGrid({ rows, columns: width }, open, out) {
  const seconds = {};
  const timed = async (action, work) => {
    const began = performance.now();
    const value = await work();
    seconds[action] = (performance.now() - began) / 1000;
    return value;
  };
  const { handlers, id, previewRows } = await timed('open', open);
  const all = [...Array(width).keys()];
  const ask = (name, view, body) =>
    handlers[name](
      { id, columns: all.slice(0, 20), view: { sort: [], filters: [], search: '', ...view }, ...body },
      new AbortController().signal,
    );
  const cell = async (view, start, column) => previewRows({ head: await ask('tablePage', view, { start }) })[0][column];
  const count = async (view) => (await ask('tableCount', view, { patient: true })).rowCount;
  const summaries = (view, exact) =>
    Promise.all([ID, NODE, WATTS].map((column) => ask('tableSummary', view, { column, exact })));
  const sorted = { sort: [{ column: WATTS, descending: true }] };
  const filtered = { filters: [{ column: NODE, test: '=', value: 'node7' }] };
  const middle = rows / 2;

  equal(await timed('jump', () => cell({}, rows - 100, ID)), `${rows - 100}`);
  await timed('summaries', () => summaries({}, false));
  equal((await timed('exact summaries', () => summaries({}, true)))[2].distinct, rows);
  equal(await timed('sort', () => cell(sorted, 0, WATTS)), `${rows - 1}`);
  equal(await timed('jump in a sort', () => cell(sorted, middle, WATTS)), `${middle - 1}`);
  const shown = (view) => async () => [await cell(view, 0, ID), await count(view)];
  deepEqual(await timed('filter', shown(filtered)), ['7', rows / NODES]);
  equal((await timed('summaries of a filter', () => summaries(filtered, false)))[1].max, 'node7');
  deepEqual(await timed('search', shown({ search: 'NODE42' })), ['42', rows / NODES]);
  const from = { row: 0, column: -1 };
  const { place } = await timed('find a number', () =>
    ask('tableFind', {}, { text: `${rows - 1}`, from, columns: all, backwards: false }),
  );
  equal(await cell({}, place.row, place.column), `${rows - 1}`);
  const copied = Math.min(rows / 10, 1_000_000 / width);
  const range = { start: middle, count: copied, columns: all, header: false, spreadsheet: true };
  equal((await timed('copy', () => ask('tableCopy', {}, range))).text.split('\n').length, copied);
  for (const format of ['csv', 'spreadsheet', 'parquet']) {
    await timed(`export as ${format}`, () => ask('tableExport', {}, { format, columns: all }));
    const file = format === 'parquet' ? `read_parquet('${out}')` : `read_csv('${out}', sample_size = 100)`;
    const [{ total }] = await duck(`SELECT sum(watts)::DOUBLE AS total FROM ${file}`);
    equal(total, (rows * (rows - 1)) / 2);
  }
  return seconds;
}

/** The Parquet editor and a cell's output, through the requests that their grids make. */
export async function tenfoldGrids() {
  const scratch = mkdtempSync(join(dataFolder, 'grid-exports-'));
  const out = join(scratch, 'export');
  const chooseFile = async () => out;
  await withModule('test/support/grids.ts', async ({ ParquetViewer, previewRows }) => {
    async function inEditor(shape, folder) {
      let viewer;
      const open = async () => {
        viewer = new ParquetViewer(folder, { limits: () => ({}), isTrusted: () => true, chooseFile });
        let file = await viewer.handlers.parquetOpen();
        if (file.glimpse) file = await viewer.handlers.parquetOpen();
        return { handlers: viewer.handlers, id: file.table.id, previewRows };
      };
      return useGrid(shape, open, out).finally(() => viewer.close());
    }
    const inOutput = (shape, folder) =>
      withSession(folder, (session, run) => {
        session.results.chooseFile = chooseFile;
        const parts = Array.from({ length: shape.parts }, (_, part) => `'part-${part}.parquet'`);
        const open = async () => {
          const [{ id }] = await run('sql cell', `FROM read_parquet([${parts}])`);
          return { handlers: session.handlers, id, previewRows };
        };
        return useGrid(shape, open, out);
      });

    for (const [name, use] of Object.entries({ 'Parquet editor': inEditor, 'Output grid': inOutput })) {
      for (const { shape, ...sizes } of SHAPES) {
        const times = memoize(async (size) => use(shape(size), await table(shape(size))));
        for (const action in await times(sizes.small)) {
          await growth(`${name}, ${action}`, sizes, async (size) => ({ seconds: (await times(size))[action] }));
        }
      }
    }
  }).finally(() => rmSync(scratch, { recursive: true }));
}
