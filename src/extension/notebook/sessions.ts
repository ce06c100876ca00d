import { homedir } from 'node:os';
import { dirname } from 'node:path';
import * as vscode from 'vscode';
import type { Session } from '../../notebook/session';
import { Server, type Handlers, type Message } from '../../protocol/channel';
import type { OutputApi } from '../../protocol/outputs';
import type { CredentialStore } from '../../traces/prometheus/credentials';
import { chooseExportPath, refuseClientFile, saveBytes } from '../dialogs';
import { insertBelowOutput } from '../explorer/cells';
import { limitSettings } from '../settings';

interface Entry {
  session: Promise<Session>;
  servers: WeakMap<vscode.NotebookEditor, Server<OutputApi>>;
}

/** Each notebook's session, from its first run until it closes or restarts. */
export class Sessions {
  private readonly entries = new Map<vscode.NotebookDocument, Entry>();
  private readonly messaging = vscode.notebooks.createRendererMessaging('hpcnb-output');
  private readonly subscriptions = [
    this.messaging.onDidReceiveMessage(({ editor, message }) => this.answer(editor, message as Message)),
    vscode.workspace.onDidCloseNotebookDocument((notebook) => this.close(notebook)),
  ];

  constructor(private readonly credentials: CredentialStore) {}

  open(notebook: vscode.NotebookDocument): Promise<Session> {
    let entry = this.entries.get(notebook);
    if (!entry) {
      entry = { session: start(notebook, this.credentials), servers: new WeakMap() };
      this.entries.set(notebook, entry);
      // The next run tries again, perhaps with mended settings.
      entry.session.catch(() => this.entries.delete(notebook));
    }
    return entry.session;
  }

  has(notebook: vscode.NotebookDocument): boolean {
    return this.entries.has(notebook);
  }

  async close(notebook: vscode.NotebookDocument): Promise<void> {
    const entry = this.entries.get(notebook);
    this.entries.delete(notebook);
    await (await entry?.session.catch(() => undefined))?.close();
  }

  async dispose(): Promise<void> {
    vscode.Disposable.from(...this.subscriptions).dispose();
    await Promise.all([...this.entries.keys()].map((notebook) => this.close(notebook)));
  }

  private async answer(editor: vscode.NotebookEditor, message: Message): Promise<void> {
    const post = (reply: Message): void => void this.messaging.postMessage(reply, editor);
    const entry = this.entries.get(editor.notebook);
    if (!entry) return post({ type: 'failure', id: message.id, message: 'The session has ended. Run the cell again.' });
    const handlers: Handlers<OutputApi> = (await entry.session).handlers;
    const server = entry.servers.get(editor) ?? new Server(handlers, post);
    entry.servers.set(editor, server);
    await server.receive(message);
  }
}

async function start(notebook: vscode.NotebookDocument, credentials: CredentialStore): Promise<Session> {
  refuseClientFile(notebook.uri);
  const folder = folderOf(notebook);
  const { Session } = await import('../../notebook/session');
  return Session.open({
    folder,
    credentials,
    limits: limitSettings(),
    insertCells: (outputId, cells) => insertBelowOutput(notebook, outputId, cells),
    dialogs: {
      chooseFile: (format) => chooseExportPath(folder, format),
      saveFile: (name, bytes) => saveBytes(folder, name, bytes),
    },
  });
}

/** A notebook that has not been saved yet belongs to the workspace. */
export function folderOf({ uri, isUntitled }: vscode.NotebookDocument): string {
  return isUntitled ? (vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? homedir()) : dirname(uri.fsPath);
}
