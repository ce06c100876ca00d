import * as vscode from 'vscode';
import type { Cell } from '../../notebook/file/cells';
import { choosePaths, pathFrom } from '../dialogs';
import { showUntitled } from '../notebook/commands';
import { LANGUAGES, NOTEBOOK_TYPE } from '../notebook/languages';
import { insertAndRun, runCells } from './cells';

const EXPLORE: Cell = { kind: 'yaml step', text: 'explore:' };

/** Adds an explorer to the active notebook, or to a new one over files that the user picks. */
export async function explore(): Promise<void> {
  const editor = vscode.window.activeNotebookEditor;
  const load = editor?.notebook.notebookType === NOTEBOOK_TYPE && editor.notebook.getCells().find(isLoad);
  if (editor && load) {
    const index = Math.max(editor.selection.end, load.index + 1);
    return insertAndRun(editor.notebook, index, [EXPLORE]);
  }

  const paths = await pickPaths();
  if (!paths?.length) return;
  const notebook = await showUntitled([{ kind: 'yaml step', text: `load: ${JSON.stringify(paths)}` }, EXPLORE]);
  await runCells(notebook, [0, 1]);
}

function isLoad({ document }: vscode.NotebookCell): boolean {
  return document.languageId === LANGUAGES['yaml step'] && /^load\s*:/m.test(document.getText());
}

async function pickPaths(): Promise<string[] | undefined> {
  const choice = await vscode.window.showQuickPick(
    [
      { label: 'Files', description: 'a job log, telemetry, or both' },
      { label: 'A folder', description: 'that holds a trace' },
      { label: 'The demo trace', description: 'synthetic, in the shape of SURF Lisa' },
    ] as const,
    { placeHolder: 'Explore what?' },
  );
  if (!choice) return undefined;
  if (choice.label === 'The demo trace') return ['demo:surf-lisa'];
  const paths = await choosePaths(choice.label === 'Files' ? 'files' : 'folders', { openLabel: 'Explore' });
  return paths?.map((path) => pathFrom(vscode.workspace.workspaceFolders?.[0]?.uri.fsPath, path));
}
