import { debounce } from 'es-toolkit';
import * as vscode from 'vscode';
import { Assistant } from '../../notebook/assist/assistant';
import { Sketch } from '../../notebook/assist/sketch';
import type { DraftCell } from '../../notebook/assist/types';
import type { Session } from '../../notebook/session';
import { NOTEBOOK_TYPE, toCell } from '../notebook/languages';
import type { Sessions } from '../notebook/sessions';
import { limitSettings } from '../settings';

/** How long the kernel gets to drop the tables of a deleted cell. */
const TIDY_MS = 1000;
/** Reading the catalog takes longer than a quick cell, so it waits for a pause in the runs. */
const LULL_MS = 200;

interface State {
  assistant: Assistant;
  session?: Promise<Session> | undefined;
  /** The text with which each cell last began to run in that session. */
  runs: WeakMap<vscode.NotebookCell, string>;
  followSoon: () => void;
}

export function cellOf(document: vscode.TextDocument): vscode.NotebookCell | undefined {
  return vscode.workspace.notebookDocuments
    .filter(({ notebookType }) => notebookType === NOTEBOOK_TYPE)
    .flatMap((notebook) => notebook.getCells())
    .find((cell) => cell.document === document);
}

export function rangeOf(document: vscode.TextDocument, { start, end }: { start: number; end: number }): vscode.Range {
  return new vscode.Range(document.positionAt(start), document.positionAt(end));
}

/** An assistant for each open notebook, kept up with the notebook's session. */
export class Notebooks {
  private readonly states = new WeakMap<vscode.NotebookDocument, State>();
  private readonly learnt = new vscode.EventEmitter<vscode.NotebookDocument>();
  /** Fires when a session's tables may have changed. */
  readonly onDidLearn = this.learnt.event;
  private opening: Promise<Sketch> | undefined;
  private readonly subscription = vscode.workspace.onDidChangeNotebookDocument((event) => this.changed(event));

  constructor(private readonly sessions: Sessions) {}

  assistant(notebook: vscode.NotebookDocument): Assistant {
    return this.stateOf(notebook).assistant;
  }

  cells(notebook: vscode.NotebookDocument): DraftCell[] {
    return notebook.getCells().map((cell) => {
      const text = cell.document.getText();
      const ran = cell.executionSummary?.success === true && this.lastRun(cell) === text;
      return { ...toCell(cell.kind, cell.document.languageId, text), ran };
    });
  }

  lastRun(cell: vscode.NotebookCell): string | undefined {
    return this.stateOf(cell.notebook).runs.get(cell);
  }

  /** The DuckDB that checks cells. It starts when a user first works on one, and never in an untrusted workspace. */
  async sketch(notebook: vscode.NotebookDocument): Promise<Sketch | undefined> {
    if (!vscode.workspace.isTrusted) return undefined;
    const { opening } = this;
    const earlier = await opening?.catch(() => undefined);
    if (earlier?.isBroken && opening === this.opening) {
      this.opening = undefined;
      void earlier.close();
    }
    // A run says what is wrong with the settings. The next edit tries again.
    const sketch = await (this.opening ??= Sketch.open(limitSettings().scratch)).catch(
      () => (this.opening = undefined),
    );
    if (sketch) this.assistant(notebook).learnFunctions(sketch);
    return sketch;
  }

  async close(): Promise<void> {
    this.subscription.dispose();
    await (await this.opening)?.close();
  }

  private changed({ notebook, cellChanges, contentChanges }: vscode.NotebookDocumentChangeEvent): void {
    if (notebook.notebookType !== NOTEBOOK_TYPE) return;
    const state = this.stateOf(notebook);
    if (contentChanges.some(({ removedCells }) => removedCells.length > 0))
      setTimeout(() => this.follow(notebook, this.stateOf(notebook)), TIDY_MS);
    const runs = state.session ? cellChanges.filter(({ executionSummary }) => executionSummary) : [];
    for (const { cell, executionSummary } of runs) {
      if (executionSummary?.success === undefined || !state.runs.has(cell))
        state.runs.set(cell, cell.document.getText());
    }
    if (runs.some(({ executionSummary }) => executionSummary?.timing?.endTime)) state.followSoon();
  }

  private stateOf(notebook: vscode.NotebookDocument): State {
    const state: State = this.states.get(notebook) ?? {
      assistant: new Assistant(),
      runs: new WeakMap(),
      followSoon: debounce(() => this.follow(notebook, this.stateOf(notebook)), LULL_MS),
    };
    this.states.set(notebook, state);
    const session = this.sessions.has(notebook) ? this.sessions.open(notebook) : undefined;
    if (session !== state.session) {
      Object.assign(state, { session, runs: new WeakMap() });
      this.follow(notebook, state);
    }
    return state;
  }

  private follow(notebook: vscode.NotebookDocument, { assistant, session }: State): void {
    Promise.resolve(session)
      .then((open) => assistant.follow(open, () => this.learnt.fire(notebook)))
      // The session has ended, or is in a transaction that failed. What was learnt before stays.
      .catch(() => undefined);
  }
}
