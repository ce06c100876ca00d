import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { startWorkbench } from '../support/workbench.mjs';

test('in an untrusted workspace, completion knows the model and DuckDB never starts', async () => {
  const scratch = mkdtempSync('/tmp/hpcnb-scratch-');
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const workbench = await startWorkbench({
    files: { 'a.hpcnb': '```sql cell\nFROM jobs WHERE nope() AND\n```\n' },
    settings: { 'hpcnb.scratch': scratch },
    trusted: false,
  });
  onTestFinished(() => workbench.close());
  const { page } = workbench;
  await workbench.open('a.hpcnb');
  await page.locator('.code-cell-row .view-lines').click();
  await page.keyboard.press('End');
  await page.keyboard.type(' submit', { delay: 200 });
  await page.locator('.suggest-widget.visible').getByText('submit_time').first().waitFor();
  await page.waitForTimeout(1500);
  expect(await page.locator('.squiggly-error').count()).toBe(0);
  expect(readdirSync(scratch)).toEqual([]);
}, 240_000);
