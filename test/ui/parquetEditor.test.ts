import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { ALL_TYPES, ALL_TYPES_QUERY } from '../support/allTypes';
import { gridIn, openParquetFolder } from '../support/gridPage.mjs';
import { csvRows, writeParquet } from '../support/tables';
import { startWorkbench } from '../support/workbench.mjs';

let workbench;
const SAMPLES = `SELECT 'r' || range % 4 AS node, TIMESTAMP '2024-02-29' + to_seconds(range * 30) AS time, range AS watts`;
const clipboard = () => workbench.page.evaluate(() => navigator.clipboard.readText());

async function open(name, sql) {
  await writeParquet({ [name]: sql }, workbench.folder);
  await workbench.open(name);
  const frame = await workbench.frame('[role="gridcell"]');
  return { frame, ...gridIn(frame), tab: (label) => frame.getByRole('tab', { name: label, exact: true }).click() };
}

describe('in a trusted workspace', () => {
  beforeAll(async () => (workbench = await startWorkbench({ files: { 'parts/_SUCCESS': '' } })));
  afterEach(() => workbench.command('View: Revert and Close Editor'));
  afterAll(() => workbench?.close());

  test('every type reaches the screen and the clipboard exactly', async () => {
    // DuckDB's writer would round these before the editor ever saw them.
    const types = ALL_TYPES.filter(([name]) => !['huge', 'clock', 'interval', 'struct'].includes(name));
    const { frame, cell } = await open(
      'types.parquet',
      `SELECT ${types.map(([name]) => `"${name}"`)} FROM (${ALL_TYPES_QUERY})`,
    );
    await cell(1, 1).click();
    for (const [index, [, , text]] of types.entries()) {
      expect(await cell(1, index + 1).textContent()).toBe(text ?? 'NULL');
      await workbench.page.keyboard.press('ArrowRight');
    }
    await workbench.page.keyboard.press('Control+a');
    await frame.getByRole('button', { name: 'Export' }).click();
    await frame.getByRole('button', { name: 'Copy as exact CSV' }).click();
    await frame.getByText(`Copied ${types.length} cells.`).waitFor();
    expect(csvRows(await clipboard())[1]).toEqual(types.map(([, , text]) => text));
  });

  test('the page runs no script but its own', async () => {
    const { frame } = await open('policy.parquet', 'SELECT 1');
    const ran = await frame.evaluate(() => {
      document.body.append(Object.assign(document.createElement('script'), { textContent: 'window.ran = true' }));
      return window.ran;
    });
    expect(ran).toBeUndefined();
  });

  test('a folder opens from the Explorer, with its trace, layout, SQL and export', async () => {
    const parts = {
      'parts/part-0.parquet': `${SAMPLES} FROM range(500)`,
      'parts/part-1.parquet': `${SAMPLES} FROM range(500, 2880)`,
    };
    await writeParquet(parts, workbench.folder);
    await openParquetFolder(workbench.page, 'parts');
    const frame = await workbench.frame('[role="gridcell"]');
    const { row, cell, goTo, header } = gridIn(frame);
    await frame.getByText('samples on 4 nodes from 2024-02-29 00:00:00 to 2024-02-29 23:59:30').waitFor();
    await goTo(501);
    await expect.poll(() => row(501)).toEqual(['r0', '2024-02-29 04:10:00', '500']);
    await cell(501, 2).click();
    await cell(502, 3).click({ modifiers: ['Shift'] });
    await workbench.page.keyboard.press('Control+c');
    await expect.poll(clipboard).toBe('2024-02-29 04:10:00\t500\n2024-02-29 04:10:30\t501');
    await header('watts').getByText('max 2879').waitFor();
    for (const theme of ['dark', 'high-contrast', 'light']) {
      await workbench.setTheme(theme);
      await workbench.screenshot(`parquet-${theme}`);
    }

    await frame.getByRole('tab', { name: 'Parts' }).click();
    await expect.poll(async () => (await row(2)).slice(0, 2)).toEqual(['part-1.parquet', '2380']);
    await frame.getByRole('tab', { name: 'SQL' }).click();
    await frame
      .getByRole('textbox', { name: 'SQL' })
      .fill('SELECT node, count(*) AS n FROM data GROUP BY ALL ORDER BY ALL');
    await workbench.page.keyboard.press('Control+Enter');
    await expect.poll(() => row(4)).toEqual(['r3', '720']);
    await workbench.screenshot('parquet-sql');

    await frame.getByRole('button', { name: 'Export' }).click();
    await frame.getByRole('button', { name: 'Exact CSV', exact: true }).click();
    await workbench.page.locator('.quick-input-widget').getByRole('button', { name: 'OK' }).click();
    await frame.getByText(/^Wrote /).waitFor();
    expect(readFileSync(join(workbench.folder, 'export.csv'), 'utf8')).toBe('node,n\nr0,720\nr1,720\nr2,720\nr3,720\n');
  });

  test('a file that changes is read again, in the same view, and a bad one says why', async () => {
    const { frame, row, header } = await open('live.parquet', 'FROM range(3)');
    await header('range').getByText('range').click();
    await header('range').getByText('range').click();
    await expect.poll(() => row(1)).toEqual(['2']);
    workbench.write('live.parquet', 'PAR1 and no more');
    await frame.getByRole('alert').getByText('live.parquet is cut short').waitFor();
    await writeParquet({ 'live.parquet': 'FROM range(9)' }, workbench.folder);
    await expect.poll(() => row(1)).toEqual(['8']);
  });

  test('a view opens in a notebook, whose grid keeps the wheel and the keys to itself', async () => {
    const editor = await open('big.parquet', 'FROM range(1000000)');
    await editor.header('range').click({ button: 'right' });
    await editor.frame.getByLabel('Filter test').selectOption('>=');
    await editor.frame.getByLabel('Filter value').fill('10');
    await editor.frame.getByRole('button', { name: 'Filter', exact: true }).click();
    await editor.frame.getByRole('button', { name: 'Open in notebook' }).click();
    const { page } = workbench;
    await page.setViewportSize({ width: 1400, height: 650 });
    await page.getByRole('button', { name: 'Run All' }).click();
    const frame = await workbench.frame('.hp-inline [role="gridcell"]');
    const { row, cell, active } = gridIn(frame);
    await expect.poll(() => row(1)).toEqual(['10']);

    const gridTop = async () => (await frame.getByRole('grid').boundingBox()).y;
    const wheelsAlone = async (first) => {
      await cell(first, 1).hover();
      const before = await gridTop();
      await page.mouse.wheel(0, 660);
      await expect.poll(() => row(first + 31)).toEqual([String(first + 40)]);
      expect(await gridTop()).toBe(before);
    };
    await wheelsAlone(2);
    await cell(33, 1).click();
    for (const key of ['d', 'd', 'ArrowDown']) await page.keyboard.press(key);
    await expect.poll(active).toBe('43');
    // Once counted, the rows are taller than an element can be, and the grid scrolls them itself.
    await page.keyboard.press('Control+End');
    await expect.poll(() => row(999_990)).toEqual(['999999']);
    await page.keyboard.press('Control+Home');
    await wheelsAlone(2);
    await workbench.screenshot('grid-notebook');
  });
});

describe('in an untrusted workspace', () => {
  beforeAll(async () => (workbench = await startWorkbench({ trusted: false })));
  afterAll(() => workbench?.close());

  test('viewing works and SQL does not', async () => {
    const { frame, row, tab } = await open('a.parquet', 'SELECT 42');
    await expect.poll(() => row(1)).toEqual(['42']);
    await tab('SQL');
    await frame.getByText('runs only in a trusted workspace').waitFor();
    expect(await frame.getByRole('textbox', { name: 'SQL' }).count()).toBe(0);
  });
});
