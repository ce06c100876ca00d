import { spawnSync } from 'node:child_process';
import { root } from './paths.mjs';

/** Runs a program to its end, by default in the project and on this terminal. Returns what it printed to a pipe. */
export function run(program, args, options = {}) {
  const result = spawnSync(program, args, { cwd: root, stdio: 'inherit', encoding: 'utf8', ...options });
  if (result.error) throw result.error;
  if (result.status !== 0) throw new Error(`${[program, ...args].join(' ')} failed.\n${result.stderr ?? ''}`.trim());
  return result.stdout;
}

/** Runs a command that is a batch file on Windows, where only a shell can start it. */
export function runCommand(command, args, options) {
  if (process.platform !== 'win32') return run(command, args, options);
  const quoted = [command, ...args].map((word) => (/^[\w@./=:-]+$/.test(word) ? word : `"${word}"`));
  return run(quoted.join(' '), [], { ...options, shell: true });
}

export const node = (args, options) => run(process.execPath, args, options);
export const npm = (args, options) => runCommand('npm', args, options);
