import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { MY_CLUSTER } from '../support/myCluster';
import { reveal, tableWith } from '../support/workbench-notebook.mjs';
import { startWorkbench } from '../support/workbench.mjs';

let workbench;
beforeAll(async () => {
  workbench = await startWorkbench({ files: MY_CLUSTER });
});
afterAll(() => workbench?.close());

test('the walkthrough leads from the sacct command to a notebook that has run', async () => {
  const { page } = workbench;
  const asked = (text) =>
    page.locator('.quick-input-widget').getByText(text).or(page.getByPlaceholder(text)).first().waitFor();
  await workbench.command('Welcome: Open Walkthrough...');
  await workbench.pick('Get started with hpcnb');
  await page.getByRole('button', { name: 'Copy the sacct command', exact: true }).click();
  await expect
    .poll(() => page.evaluate(() => navigator.clipboard.readText()))
    .toMatch(/sacct -a -D -P .* -E now .* > jobs.txt$/);
  await page.getByText('Analyse your cluster').first().click();
  await workbench.screenshot('walkthrough');

  await page.getByRole('button', { name: 'Analyse my cluster', exact: true }).click();
  await workbench.pick('Choose a folder');
  await page.locator('.quick-input-widget').getByRole('button', { name: 'Analyse' }).click();
  await asked('Which are they in?');
  await workbench.pick('Europe/Berlin');
  await asked("the node's CPUs");
  await workbench.screenshot('analyse-question');
  await workbench.pick('cpu_busy in %');
  await asked("the node's GPUs");
  await workbench.pick('gpu_util in %');
  for (const [question, answer] of [
    ['What does a kWh cost', '0,25'],
    ['How many kg of CO2', ''],
  ]) {
    await asked(question);
    await page.keyboard.type(answer);
    await page.keyboard.press('Enter');
  }

  await page.locator('.notebook-editor .code-cell-row').first().waitFor();
  const table = await reveal(workbench, tableWith('allocated_percent'));
  await expect.poll(() => table.textContent()).toContain('43.8');
  await workbench.screenshot('my-cluster');
  expect(readFileSync(join(workbench.folder, 'my-cluster.hpcnb'), 'utf8')).toMatch(/trace: \["\."\].*price: 0.25/s);
});
