import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { parseNotebook } from '../../../src/notebook/file/parse';
import { root } from '../../support/files';
import { openNotebook } from '../../support/notebook';

/** Runs a shipped notebook. `parameters` and `load` are what `--param` and `--set` would give. */
export async function runNotebook(name, parameters, load = {}) {
  const path = join(root, 'notebooks', name);
  const { cells } = parseNotebook(readFileSync(path));
  const editor = openNotebook(cells, {
    folder: dirname(path),
    parameters: new Map(Object.entries(parameters)),
    settings: { load, join: {}, export: {} },
    afresh: true,
    limits: {},
  });
  await editor.runAll();
  expect(await editor.stale()).toEqual([]);
  const outputs = editor.cells.flatMap(({ id }) => editor.notebook.shown.outputsOf(id));
  const needs = outputs.filter(({ kind, text }) => kind === 'note' && text.startsWith('Needs')).map(({ text }) => text);
  return { rows: editor.peek, cells, charts: outputs.filter(({ kind }) => kind === 'chart'), needs };
}
