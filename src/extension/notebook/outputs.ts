import * as vscode from 'vscode';
import { OUTPUT_MIME, type Output } from '../../protocol/outputs';

/** A view that is `restored` has no session to ask for more. */
export function toCellOutput(output: Output, restored = false): vscode.NotebookCellOutput {
  const metadata = { ...('id' in output && { hpcnb: output.id }), restored };
  return new vscode.NotebookCellOutput([vscode.NotebookCellOutputItem.json(output, OUTPUT_MIME)], metadata);
}

const ERROR_MIME = 'application/vnd.code.notebook.error';

/** What a cell shows. Plain text, as that of a stopped cell, is a note. */
export function shownBy(cell: vscode.NotebookCell): { outputs: Output[]; error?: string } {
  const shown: ReturnType<typeof shownBy> = { outputs: [] };
  for (const { mime, data } of cell.outputs.flatMap(({ items }) => items)) {
    const text = new TextDecoder().decode(data);
    if (mime === ERROR_MIME) shown.error = (JSON.parse(text) as Error).message;
    else shown.outputs.push(mime === OUTPUT_MIME ? (JSON.parse(text) as Output) : { kind: 'note', text });
  }
  return shown;
}
