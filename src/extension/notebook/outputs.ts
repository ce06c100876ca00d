import * as vscode from 'vscode';
import { OUTPUT_MIME, type Output } from '../../protocol/outputs';

/** A view that is `restored` has no session to ask for more. */
export function toCellOutput(output: Output, restored = false): vscode.NotebookCellOutput {
  const metadata = { ...('id' in output && { hpcnb: output.id }), restored };
  return new vscode.NotebookCellOutput([vscode.NotebookCellOutputItem.json(output, OUTPUT_MIME)], metadata);
}
