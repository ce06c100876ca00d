import * as vscode from 'vscode';
import type { Progress } from '../../engine/runner';

/** Shows how far a running cell is, in its status bar. */
export class CellProgress implements vscode.NotebookCellStatusBarItemProvider {
  private readonly texts = new WeakMap<vscode.NotebookCell, string>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeCellStatusBarItems = this.changed.event;

  /** Without `progress`, shows nothing. */
  show(cell: vscode.NotebookCell, progress?: Progress): void {
    const percent = progress?.fraction === undefined ? undefined : `${Math.floor(progress.fraction * 100)}%`;
    const text = [progress?.message, percent].filter(Boolean).join(': ');
    if (text === (this.texts.get(cell) ?? '')) return;
    this.texts.set(cell, text);
    this.changed.fire();
  }

  provideCellStatusBarItems(cell: vscode.NotebookCell): vscode.NotebookCellStatusBarItem[] {
    const text = this.texts.get(cell);
    return text ? [new vscode.NotebookCellStatusBarItem(text, vscode.NotebookCellStatusBarAlignment.Left)] : [];
  }
}
