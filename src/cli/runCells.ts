import { basename, dirname, resolve } from 'node:path';
import { parseBytes } from '../engine/limits';
import type { Task } from '../engine/runner';
import type { ParsedCell } from '../notebook/file/cells';
import { declaredParameters, partsOf } from '../notebook/file/parts';
import type { Visit } from '../notebook/flow/request';
import { Notebook } from '../notebook/notebook';
import { recordOf, type RunRecord } from '../notebook/provenance/record';
import type { RanCell } from '../notebook/provenance/report';
import { counted } from '../protocol/counted';
import { pairs, UsageError, type Invocation } from './invocation';
import { openSession, placed, print, settingsOf, tell } from './shell';
import { tableText } from './tableText';
import type { Verifier } from './verify';

export type RunCell = RanCell & ParsedCell & { id: string };

interface Run {
  path: string;
  /** Each gets its outputs, and the one that fails its error. */
  cells: RunCell[];
  /** What the record is to say of the command line. */
  given: RunRecord['given'];
  verifier: Verifier | undefined;
}

/** A cell that glances at all of a trace's samples must not make every run read them all. */
const DIGESTED_CELLS = 20_000_000;

/** Runs and prints each cell, up to the first that fails or that the verifier finds fault with. */
export async function runCells(
  { path, cells, given, verifier }: Run,
  invocation: Invocation,
  task: Task,
): Promise<{ record: RunRecord; failure: string | undefined }> {
  const notebook = notebookOf(path, cells, invocation);
  // A checkpoint step is how a notebook asks for earlier work to be used. That work may not have seen every row.
  const reuses = !verifier && !given['every-row'] && cells.some(hasCheckpoint);
  if (reuses) await notebook.restore();

  const printOutputs = async ({ outputs, line }: RunCell): Promise<void> => {
    for (const output of outputs) {
      if (output.kind === 'note') tell(output.text);
      if (output.kind === 'table') await print(`${basename(path)}:${line}\n${tableText(output)}\n\n`);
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
      await printOutputs(cell);
      throw error;
    });
  };

  // The cells below a failure may hold what an earlier run showed, so only these are recorded.
  const done: RunCell[] = [];
  const record = (): RunRecord => recordOf(done, notebook.shown, given);
  try {
    for await (const cell of notebook.runAll(reuses ? 'reused' : 'all', visit) as AsyncGenerator<RunCell>) {
      await printOutputs(cell);
      done.push(cell);
      failure = verifier?.check(cell, notebook.shown.digestsOf(cell.id), record);
      if (failure) break;
    }
  } catch (error) {
    if (!failure) throw error;
  }
  const reused = done.filter(({ id }) => notebook.shown.resultsOf(id).some(({ restored }) => restored)).length;
  if (reused > 0 && !failure) tell(`Reused what ${counted(reused, 'cell')} showed before, since no input has changed.`);
  if (!verifier) await notebook.save();
  return { record: record(), failure };
}

function notebookOf(path: string, cells: RunCell[], invocation: Invocation): Notebook {
  const { param, verify, 'every-row': everyRow, 'checkpoint-limit': limit } = invocation;
  const options = {
    folder: dirname(resolve(path)),
    parameters: parametersOf(path, cells, param),
    settings: settingsOf(invocation, ['load', 'join', 'export']),
  };
  // A mistake in it is better known before the work than after.
  if (limit !== undefined) parseBytes(limit, 'checkpoint');
  return new Notebook({
    ...options,
    path: resolve(path),
    checkpointLimit: () => limit,
    afresh: verify,
    digestedCells: everyRow ? Infinity : DIGESTED_CELLS,
    cells: () => cells,
    open: () => openSession(invocation, options),
  });
}

function hasCheckpoint(cell: RunCell): boolean {
  return cell.kind === 'yaml step' && partsOf(cell).some(({ kind }) => kind === 'checkpoint');
}

function parametersOf(path: string, cells: RunCell[], given: string[] | undefined): Map<string, string> {
  const parameters = pairs('--param', given);
  const declared = declaredParameters(cells);
  const unknown = [...parameters.keys()].find((name) => !declared.includes(name));
  if (unknown) throw new UsageError(`${path} has no parameter "${unknown}". It has: ${declared.join(', ') || 'none'}.`);
  return parameters;
}
