import * as vscode from 'vscode';
import type { PlacedError } from '../../engine/errors';

/** Underlines the place of a cell's failure, until the cell is edited or runs again. */
export class ErrorMarks {
  private readonly diagnostics = vscode.languages.createDiagnosticCollection('hpcnb');
  private readonly subscriptions = vscode.Disposable.from(
    this.diagnostics,
    vscode.workspace.onDidChangeTextDocument(
      ({ document, contentChanges }) => contentChanges.length > 0 && this.clear(document),
    ),
    vscode.workspace.onDidCloseTextDocument((document) => this.clear(document)),
  );

  set(document: vscode.TextDocument, { message, span }: PlacedError): void {
    if (!span) return;
    const range = new vscode.Range(document.positionAt(span.start), document.positionAt(span.end));
    this.diagnostics.set(document.uri, [new vscode.Diagnostic(range, message)]);
  }

  clear({ uri }: vscode.TextDocument): void {
    if (this.diagnostics.has(uri)) this.diagnostics.delete(uri);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }
}
