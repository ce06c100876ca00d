import { createReadStream } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { replaceContent } from '../engine/replaceFile';
import type { ParsedCell } from '../notebook/file/cells';
import { MAX_NOTEBOOK_BYTES, NotebookSyntaxError, parseNotebook } from '../notebook/file/parse';
import { NotebookNote } from '../notebook/kept/notes';
import type { RunRecord } from '../notebook/provenance/record';
import { OPTIONS } from '../notebook/steps/options';
import { UsageError, type Invocation } from './invocation';
import { runCells, type RunCell } from './runCells';
import { tell, withProgress } from './shell';

export async function main(invocation: Invocation): Promise<void> {
  const { operands, html, record: recordPath, verify } = invocation;
  const [path, ...extra] = operands;
  if (!path || extra.length > 0) throw new UsageError('hpcnb run needs one notebook.');
  for (const [option, target] of Object.entries({ html, record: recordPath }))
    if (target && resolve(target) === resolve(path)) throw new UsageError(`--${option} would overwrite the notebook.`);
  const cells = (await readCells(path)).map((cell, index): RunCell => ({ ...cell, id: String(index), outputs: [] }));
  const lastRun = new NotebookNote(resolve(path), 'runs');
  const verifier = verify
    ? await (await import('./verify')).Verifier.read(path, recordPath ?? lastRun.path, invocation['every-row'])
    : undefined;
  const given = {
    param: [...(verifier?.given.param ?? []), ...(invocation.param ?? [])],
    set: [...recordable(verifier?.given.set ?? []), ...(invocation.set ?? [])],
    'every-row': verifier?.given['every-row'] ?? invocation['every-row'],
  };
  const run = { path, cells, verifier, given: { ...given, set: recordable(given.set) } };
  const { record, failure } = await withProgress(invocation, (task) =>
    runCells(run, { ...invocation, ...given }, task),
  );

  if (html) {
    const { htmlReport } = await import('../notebook/provenance/report');
    const viewer = await readFile(join(__dirname, 'report.js'), 'utf8');
    await writeOut(html, await htmlReport(basename(path), cells, dirname(resolve(path)), viewer, record));
    tell(`Wrote the report to ${resolve(html)}.`);
  }
  if (!verifier) await keepRecord(record, lastRun, recordPath);
  if (failure) throw new Error(failure);
  if (verifier) tell(verifier.conclude());
}

async function keepRecord(record: RunRecord, lastRun: NotebookNote, path: string | undefined): Promise<void> {
  const text = `${JSON.stringify(record, null, 1)}\n`;
  if (path) await writeOut(path, text);
  await lastRun.write(text).catch((error: Error) => {
    if (!path) tell(`This run was not recorded: ${error.message}. --record names another place.`);
  });
}

/** The options of `export` change no result, and can hold a cluster's secrets or name a program to start. */
function recordable(set: string[]): string[] {
  return set.filter((pair) => !Object.hasOwn(OPTIONS.export, pair.split('=')[0] ?? ''));
}

async function writeOut(path: string, text: string): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await replaceContent(path, text);
}

async function readCells(path: string): Promise<ParsedCell[]> {
  try {
    return parseNotebook(await buffer(createReadStream(path, { end: MAX_NOTEBOOK_BYTES }))).cells;
  } catch (error) {
    if (error instanceof NotebookSyntaxError) throw new Error(`${path}: ${error.message}`, { cause: error });
    throw new Error(`${path} cannot be read: ${(error as Error).message}`, { cause: error });
  }
}
