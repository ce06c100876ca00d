import type { Output } from '../protocol/outputs';
import { TooLarge } from './flow/limits';
import { Fingerprints } from './flow/files';
import type { Graph } from './flow/graph';
import { GraphCache } from './flow/graphCache';
import type { Learned, NotebookCell } from './flow/node';
import type { Performer } from './flow/performer';
import { RunRequest, type Extent, type Visit } from './flow/request';
import { ShownCells, type Standing } from './flow/shown';
import { SavedOutputs } from './kept/notes';
import { Shelf } from './kept/shelf';
import type { Session, SessionOptions } from './session';

export interface NotebookOptions extends Pick<SessionOptions, 'folder' | 'parameters' | 'settings'> {
  /** The notebook's file, beside which its outputs are saved. */
  path?: string | undefined;
  /** The most that the folder's checkpoints may take, as in `10GB`. */
  checkpointLimit?: () => string | undefined;
  /** Whether to compute everything, and keep no checkpoint. */
  afresh?: boolean | undefined;
  /** A table of up to this many cells is digested whole, at the cost of computing the rows that it does not show. */
  digestedCells?: number;
  cells(): NotebookCell[];
  /** Called once something has to run. The session is the caller's to close. */
  open(): Promise<Session>;
  /** Closes a session that has broken, so that `open` gives a new one. A host that stops at a failure needs none. */
  discard?(): Promise<void>;
}

/** A notebook's cells as one whole: which outputs are stale, and what has to run for a cell to be right. */
export class Notebook {
  readonly shown = new ShownCells((output) => this.release(output));
  private readonly learned = new Map<string, Learned>();
  private readonly fingerprints = new Fingerprints();
  private readonly shelf: Shelf | undefined;
  private readonly saved: SavedOutputs | undefined;
  private readonly graphs: GraphCache;
  private performer: Performer | undefined;

  constructor(private readonly options: NotebookOptions) {
    this.graphs = new GraphCache({ ...options, learned: this.learned, fingerprints: this.fingerprints });
    this.shelf = options.afresh ? undefined : new Shelf(options.folder, options.checkpointLimit);
    this.saved = options.path ? new SavedOutputs(options.path) : undefined;
  }

  /** By the id of each cell that has run. Runs nothing. */
  async standings(): Promise<Map<string, Standing>> {
    const cells = this.options.cells();
    const standings = new Map<string, Standing>();
    if (this.shown.isEmpty) return standings;
    const graph = await this.graphWithinLimits(cells);
    for (const cell of cells) {
      const standing = this.shown.standing(cell, graph?.nodesOf(cell));
      if (standing) standings.set(cell.id, standing);
    }
    return standings;
  }

  /** Runs a cell, after those that it needs. Each cell that runs gets a `visit`. */
  async run(id: string, extent: Extent, visit: Visit): Promise<void> {
    const cells = this.options.cells();
    const target = cells.find((cell) => cell.id === id);
    if (!target || target.kind === 'markdown') return;
    const graph = await this.graphs.of(cells);
    await this.dropOrphans(graph);
    await this.request(cells, graph).run(target, extent, visit);
  }

  /** Runs every cell of a notebook that is not being edited, and gives each once it is done. */
  async *runAll(extent: Extent, visit: Visit): AsyncGenerator<NotebookCell> {
    const cells = this.options.cells();
    let graph = await this.graphs.of(cells);
    for (const cell of cells.filter(({ kind }) => kind !== 'markdown')) {
      graph = await this.request(cells, graph).run(cell, extent, visit);
      yield cell;
    }
  }

  /** Frees the rows behind an output. */
  release(output: Output): void {
    this.performer?.session.release(output);
  }

  /** Drops the tables of cells that are gone. */
  async tidy(): Promise<void> {
    const cells = this.options.cells();
    this.shown.keepOnly(cells);
    if (this.performer) await this.dropOrphans(await this.graphs.of(cells));
  }

  /** Takes up the outputs that an earlier session saved. Runs nothing. */
  async restore(): Promise<void> {
    const text = await this.saved?.read();
    const learned = this.shown.restore(text, this.options.cells());
    for (const [subject, facts] of learned) if (!this.learned.has(subject)) this.learned.set(subject, facts);
  }

  /** Saves the outputs beside the notebook, never in it. Where that cannot be done, they are just not restored. */
  async save(): Promise<void> {
    if (!this.shown.takeChanges()) return;
    const cells = this.options.cells();
    const graph = await this.graphWithinLimits(cells);
    const used = new Set(graph?.nodes.flatMap(({ base, subject }) => [base, subject]));
    const learned = [...this.learned].filter(([subject]) => used.has(subject));
    const text = this.shown.save(cells, learned);
    await (text ? this.saved?.write(text) : this.saved?.remove())?.catch(() => undefined);
  }

  private request(cells: NotebookCell[], graph: Graph): RunRequest {
    const context = {
      shown: this.shown,
      shelf: this.shelf,
      graph: () => this.graphs.of(cells),
      held: () => this.performer?.holdings.held ?? new Map(),
      performer: () => this.start(),
    };
    return new RunRequest(context, graph);
  }

  /** It is for a run to say which limit a notebook is past. */
  private graphWithinLimits(cells: NotebookCell[]): Promise<Graph | undefined> {
    return this.graphs.of(cells).catch((error: unknown) => {
      if (error instanceof TooLarge) return undefined;
      throw error;
    });
  }

  private async dropOrphans(graph: Graph): Promise<void> {
    await this.leaveBroken();
    await this.performer?.holdings.dropOrphans(graph);
  }

  /** The outputs stay. A new session holds nothing, so a run makes again whatever it needs. */
  private async leaveBroken(): Promise<void> {
    if (!this.performer?.session.connection.database.isBroken) return;
    this.performer = undefined;
    await this.options.discard?.();
  }

  private async start(): Promise<Performer> {
    const { shelf, learned, fingerprints, options } = this;
    const { Performer } = await import('./flow/performer');
    return (this.performer ??= new Performer(await options.open(), {
      folder: options.folder,
      shelf,
      learned,
      fingerprints,
      digestedCells: options.digestedCells ?? 0,
    }));
  }
}
