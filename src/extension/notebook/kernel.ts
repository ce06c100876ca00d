import * as vscode from 'vscode';
import { PlacedError } from '../../engine/errors';
import { OUTPUT_MIME, type Output } from '../../protocol/outputs';
import { LANGUAGES, NOTEBOOK_TYPE, toCell } from './languages';
import { CellProgress } from './progress';
import type { Sessions } from './sessions';

/** A cell that is waiting or running. */
interface Job {
  execution: vscode.NotebookCellExecution;
  controller: AbortController;
  started: boolean;
}

interface Queue {
  jobs: Set<Job>;
  /** Settles when the jobs are done. */
  tail: Promise<void>;
  count: number;
}

/** Runs each notebook's cells one after another. A cell that fails or is stopped takes those behind it with it. */
export class Kernel {
  private readonly controller = vscode.notebooks.createNotebookController(
    'hpcnb-duckdb',
    NOTEBOOK_TYPE,
    'hpcnb (DuckDB)',
  );
  private readonly diagnostics = vscode.languages.createDiagnosticCollection('hpcnb');
  private readonly progress = new CellProgress();
  private readonly queues = new WeakMap<vscode.NotebookDocument, Queue>();
  private readonly subscriptions = vscode.Disposable.from(
    this.controller,
    this.diagnostics,
    vscode.notebooks.registerNotebookCellStatusBarItemProvider(NOTEBOOK_TYPE, this.progress),
    vscode.workspace.onDidChangeTextDocument(
      ({ document, contentChanges }) => contentChanges.length > 0 && this.unmark(document),
    ),
    vscode.workspace.onDidCloseTextDocument((document) => this.unmark(document)),
    vscode.workspace.onDidCloseNotebookDocument((notebook) => this.stopAll(notebook)),
  );

  constructor(private readonly sessions: Sessions) {
    this.controller.supportedLanguages = Object.values(LANGUAGES);
    this.controller.supportsExecutionOrder = true;
    this.controller.executeHandler = (cells, notebook) => this.execute(cells, notebook);
  }

  /** Forgets every table and parameter, and the outputs that came from them. */
  async restart(notebook: vscode.NotebookDocument | undefined): Promise<void> {
    if (notebook?.notebookType !== NOTEBOOK_TYPE) return;
    this.stopAll(notebook);
    const queue = this.queueOf(notebook);
    const closed = this.sessions.close(notebook);
    queue.tail = queue.tail
      .then(async () => {
        await closed;
        queue.count = 0;
        for (const cell of notebook.getCells()) this.unmark(cell.document);
        if (vscode.window.activeNotebookEditor?.notebook === notebook)
          await vscode.commands.executeCommand('notebook.clearAllCellsOutputs');
      })
      .catch((error: Error) => void vscode.window.showErrorMessage(error.message));
    await queue.tail;
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private execute(cells: vscode.NotebookCell[], notebook: vscode.NotebookDocument): Promise<void> {
    const queue = this.queueOf(notebook);
    for (const cell of cells) {
      if ([...queue.jobs].some(({ execution }) => execution.cell === cell)) continue;
      const job: Job = {
        execution: this.controller.createNotebookCellExecution(cell),
        controller: new AbortController(),
        started: false,
      };
      job.execution.token.onCancellationRequested(() => this.stop(queue, job));
      queue.jobs.add(job);
      queue.tail = queue.tail.then(() => (queue.jobs.has(job) ? this.run(queue, job, notebook) : undefined));
    }
    return queue.tail;
  }

  private async run(queue: Queue, job: Job, notebook: vscode.NotebookDocument): Promise<void> {
    const { execution, controller } = job;
    const { cell } = execution;
    job.started = true;
    execution.executionOrder = ++queue.count;
    execution.start(Date.now());
    this.unmark(cell.document);
    const { version } = cell.document;
    const source = toCell(cell.kind, cell.document.languageId, cell.document.getText());
    // Edits of outputs fail once the cell is deleted or the notebook closed, and then nobody is looking.
    const edits: Thenable<unknown>[] = [execution.clearOutput()];
    const show = (output: Output): void =>
      void edits.push(execution.appendOutput(toCellOutput(output)).then(() => this.sessions.keep(notebook, output)));

    let success: boolean | undefined = true;
    try {
      const session = await this.sessions.open(notebook);
      await session.run(
        source,
        { signal: controller.signal, onProgress: (progress) => this.progress.show(cell, progress) },
        show,
      );
    } catch (error) {
      success = controller.signal.aborted ? undefined : false;
      const { message } = error as Error;
      const item =
        success === false
          ? vscode.NotebookCellOutputItem.error({ name: 'Error', message })
          : vscode.NotebookCellOutputItem.text('Stopped.');
      edits.push(execution.appendOutput(new vscode.NotebookCellOutput([item])));
      if (error instanceof PlacedError && cell.document.version === version) this.mark(cell.document, error);
      for (const waiting of queue.jobs) if (waiting !== job) this.stop(queue, waiting);
    }
    await Promise.allSettled(edits);
    this.progress.show(cell);
    queue.jobs.delete(job);
    execution.end(success, Date.now());
  }

  private stop(queue: Queue, job: Job): void {
    job.controller.abort();
    if (!job.started && queue.jobs.delete(job)) job.execution.end(undefined);
  }

  private stopAll(notebook: vscode.NotebookDocument): void {
    const queue = this.queueOf(notebook);
    for (const job of queue.jobs) this.stop(queue, job);
  }

  private queueOf(notebook: vscode.NotebookDocument): Queue {
    const queue = this.queues.get(notebook) ?? { jobs: new Set(), tail: Promise.resolve(), count: 0 };
    this.queues.set(notebook, queue);
    return queue;
  }

  private mark(document: vscode.TextDocument, { message, span }: PlacedError): void {
    if (!span) return;
    const range = new vscode.Range(document.positionAt(span.start), document.positionAt(span.end));
    this.diagnostics.set(document.uri, [new vscode.Diagnostic(range, message)]);
  }

  private unmark({ uri }: vscode.TextDocument): void {
    if (this.diagnostics.has(uri)) this.diagnostics.delete(uri);
  }
}

function toCellOutput(output: Output): vscode.NotebookCellOutput {
  const metadata = 'id' in output ? { hpcnb: output.id } : {};
  return new vscode.NotebookCellOutput([vscode.NotebookCellOutputItem.json(output, OUTPUT_MIME)], metadata);
}
