import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { root } from '../support/files';
import { gridIn } from '../support/gridPage.mjs';
import { CHART, reveal, runAll, tableWith } from '../support/workbench-notebook.mjs';
import { startWorkbench } from '../support/workbench.mjs';

// The README's way in, on the VSIX and an empty folder. Each test goes on from the one before.
let workbench;
beforeAll(async () => (workbench = await startWorkbench({ packaged: true })), 300_000);
afterAll(() => workbench?.close());

test('the example that the README names runs to its table and chart', { timeout: 300_000 }, async () => {
  const [command, example] = ['hpcnb: Open a Copy of an Example', 'Joining jobs with node telemetry'];
  expect(readFileSync(join(root, 'README.md'), 'utf8').replaceAll('\n', ' ')).toMatch(
    new RegExp(`${command}.*${example}.*Run All`),
  );
  await workbench.command(command);
  await workbench.page.getByPlaceholder('which example').waitFor();
  await workbench.pick(example);
  await runAll(workbench);
  await workbench.screenshot('newcomer-top');
  const table = await reveal(workbench, tableWith('jobs_on_node'));
  await expect.poll(() => table.textContent()).toContain('r30n2');
  const chart = await reveal(workbench, CHART);
  await expect.poll(() => chart.locator('.mark-line.role-mark path').count()).toBeGreaterThan(0);
  await workbench.screenshot('newcomer-chart');
});

test("the Parquet that it wrote opens, and an export to the client's disk is not written on the server", async () => {
  const { page } = workbench;
  await workbench.open('output/prom_slurm_joined.parquet/part-00000.parquet');
  const frame = await workbench.frame('.hp-fills [role="gridcell"]');
  await gridIn(frame).row(1);

  // The browser's own dialog cannot be driven.
  await page.evaluate(async () => {
    const folder = await navigator.storage.getDirectory();
    window.showSaveFilePicker = () => folder.getFileHandle('hpcnb-client.csv', { create: true });
  });
  await frame.getByRole('button', { name: 'Export' }).click();
  await frame.getByRole('button', { name: 'Exact CSV', exact: true }).click();
  await page.locator('.quick-input-widget').getByRole('button', { name: 'Show Local' }).click();
  await frame.getByRole('alert').getByText('is on your own computer').waitFor();
  await workbench.screenshot('newcomer-local');
  expect(existsSync('/hpcnb-client.csv')).toBe(false);
});
