import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openRunner } from '../support/database';
import { startWorkbench } from '../support/workbench.mjs';
import { CHART, INTEGRATION, integrationFiles, reveal, runAll, tableWith } from '../support/workbench-notebook.mjs';

// The tests read down one run of the notebook, so their order matters.
let workbench;

beforeAll(async () => {
  workbench = await startWorkbench({ packaged: true, files: integrationFiles });
  await workbench.open(INTEGRATION);
  await runAll(workbench);
}, 240_000);

afterAll(() => workbench?.close());

/** The node, time and job of the table's row with this number, from 1. */
async function keyOf(table, row) {
  const cells = table.locator(`[role=row][aria-rowindex="${row + 1}"] [role=gridcell]`);
  return (await cells.allInnerTexts()).slice(0, 3);
}

test('the joined table shows the rows that the notebook wrote, and pages to the last', async () => {
  const folder = join(workbench.folder, 'output/prom_slurm_joined.parquet');
  expect(readdirSync(folder)).not.toEqual([]);
  const db = await openRunner();
  const written = await db.rows(`SELECT node, timestamp::TEXT AS time, slurm_id::TEXT AS job
    FROM '${folder}/*.parquet' WHERE node = 'r30n2'`);
  expect(written.length).toBeGreaterThan(1000);

  const table = await reveal(workbench, tableWith('jobs_on_node'));
  await expect.poll(() => keyOf(table, 1)).toEqual(Object.values(written[0]));
  await workbench.screenshot('notebook-table-light');

  await expect.poll(() => table.getAttribute('aria-rowcount')).toBe(String(written.length + 1));
  await table.evaluate((scroller) => scroller.scrollTo(0, scroller.scrollHeight));
  await expect.poll(() => keyOf(table, written.length)).toEqual(Object.values(written.at(-1)));
});

test('the chart shows power and jobs, and follows the theme', async () => {
  const chart = await reveal(workbench, CHART);
  await expect.poll(() => chart.locator('.mark-line.role-mark path').count()).toBeGreaterThan(0);
  expect(await chart.locator('.mark-rect.role-mark path').count()).toBeGreaterThan(1);

  const title = chart.locator('text', { hasText: 'Node power (W)' });
  const brightness = async () => Number(/\d+/.exec(await title.evaluate((text) => getComputedStyle(text).fill)));
  expect(await brightness()).toBeLessThan(128);
  await workbench.screenshot('notebook-chart-light');

  await workbench.setTheme('dark');
  await expect.poll(brightness).toBeGreaterThan(128);
  await workbench.screenshot('notebook-chart-dark');
});
