import { join } from 'node:path';
import { root } from './paths.mjs';
import { findProgram } from './programs.mjs';
import { node, runCommand } from './run.mjs';
import { installAndBuild } from './setup.mjs';

const folder = join(root, 'notebooks');
const notebook = join(folder, 'data-integration.hpcnb');
const report = join(folder, 'output', 'data-integration.html');

function findVsCode() {
  const names = ['code', 'code-insiders', 'codium'].map((name) =>
    process.platform === 'win32' ? `${name}.cmd` : name,
  );
  const program = findProgram([...names, '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code']);
  // The `code` of a remote window's terminal cannot load an extension from a folder.
  return program?.includes('remote-cli') ? undefined : program;
}

try {
  installAndBuild();
  // The report is written even with VS Code installed, since over SSH it has no screen to open on.
  node(['dist/cli.js', 'run', notebook, '--html', report]);
  console.log(`\nThe notebook and its results are in ${report}`);
  const vsCode = findVsCode();
  if (vsCode) {
    console.log('Opening the notebook in VS Code. Trust the folder, then choose Run All.');
    runCommand(vsCode, ['--new-window', `--extensionDevelopmentPath=${root}`, folder, notebook]);
  } else {
    console.log('No desktop VS Code was found, so open that file in a browser.');
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
