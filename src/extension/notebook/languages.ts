import * as vscode from 'vscode';
import type { Cell, CellKind } from '../../notebook/file/cells';

export const NOTEBOOK_TYPE = 'hpcnb';

export const LANGUAGES: Record<Exclude<CellKind, 'markdown'>, string> = {
  'sql cell': 'hpcnb-sql',
  'yaml step': 'hpcnb-step',
  'yaml chart': 'hpcnb-chart',
  'json chart': 'hpcnb-chart-json',
};

export function toCellData({ kind, text }: Cell): vscode.NotebookCellData {
  return kind === 'markdown'
    ? new vscode.NotebookCellData(vscode.NotebookCellKind.Markup, text, 'markdown')
    : new vscode.NotebookCellData(vscode.NotebookCellKind.Code, text, LANGUAGES[kind]);
}

/** Code in any other language, as pasted from another notebook, is kept as an example in prose. */
export function toCell(kind: vscode.NotebookCellKind, language: string, text: string): Cell {
  if (kind === vscode.NotebookCellKind.Markup) return { kind: 'markdown', text };
  const found = Object.entries(LANGUAGES).find(([, id]) => id === language || id === `hpcnb-${language}`);
  return found ? { kind: found[0] as CellKind, text } : { kind: 'markdown', text: `~~~~${language}\n${text}\n~~~~` };
}
