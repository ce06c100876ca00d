import { afterAll, beforeAll, expect, test } from 'vitest';
import { mapPoints, settled } from '../support/explorer.mjs';
import { SMALL } from '../support/smallTrace';
import { startWorkbench } from '../support/workbench.mjs';

let workbench;
beforeAll(async () => {
  const files = { ...SMALL, 'trace.hpcnb': '```yaml step\nload: [jobs.csv, samples.csv]\n```\n' };
  workbench = await startWorkbench({ files, viewport: { width: 1400, height: 1400 } });
});
afterAll(() => workbench?.close());

test('the command adds an explorer, whose jobs open and whose view becomes cells', async () => {
  await workbench.open('trace.hpcnb');
  await workbench.page.locator('.notebook-editor .code-cell-row').first().waitFor();
  await workbench.command('hpcnb: Explore Jobs and Nodes');
  const frame = await workbench.frame('.hpcnb-explorer canvas');
  await frame.getByLabel('Time: zoom in').click();
  await expect
    .poll(() => frame.locator('.hpcnb-explorer [role=status]').textContent())
    .toContain('00:20:00 to 2024-03-01 00:40:00');
  await settled(frame);

  const point = await mapPoints(frame);
  await workbench.page.mouse.click(...point(0.75, 2.7 / 4));
  // 300 W for half an hour.
  await expect
    .poll(() => frame.locator('.hpcnb-explorer-card dd').allTextContents())
    .toEqual(['30 min', '0.15 kWh', '100%']);

  await frame.getByRole('button', { name: 'Insert as cells' }).first().click();
  // A notebook draws only the outputs that are in sight.
  await workbench.page.getByText('explored_nodes').first().waitFor();
  await workbench.command('Notebook: Collapse All Cell Inputs');
  const chart = frame.locator('.hpcnb-chart');
  await expect.poll(() => chart.allTextContents()).toEqual([expect.stringContaining('power, 2024-03-01 00:20:00 to')]);
  await workbench.screenshot('explorer-inserted');
});
