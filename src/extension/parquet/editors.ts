import { dirname } from 'node:path';
import * as vscode from 'vscode';
import type { ParquetViewer } from '../../notebook/parquet/viewer';
import { chooseExportPath } from '../dialogs';
import { showUntitled } from '../notebook/commands';
import { limitSettings } from '../settings';
import { page, serveView } from '../webview';

const VIEW_TYPE = 'hpcnb.parquet';

/** The editor for Parquet files and folders. Each tab has a viewer of its own, which ends with it. */
export class ParquetEditors implements vscode.CustomReadonlyEditorProvider {
  private readonly viewers = new Set<Promise<ParquetViewer>>();
  private readonly registrations = vscode.Disposable.from(
    vscode.window.registerCustomEditorProvider(VIEW_TYPE, this, {
      webviewOptions: { retainContextWhenHidden: true },
      supportsMultipleEditorsPerDocument: true,
    }),
    vscode.commands.registerCommand('hpcnb.openParquet', openFolder),
  );

  constructor(private readonly extension: vscode.Uri) {}

  openCustomDocument(uri: vscode.Uri): vscode.CustomDocument {
    return { uri, dispose: () => undefined };
  }

  resolveCustomEditor({ uri }: vscode.CustomDocument, panel: vscode.WebviewPanel): void {
    const { webview } = panel;
    // Another scheme, such as that of an old version in Git, has the path of a file with other content.
    if (uri.scheme !== 'file') {
      webview.html = page(
        '<p>Only a Parquet file on disk can be shown. Save this version as a file, and open that.</p>',
      );
      return;
    }
    serveView(this.extension, panel, 'parquet.js', startViewer(uri.fsPath, panel), this.viewers);
  }

  async dispose(): Promise<void> {
    this.registrations.dispose();
    await Promise.all([...this.viewers].map(async (viewer) => (await viewer).close()));
  }
}

async function startViewer(path: string, panel: vscode.WebviewPanel): Promise<ParquetViewer> {
  const { ParquetViewer } = await import('../../notebook/parquet/viewer');
  return new ParquetViewer(path, {
    limits: limitSettings,
    isTrusted: () => vscode.workspace.isTrusted,
    isVisible: () => panel.visible,
    chooseFile: (format) => chooseExportPath(dirname(path), format),
    showNotebook: showUntitled,
  });
}

async function openFolder(given?: vscode.Uri): Promise<void> {
  const options = { canSelectFiles: false, canSelectFolders: true, title: 'Open a folder of Parquet parts' };
  const folder = given ?? (await vscode.window.showOpenDialog(options))?.[0];
  if (folder) await vscode.commands.executeCommand('vscode.openWith', folder, VIEW_TYPE);
}
