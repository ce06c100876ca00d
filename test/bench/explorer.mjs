import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, join, resolve } from 'node:path';
import { bundleHosts } from '../../.tools/bundle.mjs';
import { root } from '../../.tools/paths.mjs';
import { launchBrowser } from '../support/browser.mjs';
import { median } from './measure.mjs';
import { drag, mapPoints, settled, showExplorer } from '../support/explorer.mjs';

/**
 * Times the explorer on a trace, from a gesture in Chromium until its answer is drawn.
 * Gives the seconds of the first draw, and of each gesture by name.
 */
export async function benchExplorer(folder) {
  const browser = await launchBrowser();
  try {
    return await withSession(folder, async (session) => {
      const step = async (step) => {
        const outputs = [];
        await session.run({ kind: 'yaml step', text: JSON.stringify(step) }, {}, (output) => outputs.push(output));
        return outputs[0];
      };
      await step({ load: resolve(folder) });
      const start = performance.now();
      const output = await step({ explore: null });
      const firstDraw = (performance.now() - start) / 1000;
      const { page } = await showExplorer(browser, output, session.handlers);
      return { firstDraw, gestures: await timeGestures(page) };
    });
  } finally {
    await browser.close();
  }
}

async function timeGestures(page) {
  const gestures = [];
  const point = await mapPoints(page);
  // The page keeps the time, which leaves out Playwright's own delays.
  await page.evaluate(() => {
    for (const type of ['pointerup', 'change']) addEventListener(type, () => (window.began = performance.now()), true);
    const ended = () => (window.ended = performance.now());
    new MutationObserver(ended).observe(document.body, { subtree: true, attributeFilter: ['aria-busy'] });
  });
  const time = async (name, act) => {
    await act();
    await settled(page);
    const alerts = (await page.getByRole('alert').allTextContents()).join('');
    if (alerts) throw new Error(alerts);
    gestures.push({ name, seconds: await page.evaluate(() => (window.ended - window.began) / 1000) });
  };
  const press = (name) => () => page.getByRole('button', { name }).first().click();
  const pan = () => drag(page, point(0.6, 0.5), point(0.3, 0.5));
  const clickJob = async (down) => {
    await time('click', () => page.mouse.click(...point(0.5, down)));
    await page.locator('dd', { hasText: '…' }).first().waitFor({ state: 'detached' });
  };

  await clickJob(0.3);
  for (let level = 0; level < 9; level++) {
    await time('zoom', press('Time: zoom in'));
    await time('pan', pan);
  }
  await time('zoom', press('Reset'));
  await time('zoom', () => page.mouse.click(...point(-0.02, 0.4)));
  await time('click', () => page.mouse.click(...point(-0.02, 0.4)));
  for (let level = 0; level < 6; level++) {
    await time('zoom', press('Time: zoom in'));
    await time('pan', pan);
    await clickJob(0.1 + level / 7);
  }

  // Like any colouring, this one has a first draw.
  await page.getByLabel('Colour').selectOption('Job state');
  await settled(page);
  await time('zoom', press('Rows: zoom out'));
  await time('zoom', press('Rows: zoom out'));
  await time('zoom', press('Rows: zoom out'));
  for (let level = 0; level < 6; level++) {
    await time('pan', pan);
    await time('zoom', press('Time: zoom out'));
  }
  return gestures;
}

/** The bundle lies within the project, where it finds DuckDB. */
async function withSession(folder, work) {
  const bundle = await mkdtemp(join(root, 'node_modules', '.hpcnb-bench-'));
  try {
    const { files } = await bundleHosts({ session: 'src/notebook/session.ts' });
    for (const { path, text } of files) await writeFile(join(bundle, basename(path)), text);
    const { Session } = createRequire(import.meta.url)(join(bundle, 'session.js'));
    const session = await Session.open({ folder });
    return await work(session).finally(() => session.close());
  } finally {
    await rm(bundle, { recursive: true });
  }
}

if (process.argv[1] === import.meta.filename) {
  const [folder] = process.argv.slice(2);
  if (!folder) throw new Error('Usage: node test/bench/explorer.mjs TRACE_FOLDER');
  const { firstDraw, gestures } = await benchExplorer(folder);
  console.log(`first draw ${firstDraw.toFixed(2)} s`);
  for (const kind of ['zoom', 'pan', 'click']) {
    const times = gestures.filter(({ name }) => name === kind).map(({ seconds }) => seconds);
    console.log(`${kind.padEnd(5)} median ${median(times).toFixed(2)} s, worst ${Math.max(...times).toFixed(2)} s`);
    console.log(`      ${times.map((each) => each.toFixed(2)).join(' ')}`);
  }
}
