import { randomUUID } from 'node:crypto';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import type { ParquetViewer } from '../../notebook/parquet/viewer';
import { Server, type Message } from '../../protocol/channel';
import { chooseExportPath } from '../dialogs';
import { showUntitled } from '../notebook/commands';
import { limitSettings } from '../settings';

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
    const dist = vscode.Uri.joinPath(this.extension, 'dist');
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
    // Another scheme, such as that of an old version in Git, has the path of a file with other content.
    if (uri.scheme !== 'file') {
      webview.html = page(
        '<p>Only a Parquet file on disk can be shown. Save this version as a file, and open that.</p>',
      );
      return;
    }
    const nonce = randomUUID();
    const script = webview.asWebviewUri(vscode.Uri.joinPath(dist, 'parquet.js')).toString();
    webview.html = page(`<script nonce="${nonce}" src="${script}"></script>`, `script-src 'nonce-${nonce}'`);

    const viewer = startViewer(uri.fsPath, panel);
    const server = viewer.then(({ handlers }) => new Server(handlers, (message) => void webview.postMessage(message)));
    this.viewers.add(viewer);
    webview.onDidReceiveMessage(async (message: Message) => (await server).receive(message));
    panel.onDidDispose(async () => {
      (await server).cancelAll();
      await (await viewer).close();
      this.viewers.delete(viewer);
    });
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

function page(body: string, allowed = ''): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; ${allowed}">
</head>
<body>${body}</body>
</html>`;
}
