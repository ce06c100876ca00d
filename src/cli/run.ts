import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { ParsedCell } from '../notebook/file/cells';
import { NotebookSyntaxError, parseNotebook } from '../notebook/file/parse';
import { htmlReport, type RanCell } from '../notebook/report';
import { declaredParameters } from '../notebook/steps/steps';
import { pairs, UsageError, type Invocation } from './invocation';
import { placed, print, settingsOf, tell, withSession } from './shell';
import { tableText } from './tableText';

export async function main(invocation: Invocation): Promise<void> {
  const [path, ...extra] = invocation.operands;
  if (!path || extra.length > 0) throw new UsageError('hpcnb run needs one notebook.');
  if (invocation.html && resolve(invocation.html) === resolve(path))
    throw new UsageError('--html would overwrite the notebook.');
  const cells = await readCells(path);
  const parameters = pairs('--param', invocation.param);
  const declared = declaredParameters(cells);
  const unknown = [...parameters.keys()].find((name) => !declared.includes(name));
  if (unknown) throw new UsageError(`${path} has no parameter "${unknown}". It has: ${declared.join(', ') || 'none'}.`);

  const folder = dirname(resolve(path));
  const settings = settingsOf(invocation, ['load', 'join', 'export']);
  const ran = cells.map((cell): RanCell & ParsedCell => ({ ...cell, outputs: [] }));
  let failure: string | undefined;
  await withSession(invocation, { folder, parameters, settings }, async (session, task) => {
    for (const cell of ran) {
      await session
        .run(cell, task, (output) => cell.outputs.push(output))
        .catch((error: Error) => {
          invocation.signal.throwIfAborted();
          cell.error = error.message;
          failure = placed(error, path, cell.text, cell.line);
        });
      for (const output of cell.outputs) {
        if (output.kind === 'note') tell(output.text);
        if (output.kind === 'table') await print(`${basename(path)}:${cell.line}\n${tableText(output)}\n\n`);
        session.release(output);
      }
      if (failure) break;
    }
  });

  if (invocation.html) {
    const viewer = await readFile(join(__dirname, 'report.js'), 'utf8');
    await mkdir(dirname(invocation.html), { recursive: true });
    await writeFile(invocation.html, await htmlReport(basename(path), ran, folder, viewer));
    tell(`Wrote the report to ${resolve(invocation.html)}.`);
  }
  if (failure) throw new Error(failure);
}

async function readCells(path: string): Promise<ParsedCell[]> {
  try {
    return parseNotebook(await readFile(path)).cells;
  } catch (error) {
    if (error instanceof NotebookSyntaxError) throw new Error(`${path}: ${error.message}`, { cause: error });
    throw new Error(`${path} cannot be read: ${(error as Error).message}`, { cause: error });
  }
}
