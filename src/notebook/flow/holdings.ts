import { partition } from 'es-toolkit';
import { SqlError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import { identifier, literal } from '../../engine/sql';
import type { Session } from '../session';
import { catalog, drop, macroDefinition, offeredIn } from './catalog';
import { OWN_MACROS, type Resource } from './effects';
import type { Graph } from './graph';
import type { Node } from './node';
import { OPEN } from './scope';

interface Held {
  key: string;
  form: string | undefined;
  /** The id of the cell that made it. */
  cell: string;
}

/** The key of a resource in a state that no run from the top is known to give. */
export const SPOILT = 'spoilt';

/** Which version of each resource a session holds, and the undoing of those that it should not. */
export class Holdings {
  readonly held = new Map<Resource, Held>();
  /** As they were before the notebook changed any. */
  private settings: Map<string, string | null> | undefined;
  /** The definitions of those of our macros that a cell has replaced or dropped. */
  private readonly originals = new Map<Resource, string | undefined>();

  constructor(private readonly session: Session) {}

  /** Removes what a node must not find, and says whether the rest is as it needs it. */
  async prepare(db: Runner, node: Node, needs: Node['needs']): Promise<boolean> {
    const absent = [...needs].filter(([, version]) => !version).map(([resource]) => resource);
    const inTheWay = [...node.writes]
      .filter(
        ([resource, version]) =>
          version?.form && !needs.has(resource) && this.held.get(resource)?.form !== version.form,
      )
      .map(([resource]) => resource);
    await this.undo(db, [...absent, ...inTheWay]);
    // The notebook's own table wins over one that is made on demand, whether or not some cell has asked for that.
    if (node.part.kind === 'statement' && /^CREATE\b/i.test(node.part.statement.text))
      for (const resource of offeredIn(db))
        if (node.writes.has(resource) && !this.held.has(resource))
          await db.connection.deferred.bypass(() => this.remove(db, resource));
    for (const resource of OWN_MACROS)
      if (node.writes.has(resource) && !this.held.has(resource))
        this.originals.set(resource, await macroDefinition(db, resource.slice('function:'.length)));
    if (node.writes.has('session')) this.settings ??= await settingsOf(db);
    return [...needs].every(([resource, version]) => this.held.get(resource)?.key === version?.key);
  }

  /** Gives a test of whether the session still holds what a node reads. */
  witness({ needs }: Node): () => boolean {
    const keys = [...needs].flatMap(([resource, version]) => (version ? { resource, key: version.key } : []));
    return () => keys.every(({ resource, key }) => this.held.get(resource)?.key === key);
  }

  /** Notes what a node wrote. Unless it `isRight`, it will have to be made again. */
  record({ writes, cell }: Node, isRight: boolean): void {
    const session = this.held.get('session');
    // A failure may have aborted the transaction.
    if (!isRight && session?.form === OPEN) session.key = SPOILT;
    for (const [resource, version] of writes) {
      if (!isRight) this.held.set(resource, { key: SPOILT, form: this.held.get(resource)?.form, cell: cell.id });
      else if (version) this.held.set(resource, { key: version.key, form: version.form, cell: cell.id });
      else this.held.delete(resource);
    }
  }

  /** Removes what cells made that are gone, or no longer make it. */
  async dropOrphans({ claims }: Graph): Promise<void> {
    const orphans = [...this.held]
      .filter(([resource, { cell, key }]) => !claims.get(resource)?.has(cell) && !claims.get(resource)?.has(key))
      .map(([resource]) => resource);
    if (orphans.length === 0) return;
    // A rollback would bring them back.
    if (this.held.get('session')?.form === OPEN) orphans.push('session');
    await this.session.connection.use({}, (db) => this.undo(db, orphans));
  }

  private async undo(db: Runner, resources: Resource[]): Promise<void> {
    for (const resource of partition(resources, (each) => each === 'session').flat()) {
      const held = this.held.get(resource);
      if (!held) continue;
      held.key = SPOILT;
      const cascades = await db.connection.deferred.bypass(() => this.remove(db, resource));
      this.held.delete(resource);
      if (cascades) await this.forgetVanished(db);
    }
  }

  /** Says whether tables may have gone with it. */
  private async remove(db: Runner, resource: Resource): Promise<boolean> {
    const [kind = '', name = ''] = resource.split(/:(.*)/s);
    switch (kind) {
      case 'session':
        return this.reset(db);
      case 'model':
      case 'elapsed':
        this.held.delete('model');
        this.held.delete('elapsed');
        await this.session.workspace.unload(db);
        return false;
      case 'parameter':
        this.session.parameters.forget(name);
        return false;
      case 'variable':
        await db.run(`RESET VARIABLE ${identifier(name)}`);
        return false;
      default: {
        const [cascades, original] = [await drop(db, kind, name), this.originals.get(resource)];
        if (original) await db.run(original).catch(unlessItsTraceIsGone);
        return cascades;
      }
    }
  }

  private async reset(db: Runner): Promise<boolean> {
    // It fails where no transaction is open.
    await db.connection.native.run('ROLLBACK').catch(() => undefined);
    await db.run('USE memory.main');
    const attached = await db.rows<{ name: string }>(
      `SELECT database_name AS name FROM duckdb_databases() WHERE NOT internal AND database_name <> 'memory'`,
    );
    for (const { name } of attached) await db.run(`DETACH ${identifier(name)}`);
    for (const [name, value] of await settingsOf(db)) {
      const before = this.settings?.get(name);
      if (before === value || before === undefined || /^(schema|search_path)$/.test(name)) continue;
      await db.run(before === null ? `RESET ${identifier(name)}` : `SET ${identifier(name)} = ${literal(before)}`);
    }
    return attached.length > 0;
  }

  private async forgetVanished(db: Runner): Promise<void> {
    for (const kind of ['table', 'function', 'type', 'sequence', 'index', 'schema']) {
      const ours = [...this.held].filter(([resource]) => resource.startsWith(`${kind}:`));
      const there = new Set(ours.length > 0 ? (await catalog(db, kind)).map(({ resource }) => resource) : []);
      // One of several with a name may have gone, unless it is of the plain kind that `memory.main` holds.
      for (const [resource, held] of ours) if (!there.has(resource) || !held.form) held.key = SPOILT;
    }
  }
}

/** A macro that came with a trace calls others of that trace, and has no place without it. */
function unlessItsTraceIsGone(error: unknown): void {
  if (!(error instanceof SqlError && error.kind === 'Catalog')) throw error;
}

async function settingsOf(db: Runner): Promise<Map<string, string | null>> {
  const rows = await db.connection.deferred.bypass(() =>
    db.rows<{ name: string; value: string | null }>('SELECT name, value FROM duckdb_settings()'),
  );
  return new Map(rows.map(({ name, value }) => [name, value]));
}
