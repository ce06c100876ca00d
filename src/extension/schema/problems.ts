import * as vscode from 'vscode';

/** Marks the mistakes of open trace schemas in the text view, also those that a JSON Schema cannot state. */
export function showProblems(): vscode.Disposable {
  const problems = vscode.languages.createDiagnosticCollection('hpcnb schema');
  const update = async (document: vscode.TextDocument): Promise<void> => {
    if (document.uri.scheme !== 'file' || !/\.trace\.ya?ml$/i.test(document.fileName)) return;
    const { parseSchema } = await import('../../notebook/schema/schemaFile');
    const found = document.isClosed ? [] : parseSchema(document.getText()).problems;
    const diagnostics = found.map(({ message, span: { start, end } }) => {
      const range = new vscode.Range(document.positionAt(start), document.positionAt(end));
      return Object.assign(new vscode.Diagnostic(range, message), { source: 'hpcnb' });
    });
    problems.set(document.uri, diagnostics);
  };
  for (const document of vscode.workspace.textDocuments) void update(document);
  return vscode.Disposable.from(
    problems,
    vscode.workspace.onDidOpenTextDocument(update),
    vscode.workspace.onDidChangeTextDocument(({ document }) => update(document)),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => problems.delete(uri)),
  );
}
