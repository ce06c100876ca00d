import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { Server, type Api, type Handlers, type Message } from '../protocol/channel';

/** Runs one of our scripts in an editor's panel. `host` answers it, and is in `open` until the panel closes. */
export function serveView<T extends Api<T>, Host extends { handlers: Handlers<T>; close(): Promise<void> }>(
  extension: vscode.Uri,
  panel: vscode.WebviewPanel,
  scriptName: string,
  host: Promise<Host & { handlers: Handlers<T> }>,
  open: Set<Promise<Host>>,
): void {
  const { webview } = panel;
  const dist = vscode.Uri.joinPath(extension, 'dist');
  const nonce = randomUUID();
  const script = webview.asWebviewUri(vscode.Uri.joinPath(dist, scriptName)).toString();
  webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [dist] };
  webview.html = page(`<script nonce="${nonce}" src="${script}"></script>`, `script-src 'nonce-${nonce}'`);

  const server = host.then(({ handlers }) => new Server<T>(handlers, (message) => void webview.postMessage(message)));
  open.add(host);
  webview.onDidReceiveMessage(async (message: Message) => (await server).receive(message));
  panel.onDidDispose(async () => {
    (await server).cancelAll();
    await (await host).close();
    open.delete(host);
  });
}

export function page(body: string, allowed = ''): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; ${allowed}">
</head>
<body>${body}</body>
</html>`;
}
