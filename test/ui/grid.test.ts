import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Results } from '../../src/engine/results/results';
import { ALL_TYPES_QUERY, ALL_TYPES_TEXT } from '../support/allTypes';
import { launchBrowser, openView, screenshot } from '../support/browser.mjs';
import { openRunner } from '../support/database';
import { gridIn } from '../support/gridPage.mjs';

let browser;
beforeAll(async () => (browser = await launchBrowser()));
afterAll(() => browser.close());

/** The result of `sql` in a plain page, as a notebook shows it or, unless `live`, as a report does. */
async function show(sql, { live = true, ...options } = {}) {
  const db = await openRunner();
  const results = new Results(db.connection);
  const output = await results.capture(db, sql);
  const html = '<html style="color-scheme: light dark"><body></body></html>';
  const { page, errors } = await openView(browser, 'src/webviews/grid/table.ts', { html, ...options });
  page.setDefaultTimeout(20_000);
  onTestFinished(async () => {
    await page.close();
    expect(errors).toEqual([]);
  });
  await page.exposeFunction('host', (name, body) => results.handlers[name](body, new AbortController().signal));
  await page.evaluate(
    ([output, live]) => {
      window.view.mountTable(document.body, output, live ? (name, body) => window.host(name, body) : undefined);
    },
    [output, live],
  );
  return { page, results, output, ...gridIn(page) };
}

const JOBS = `SELECT range AS id, 'r' || range % 7 AS node, range % 10 * 1.5 AS watts FROM range(1000)`;

test('every type reaches the screen exactly, and only as text', async () => {
  const { page, row } = await show(ALL_TYPES_QUERY);
  expect(await row(1)).toEqual(ALL_TYPES_TEXT);
  expect(await page.locator('img').count()).toBe(0);
});

test('a small result is sized to its content, and wraps sentences', async () => {
  const sentence = 'Neither side names a time zone, so they are taken to share a clock. '.repeat(3).trim();
  const { page, cell } = await show(`SELECT 'jobs' AS side, 1234 AS count, '${sentence}' AS meaning FROM range(3)`, {
    viewport: { width: 700, height: 400 },
  });
  const overflows = (locator) => locator.evaluate((node) => node.scrollWidth > node.clientWidth);
  expect(await overflows(cell(1, 3))).toBe(false);
  expect(await overflows(page.getByRole('grid'))).toBe(false);
  expect((await cell(1, 1).boundingBox()).width).toBeLessThan(100);
  await screenshot(page, 'grid-small');
});

test('a saved copy says that there are more rows', async () => {
  const { page, row } = await show(JOBS, { live: false, colorScheme: 'dark' });
  expect(await row(100)).toEqual(['99', 'r1', '13.5']);
  await page.getByText('The first 100 rows of 1,000').waitFor();
  await screenshot(page, 'grid-saved');
});

test('reaches every row, past the greatest height of an element', async () => {
  const { page, row, goTo, cell } = await show('FROM range(20000000)');
  await goTo(12_345_678);
  expect(await row(12_345_678)).toEqual(['12345677']);
  const top = async () => (await cell(12_345_678, 1).boundingBox()).y;
  await cell(12_345_678, 1).hover();
  const before = await top();
  await page.mouse.wheel(0, 44);
  await expect.poll(top).toBe(before - 44);
  await page.keyboard.press('Control+End');
  expect(await row(20_000_000)).toEqual(['19999999']);
  await page.getByRole('grid').evaluate((grid) => (grid.scrollTop = 0));
  expect(await row(1)).toEqual(['0']);
  expect(await page.getByRole('row').count()).toBeLessThan(30);
});

test('a jump past the end of an uncounted result lands on its last row', async () => {
  const { row, goTo } = await show('FROM range(3000000) WHERE range % 2 = 0');
  await goTo(9_000_000);
  expect(await row(1_500_000)).toEqual(['2999998']);
});

test('sorts, filters, searches and finds from the keyboard', async () => {
  const { page, row, header, active } = await show(JOBS);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await page.getByRole('grid').focus();
  await press('ArrowUp', 'End', 'Enter', 'Enter');
  await expect.poll(() => row(2)).toEqual(['19', 'r5', '13.5']);
  expect(await header('watts').getAttribute('aria-sort')).toBe('descending');

  await press('ArrowLeft', 'Alt+ArrowDown', 'r', '3', 'Enter');
  await page.getByText('143 rows of 1,000').waitFor();
  expect(await row(1)).toEqual(['59', 'r3', '13.5']);
  await page.getByText("Exact: from the view's 143 rows.").waitFor();
  await header('id').getByText('max 997').waitFor();
  await screenshot(page, 'grid-panel');

  await press('Escape', 'Control+f', '9', '9', '0', 'Enter');
  await expect.poll(active).toBe('990');
  await page.getByRole('button', { name: 'Matching rows' }).click();
  await page.getByText('1 row of 1,000').waitFor();
  for (const chip of ['any column', 'node', 'watts'])
    await page.getByRole('button', { name: `Remove: ${chip}` }).click();
  await expect.poll(() => row(2)).toEqual(['1', 'r1', '1.5']);
  await header('id').getByText('max 999').waitFor();
});

test('pins, hides and resizes columns, and draws only those on screen', async () => {
  const columns = Array.from({ length: 500 }, (_, index) => `range + ${index} AS m${index}`);
  const { page, header, row } = await show(`SELECT ${columns.join(', ')} FROM range(200)`);
  await header('m2').click({ button: 'right' });
  await page.getByRole('button', { name: 'Pin' }).click();
  await header('m0').click({ button: 'right' });
  await page.getByRole('button', { name: 'Hide' }).click();
  await expect.poll(async () => (await row(1)).slice(0, 3)).toEqual(['2', '1', '3']);

  const { x, y, width } = await header('m2').boundingBox();
  await page.mouse.move(x + width - 3, y + 10);
  await page.mouse.down();
  await page.mouse.move(x + 297, y + 10);
  await page.mouse.up();
  await page.keyboard.press('Control+End');
  await expect.poll(async () => (await row(200)).at(-1)).toBe('698');
  expect(await header('m2').boundingBox()).toMatchObject({ x, width: 300 });
  expect(await page.getByRole('columnheader').count()).toBeLessThan(20);
});

test('shows long and nested values whole', async () => {
  const { page, cell } = await show(
    `SELECT repeat('x', 60000) || 'end' AS long, {a: [1, 2], b: 'x,]'} AS nested FROM range(200)`,
  );
  await cell(1, 1).dblclick();
  await page.getByText('60,003 characters').waitFor();
  await page.getByRole('button', { name: 'Show more' }).click();
  expect(await page.locator('pre').textContent()).toBe(`${'x'.repeat(60000)}end`);
  await cell(1, 1).click();
  await page.keyboard.press('ArrowRight');
  await expect.poll(() => page.locator('pre').textContent()).toBe("{\n  'a': [\n    1,\n    2\n  ],\n  'b': 'x,]'\n}");
});

test('says why rows cannot be had', async () => {
  const { page, results, output, goTo } = await show(JOBS);
  results.release(output.id);
  await goTo(900);
  expect(await page.getByRole('alert').textContent()).toContain('Run the cell again');
});
