import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { onTestFinished, test } from 'vitest';

export const root = resolve(import.meta.dirname, '../..');

/** A path in the real data, which is kept beside the project and read in place. */
export const shared = (...path) => resolve(root, '../shared/data', ...path);

if (!existsSync(shared())) console.warn(`Skipping the tests on real data: ${shared()} is absent.`);

/** A test that reads the real data. */
export const realDataTest = test.skipIf(!existsSync(shared()));

/** A new folder that holds `files`, a map of relative path to content, and goes when the test ends. */
export function tempFolder(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'hpcnb-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}
