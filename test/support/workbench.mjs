import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from '../../.tools/paths.mjs';
import { launchBrowser, screenshot } from './browser.mjs';
import { startCodeServer } from './workbench-server.mjs';

const TIMEOUT = 60_000;

/** What the browser tells the workbench to get each theme, and the class that the workbench then has. */
const themes = {
  light: { media: { colorScheme: 'light', forcedColors: 'none' }, className: 'vs' },
  dark: { media: { colorScheme: 'dark', forcedColors: 'none' }, className: 'vs-dark' },
  'high-contrast': { media: { colorScheme: 'dark', forcedColors: 'active' }, className: 'hc-black' },
};

const quietSettings = {
  'chat.disableAIFeatures': true,
  'extensions.ignoreRecommendations': true,
  'files.autoSave': 'off',
  'git.enabled': false,
  'security.workspace.trust.startupPrompt': 'never',
  'window.autoDetectColorScheme': true,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
};

/**
 * A real VS Code workbench with the extension: code-server in headless Chromium, on a temporary folder.
 * Start one per test file, and close it in `afterAll`.
 *
 * - `files`: the folder's content, a map of relative path to text or bytes.
 * - `packaged`: install this machine's VSIX, instead of loading the checkout. Either way, build first.
 * - `theme`: light, dark or high-contrast.
 * - `trusted`: false opens the folder in Restricted Mode.
 * - `settings`, `env`: user settings, and the extension host's environment.
 * - `suite`: `{ path, log, exit }` runs an extension-host suite, which reports through the two functions.
 */
export async function startWorkbench(options = {}) {
  const workbench = new Workbench();
  try {
    await workbench.start(options);
    return workbench;
  } catch (error) {
    await workbench.close();
    throw error;
  }
}

class Workbench {
  // Not the system's temporary folder: on macOS its path is too long for the sockets that go in it.
  #home = realpathSync(mkdtempSync('/tmp/hpcnb-workbench-'));
  #server;
  #browser;

  /** The folder that is open. */
  folder = join(this.#home, 'workspace');
  /** Playwright's page. */
  page;

  async start({ files = {}, packaged = false, theme = 'light', trusted = true, settings, env, viewport, suite }) {
    mkdirSync(this.folder);
    for (const [name, content] of Object.entries(files)) this.write(name, content);

    this.#server = await startCodeServer(this.#home, {
      vsix: packaged && (await this.#package()),
      settings: { ...quietSettings, ...settings },
      workspaceTrust: !trusted,
      env,
    });
    const { url, password } = this.#server;
    this.#browser = await launchBrowser();
    this.page = await this.#browser.newPage({
      viewport: viewport ?? { width: 1400, height: 1000 },
      permissions: ['clipboard-read', 'clipboard-write'],
      ...themes[theme].media,
    });
    this.page.setDefaultTimeout(TIMEOUT);
    await this.page.request.post(`${url}/login`, { form: { password }, maxRedirects: 0 });

    const remote = (path) => `vscode-remote://${new URL(url).host}${encodeURI(path)}`;
    const payload = packaged ? [] : [['extensionDevelopmentPath', remote(root)]];
    if (suite) {
      payload.push(['extensionTestsPath', remote(suite.path)]);
      await this.page.exposeFunction('codeAutomationLog', (_level, args) => suite.log(...args));
      await this.page.exposeFunction('codeAutomationExit', suite.exit);
    }
    await this.page.goto(`${url}/?${new URLSearchParams({ folder: this.folder, payload: JSON.stringify(payload) })}`);
    // A file opened any earlier would open as plain text.
    await this.page.waitForFunction(() => performance.getEntriesByName('code/didLoadExtensions').length > 0);
  }

  async #package() {
    const { hostTarget, packageVsix } = await import('../../.tools/vsix.mjs');
    return packageVsix(hostTarget, this.#home);
  }

  /** Writes a file in the open folder. */
  write(name, content) {
    const path = join(this.folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }

  /** Opens a file of the folder in its default editor. */
  async open(name) {
    const label = name.split('/').at(-1);
    await this.#fromPalette(label, join(this.folder, name));
    await this.page.locator('.tab.active', { hasText: label }).first().waitFor();
  }

  /** Runs a command by its whole title in the palette, such as "Notebook: Run All". */
  async command(title) {
    await this.#fromPalette(title, `>${title}`);
  }

  /** A view that takes the focus as it loads closes the palette, which is then opened again. */
  async #fromPalette(label, typed) {
    const widget = this.page.locator('.quick-input-widget');
    for (const deadline = Date.now() + TIMEOUT; ;) {
      try {
        await this.page.keyboard.press('F1');
        await widget.locator('.quick-input-box input').fill(typed, { timeout: 3000 });
        return await widget
          .locator('.quick-input-list')
          .getByText(label, { exact: true })
          .first()
          .click({ timeout: 6000, noWaitAfter: true });
      } catch (error) {
        if (Date.now() > deadline) throw error;
      }
    }
  }

  /** Types into the quick pick that is open, and chooses the item with this label. */
  async pick(label, typed = label) {
    const widget = this.page.locator('.quick-input-widget');
    await widget.locator('.quick-input-box input').fill(typed);
    await widget.locator('.quick-input-list').getByText(label, { exact: true }).first().click();
  }

  /** Waits for a webview that shows something matching `selector`, and returns its frame. */
  async frame(selector) {
    for (const deadline = Date.now() + TIMEOUT; Date.now() < deadline; await this.page.waitForTimeout(100)) {
      for (const frame of this.page.frames().slice(1)) {
        // Frames come and go while webviews load.
        const matches = frame.locator(selector).filter({ visible: true });
        if (await matches.count().catch(() => 0)) return frame;
      }
    }
    throw new Error(`No webview shows ${selector}. See ${await this.screenshot('missing-webview')}.`);
  }

  async setTheme(theme) {
    await this.page.emulateMedia(themes[theme].media);
    await this.page.locator(`.monaco-workbench.${themes[theme].className}`).waitFor();
  }

  /** Saves test-results/NAME.png, and returns its path. */
  screenshot(name) {
    return screenshot(this.page, name);
  }

  async close() {
    await Promise.allSettled([this.#browser?.close(), this.#server?.stop()]);
    rmSync(this.#home, { recursive: true, force: true, maxRetries: 5 });
  }
}
