import * as vscode from 'vscode';
import type { Cell } from '../../notebook/file/cells';
import { toCellData } from '../notebook/languages';

export async function runCells({ uri }: vscode.NotebookDocument, indexes: number[]): Promise<void> {
  const ranges = indexes.map((start) => ({ start, end: start + 1 }));
  await vscode.commands.executeCommand('notebook.cell.execute', { ranges, document: uri });
}

/** Inserts cells at an index, shows them, and runs them. */
export async function insertAndRun(notebook: vscode.NotebookDocument, index: number, cells: Cell[]): Promise<void> {
  const edit = new vscode.WorkspaceEdit();
  edit.set(notebook.uri, [vscode.NotebookEdit.insertCells(index, cells.map(toCellData))]);
  if (!(await vscode.workspace.applyEdit(edit))) throw new Error('The notebook cannot be edited.');
  const editor = vscode.window.visibleNotebookEditors.find((each) => each.notebook === notebook);
  editor?.revealRange(new vscode.NotebookRange(index, index + 1), vscode.NotebookEditorRevealType.AtTop);
  await runCells(
    notebook,
    cells.map((_, offset) => index + offset),
  );
}

export function insertBelowOutput(notebook: vscode.NotebookDocument, outputId: string, cells: Cell[]): Promise<void> {
  const owner = notebook.getCells().find(({ outputs }) => outputs.some(({ metadata }) => metadata?.hpcnb === outputId));
  return insertAndRun(notebook, owner ? owner.index + 1 : notebook.cellCount, cells);
}
