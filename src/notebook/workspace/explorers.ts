import { randomUUID } from 'node:crypto';
import type { Explorer } from '../../analysis/explorer/explorer';
import type { ExploreOptions } from '../../analysis/explorer/view';
import type { Connection } from '../../engine/connection';
import type { Runner } from '../../engine/runner';
import type { Handlers } from '../../protocol/channel';
import type { ExplorerApi, ExplorerOutput } from '../../protocol/explorer';
import type { Trace } from '../../traces/load';
import type { Cell } from '../file/cells';
import type { Workspace } from './workspace';

/** Puts cells below the one that shows an output. */
export type InsertCells = (outputId: string, cells: Cell[]) => Promise<void>;

/** A session's `explore` outputs. Those of one trace share an explorer, and so its sums. */
export class Explorers {
  private current: { trace: Trace; explorer: Explorer; ids: Set<string> } | undefined;

  constructor(
    private readonly connection: Connection,
    private readonly workspace: Workspace,
    private readonly insertCells: InsertCells | undefined,
  ) {}

  async open(db: Runner, options: ExploreOptions): Promise<ExplorerOutput> {
    const { trace } = this.workspace.require('explore');
    await this.forgetReplaced();
    this.current ??= { trace, explorer: await openExplorer(db, trace), ids: new Set() };
    const { explorer, ids } = this.current;
    const frame = await explorer.frame(db.task, explorer.firstView(options));
    const id = randomUUID();
    ids.add(id);
    return { kind: 'explorer', id, choices: explorer.choices, frame };
  }

  /** Frees the sums of a trace that another has replaced. */
  async forgetReplaced(): Promise<void> {
    const { current } = this;
    if (!current || current.trace === this.workspace.require('explore').trace) return;
    this.current = undefined;
    await current.explorer.close();
  }

  readonly handlers: Handlers<ExplorerApi> = {
    explorerFrame: async ({ id, view }, signal) => this.find(id).frame({ signal }, view),
    explorerDetail: async ({ id, view, subject, during }, signal) =>
      this.find(id).detail({ signal }, view, subject, during),
    explorerEnergy: async ({ id, run }, signal) => {
      this.find(id);
      const { jobEnergy } = await import('../../analysis/explorer/jobEnergy');
      const { trace, join } = this.workspace.require('explore');
      return jobEnergy(this.connection, signal, run, join.options, trace);
    },
    explorerInsert: async ({ id, view, subject }, signal) => {
      if (!this.insertCells) throw new Error('Cells cannot be inserted from here.');
      const { recipeCells } = await import('./recipeCells');
      await this.insertCells(id, recipeCells(await this.find(id).recipe({ signal }, view, subject)));
      return null;
    },
  };

  private find(id: string): Explorer {
    if (!this.current?.ids.has(id)) throw new Error('The trace of this view is no longer loaded. Run the cell again.');
    return this.current.explorer;
  }
}

/** Vega is too heavy to load with every session. */
async function openExplorer(db: Runner, { watts, calendar, stacking }: Trace): Promise<Explorer> {
  const [{ Explorer }, { compileToVega, openWidths }] = await Promise.all([
    import('../../analysis/explorer/explorer'),
    import('../../charts/spec/compile'),
  ]);
  const isCrowded = (stacking?.batches.length ?? 0) > 1;
  return Explorer.open(db, { watts, elapsed: !calendar, isCrowded }, (lite) => {
    const spec = compileToVega(lite);
    return { spec, widths: openWidths(spec), elapsed: !calendar };
  });
}
