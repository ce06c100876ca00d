import { openView } from './browser.mjs';

/** Shows an output of `explore` in a page of its own. Its requests go to `handlers`; without them it is offline. */
export async function showExplorer(browser, output, handlers, options = {}) {
  const html = '<body style="margin: 12px; color-scheme: light dark; font-family: sans-serif"><div id="output"></div>';
  const viewport = { width: 1100, height: 1500 };
  const { page, errors } = await openView(browser, 'src/webviews/output.ts', { html, viewport, ...options });
  // As text, which is how a notebook's messages travel.
  await page.exposeFunction('host', async (name, body) =>
    JSON.stringify(await handlers[name](JSON.parse(body), new AbortController().signal)),
  );
  await page.evaluate(
    ([json, live]) => {
      const ask = async (name, body) => JSON.parse(await window.host(name, JSON.stringify(body)));
      window.view.mountOutput(document.querySelector('#output'), JSON.parse(json), live ? ask : undefined);
    },
    [JSON.stringify(output), !!handlers],
  );
  await settled(page);
  return { page, errors };
}

/** Waits until the explorer in a page or frame has drawn all that it was asked for. */
export function settled(page) {
  return page.waitForFunction(
    () => document.querySelector('.hpcnb-explorer') && !document.querySelector('[aria-busy=true]'),
  );
}

/** The function from fractions of the map's width and height to a position for the mouse. */
export async function mapPoints(page) {
  const { x, y, width, height } = await page.locator('.hpcnb-explorer-map').boundingBox();
  return (across, down) => [x + across * width, y + down * height];
}

export async function drag({ mouse }, from, to) {
  await mouse.move(...from);
  await mouse.down();
  await mouse.move(...to, { steps: 2 });
  await mouse.up();
}
