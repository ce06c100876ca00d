import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseNotebook } from '../../../src/notebook/file/parse';
import { root } from '../../support/files';
import { openSession } from '../../support/session';

/** Runs a shipped notebook. `parameters` and `load` are what `--param` and `--set` would give. */
export async function runNotebook(name, parameters, load = {}) {
  const path = join(root, 'notebooks', name);
  const { run, rows } = await openSession(
    {},
    {
      folder: dirname(path),
      parameters: new Map(Object.entries(parameters)),
      settings: { load, join: {}, export: {} },
    },
  );
  const { cells } = parseNotebook(readFileSync(path));
  const outputs = [];
  for (const { kind, text } of cells) outputs.push(...(await run(kind, text)));
  const needs = outputs.filter(({ kind, text }) => kind === 'note' && text.startsWith('Needs')).map(({ text }) => text);
  return { rows, cells, charts: outputs.filter(({ kind }) => kind === 'chart'), needs };
}
