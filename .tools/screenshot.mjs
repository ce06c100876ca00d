import { join } from 'node:path';
import {
  CHART,
  INTEGRATION,
  integrationFiles,
  reveal,
  runAll,
  tableWith,
} from '../test/support/workbench-notebook.mjs';
import { gridIn } from '../test/support/gridPage.mjs';
import { startWorkbench } from '../test/support/workbench.mjs';
import { root } from './paths.mjs';

await import('./build.mjs');
const workbench = await startWorkbench({
  packaged: true,
  files: integrationFiles,
  viewport: { width: 1700, height: 900 },
  settings: { 'workbench.activityBar.location': 'hidden', 'breadcrumbs.enabled': false },
});
const { page } = workbench;

async function shoot(name) {
  // Column summaries arrive after the rows.
  await page.waitForTimeout(5000);
  await page.screenshot({ path: join(root, 'media', name) });
}

try {
  await workbench.open(INTEGRATION);
  await runAll(workbench);
  await workbench.command('View: Toggle Primary Side Bar Visibility');
  await workbench.command('View: Split Editor Right');
  await page.locator('.editor-group-container').nth(1).waitFor();
  await reveal(workbench, CHART);
  await page.locator('.tab').first().click();
  await reveal(workbench, tableWith('jobs_on_node'), { margin: 70 });
  await shoot('screenshot.png');

  await workbench.command('View: Close All Editors');
  await page.setViewportSize({ width: 1700, height: 720 });
  await workbench.open('output/prom_slurm_joined.parquet/part-00000.parquet');
  const frame = await workbench.frame('.hp-fills [role="gridcell"]');
  const { header, row } = gridIn(frame);
  await header('node').click({ button: 'right' });
  await frame.getByLabel('Filter test').selectOption('=');
  await frame.getByLabel('Filter value').fill('r11n1');
  await frame.getByRole('button', { name: 'Filter', exact: true }).click();
  await row(1);
  await header('node_power_usage').click({ button: 'right' });
  await page.mouse.move(0, 0);
  await shoot('parquet-editor.png');
} finally {
  await workbench.close();
}
