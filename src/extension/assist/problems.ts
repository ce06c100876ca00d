import { setTimeout as sleep } from 'node:timers/promises';
import * as vscode from 'vscode';
import type { Problem } from '../../notebook/assist/types';
import { LANGUAGES } from '../notebook/languages';
import { cellOf, rangeOf, type Notebooks } from './notebooks';

const SOURCE = 'hpcnb';
/** The pause in typing after which cells are checked. */
const PAUSE_MS = 400;
/** Binding takes milliseconds. A check that takes this long is given up. */
const MOST_MS = 10_000;
const CHARTS = [LANGUAGES['yaml chart'], LANGUAGES['json chart']];

/** Underlines mistakes before a run, in a notebook that the user has begun to work on. Opening one checks nothing. */
export class Problems {
  private readonly collection = vscode.languages.createDiagnosticCollection('hpcnb-check');
  private readonly checks = new WeakMap<vscode.NotebookDocument, AbortController>();
  private withCharts = false;
  private readonly subscriptions: vscode.Disposable;

  constructor(private readonly notebooks: Notebooks) {
    const again = (notebook: vscode.NotebookDocument): void => void (this.checks.has(notebook) && this.check(notebook));
    this.subscriptions = vscode.Disposable.from(
      this.collection,
      notebooks.onDidLearn(again),
      vscode.workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) => contentChanges.length && this.touch(document, true),
      ),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
        const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
        if (kind === Keyboard || kind === Mouse) this.touch(textEditor.document, false);
      }),
      vscode.workspace.onDidChangeNotebookDocument(({ notebook, contentChanges, cellChanges }) => {
        if (contentChanges.length > 0 || cellChanges.some(({ document }) => document)) again(notebook);
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.collection.delete(uri)),
      vscode.workspace.onDidCloseNotebookDocument((notebook) => this.checks.get(notebook)?.abort()),
    );
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private touch(document: vscode.TextDocument, isEdit: boolean): void {
    const cell = cellOf(document);
    if (cell?.kind !== vscode.NotebookCellKind.Code || !vscode.workspace.isTrusted) return;
    const isFirstChart = !this.withCharts && CHARTS.includes(document.languageId);
    this.withCharts ||= isFirstChart;
    if (isEdit || isFirstChart || !this.checks.has(cell.notebook)) void this.check(cell.notebook);
  }

  private async check(notebook: vscode.NotebookDocument): Promise<void> {
    this.checks.get(notebook)?.abort();
    const controller = new AbortController();
    const { signal } = controller;
    this.checks.set(notebook, controller);
    const [sketch] = await Promise.all([this.notebooks.sketch(notebook), sleep(PAUSE_MS)]);
    if (!sketch || signal.aborted) return;
    const cells = notebook.getCells();
    // A chart that has run has loaded Vega already.
    this.withCharts ||= cells.some(
      ({ document, executionSummary }) => CHARTS.includes(document.languageId) && executionSummary?.success,
    );
    const limited = AbortSignal.any([signal, AbortSignal.timeout(MOST_MS)]);
    const problems = await this.notebooks
      .assistant(notebook)
      .check(sketch, this.notebooks.cells(notebook), limited, this.withCharts)
      .catch((error: unknown) => (limited.aborted ? [] : Promise.reject(error as Error)));
    if (!signal.aborted) cells.forEach(({ document }, index) => this.show(document, problems[index] ?? []));
  }

  private show(document: vscode.TextDocument, problems: Problem[]): void {
    const fromRun = vscode.languages.getDiagnostics(document.uri).filter(({ source }) => !source);
    const marks = problems.map((problem) => {
      const { Warning, Error } = vscode.DiagnosticSeverity;
      const mark = new vscode.Diagnostic(
        rangeOf(document, problem),
        problem.message,
        problem.isDoubt ? Warning : Error,
      );
      return Object.assign(mark, { source: SOURCE });
    });
    this.collection.set(
      document.uri,
      marks.filter((mark) => !fromRun.some(({ range }) => range.intersection(mark.range))),
    );
  }
}
