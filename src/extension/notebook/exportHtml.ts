import { readFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import * as vscode from 'vscode';
import { replaceContent } from '../../engine/replaceFile';
import type { RanCell } from '../../notebook/provenance/report';
import { OUTPUT_MIME, type Output } from '../../protocol/outputs';
import { chooseSavePath } from '../dialogs';
import { cellsOf, idOf } from './flows';
import type { Kernel } from './kernel';
import { NOTEBOOK_TYPE, toCell } from './languages';
import { folderOf } from './sessions';
import { isStale, MARKS } from './standings';

const ERROR_MIME = 'application/vnd.code.notebook.error';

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
    return { ...asShown(cell), warning: mark && `${mark.label}. ${mark.words}` };
  });
  const viewer = await readFile(join(extension.fsPath, 'dist', 'report.js'), 'utf8');
  await replaceContent(path, await htmlReport(name, cells, folder, viewer, record));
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
