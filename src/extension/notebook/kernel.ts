import * as vscode from 'vscode';
import { PlacedError } from '../../engine/errors';
import type { Extent, Visit } from '../../notebook/flow/request';
import { Flows, idOf } from './flows';
import { LANGUAGES, NOTEBOOK_TYPE } from './languages';
import { ErrorMarks } from './marks';
import { toCellOutput } from './outputs';
import { CellProgress } from './progress';
import type { Sessions } from './sessions';
import { isStale, Standings } from './standings';

/** A cell that is waiting or running. */
interface Job {
  execution: vscode.NotebookCellExecution;
  started: boolean;
  /** Stops the request that it is part of. */
  controller: AbortController;
}

interface Queue {
  jobs: Map<vscode.NotebookCell, Job>;
  /** Settles when the jobs are done. */
  tail: Promise<void>;
  count: number;
}

const KERNEL_ID = 'hpcnb-duckdb';

/** Runs each notebook's cells one after another. A cell that fails or is stopped takes those behind it with it. */
export class Kernel {
  readonly flows: Flows;
  readonly standings: Standings;
  private readonly controller = vscode.notebooks.createNotebookController(KERNEL_ID, NOTEBOOK_TYPE, 'hpcnb (DuckDB)');
  private readonly marks = new ErrorMarks();
  private readonly progress = new CellProgress();
  private readonly queues = new WeakMap<vscode.NotebookDocument, Queue>();
  private readonly selected = new WeakSet<vscode.NotebookDocument>();
  private readonly greeted = new WeakSet<vscode.NotebookDocument>();
  private readonly subscriptions = vscode.Disposable.from(
    this.controller,
    this.marks,
    vscode.notebooks.registerNotebookCellStatusBarItemProvider(NOTEBOOK_TYPE, this.progress),
    this.controller.onDidChangeSelectedNotebooks(({ notebook, selected }) =>
      selected ? this.selected.add(notebook) : this.selected.delete(notebook),
    ),
    vscode.window.onDidChangeVisibleNotebookEditors(() => this.greet()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.greet()),
    vscode.workspace.onDidChangeNotebookDocument((event) => this.follow(event)),
    vscode.workspace.onDidCloseNotebookDocument((notebook) => this.stopAll(notebook)),
  );

  constructor(sessions: Sessions) {
    this.flows = new Flows(sessions);
    this.standings = new Standings(this.flows, (cell) => this.jobOf(cell) !== undefined);
    this.controller.supportedLanguages = Object.values(LANGUAGES);
    this.controller.supportsExecutionOrder = true;
    this.controller.executeHandler = (cells, notebook) => this.execute(cells, notebook, 'all');
    this.greet();
  }

  /** Runs what is stale in each stale cell, and then any cells that this has made stale. */
  async runStale(notebook: vscode.NotebookDocument): Promise<void> {
    await this.queueOf(notebook).tail;
    for (const tried = new Set<vscode.NotebookCell>(); ;) {
      const standings = await this.standings.of(notebook);
      const isUnfinished = [...tried].some((cell) => /^(failed|edited|stale)$/.test(standings.get(idOf(cell)) ?? ''));
      const cells = notebook.getCells().filter((cell) => isStale(standings.get(idOf(cell))) && !tried.has(cell));
      if (cells.length === 0 || isUnfinished) return;
      for (const cell of cells) tried.add(cell);
      await this.select(notebook);
      await this.execute(cells, notebook, 'stale');
    }
  }

  /** Forgets every table and parameter, and the outputs that came from them. */
  async restart(notebook: vscode.NotebookDocument): Promise<void> {
    this.stopAll(notebook);
    await this.enqueue(notebook, async () => {
      await this.flows.reset(notebook);
      this.queueOf(notebook).count = 0;
      for (const cell of notebook.getCells()) this.marks.clear(cell.document);
      if (vscode.window.activeNotebookEditor?.notebook === notebook)
        await vscode.commands.executeCommand('notebook.clearAllCellsOutputs');
    });
  }

  dispose(): void {
    this.subscriptions.dispose();
    this.standings.dispose();
  }

  /** Shows the saved outputs of notebooks that have just come into view. */
  private greet(): void {
    for (const { notebook } of vscode.workspace.isTrusted ? vscode.window.visibleNotebookEditors : []) {
      if (notebook.notebookType !== NOTEBOOK_TYPE || this.greeted.has(notebook)) continue;
      this.greeted.add(notebook);
      void this.enqueue(notebook, () => this.showRestored(notebook));
    }
  }

  /** An execution is VS Code's one way to give a cell outputs without editing the notebook. Nothing runs. */
  private async showRestored(notebook: vscode.NotebookDocument): Promise<void> {
    const { shown } = await this.flows.of(notebook);
    const cells = notebook.getCells().filter((cell) => shown.outputsOf(idOf(cell)).length > 0);
    if (cells.length > 0) await this.select(notebook);
    await Promise.all(
      cells
        .filter((cell) => !this.jobOf(cell))
        .map(async (cell) => {
          const execution = this.controller.createNotebookCellExecution(cell);
          execution.start();
          const edit = execution.replaceOutput(shown.outputsOf(idOf(cell)).map((output) => toCellOutput(output, true)));
          execution.end(undefined);
          await edit;
        }),
    );
  }

  /** A cell that is deleted takes its tables with it, and outputs that are cleared are freed. */
  private follow({ notebook, contentChanges, cellChanges }: vscode.NotebookDocumentChangeEvent): void {
    if (!this.greeted.has(notebook)) return;
    const cleared = cellChanges.filter(({ cell, outputs }) => outputs?.length === 0 && !this.jobOf(cell));
    if (cleared.length === 0 && contentChanges.every(({ removedCells }) => removedCells.length === 0)) return;
    void this.enqueue(notebook, async () => {
      const flow = await this.flows.of(notebook);
      for (const { cell } of cleared) if (cell.outputs.length === 0) flow.shown.clear(idOf(cell));
      await flow.tidy();
    });
  }

  /** Only the kernel that a notebook has chosen may show its cells running. */
  private async select(notebook: vscode.NotebookDocument): Promise<void> {
    const notebookEditor = vscode.window.visibleNotebookEditors.find((editor) => editor.notebook === notebook);
    if (!this.selected.has(notebook) && notebookEditor)
      await vscode.commands.executeCommand('notebook.selectKernel', {
        notebookEditor,
        id: KERNEL_ID,
        extension: 'hpcnb.hpcnb',
      });
  }

  private execute(cells: vscode.NotebookCell[], notebook: vscode.NotebookDocument, extent: Extent): Promise<void> {
    if (!vscode.workspace.isTrusted) throw new Error('No cell runs until you trust this workspace.');
    const queue = this.queueOf(notebook);
    for (const cell of cells.filter((each) => !this.jobOf(each))) {
      const job = this.addJob(cell, new AbortController());
      void this.enqueue(notebook, () =>
        this.jobOf(cell) === job ? this.run(job, notebook, extent) : Promise.resolve(),
      );
    }
    return queue.tail;
  }

  private async run(job: Job, notebook: vscode.NotebookDocument, extent: Extent): Promise<void> {
    const { controller, execution } = job;
    let isReported = false;
    const visit: Visit = ({ id, text }, work) => {
      const cell = notebook.getCells().find((each) => idOf(each) === id);
      controller.signal.throwIfAborted();
      if (!cell) throw new Error('A cell that was needed has been deleted.');
      // A cell that is needed may be waiting for its own turn, which this then is.
      const visited = Object.assign(this.jobOf(cell) ?? this.addJob(cell, controller), { controller });
      return this.show(visited, text, work).catch((error: unknown) => {
        isReported = true;
        throw error;
      });
    };
    try {
      await (await this.flows.of(notebook)).run(idOf(execution.cell), extent, visit);
      this.stop(job);
    } catch (error) {
      const isStopped = controller.signal.aborted;
      this.stopAll(notebook);
      if (!isReported && !isStopped) throw error;
    }
  }

  private async show(job: Job, text: string, work: Parameters<Visit>[1]): Promise<void> {
    const { execution, controller } = job;
    const { cell } = execution;
    const queue = this.queueOf(cell.notebook);
    job.started = true;
    execution.executionOrder = ++queue.count;
    execution.start(Date.now());
    this.marks.clear(cell.document);
    // Edits of outputs fail once the cell is deleted or the notebook closed, and then nobody is looking.
    const edits: Thenable<unknown>[] = [execution.clearOutput()];
    let success: boolean | undefined = true;
    try {
      await work(
        { signal: controller.signal, onProgress: (progress) => this.progress.show(cell, progress) },
        (output, restored) => void edits.push(execution.appendOutput(toCellOutput(output, restored))),
      );
    } catch (error) {
      success = controller.signal.aborted ? undefined : false;
      const { message } = error as Error;
      const item =
        success === false
          ? vscode.NotebookCellOutputItem.error({ name: 'Error', message })
          : vscode.NotebookCellOutputItem.text('Stopped.');
      edits.push(execution.appendOutput(new vscode.NotebookCellOutput([item])));
      if (error instanceof PlacedError && cell.document.getText() === text) this.marks.set(cell.document, error);
      throw error;
    } finally {
      await Promise.allSettled(edits);
      this.progress.show(cell);
      queue.jobs.delete(cell);
      execution.end(success, Date.now());
    }
  }

  private addJob(cell: vscode.NotebookCell, controller: AbortController): Job {
    const job: Job = { execution: this.controller.createNotebookCellExecution(cell), controller, started: false };
    job.execution.token.onCancellationRequested(() => this.stop(job));
    this.queueOf(cell.notebook).jobs.set(cell, job);
    return job;
  }

  private jobOf(cell: vscode.NotebookCell): Job | undefined {
    return this.queueOf(cell.notebook).jobs.get(cell);
  }

  /** Runs `work` after all that the notebook has waiting. Outputs are saved whenever nothing more is. */
  private enqueue(notebook: vscode.NotebookDocument, work: () => Promise<void>): Promise<void> {
    const queue = this.queueOf(notebook);
    const tail: Promise<void> = queue.tail
      .then(work)
      .catch((error: Error) => void (notebook.isClosed || vscode.window.showErrorMessage(error.message)))
      .then(async () => {
        this.standings.refresh();
        if (queue.tail === tail && !notebook.isClosed) await (await this.flows.of(notebook)).save();
      });
    return (queue.tail = tail);
  }

  private stop(job: Job): void {
    const { cell } = job.execution;
    job.controller.abort();
    if (job.started || this.jobOf(cell) !== job) return;
    this.queueOf(cell.notebook).jobs.delete(cell);
    job.execution.end(undefined);
  }

  private stopAll(notebook: vscode.NotebookDocument): void {
    for (const job of this.queueOf(notebook).jobs.values()) this.stop(job);
  }

  private queueOf(notebook: vscode.NotebookDocument): Queue {
    const queue: Queue = this.queues.get(notebook) ?? { jobs: new Map(), tail: Promise.resolve(), count: 0 };
    this.queues.set(notebook, queue);
    return queue;
  }
}
