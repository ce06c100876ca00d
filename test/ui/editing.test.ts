import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { SMALL } from '../support/smallTrace';
import { startWorkbench } from '../support/workbench.mjs';
import { CHART } from '../support/workbench-notebook.mjs';

const fence = (kind, text) => `\`\`\`${kind}\n${text}\n\`\`\`\n`;
const NOTEBOOK = [
  fence('yaml step', 'load: [jobs.csv, samples.csv]'),
  fence('sql cell', 'CREATE TABLE peaks AS SELECT node, max(power) AS peak FROM samples GROUP BY node'),
  fence('sql cell', "COPY (SELECT nope(1)) TO 'written.csv'"),
].join('\n');

// The tests go on with one notebook, so their order matters.
let workbench;
let page;

beforeAll(async () => {
  workbench = await startWorkbench({
    files: { ...SMALL, 'a.hpcnb': NOTEBOOK },
    viewport: { width: 1400, height: 1300 },
  });
  ({ page } = workbench);
  await workbench.open('a.hpcnb');
  await page.getByText('hpcnb (DuckDB)').first().waitFor();
}, 240_000);

afterAll(() => workbench?.close());

const cell = (index) => page.locator(`.notebookOverlay .code-cell-row[data-index="${index}"]`);
const textOf = async (locator) => (await locator.allInnerTexts()).join('\n').replaceAll('\u00a0', ' ');
const sees = (locator) => expect.poll(() => textOf(locator), { timeout: 30_000 });
const suggestions = () => page.locator('.suggest-widget.visible .monaco-list-row');
const underlines = () => expect.poll(() => page.locator('.squiggly-error').count(), { timeout: 30_000 });

/** Replaces a cell's text, and leaves the cursor at the ‸, or else at the end. */
async function write(index, text) {
  const [before, after = ''] = text.split('‸');
  await cell(index).locator('.view-lines').click();
  await page.keyboard.press('Control+A');
  await page.evaluate((whole) => navigator.clipboard.writeText(whole), before + after);
  await page.keyboard.press('Control+V');
  await sees(cell(index).locator('.view-lines')).toContain((before + after).split('\n').at(-1));
  for (let left = after.length; left > 0; left--) await page.keyboard.press('ArrowLeft');
}

async function accept(label) {
  await sees(suggestions().first()).toContain(label);
  await page.keyboard.press('Tab');
}

test('errors are underlined once the user starts, and not for a table that has yet to be made', async () => {
  await page.waitForTimeout(1500);
  await underlines().toBe(0);
  await cell(2).locator('.view-lines').click();
  await underlines().toBe(1);
  await write(2, "COPY (SELECT peak FROM peaks) TO 'written.csv'");
  await underlines().toBe(0);
  expect(readdirSync(workbench.folder)).not.toContain('written.csv');
});

test('before a run, completion knows the model, and a table leads to its cell', async () => {
  await write(2, 'SELECT s‸ FROM job_summary s');
  await page.keyboard.type('.');
  await sees(suggestions()).toMatch(/energy_kwh\s+DOUBLE \(kWh\)/);
  await workbench.screenshot('editing-completion');
  await page.keyboard.type('cov');
  await accept('coverage');
  await sees(cell(2).locator('.view-lines')).toBe('SELECT s.coverage FROM job_summary s');

  await write(2, 'FROM pea‸ks');
  await page.keyboard.press('F12');
  await expect.poll(() => cell(1).getAttribute('class'), { timeout: 30_000 }).toContain('focused');
});

test('a step completes its options and their choices', async () => {
  await write(0, 'load: [jobs.csv, samples.csv]\njoin: {‸}');
  await page.keyboard.type('spl');
  await accept('split');
  await sees(suggestions()).toMatch(/cores\s+gpus\s+equal/);
  await page.keyboard.press('Escape');
  await write(0, 'load: [jobs.csv, samples.csv]');
});

test('after a run, the hover and the side view show what the session has', async () => {
  await write(2, 'SELECT node, pe‸ak FROM peaks');
  await workbench.command('Notebook: Run All');
  await cell(2).getByText('Plan and timing').waitFor();
  await page.locator('.activitybar [aria-label^="hpcnb"]').first().click();
  const tree = page.locator('.sidebar .monaco-list-row');
  await tree.filter({ hasText: 'peaks' }).click();
  await sees(tree).toMatch(/peaks\s*2 columns\s+node\s*VARCHAR\s+peak\s*\w+ \(W\)/);

  await cell(1).locator('.view-lines').getByText('power').hover();
  await sees(page.locator('.monaco-hover:visible')).toMatch(/samples\.power \w+.*Unit: W/s);
  await workbench.screenshot('editing-hover');
});

test('a result becomes a chart, whose cell is completed and checked', async () => {
  await cell(2).locator('.cell-status-item', { hasText: 'Chart' }).click();
  const frame = await workbench.frame(CHART);
  await expect.poll(() => frame.locator('.mark-rect.role-mark path').count(), { timeout: 30_000 }).toBe(4);
  await workbench.screenshot('editing-chart');

  await write(3, 'data: {table: peaks}\nmark: bar\nencoding: {x: {field: ‸}}');
  await page.keyboard.type('pe');
  await accept('peak');
  await underlines().toBe(0);
  await page.keyboard.type('y');
  await underlines().toBe(1);
  await write(3, '# none');
  await underlines().toBe(0);
  await page.keyboard.press('Escape');
  await workbench.command('Notebook: Clear All Outputs');
  // Cells that are out of sight are not drawn.
  const { x, y } = await page.locator('.notebookOverlay').filter({ visible: true }).boundingBox();
  await page.mouse.move(x + 15, y + 300);
  await expect.poll(() => page.mouse.wheel(0, -1000).then(() => cell(0).count())).toBe(1);
});

test('a snippet writes a query, and its plan opens with times and rows', async () => {
  await write(2, '');
  await page.keyboard.type('energyb');
  await accept('energyby');
  await sees(cell(2).locator('.view-lines')).toContain('sum(energy_kwh)');
  await workbench.command('hpcnb: Show Query Plan and Timing');
  await sees(page.locator('.editor-group-container').last()).toMatch(/3 rows in [\d.]+ m?s/);
  await workbench.screenshot('editing-plan');
  await page.locator('.tab', { hasText: 'Plan 1' }).click({ button: 'middle' });
});

test('completion answers while a cell runs, and a restart empties the side view', async () => {
  await write(2, 'SELECT sum(hash(range)) FROM range(1000000000000000)');
  await workbench.command('Notebook: Execute Cell');
  const stop = page.locator('.notebook-toolbar-container').getByText(/Stop Execution|Interrupt/);
  await stop.waitFor();
  await write(2, 'SELECT ‸ FROM samples');
  await page.keyboard.type('loa');
  await accept('load');
  expect(await stop.count()).toBe(1);
  await workbench.command('hpcnb: Restart Session');
  await sees(page.locator('.sidebar')).toContain('Run a cell');
});
