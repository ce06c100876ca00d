import * as vscode from 'vscode';
import type { NotebookCell } from '../../notebook/flow/node';
import type { Notebook } from '../../notebook/notebook';
import { toCell } from './languages';
import { folderOf, type Sessions } from './sessions';

export function idOf({ document }: vscode.NotebookCell): string {
  return document.uri.toString();
}

export function cellsOf(notebook: vscode.NotebookDocument): NotebookCell[] {
  return notebook
    .getCells()
    .map((cell) => ({ id: idOf(cell), ...toCell(cell.kind, cell.document.languageId, cell.document.getText()) }));
}

/** What is known of each open notebook's cells and outputs. It starts no session until a cell runs. */
export class Flows {
  private readonly flows = new WeakMap<vscode.NotebookDocument, Promise<Notebook>>();

  constructor(private readonly sessions: Sessions) {}

  of(notebook: vscode.NotebookDocument): Promise<Notebook> {
    const flow = this.flows.get(notebook) ?? this.create(notebook, true);
    this.flows.set(notebook, flow);
    return flow;
  }

  /** Ends the session, and starts again with no outputs, now or when the notebook is next opened. */
  async reset(notebook: vscode.NotebookDocument): Promise<void> {
    const flow = this.create(notebook, false);
    this.flows.set(notebook, flow);
    await this.sessions.close(notebook);
    await (await flow).save();
  }

  private async create(notebook: vscode.NotebookDocument, restores: boolean): Promise<Notebook> {
    const { Notebook } = await import('../../notebook/notebook');
    const flow = new Notebook({
      folder: folderOf(notebook),
      path: notebook.isUntitled ? undefined : notebook.uri.fsPath,
      checkpointLimit: () => vscode.workspace.getConfiguration('hpcnb').get('checkpointLimit'),
      cells: () => cellsOf(notebook),
      open: () => this.sessions.open(notebook),
      discard: () => this.sessions.close(notebook),
    });
    // Saved outputs come with the folder, and are as little to be trusted.
    if (restores && vscode.workspace.isTrusted) await flow.restore();
    return flow;
  }
}
