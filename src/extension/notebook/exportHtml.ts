import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { replaceContent } from '../../engine/replaceFile';
import { chooseSavePath } from '../dialogs';
import { cellsOf, idOf } from './flows';
import type { Kernel } from './kernel';
import { NOTEBOOK_TYPE, toCell } from './languages';
import { shownBy } from './outputs';
import { folderOf } from './sessions';
import { isStale, MARKS } from './standings';

/** Writes the active notebook, with the outputs that it shows, as one HTML file. Nothing is run. */
export async function exportHtml(extension: vscode.Uri, { flows, standings }: Kernel, target?: string): Promise<void> {
  const notebook = vscode.window.activeNotebookEditor?.notebook;
  if (notebook?.notebookType !== NOTEBOOK_TYPE) throw new Error('Open an hpcnb notebook to export it.');
  const [folder, name] = [folderOf(notebook), basename(notebook.uri.path)];
  const path = target ?? (await chooseSavePath(folder, `${basename(name, '.hpcnb')}.html`));
  if (!path) return;
  if (path === notebook.uri.fsPath) throw new Error('That would overwrite the notebook. Choose another name.');

  const [{ htmlReport }, { recordOf }] = await Promise.all([
    import('../../notebook/provenance/report'),
    import('../../notebook/provenance/record'),
  ]);
  const record = recordOf(cellsOf(notebook), (await flows.of(notebook)).shown, { param: [], set: [] });
  const known = await standings.of(notebook);
  const cells = notebook.getCells().map((cell) => {
    const standing = known.get(idOf(cell));
    const mark = standing && isStale(standing) ? MARKS[standing] : undefined;
    return {
      ...toCell(cell.kind, cell.document.languageId, cell.document.getText()),
      ...shownBy(cell),
      warning: mark && `${mark.label}. ${mark.words}`,
    };
  });
  const viewer = await readFile(join(extension.fsPath, 'dist', 'report.js'), 'utf8');
  await replaceContent(path, await htmlReport(name, cells, folder, viewer, record));
  void vscode.window.showInformationMessage(`Wrote the report to ${path}.`);
}
