import { findChromium, launchBrowser } from '../test/support/browser.mjs';
import { debian } from './programs.mjs';
import { node, run } from './run.mjs';

/** Makes sure that a Chromium starts, or throws with the one command that provides it. */
export async function ensureChromium() {
  try {
    if (!findChromium()) installChromium();
    await (await launchBrowser()).close();
  } catch (error) {
    const command = debian ? 'sudo apt-get install chromium' : 'npx playwright-core install --with-deps chromium';
    const reason = error.message.split('\n')[0];
    throw new Error(`The tests need Chromium. ${reason}\nRun: ${command}`, { cause: error });
  }
}

function installChromium() {
  console.log('Installing Chromium.');
  if (debian && process.getuid() === 0) {
    const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
    run('apt-get', ['update', '-qq'], { env });
    run('apt-get', ['install', '-qq', '--no-install-recommends', 'chromium', 'fonts-liberation'], { env });
  } else {
    node(['node_modules/playwright-core/cli.js', 'install', '--no-shell', 'chromium']);
  }
}
