import * as vscode from 'vscode';
import { aboutColumn, aboutTable, typeAndUnit } from '../../notebook/assist/about';
import { quotedPath } from '../../notebook/assist/sql/words';
import type { KnownColumn, KnownTable } from '../../notebook/assist/types';
import { counted } from '../../protocol/counted';
import { insertAndRun } from '../explorer/cells';
import { NOTEBOOK_TYPE } from '../notebook/languages';
import { locationOf } from './languageFeatures';
import { toMarkdown } from './markdown';
import type { Notebooks } from './notebooks';

interface Row {
  notebook: vscode.NotebookDocument;
  table: KnownTable;
  column?: KnownColumn;
}

/** The side view of the tables and columns in the session of the notebook that was last active. */
export class TablesView implements vscode.TreeDataProvider<Row> {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private notebook: vscode.NotebookDocument | undefined;
  private readonly subscriptions: vscode.Disposable;

  readonly commands = {
    queryTable: ({ notebook, table }: Row): Promise<void> => {
      const editor = vscode.window.visibleNotebookEditors.find((each) => each.notebook === notebook);
      const index = Math.max(
        editor?.selection.end ?? notebook.cellCount,
        (this.current(notebook, table)?.cell ?? -1) + 1,
      );
      return insertAndRun(notebook, index, [{ kind: 'sql cell', text: `FROM ${quotedPath(table.name)}` }]);
    },
    goToTable: async ({ notebook, table }: Row): Promise<void> => {
      const origin = this.current(notebook, table);
      if (!origin) throw new Error(`No cell defines ${table.name} any more.`);
      const { uri, range } = locationOf(notebook, origin);
      await vscode.commands.executeCommand('vscode.open', uri, { selection: range });
    },
  };

  constructor(private readonly notebooks: Notebooks) {
    this.subscriptions = vscode.Disposable.from(
      vscode.window.createTreeView('hpcnb.tables', { treeDataProvider: this, showCollapseAll: true }),
      notebooks.onDidLearn((notebook) => notebook === this.notebook && this.changed.fire()),
      vscode.window.onDidChangeActiveNotebookEditor((editor) => this.follow(editor)),
      vscode.workspace.onDidCloseNotebookDocument((notebook) => notebook === this.notebook && this.show(undefined)),
    );
    this.follow(vscode.window.activeNotebookEditor);
    void vscode.commands.executeCommand('setContext', 'hpcnb.hasNotebook', true);
  }

  getChildren(parent?: Row): Row[] {
    if (parent) return parent.table.columns.map((column) => ({ ...parent, column }));
    const { notebook } = this;
    return notebook ? this.tables(notebook).map((table) => ({ notebook, table })) : [];
  }

  getTreeItem({ table, column }: Row): vscode.TreeItem {
    if (column) {
      const [description, tooltip] = [typeAndUnit(column), toMarkdown(aboutColumn(column))];
      return { label: column.name, description, tooltip, iconPath: new vscode.ThemeIcon('symbol-field') };
    }
    return {
      id: table.name,
      label: table.name,
      description: counted(table.columns.length, 'column'),
      tooltip: toMarkdown(aboutTable(table)),
      iconPath: new vscode.ThemeIcon('table'),
      collapsibleState: vscode.TreeItemCollapsibleState.Collapsed,
      contextValue: 'table',
    };
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private tables(notebook: vscode.NotebookDocument): KnownTable[] {
    return this.notebooks.assistant(notebook).tables(this.notebooks.cells(notebook));
  }

  /** Cells may have moved since the row was drawn. */
  private current(notebook: vscode.NotebookDocument, { name }: KnownTable): KnownTable['origin'] {
    return this.tables(notebook).find((table) => table.name === name)?.origin;
  }

  private follow(editor: vscode.NotebookEditor | undefined): void {
    if (editor?.notebook.notebookType === NOTEBOOK_TYPE) this.show(editor.notebook);
  }

  private show(notebook: vscode.NotebookDocument | undefined): void {
    this.notebook = notebook;
    this.changed.fire();
  }
}
