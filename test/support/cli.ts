import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { root } from './files';

/** Starts the built command line. */
export function startCli(args, options = {}) {
  const child = spawn(process.execPath, [join(root, 'dist/cli.js'), ...args], options);
  const printed = { stdout: '', stderr: '' };
  for (const name of Object.keys(printed))
    child[name].setEncoding('utf8').on('data', (text) => (printed[name] += text));
  return { child, ended: new Promise((resolve) => child.on('close', (status) => resolve({ status, ...printed }))) };
}

export const cli = (args, options) => startCli(args, options).ended;
