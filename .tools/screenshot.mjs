import { join } from 'node:path';
import {
  CHART,
  INTEGRATION,
  integrationFiles,
  reveal,
  runAll,
  tableWith,
} from '../test/support/workbench-notebook.mjs';
import { startWorkbench } from '../test/support/workbench.mjs';
import { root } from './paths.mjs';

await import('./build.mjs');
const workbench = await startWorkbench({
  packaged: true,
  files: integrationFiles,
  viewport: { width: 1700, height: 900 },
  settings: { 'workbench.activityBar.location': 'hidden', 'breadcrumbs.enabled': false },
});
try {
  await workbench.open(INTEGRATION);
  await runAll(workbench);
  await workbench.command('View: Toggle Primary Side Bar Visibility');
  await workbench.command('View: Split Editor Right');
  await workbench.page.locator('.editor-group-container').nth(1).waitFor();
  await reveal(workbench, CHART);
  await workbench.page.locator('.tab').first().click();
  await reveal(workbench, tableWith('jobs_on_node'), { margin: 70 });
  // Column summaries arrive after the rows.
  await workbench.page.waitForTimeout(3000);
  await workbench.page.screenshot({ path: join(root, 'media', 'screenshot.png') });
} finally {
  await workbench.close();
}
