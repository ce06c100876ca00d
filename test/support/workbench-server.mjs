import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { downloads } from '../../.tools/paths.mjs';
import { npm, run } from '../../.tools/run.mjs';

// Pinned, because the hooks that run an extension-host suite are VS Code internals.
const VERSION = '4.114.0';
const installation = join(downloads, `code-server-${VERSION}`);

/** Installs code-server with the Node that it needs, unless that has been done. No compiler is required. */
export function installCodeServer() {
  if (existsSync(installation)) return;
  console.log(`Installing code-server ${VERSION} into ${installation} (about 1 GB, once).`);
  mkdirSync(downloads, { recursive: true });
  const partial = mkdtempSync(`${installation}-partial-`);
  const inFolder = (path, ...args) => npm([...args, '--loglevel=error'], { cwd: join(partial, path) });
  try {
    const manifest = { dependencies: { 'code-server': VERSION, node: '22' }, allowScripts: { node: true } };
    writeFileSync(join(partial, 'package.json'), JSON.stringify(manifest));
    for (const path of ['.', 'node_modules/code-server/lib/vscode', 'node_modules/code-server/lib/vscode/extensions']) {
      inFolder(path, 'install', '--omit=dev', '--ignore-scripts');
    }
    inFolder('.', 'rebuild', 'node');
    // Another checkout may have finished first.
    if (!existsSync(installation)) renameSync(partial, installation);
  } finally {
    rmSync(partial, { recursive: true, force: true });
  }
}

/** Starts code-server on loopback, with all its state in `home`. */
export async function startCodeServer(home, { vsix, settings, workspaceTrust, env }) {
  installCodeServer();
  mkdirSync(join(home, 'data/User'), { recursive: true });
  writeFileSync(join(home, 'data/User/settings.json'), JSON.stringify(settings));

  const password = randomUUID();
  const options = {
    cwd: home,
    env: { ...process.env, TMPDIR: home, XDG_DATA_HOME: home, EXTENSIONS_GALLERY: '{}', PASSWORD: password, ...env },
    stdio: 'pipe',
  };
  const node = join(installation, 'node_modules/node/bin/node');
  const args = [
    join(installation, 'node_modules/code-server/out/node/entry.js'),
    `--config=${home}/config.yaml`,
    `--user-data-dir=${home}/data`,
    `--extensions-dir=${home}/extensions`,
  ];
  if (vsix) run(node, [...args, '--install-extension', vsix], options);

  args.push('--bind-addr=127.0.0.1:0', '--disable-telemetry', '--disable-update-check', '--disable-proxy');
  if (!workspaceTrust) args.push('--disable-workspace-trust');
  // The shell ends its whole process group when its input closes, which also happens if this process is killed.
  const script = '("$@"; kill -KILL 0) & read -r _; kill -KILL 0';
  const server = spawn('sh', ['-c', script, 'sh', node, ...args], { ...options, detached: true });
  const ended = once(server, 'exit');

  let log = '';
  const url = await new Promise((resolve, reject) => {
    server.stderr.on('data', (text) => (log += text));
    server.stdout.on('data', (text) => {
      log += text;
      const listening = /listening on (http:\/\/127\.0\.0\.1:\d+)\//.exec(log);
      if (listening) resolve(listening[1]);
    });
    ended.then(() => reject(new Error(`code-server did not start:\n${log}`)));
  });

  async function stop() {
    server.stdin.destroy();
    await ended;
  }
  return { url, password, stop };
}
