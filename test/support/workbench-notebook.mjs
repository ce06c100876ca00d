import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../../.tools/paths.mjs';

export const INTEGRATION = 'data-integration.hpcnb';

/** The integration notebook and its picture, as the `files` of a workbench. */
export const integrationFiles = Object.fromEntries(
  [INTEGRATION, 'job-and-ticks.svg'].map((name) => [name, readFileSync(join(root, 'notebooks', name))]),
);

export const CHART = '.hpcnb-chart';

/** The selector of a table output that has this column. */
export const tableWith = (column) => `[role=grid]:has([role=columnheader][aria-label="${column}"])`;

const activeEditor = (page) => page.locator('.editor-group-container.active .editor-instance');

/** Clicks Run All in the active notebook, and waits until no cell is running. */
export async function runAll({ page }) {
  const toolbar = page.locator('.notebook-toolbar-container').filter({ visible: true });
  await page.getByText('hpcnb (DuckDB)').first().waitFor();
  await toolbar.getByText('Run All').click();
  const stop = toolbar.getByText(/Stop Execution|Interrupt/);
  await stop.waitFor();
  await stop.waitFor({ state: 'hidden', timeout: 110_000 });
}

/**
 * Scrolls the active notebook down, as a reader would, until an output that matches `selector` is wholly in view,
 * and returns its locator. Outputs far from the screen are not drawn, so they cannot be found without scrolling.
 */
export async function reveal(workbench, selector, { margin = 20 } = {}) {
  const { page } = workbench;
  const editor = await activeEditor(page).boundingBox();
  // Over the gutter, where no output takes the wheel for itself.
  await page.mouse.move(editor.x + 15, editor.y + editor.height / 2);
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await page.waitForTimeout(30)) {
    const found = await findIn(page, editor, selector);
    const below = !found || found.box.y + found.box.height + margin > editor.y + editor.height;
    if (!below && found.box.y > editor.y) return found.output;
    await page.mouse.wheel(0, below ? 200 : -200);
  }
  throw new Error(`No output matches ${selector}. See ${await workbench.screenshot('missing-output')}.`);
}

async function findIn(page, editor, selector) {
  for (const frame of page.frames().slice(1)) {
    const output = frame.locator(selector).first();
    const box = (await output.isVisible()) && (await output.boundingBox());
    if (box && box.x > editor.x && box.x < editor.x + editor.width) return { output, box };
  }
  return undefined;
}
