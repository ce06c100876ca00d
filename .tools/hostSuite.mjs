import { downloadAndUnzipVSCode, ProgressReportStage, runTests } from '@vscode/test-electron';
import { build } from 'esbuild';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startWorkbench } from '../test/support/workbench.mjs';
import { ensureChromium } from './chromium.mjs';
import { downloads, root } from './paths.mjs';

const TIME_LIMIT = 8 * 60_000;
/** code-server's talk about its connection, and about native modules of its own that are not built. */
const NOISE =
  /@vscode\/(spdlog|native-watchdog|ripgrep|fs-copyfile)|^(Updating additional|Creation of workbench|Extension host \(Remote\) is|Resolv\w+ connection token|Creating a socket|Ignoring fetching|\[Service Worker|\[reconnection)/;
const outdir = join(root, '.cache', 'host');
const suite = join(outdir, 'main.js');

/** Runs test/host inside an extension host. With a `pattern`, only the tests whose titles match it. */
export async function runHostSuite(pattern = '') {
  rmSync(outdir, { recursive: true, force: true });
  await build({
    absWorkingDir: root,
    entryPoints: ['test/host/main.ts', 'test/host/*.test.ts'],
    outdir,
    bundle: true,
    platform: 'node',
    packages: 'external',
  });
  const env = { HPCNB_TEST_PATTERN: pattern };
  const desktop = await getDesktop();
  await (desktop ? runInDesktop(desktop, env) : runInCodeServer(env));
}

async function getDesktop() {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    console.log('There is no display for desktop VS Code; using code-server.');
    return undefined;
  }
  const reporter = {
    report({ stage, version }) {
      if (stage === ProgressReportStage.ResolvedVersion) console.log(`Getting VS Code ${version} into ${downloads}.`);
    },
    error() {},
  };
  try {
    return await downloadAndUnzipVSCode({ cachePath: downloads, timeout: 5000, reporter });
  } catch (error) {
    console.log(`VS Code cannot be downloaded (${error.code ?? error.message}); using code-server.`);
    return undefined;
  }
}

async function runInDesktop(vscodeExecutablePath, env) {
  const home = mkdtempSync(join(tmpdir(), 'hpcnb-'));
  const folder = join(home, 'workspace');
  mkdirSync(folder);
  // Inherited from a VS Code terminal, this would start the editor as plain Node.
  delete process.env.ELECTRON_RUN_AS_NODE;
  try {
    await runTests({
      vscodeExecutablePath,
      extensionDevelopmentPath: root,
      extensionTestsPath: suite,
      extensionTestsEnv: env,
      launchArgs: [folder, `--user-data-dir=${home}`, `--extensions-dir=${join(home, 'extensions')}`],
    });
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function runInCodeServer(env) {
  await ensureChromium();
  let exit;
  const ended = new Promise((resolve) => (exit = resolve));
  const log = (...args) => NOISE.test(args.join(' ')) || console.log(...args);
  const workbench = await startWorkbench({ env, suite: { path: suite, log, exit } });
  workbench.page.on('close', () => exit('the browser closed'));
  const timer = setTimeout(exit, TIME_LIMIT, 'out of time');
  const status = await ended;
  clearTimeout(timer);
  await workbench.close();
  if (status !== 0) throw new Error(`The extension-host suite failed (${status}).`);
}
