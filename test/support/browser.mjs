import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { bundleView } from '../../.tools/bundle.mjs';
import { root } from '../../.tools/paths.mjs';
import { findProgram } from '../../.tools/programs.mjs';

/** An installed Chromium, Chrome or Edge, if there is one. */
export function findChromium() {
  return (
    process.env.CHROMIUM_PATH ??
    findProgram([
      chromium.executablePath(),
      'chromium',
      'chromium-browser',
      'google-chrome',
      '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
      'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
      'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
    ])
  );
}

/** A headless browser that can reach only this machine. Start one per test file, and close it in `afterAll`. */
export function launchBrowser() {
  const executablePath = findChromium();
  if (!executablePath) throw new Error('No Chromium was found. `npm test` installs one, or set CHROMIUM_PATH.');
  return chromium.launch({ executablePath, args: ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'] });
}

/**
 * A page holding `html`, in which the exports of `source`, a module of the project, are `window.view`.
 * `errors` collects what the page throws. Other options are those of Playwright's `newPage`.
 */
export async function openView(browser, source, { html = '<body></body>', ...options } = {}) {
  const { files } = await bundleView('view', { source, format: 'iife', globalName: 'view' });
  const page = await browser.newPage(options);
  const errors = [];
  page.on('pageerror', (error) => errors.push(error));
  await page.setContent(`<!doctype html>${html}`);
  await page.addScriptTag({ content: files[0].text });
  return { page, errors };
}

/** Saves a picture of a page or a locator as test-results/NAME.png, and returns its path. */
export async function screenshot(subject, name) {
  const path = join(root, 'test-results', `${name}.png`);
  await subject.screenshot({ path });
  return path;
}
