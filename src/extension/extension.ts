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
  context.subscriptions.push(
    kernel,
    vscode.workspace.registerNotebookSerializer(NOTEBOOK_TYPE, serializer, { transientOutputs: true }),
    vscode.commands.registerCommand('hpcnb.analyseMyCluster', async () =>
      (await import('./myCluster')).analyseMyCluster(context.extensionUri),
    ),
    vscode.commands.registerCommand('hpcnb.copySacctCommand', async () =>
      (await import('./myCluster')).copySacctCommand(),
    ),
    vscode.commands.registerCommand('hpcnb.newNotebook', newNotebook),
    vscode.commands.registerCommand('hpcnb.openExample', (name?: string) => openExample(context.extensionUri, name)),
    // The toolbar passes an object of its own.
    vscode.commands.registerCommand('hpcnb.exportHtml', (path: unknown) =>
      exportHtml(context.extensionUri, kernel, typeof path === 'string' ? path : undefined),
    ),
    vscode.commands.registerCommand('hpcnb.explore', explore),
    vscode.commands.registerCommand('hpcnb.setPrometheusCredentials', () => setCredentials(context)),
    vscode.commands.registerCommand('hpcnb.forgetPrometheusCredentials', () => forgetCredentials(context)),
    vscode.commands.registerCommand('hpcnb.runStale', () =>
      kernel.runStale(vscode.window.activeNotebookEditor?.notebook),
    ),
    vscode.commands.registerCommand('hpcnb.clearCheckpoints', () =>
      clearCheckpoints(vscode.window.activeNotebookEditor?.notebook),
    ),
    vscode.commands.registerCommand('hpcnb.restart', () =>
      kernel.restart(vscode.window.activeNotebookEditor?.notebook),
    ),
  );
}

/** VS Code waits for this, which lets scratch files be removed. */
export async function deactivate(): Promise<void> {
  await Promise.all([sessions?.dispose(), parquetEditors?.dispose(), schemaEditors?.dispose(), closeEditingHelp?.()]);
}
