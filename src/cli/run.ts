import { createReadStream } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { parseBytes } from '../engine/limits';
import { replaceContent } from '../engine/replaceFile';
import type { ParsedCell } from '../notebook/file/cells';
import { MAX_NOTEBOOK_BYTES, NotebookSyntaxError, parseNotebook } from '../notebook/file/parse';
import type { Visit } from '../notebook/flow/request';
import { NotebookNote } from '../notebook/kept/notes';
import { Notebook } from '../notebook/notebook';
import { declaredParameters, partsOf } from '../notebook/file/parts';
import { recordOf, type RunRecord } from '../notebook/provenance/record';
import type { RanCell } from '../notebook/provenance/report';
import { OPTIONS } from '../notebook/steps/options';
import { counted } from '../protocol/counted';
import { pairs, UsageError, type Invocation } from './invocation';
import { placed, print, settingsOf, tell, withLazySession } from './shell';
import { tableText } from './tableText';

type RunCell = RanCell & ParsedCell & { id: string };

export async function main(invocation: Invocation): Promise<void> {
  const { operands, html, record: recordPath, verify } = invocation;
  const [path, ...extra] = operands;
  if (!path || extra.length > 0) throw new UsageError('hpcnb run needs one notebook.');
  for (const [option, target] of Object.entries({ html, record: recordPath }))
    if (target && resolve(target) === resolve(path)) throw new UsageError(`--${option} would overwrite the notebook.`);
  const cells = (await readCells(path)).map((cell, index): RunCell => ({ ...cell, id: String(index), outputs: [] }));
  const lastRun = new NotebookNote(resolve(path), 'runs');
  const verifier = verify
    ? await (await import('./verify')).Verifier.read(path, recordPath ?? lastRun.path)
    : undefined;
  const given = {
    param: [...(verifier?.given.param ?? []), ...(invocation.param ?? [])],
    set: [...recordable(verifier?.given.set ?? []), ...(invocation.set ?? [])],
  };
  const { record, failure } = await runCells(path, cells, { ...invocation, ...given }, (cell, now) =>
    verifier?.check(cell, now),
  );

  if (html) {
    const { htmlReport } = await import('../notebook/provenance/report');
    const viewer = await readFile(join(__dirname, 'report.js'), 'utf8');
    await writeOut(html, await htmlReport(basename(path), cells, dirname(resolve(path)), viewer, record));
    tell(`Wrote the report to ${resolve(html)}.`);
  }
  if (!verifier) await keepRecord(record, lastRun, recordPath);
  if (failure) throw new Error(failure);
  if (verifier) tell(verifier.conclude(record));
}

async function keepRecord(record: RunRecord, lastRun: NotebookNote, path: string | undefined): Promise<void> {
  const text = `${JSON.stringify(record, null, 1)}\n`;
  if (path) await writeOut(path, text);
  await lastRun.write(text).catch((error: Error) => {
    if (!path) tell(`This run was not recorded: ${error.message}. --record names another place.`);
  });
}

/** Runs and prints each cell, up to the first that fails or that `check` finds fault with. */
async function runCells(
  path: string,
  cells: RunCell[],
  invocation: Invocation & RunRecord['given'],
  check: (cell: RunCell, now: RunRecord) => string | undefined,
): Promise<{ record: RunRecord; failure: string | undefined }> {
  const { param, set, verify, 'checkpoint-limit': limit } = invocation;
  const options = {
    folder: dirname(resolve(path)),
    parameters: parametersOf(path, cells, param),
    settings: settingsOf(invocation, ['load', 'join', 'export']),
  };
  // A mistake in it is better known before the work than after.
  if (limit !== undefined) parseBytes(limit, 'checkpoint');
  // A checkpoint step is how a notebook asks for earlier work to be used.
  const reuses =
    !verify &&
    cells.some((cell) => cell.kind === 'yaml step' && partsOf(cell).some(({ kind }) => kind === 'checkpoint'));

  return withLazySession(invocation, options, async (open, task) => {
    const notebook = new Notebook({
      ...options,
      path: resolve(path),
      checkpointLimit: () => limit,
      afresh: verify,
      digestsWhole: true,
      cells: () => cells,
      open,
    });
    const record = (upTo: number): RunRecord =>
      recordOf(cells.slice(0, upTo), notebook.shown, { param, set: recordable(set) });
    if (reuses) await notebook.restore();
    const report = async (cell: RunCell): Promise<void> => {
      for (const output of cell.outputs) {
        if (output.kind === 'note') tell(output.text);
        if (output.kind === 'table') await print(`${basename(path)}:${cell.line}\n${tableText(output)}\n\n`);
        notebook.release(output);
      }
    };
    let failure: string | undefined;
    const visit: Visit = async (each, work) => {
      const cell = each as RunCell;
      cell.outputs = [];
      await work(task, (output) => cell.outputs.push(output)).catch(async (error: Error) => {
        invocation.signal.throwIfAborted();
        cell.error = error.message;
        failure = placed(error, path, cell.text, cell.line);
        await report(cell);
        throw error;
      });
    };

    let done = 0;
    try {
      for await (const cell of notebook.runAll(reuses ? 'reused' : 'all', visit) as AsyncGenerator<RunCell>) {
        await report(cell);
        done = cells.indexOf(cell) + 1;
        failure = verify ? check(cell, record(done)) : undefined;
        if (failure) break;
      }
    } catch (error) {
      if (!failure) throw error;
    }
    const reused = cells.filter(({ id }) => notebook.shown.resultsOf(id).some(({ restored }) => restored)).length;
    if (reused > 0 && !failure)
      tell(`Reused what ${counted(reused, 'cell')} showed before, since nothing that they read has changed.`);
    if (!verify) await notebook.save();
    // The cells below a failure may hold what an earlier run showed.
    return { record: record(done), failure };
  });
}

/** The options of `export` change no result, and can hold a cluster's secrets or name a program to start. */
function recordable(set: string[]): string[] {
  return set.filter((pair) => !Object.hasOwn(OPTIONS.export, pair.split('=')[0] ?? ''));
}

function parametersOf(path: string, cells: RunCell[], given: string[]): Map<string, string> {
  const parameters = pairs('--param', given);
  const declared = declaredParameters(cells);
  const unknown = [...parameters.keys()].find((name) => !declared.includes(name));
  if (unknown) throw new UsageError(`${path} has no parameter "${unknown}". It has: ${declared.join(', ') || 'none'}.`);
  return parameters;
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
