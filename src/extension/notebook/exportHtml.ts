import { readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import type { RanCell } from '../../notebook/report';
import { OUTPUT_MIME, type Output } from '../../protocol/outputs';
import { chooseSavePath } from '../dialogs';
import { NOTEBOOK_TYPE, toCell } from './languages';
import { folderOf } from './sessions';

const ERROR_MIME = 'application/vnd.code.notebook.error';

/** Writes the active notebook, with the outputs that it shows, as one HTML file. Nothing is run. */
export async function exportHtml(extension: vscode.Uri, target?: string): Promise<void> {
  const notebook = vscode.window.activeNotebookEditor?.notebook;
  if (notebook?.notebookType !== NOTEBOOK_TYPE) throw new Error('Open an hpcnb notebook to export it.');
  const [folder, name] = [folderOf(notebook), basename(notebook.uri.path)];
  const path = target ?? (await chooseSavePath(folder, `${basename(name, '.hpcnb')}.html`));
  if (!path) return;
  if (path === notebook.uri.fsPath) throw new Error('That would overwrite the notebook. Choose another name.');

  const { htmlReport } = await import('../../notebook/report');
  const viewer = await readFile(join(extension.fsPath, 'dist', 'report.js'), 'utf8');
  await writeFile(path, await htmlReport(name, notebook.getCells().map(asShown), folder, viewer));
  void vscode.window.showInformationMessage(`Wrote the report to ${path}.`);
}

function asShown({ kind, document, outputs }: vscode.NotebookCell): RanCell {
  const cell: RanCell = { ...toCell(kind, document.languageId, document.getText()), outputs: [] };
  for (const { mime, data } of outputs.flatMap(({ items }) => items)) {
    const text = new TextDecoder().decode(data);
    if (mime === ERROR_MIME) cell.error = (JSON.parse(text) as Error).message;
    else cell.outputs.push(mime === OUTPUT_MIME ? (JSON.parse(text) as Output) : { kind: 'note', text });
  }
  return cell;
}
