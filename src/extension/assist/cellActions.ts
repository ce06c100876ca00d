import * as vscode from 'vscode';
import { splitStatements } from '../../engine/statements';
import { explain, queryAt } from '../../notebook/assist/plan';
import { queryIn } from '../../notebook/assist/sql/query';
import type { TableOutput } from '../../protocol/table';
import { insertAndRun } from '../explorer/cells';
import { LANGUAGES, NOTEBOOK_TYPE } from '../notebook/languages';
import { shownBy } from '../notebook/outputs';
import { folderOf, type Sessions } from '../notebook/sessions';
import { stoppable } from '../stoppable';
import type { Notebooks } from './notebooks';

const PLANS = 'hpcnb-plan';

/** What can be done with the query of an SQL cell: chart its result, or see its plan. */
export class CellActions {
  private readonly plans = new Map<string, string>();
  private count = 0;
  private readonly subscriptions = vscode.Disposable.from(
    vscode.notebooks.registerNotebookCellStatusBarItemProvider(NOTEBOOK_TYPE, { provideCellStatusBarItems: buttons }),
    vscode.workspace.registerTextDocumentContentProvider(PLANS, {
      provideTextDocumentContent: ({ path }) => this.plans.get(path),
    }),
    vscode.workspace.onDidCloseTextDocument(({ uri }) => uri.scheme === PLANS && this.plans.delete(uri.path)),
  );

  readonly commands = {
    chartResult: (cell?: vscode.NotebookCell) => this.chart(sqlCell(cell)),
    showPlan: (cell?: vscode.NotebookCell) => this.plan(sqlCell(cell), false),
    timeQuery: (cell?: vscode.NotebookCell) => this.plan(sqlCell(cell), true),
  };

  constructor(
    private readonly notebooks: Notebooks,
    private readonly sessions: Sessions,
  ) {}

  dispose(): void {
    this.subscriptions.dispose();
  }

  private async chart(cell: vscode.NotebookCell): Promise<void> {
    const text = cell.document.getText();
    const tables = tablesOf(cell);
    if (tables.length === 0 || (this.notebooks.lastRun(cell) ?? text) !== text)
      throw new Error('Run the cell first: the chart is chosen by its result.');
    const queries = splitStatements(text).filter((statement) => queryIn(statement)?.start === statement.start);
    if (queries.length !== tables.length)
      throw new Error('Only the result of a query can be charted. Give it a cell of its own.');
    const choices = queries.map((query, index) => ({
      label: query.text.replace(/\s+/g, ' '),
      query,
      table: tables[index],
    }));
    const chosen =
      choices.length > 1
        ? await vscode.window.showQuickPick(choices, { placeHolder: 'Chart which result?' })
        : choices[0];
    if (!chosen?.table) return;
    const { chartFor } = await import('../../notebook/assist/chart/suggest');
    await insertAndRun(cell.notebook, cell.index + 1, [
      chartFor(chosen.query.text.replaceAll('\r\n', '\n'), chosen.table),
    ]);
  }

  private async plan({ notebook, document }: vscode.NotebookCell, isTimed: boolean): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const query = queryAt(
      document.getText(),
      editor?.document === document ? document.offsetAt(editor.selection.active) : undefined,
    );
    const title = isTimed ? 'Timing the query' : 'Planning the query';
    const text = await stoppable(title, async (task) => {
      const { connection } = await this.sessions.open(notebook);
      return connection.use(task, (db) => explain(db, query.text, folderOf(notebook), isTimed));
    });
    if (text === undefined) return;
    const uri = vscode.Uri.from({ scheme: PLANS, path: `Plan ${++this.count}` });
    this.plans.set(uri.path, text);
    await vscode.window.showTextDocument(uri, { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true });
  }
}

/** The cell whose button was pressed, or else the selected one. */
function sqlCell(given: vscode.NotebookCell | undefined): vscode.NotebookCell {
  if (!vscode.workspace.isTrusted) throw new Error('No SQL runs in an untrusted workspace. Trust this one first.');
  const editor = vscode.window.activeNotebookEditor;
  const cell = given?.document ? given : editor?.notebook.getCells(editor.selection)[0];
  if (cell?.document.languageId !== LANGUAGES['sql cell'])
    throw new Error('Select an SQL cell of an hpcnb notebook first.');
  return cell;
}

function tablesOf(cell: vscode.NotebookCell): TableOutput[] {
  return shownBy(cell).outputs.filter((output) => output.kind === 'table');
}

function buttons(cell: vscode.NotebookCell): vscode.NotebookCellStatusBarItem[] {
  if (cell.document.languageId !== LANGUAGES['sql cell'] || tablesOf(cell).length === 0) return [];
  const button = (text: string, command: string, tooltip: string): vscode.NotebookCellStatusBarItem => ({
    text,
    tooltip,
    alignment: vscode.NotebookCellStatusBarAlignment.Right,
    command: { command, title: tooltip, arguments: [cell] },
  });
  return [
    button('$(graph) Chart', 'hpcnb.chartResult', 'Write a chart cell for this result'),
    button('$(watch) Plan and timing', 'hpcnb.timeQuery', 'Run the query again, and show where its time goes'),
  ];
}
