// After `npm run build`: node test/bench/parquet-editor.mjs FOLDER
import { DuckDBInstance } from '@duckdb/node-api';
import { symlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gridIn, openParquetFolder } from '../support/gridPage.mjs';
import { startWorkbench } from '../support/workbench.mjs';
import { check } from './measure.mjs';

const OPENS = 5;
const JUMPS = 20;

/** Measures the Parquet editor in a real workbench, on a big folder of parts and on files made here. */
export async function parquetEditor(folder) {
  console.log(`The Parquet editor, ${folder}`);
  const workbench = await startWorkbench();
  try {
    await makeFiles(workbench.folder, resolve(folder));
    await workbench.page.locator('.explorer-folders-view').hover();
    await workbench.page.getByRole('button', { name: 'Refresh Explorer' }).click();
    for (const part of [opening, paging, scrolling]) {
      for (const { measure, value, unit, target } of await part(workbench)) {
        if (target === undefined) console.log(`  ${measure}: ${value} ${unit}`);
        else check(measure, value, '<=', target, ` ${unit}`);
      }
    }
  } finally {
    await workbench.close();
  }
}

const figure = (measure, value, unit, target) => ({ measure, value: Number(value.toPrecision(3)), unit, target });
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.round(share * (values.length - 1))];

async function makeFiles(workspace, big) {
  symlinkSync(big, join(workspace, 'big'), 'junction');
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  const write = (name, sql) => connection.run(`COPY (${sql}) TO '${join(workspace, name)}'`);
  await write('small.parquet', `FROM '${join(workspace, 'big')}/**/*.parquet' LIMIT 7000`);
  const columns = Array.from({ length: 2000 }, (_, index) => `hash(range, ${index}) % 1000 / 10 AS m${index}`);
  await write('wide.parquet', `SELECT ${columns} FROM range(5000)`);
  await write(
    'long.parquet',
    `SELECT range, repeat(md5(range::TEXT), if(range % 20 = 0, 312500, 1)) AS text FROM range(600)`,
  );
  connection.closeSync();
  instance.closeSync();
}

/** Runs in the workbench. Gives the seconds from the last key or button press to the painting of the first rows. */
async function untilFirstRows() {
  let began;
  for (const type of ['keydown', 'pointerdown']) addEventListener(type, () => (began = performance.now()), true);
  const inside = (parent, frame) => parent?.querySelector(frame)?.contentDocument;
  const view = () => inside(inside(document, 'iframe.webview'), '#active-frame');
  for (const end = performance.now() + 30_000; performance.now() < end; await new Promise(requestAnimationFrame)) {
    if (!view()?.querySelector('[role="gridcell"]:not([data-state])')) continue;
    await new Promise((painted) => setTimeout(painted));
    return (performance.now() - began) / 1000;
  }
  throw new Error('No rows appeared.');
}

async function open(workbench, name) {
  const { page } = workbench;
  await workbench.command('View: Close All Editors');
  await page.locator('iframe.webview').waitFor({ state: 'detached' });
  await page.waitForTimeout(500);
  const timing = page.evaluate(untilFirstRows);
  await (name === 'big' ? openParquetFolder(page, name) : page.getByRole('treeitem', { name }).click());
  // A big folder is counted, and can be paged, only after its first rows show.
  return { seconds: await timing, frame: await workbench.frame('[role="grid"]:not([aria-rowcount="-1"])') };
}

async function opening(workbench) {
  const first = await open(workbench, 'big');
  const times = { 'small.parquet': [], big: [] };
  for (let round = 0; round < OPENS; round++) {
    for (const name in times) times[name].push((await open(workbench, name)).seconds);
  }
  const [small, big] = Object.values(times).map((each) => quantile(each, 0.5));
  return [
    figure('first rows of the folder, with the extension not yet started', first.seconds, 's'),
    figure('first rows of a 1 MB file, median', small, 's'),
    figure('first rows of the folder, median', big, 's', 1),
    figure('the folder against the file', big / small, 'x', 1.5),
  ];
}

/** Goes to rows spread over the whole table, and gives the seconds until each showed. */
function jump(frame, count) {
  return frame.evaluate(async (count) => {
    const rows = Number(document.querySelector('[role="grid"]').ariaRowCount) - 1;
    const field = document.querySelector('[aria-label="Go to row"]');
    const times = [];
    for (let made = 0; made < count; made++) {
      window.jumps = (window.jumps ?? 0) + 1;
      const row = Math.ceil(((window.jumps * 0.6180339887) % 1) * rows);
      const began = performance.now();
      field.value = row;
      field.dispatchEvent(new KeyboardEvent('keydown', { key: 'Enter' }));
      const shown = () =>
        document.querySelector(`[aria-rowindex="${row + 1}"]`) && !document.querySelector('[data-state="pending"]');
      while (!shown()) await new Promise(requestAnimationFrame);
      times.push((performance.now() - began) / 1000);
    }
    return times;
  }, count);
}

async function paging(workbench) {
  const { page } = workbench;
  const { frame } = await open(workbench, 'big');
  const times = await jump(frame, JUMPS);

  // Webviews share the workbench's heap here.
  const session = await page.context().newCDPSession(page);
  const heapAfter = async (jumps) => {
    await jump(frame, jumps);
    await page.requestGC();
    return (await session.send('Runtime.getHeapUsage')).usedSize / 1e6;
  };
  const [before, after] = [await heapAfter(110), await heapAfter(60)];

  // A search for a number that is nowhere would read every value of the folder.
  const { row } = gridIn(frame);
  await frame.getByRole('textbox', { name: 'Find' }).fill('9.87654321e-77');
  await frame.getByRole('button', { name: 'Matching rows' }).click();
  await frame.getByRole('button', { name: 'Stop' }).waitFor();
  await frame.getByRole('textbox', { name: 'Find' }).fill('1');
  const began = Date.now();
  await frame.getByRole('button', { name: 'Matching rows' }).click();
  await row(1);
  return [
    figure('jump to a row, median', quantile(times, 0.5), 's', 0.3),
    figure(`jump to a row, worst of ${JUMPS} right after opening`, Math.max(...times), 's', 0.3),
    figure('heap growth over 60 more jumps', after - before, 'MB', 2),
    figure('first rows of a search that replaces a running one', (Date.now() - began) / 1000, 's'),
  ];
}

async function scrolling(workbench) {
  const figures = [];
  for (const [name, label, step] of [
    ['wide.parquet', '2,000 columns', { left: 60, top: 10 }],
    ['long.parquet', '10 MB cells', { top: 50 }],
  ]) {
    const { frame, seconds } = await open(workbench, name);
    const frames = await frame.evaluate(async (step) => {
      const times = [];
      for (let last = await new Promise(requestAnimationFrame); times.length < 240; last += times.at(-1)) {
        document.querySelector('[role="grid"]').scrollBy(step);
        times.push((await new Promise(requestAnimationFrame)) - last);
      }
      return times;
    }, step);
    figures.push(
      figure(`${label}: first rows`, seconds, 's'),
      figure(`${label}: frame while scrolling, median`, quantile(frames, 0.5), 'ms', 17),
      figure(`${label}: frame while scrolling, 95th percentile`, quantile(frames, 0.95), 'ms', 34),
    );
  }
  return figures;
}
