import Mocha from 'mocha';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';

/** Called by VS Code, in the extension host, once the test files have been bundled beside this one. */
export async function run() {
  const mocha = new Mocha({ ui: 'tdd', timeout: 120_000, slow: 5000, failZero: true });
  if (process.env.HPCNB_TEST_PATTERN) mocha.grep(process.env.HPCNB_TEST_PATTERN);
  for (const file of readdirSync(__dirname).filter((name) => name.endsWith('.test.js'))) {
    mocha.addFile(join(__dirname, file));
  }
  const failures = await new Promise((resolve) => mocha.run(resolve));
  if (failures) throw new Error(`${failures} failed.`);
}
