import { isEqual } from 'es-toolkit';
import * as vscode from 'vscode';
import type { Standing } from '../../notebook/flow/shown';
import { idOf, type Flows } from './flows';
import { NOTEBOOK_TYPE } from './languages';

const TYPING_MS = 100;
/** Inputs may be anywhere, and on file systems that tell of no change, so they are looked at. */
const POLL_MS = 2000;

export const MARKS: Partial<Record<Standing, { icon: string; label: string; words: string }>> = {
  edited: { icon: 'warning', label: 'Stale', words: 'This cell was edited after it ran.' },
  stale: {
    icon: 'warning',
    label: 'Stale',
    words: 'A table, parameter or file that this cell reads has changed, or the cell did not finish.',
  },
  unsure: {
    icon: 'question',
    label: 'May be stale',
    words:
      'This cell rests on something whose changes cannot be seen, such as a server, a computed path, or the clock or an attached file since an earlier session.',
  },
  restored: {
    icon: 'history',
    label: 'Restored',
    words: 'This is from an earlier session, and nothing that the cell reads has changed since.',
  },
};

export function isStale(standing: Standing | undefined): boolean {
  return standing !== undefined && standing !== 'fresh' && standing !== 'restored';
}

/** Says in each cell's status bar whether its outputs still follow from the cells above. */
export class Standings implements vscode.NotebookCellStatusBarItemProvider {
  private readonly known = new WeakMap<vscode.NotebookDocument, Map<string, Standing>>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCellStatusBarItems = this.changed.event;
  private timer: NodeJS.Timeout | undefined;
  private due = Infinity;
  private looking = Promise.resolve();
  private readonly subscriptions = vscode.Disposable.from(
    vscode.notebooks.registerNotebookCellStatusBarItemProvider(NOTEBOOK_TYPE, this),
    vscode.workspace.onDidChangeNotebookDocument(() => this.refresh()),
    vscode.window.onDidChangeVisibleNotebookEditors(() => this.refresh()),
  );

  constructor(
    private readonly flows: Flows,
    private readonly isQueued: (cell: vscode.NotebookCell) => boolean,
  ) {}

  /** By cell id, as they are now. */
  async of(notebook: vscode.NotebookDocument): Promise<Map<string, Standing>> {
    const standings = await (await this.flows.of(notebook)).standings();
    // Outputs come along with a cell that is pasted, or whose deletion is undone.
    for (const cell of notebook.getCells())
      if (cell.outputs.length > 0 && !standings.has(idOf(cell))) standings.set(idOf(cell), 'stale');
    return standings;
  }

  /** Looks again after `delay`, unless that is due sooner. */
  refresh(delay = TYPING_MS): void {
    if (this.due <= Date.now() + delay) return;
    this.due = Date.now() + delay;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      this.due = Infinity;
      this.looking = this.looking.then(() => this.look()).catch(console.error);
    }, delay);
  }

  provideCellStatusBarItems(cell: vscode.NotebookCell): vscode.NotebookCellStatusBarItem[] {
    const standing = this.known.get(cell.notebook)?.get(idOf(cell));
    const mark = standing && MARKS[standing];
    if (!mark) return [];
    const item = new vscode.NotebookCellStatusBarItem(
      `$(${mark.icon}) ${mark.label}`,
      vscode.NotebookCellStatusBarAlignment.Left,
    );
    item.tooltip = `${mark.words} Click to run it.`;
    const ranges = [{ start: cell.index, end: cell.index + 1 }];
    item.command = {
      title: 'Run',
      command: 'notebook.cell.execute',
      arguments: [{ ranges, document: cell.notebook.uri }],
    };
    return [item];
  }

  dispose(): void {
    this.due = 0;
    clearTimeout(this.timer);
    this.subscriptions.dispose();
  }

  private async look(): Promise<void> {
    const began = performance.now();
    const visible = new Set(vscode.window.visibleNotebookEditors.map(({ notebook }) => notebook));
    const ours = [...visible].filter(
      ({ notebookType }) => notebookType === NOTEBOOK_TYPE && vscode.workspace.isTrusted,
    );
    for (const notebook of ours) {
      const standings = await this.of(notebook);
      for (const cell of notebook.getCells()) if (this.isQueued(cell)) standings.delete(idOf(cell));
      const isSame = isEqual(standings, this.known.get(notebook) ?? new Map());
      this.known.set(notebook, standings);
      if (!isSame) this.changed.fire();
    }
    // Many files, or a slow file system, are looked at less often.
    if (ours.length > 0) this.refresh(Math.max(POLL_MS, 10 * (performance.now() - began)));
  }
}
