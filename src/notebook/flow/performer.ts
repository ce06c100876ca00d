import { isEqual } from 'es-toolkit';
import { randomUUID } from 'node:crypto';
import { SqlError } from '../../engine/errors';
import type { Runner, Task } from '../../engine/runner';
import type { Output } from '../../protocol/outputs';
import { LostCheckpoint, type Shelf } from '../kept/shelf';
import { readTable, settle, writeTable } from '../kept/tables';
import { isStep } from '../file/parts';
import { digestsOf, type Digest } from '../provenance/digest';
import type { Session } from '../session';
import { catalog, offeredIn } from './catalog';
import { isUrl, type Fingerprints } from './files';
import { Holdings, SPOILT } from './holdings';
import { gainedSince, watchesOf } from './loaded';
import type { Learned, Node } from './node';
import { needsOf } from './plan';

export interface PerformerContext {
  folder: string;
  /** Without one, checkpoints are neither read nor written. */
  shelf: Shelf | undefined;
  learned: Map<string, Learned>;
  fingerprints: Fingerprints;
  digestedCells: number;
}

/** One node to run. */
export interface Turn {
  node: Node;
  /** The checkpoint to read in its place. */
  file: string | undefined;
  /** Whether its cell lacks what it needs, so that it does nothing. */
  isSkipped: boolean;
  show: (output: Output) => void;
  /** The node as it is after the files have been looked at again. */
  refresh: () => Promise<Node>;
}

/** Runs nodes in a session, and keeps account of what that leaves in it. */
export class Performer {
  readonly holdings: Holdings;
  /** The fingerprint that each file had when it was last read. */
  private readonly read = new Map<string, string>();

  constructor(
    readonly session: Session,
    private readonly context: PerformerContext,
  ) {
    this.holdings = new Holdings(session);
  }

  /** Gives the node as it ran, with a key that no other has if it did not find what a run from the top would. */
  perform(task: Task, turn: Turn): Promise<{ node: Node; goesOn: boolean }> {
    return this.session.connection.use(task, (db) => this.take(db, turn));
  }

  /** Whether a checkpoint was read or written, and where an export went, is no part of what a notebook found. */
  async digests(task: Task, { part }: Node, outputs: Output[]): Promise<Digest[]> {
    if (part.kind === 'checkpoint' || isStep(part, 'export')) return [];
    return digestsOf(outputs, this.session.results, this.context.digestedCells, task);
  }

  private async take(db: Runner, turn: Turn): Promise<{ node: Node; goesOn: boolean }> {
    const { node, file, isSkipped } = turn;
    const isReady = await this.holdings.prepare(db, node, needsOf(node, file !== undefined));
    // A large output goes back to its tables for more rows, and must not show those of a later cell.
    this.session.results.holds = this.holdings.witness(node);
    let [ran, goesOn] = [node, true];
    try {
      await this.distrustFooters(db, node);
      if (isSkipped) goesOn = false;
      else if (file) await this.restore(db, turn, file);
      else if (node.part.kind === 'checkpoint') await this.keep(db, turn, node.part.table, isReady);
      else if (isStep(node.part, 'load') || isStep(node.part, 'join')) ran = await this.model(db, turn);
      else goesOn = await this.session.perform(db, node.cell, node.part, turn.show);
    } catch (error) {
      this.holdings.record(node, false);
      throw error;
    }
    if (ran.volatile && node.writes.size > 0) {
      this.context.learned.set(ran.base, { nonce: randomUUID() });
      ran = await turn.refresh();
    } else if (node.outputs) {
      ran = { ...ran, written: (await turn.refresh()).written };
    }
    const isRight = isReady && ran.key !== SPOILT;
    this.holdings.record(ran, isRight);
    return { node: isRight ? ran : { ...ran, key: SPOILT }, goesOn };
  }

  /** Runs a `load` or `join`, and learns from the catalog what it made and from the trace what it read. */
  private async model(db: Runner, { node, show, refresh }: Turn): Promise<Node> {
    const { session } = this;
    const { learned, folder } = this.context;
    const began = Date.now();
    const before = new Set((await catalog(db, 'table')).map(({ oid }) => oid));
    await session.perform(db, node.cell, node.part, show);
    const entries = (await catalog(db, 'table')).filter(
      ({ oid, database }) => !before.has(oid) && database === 'memory',
    );
    const made = entries.map(({ resource }) => resource).sort();
    const { trace } = session.workspace.require('watch');
    const servers = trace.inputs.map(({ input }) => input).filter(({ path }) => isUrl(path));
    const facts: Learned = isStep(node.part, 'join')
      ? { made }
      : {
          made: trace.calendar ? made : [...made, 'elapsed'],
          watches: await watchesOf(trace, node.step.given, folder, db.database.scratch),
          offered: offeredIn(db),
          unwatched: servers.some(({ isFetchedWhole }) => !isFetchedWhole),
        };
    // The step itself writes the files that keep what a server gave.
    const fetched = new Set(servers.flatMap(({ files, emptyFiles = [] }) => [...files, ...emptyFiles]));
    if (fetched.size === 0 && isEqual(facts, learned.get(node.subject))) return node;
    learned.set(node.subject, facts);
    // Files that were not known before the step can only be looked at after it.
    const ran = await refresh();
    await this.distrustFooters(db, ran);
    const hasMoved =
      ran.inputs.some(({ path, changed = 0 }) => !fetched.has(path) && changed > began && changed <= Date.now()) ||
      (await gainedSince(facts.watches ?? [], began, [...fetched]));
    return hasMoved ? { ...ran, key: SPOILT } : ran;
  }

  /** DuckDB would go on using the footer of a Parquet file that was rewritten with its size and time. */
  private async distrustFooters(db: Runner, { inputs, part, unwatched }: Node): Promise<void> {
    const states = [...inputs];
    // These may read files that are not known to be among their inputs.
    if (unwatched) db.database.reusesFooters = false;
    if (isStep(part, 'load'))
      for (const path of this.read.keys()) states.push(...((await this.context.fingerprints.of({ path })) ?? []));
    for (const { path, fingerprint, bytes } of states) {
      if (bytes === undefined || /\.(csv|tsv|txt|jsonl?|yaml)(\.gz)?$/i.test(path)) continue;
      if ((this.read.get(path) ?? fingerprint) !== fingerprint) db.database.reusesFooters = false;
      this.read.set(path, fingerprint);
    }
    if (!db.database.reusesFooters)
      await db.connection.deferred.bypass(() => db.run('SET parquet_metadata_cache = false'));
  }

  private async restore(db: Runner, { node, show }: Turn, file: string): Promise<void> {
    const table = node.checkpoint?.table ?? '';
    const isHeld = [...node.writes].every(
      ([resource, version]) => this.holdings.held.get(resource)?.key === version?.key,
    );
    db.announce(`Reading the checkpoint of ${table}`);
    try {
      if (!isHeld) await db.connection.deferred.bypass(() => readTable(db, table, file));
    } catch (error) {
      if (error instanceof SqlError) throw new LostCheckpoint(file);
      throw error;
    }
    db.announce(undefined);
    await this.context.shelf?.touch(file);
    if (node.part.kind === 'checkpoint') show({ kind: 'note', text: `${table} comes from its checkpoint.` });
  }

  private async keep(db: Runner, { node, show, refresh }: Turn, table: string, isReady: boolean): Promise<void> {
    const say = (text: string): void => show({ kind: 'note', text });
    const resource = `table:${table.toLowerCase()}`;
    // The cell that would have made it has said what it lacks.
    if (node.needs.get(resource)?.node.guard && (await catalog(db, 'table', table.toLowerCase())).length === 0) return;
    const entry = await settle(db, table);
    const { checkpoint, key } = node;
    const { shelf } = this.context;
    if (!shelf) return;
    if (!checkpoint)
      return say(`${table} was not kept, since the same cells and files need not give the same rows again.`);
    try {
      db.announce(`Writing the checkpoint of ${table}`);
      await shelf.add(checkpoint.key, async (draft) => {
        await db.connection.deferred.bypass(() => writeTable(db, entry, draft));
        if (!isReady || (await refresh()).key !== key) throw new Error('an input changed while it was computed');
      });
      say(`${table} is kept as a checkpoint.`);
    } catch (error) {
      db.task.signal.throwIfAborted();
      say(`${table} was not kept: ${(error as Error).message.replace(/\.$/, '')}.`);
    }
    db.announce(undefined);
  }
}
