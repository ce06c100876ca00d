import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cli } from '../support/cli';
import { startWorkbench } from '../support/workbench.mjs';

const NOTEBOOK = [
  '```yaml step\nparams: {least: 100}\n```',
  "```sql cell\nCREATE TABLE readings AS FROM 'power.csv'; COPY readings TO 'ran.csv'\n```",
  '```sql cell\nSELECT sum(watts) AS total FROM readings\n```',
  '```sql cell\nSELECT count(*) AS busy FROM readings WHERE watts >= $least\n```\n',
].join('\n\n');

// The tests follow one notebook, which the command line has run, from a workspace that is not yet trusted.
let workbench;
const hasRun = () => existsSync(join(workbench.folder, 'ran.csv'));

beforeAll(async () => {
  const files = { 'n.hpcnb': NOTEBOOK, 'power.csv': 'watts\n110\n225\n' };
  workbench = await startWorkbench({ trusted: false, files });
  expect((await cli(['run', join(workbench.folder, 'n.hpcnb')])).status).toBe(0);
  rmSync(join(workbench.folder, 'ran.csv'));
  await workbench.open('n.hpcnb');
}, 240_000);

afterAll(() => workbench?.close());

/** What the status bar of each cell says, from the top. */
const marks = () =>
  workbench.page
    .locator('.code-cell-row')
    .evaluateAll((rows) =>
      rows
        .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
        .map((row) => /Stale|Restored/.exec(row.querySelector('.cell-statusbar-container').textContent)?.[0] ?? ''),
    );

test('an untrusted workspace runs no cell and restores no output', async () => {
  const { page } = workbench;
  await expect.poll(marks).toEqual(['', '', '', '']);
  await workbench.command('Notebook: Run All');
  await page.getByRole('dialog').getByRole('button', { name: 'Cancel' }).click();
  expect([hasRun(), await marks()]).toEqual([false, ['', '', '', '']]);
});

test('once trusted, it shows the last outputs as restored, and still runs nothing', async () => {
  await workbench.command('Workspaces: Manage Workspace Trust');
  await workbench.page
    .getByRole('button', { name: /^Trust/ })
    .first()
    .click();
  await workbench.open('n.hpcnb');
  // The file that the second cell wrote is gone.
  await expect.poll(marks).toEqual(['Restored', 'Stale', 'Restored', 'Restored']);
  await workbench.frame('text=335');
  expect(hasRun()).toBe(false);
  await workbench.screenshot('restored');
});

test('a parameter and an input each mark their dependants, which Run Stale runs', async () => {
  const { page } = workbench;
  await workbench.command('Notebook: Run All');
  await page.locator('.execution-count-label', { hasText: '[4]' }).waitFor();
  await expect.poll(marks).toEqual(['', '', '', '']);

  await page.locator('.view-line', { hasText: 'least:' }).click();
  for (const key of ['End', 'ArrowLeft', '0']) await page.keyboard.press(key);
  await expect.poll(marks).toEqual(['Stale', '', '', 'Stale']);
  await workbench.screenshot('stale');
  workbench.write('power.csv', 'watts\n110\n999\n');
  await expect.poll(marks).toEqual(['Stale', 'Stale', 'Stale', 'Stale']);

  await page.locator('.notebook-toolbar-container').getByText('Run Stale').click();
  await workbench.frame('text=/^1,?109$/');
  await expect.poll(marks).toEqual(['', '', '', '']);
});
