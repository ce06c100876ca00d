import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { npm, runCommand } from '../../.tools/run.mjs';
import { root, tempFolder } from '../support/files';

/** Installs `source` outside the checkout, and uses the command and an example that came with it. */
function installAndUse(source) {
  const cwd = tempFolder({ 'package.json': '{}' });
  npm(['install', '--prefer-offline', source], { cwd, stdio: 'pipe' });
  const hpcnb = (...args) => runCommand(join(cwd, 'node_modules/.bin/hpcnb'), args, { cwd, stdio: 'pipe' });
  const installed = join(cwd, 'node_modules/hpcnb');

  expect(readdirSync(installed)).not.toContain('src');
  expect(readdirSync(join(installed, 'notebooks'))).not.toContain('output');
  expect(hpcnb('query', 'SELECT 6 * 7 AS answer')).toBe('answer\n42\n');
  hpcnb('run', join(installed, 'notebooks/data-integration.hpcnb'), '--html', 'report.html');
  expect(existsSync(join(cwd, 'report.html'))).toBe(true);
}

test('the tarball from npm pack gives a working command with its examples', () => {
  const folder = tempFolder();
  npm(['pack', '--pack-destination', folder], { stdio: 'pipe' });
  installAndUse(join(folder, readdirSync(folder)[0]));
});

test.skipIf(!existsSync(join(root, '.git')))('so does the last commit, installed by its git URL', () => {
  installAndUse(`git+${pathToFileURL(root)}`);
});
