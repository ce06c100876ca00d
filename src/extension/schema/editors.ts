import { dirname } from 'node:path';
import * as vscode from 'vscode';
import type { SchemaEditor } from '../../notebook/schema/editor';
import { chooseExportPath } from '../dialogs';
import { showUntitled } from '../notebook/commands';
import { limitSettings } from '../settings';
import { serveView } from '../webview';
import { inferSchema, openBuiltInSchema, openSchema, saveSchema, VIEW_TYPES } from './commands';
import { askForData, ChosenData } from './data';
import { showProblems } from './problems';

/** The editor for trace schemas and Power BI datasets. VS Code's own document gives it undo, save and a text view. */
export class SchemaEditors implements vscode.CustomTextEditorProvider {
  private readonly editors = new Set<Promise<SchemaEditor>>();
  private readonly chosen: ChosenData;
  private readonly registrations: vscode.Disposable;

  constructor(private readonly context: vscode.ExtensionContext) {
    const chosen = (this.chosen = new ChosenData(context.workspaceState));
    const options = { webviewOptions: { retainContextWhenHidden: true } };
    this.registrations = vscode.Disposable.from(
      ...Object.values(VIEW_TYPES).map((type) => vscode.window.registerCustomEditorProvider(type, this, options)),
      vscode.commands.registerCommand('hpcnb.openSchema', openSchema),
      vscode.commands.registerCommand('hpcnb.openBuiltInSchema', () => openBuiltInSchema(context.extensionUri)),
      // The Explorer passes the clicked entry, then all that are selected.
      vscode.commands.registerCommand('hpcnb.inferSchema', (clicked?: vscode.Uri, selected?: vscode.Uri[]) =>
        inferSchema(chosen, selected?.length ? selected : clicked && [clicked]),
      ),
      showProblems(),
    );
  }

  resolveCustomTextEditor(document: vscode.TextDocument, panel: vscode.WebviewPanel): void {
    serveView(this.context.extensionUri, panel, 'schema.js', this.start(document, panel), this.editors);
  }

  async dispose(): Promise<void> {
    this.registrations.dispose();
    await Promise.all([...this.editors].map(async (editor) => (await editor).close()));
  }

  private async start(document: vscode.TextDocument, panel: vscode.WebviewPanel): Promise<SchemaEditor> {
    const { uri } = document;
    const folder = dirname(uri.fsPath);
    const changes = new vscode.EventEmitter<void>();
    const listeners = vscode.Disposable.from(
      changes,
      vscode.workspace.onDidChangeTextDocument(
        (event) => event.document === document && event.contentChanges.length > 0 && changes.fire(),
      ),
      vscode.workspace.onDidGrantWorkspaceTrust(() => changes.fire()),
    );
    panel.onDidDispose(() => void listeners.dispose());

    const { SchemaEditor } = await import('../../notebook/schema/editor');
    const editor = new SchemaEditor(uri.fsPath, {
      text: () => document.getText(),
      setText: (text) => setText(document, text),
      save: async () => void (document.isDirty && (await document.save())),
      closeTab: async () =>
        void (panel.active && (await vscode.commands.executeCommand('workbench.action.closeActiveEditor'))),
      data: () => this.chosen.of(uri),
      chooseData: async () => {
        const paths = await askForData(vscode.Uri.file(folder));
        if (!paths) return undefined;
        await this.chosen.set(uri, paths);
        changes.fire();
        return paths;
      },
      saveAs: (name, text) => saveSchema(this.chosen, folder, { name, text }, this.chosen.of(uri)),
      chooseFile: (format) => chooseExportPath(folder, format),
      showText: async (line) => {
        const selection = line === undefined ? undefined : new vscode.Range(line - 1, 0, line - 1, 0);
        return vscode.window.showTextDocument(document, { viewColumn: vscode.ViewColumn.Beside, selection });
      },
      showNotebook: showUntitled,
      isTrusted: () => vscode.workspace.isTrusted,
      limits: limitSettings,
    });
    changes.event(() => editor.changed());
    return editor;
  }
}

/** Replaces only the lines that differ, so that a text view keeps its cursor and folds. */
async function setText(document: vscode.TextDocument, text: string): Promise<void> {
  const [old, lines] = [document.getText(), text].map((each) => each.split(/(?<=\n)/)) as [string[], string[]];
  let [head, tail] = [0, 0];
  const shared = Math.min(old.length, lines.length);
  while (head < shared && old[head] === lines[head]) head++;
  while (head + tail < shared && old.at(-1 - tail) === lines.at(-1 - tail)) tail++;
  if (head === old.length && head === lines.length) return;
  const edit = new vscode.WorkspaceEdit();
  const range = document.validateRange(new vscode.Range(head, 0, old.length - tail, 0));
  edit.replace(document.uri, range, lines.slice(head, lines.length - tail).join(''));
  if (!(await vscode.workspace.applyEdit(edit))) throw new Error('The file cannot be edited.');
}
