import { launchBrowser } from '../support/browser.mjs';
import { drag, mapPoints, settled, showExplorer } from '../support/explorer.mjs';
import { check, median } from './measure.mjs';
import { withSession } from './session.mjs';

/** Times the explorer on a trace, from a gesture in Chromium until its answer is drawn. */
export async function explorer(folder, target) {
  console.log(`The explorer, ${folder}`);
  const browser = await launchBrowser();
  const gestures = await withSession(folder, async (session, run) => {
    await run('yaml step', 'load: .');
    const start = performance.now();
    const [output] = await run('yaml step', 'explore:');
    console.log(`  first draw: ${((performance.now() - start) / 1000).toFixed(2)} s`);
    return timeGestures((await showExplorer(browser, output, session.handlers)).page);
  }).finally(() => browser.close());
  for (const kind of ['zoom', 'pan', 'click']) {
    const times = gestures.filter(({ name }) => name === kind).map(({ seconds }) => seconds);
    check(
      `${kind} (median ${median(times).toFixed(2)} s), worst of ${times.length}`,
      Math.max(...times),
      '<=',
      target,
      ' s',
    );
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
