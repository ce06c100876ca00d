import * as vscode from 'vscode';
import { registerEditingHelp } from './assist/register';
import { explore } from './explorer/commands';
import { clearCheckpoints, newNotebook, openExample } from './notebook/commands';
import { exportHtml } from './notebook/exportHtml';
import { Kernel } from './notebook/kernel';
import { NOTEBOOK_TYPE } from './notebook/languages';
import { serializer } from './notebook/serializer';
import { Sessions } from './notebook/sessions';
import { ParquetEditors } from './parquet/editors';
import { forgetCredentials, setCredentials, storedCredentials } from './prometheus/credentials';
import { SchemaEditors } from './schema/editors';

let sessions: Sessions | undefined;
let parquetEditors: ParquetEditors | undefined;
let schemaEditors: SchemaEditors | undefined;
let closeEditingHelp: (() => Promise<void>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  sessions = new Sessions(storedCredentials(context));
  parquetEditors = new ParquetEditors(context.extensionUri);
  schemaEditors = new SchemaEditors(context);
  closeEditingHelp = registerEditingHelp(context, sessions);
  const kernel = new Kernel(sessions);
  const { extensionUri } = context;
  const commands = {
    analyseMyCluster: async () => (await import('./myCluster')).analyseMyCluster(extensionUri),
    copySacctCommand: async () => (await import('./myCluster')).copySacctCommand(),
    newNotebook,
    openExample: (name?: string) => openExample(extensionUri, name),
    // The toolbar passes an object of its own.
    exportHtml: (path: unknown) => exportHtml(extensionUri, kernel, typeof path === 'string' ? path : undefined),
    explore,
    setPrometheusCredentials: () => setCredentials(context),
    forgetPrometheusCredentials: () => forgetCredentials(context),
    runStale: onActiveNotebook((notebook) => kernel.runStale(notebook)),
    clearCheckpoints: onActiveNotebook(clearCheckpoints),
    restart: onActiveNotebook((notebook) => kernel.restart(notebook)),
  };
  context.subscriptions.push(
    kernel,
    vscode.workspace.registerNotebookSerializer(NOTEBOOK_TYPE, serializer, { transientOutputs: true }),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`hpcnb.${name}`, run)),
  );
}

function onActiveNotebook(run: (notebook: vscode.NotebookDocument) => Promise<void>): () => Promise<void> {
  return async () => {
    const notebook = vscode.window.activeNotebookEditor?.notebook;
    if (notebook?.notebookType === NOTEBOOK_TYPE) await run(notebook);
  };
}

/** VS Code waits for this, which lets scratch files be removed. */
export async function deactivate(): Promise<void> {
  await Promise.all([sessions?.dispose(), parquetEditors?.dispose(), schemaEditors?.dispose(), closeEditingHelp?.()]);
}
