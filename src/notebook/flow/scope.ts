import { memoize, uniq } from 'es-toolkit';
import { CATALOG, type PathParts, type Reads } from '../sql/reads';
import { OWN_MACROS, type Resource, type Write } from './effects';
import type { Effort } from './limits';
import type { Node, Version } from './node';
import type { Analysed } from './partEffects';

/** The form of `session` while a transaction is open. */
export const OPEN = 'open';

const DRAWN = /^(sequence:|seed$)/;

/** All that some SQL reads, through views and macros. */
interface Resolved extends Pick<Reads, 'paths' | 'volatile' | 'unwatched'> {
  resources: Set<Resource>;
}

/** What a run from the top has made, up to some point of a notebook. */
export class Scope {
  /** The last node to write each table of an attached file. */
  readonly outside = new Map<Resource, Node>();
  /** Whether a `join` above has never run, so that it is not known which tables it replaces. */
  unknownJoin = false;
  /** The tables that the last `load` makes on demand. They read each other, or the notebook's own of the same name. */
  private offered: Resource[] = [];
  private readonly versions = new Map<Resource, Version>();
  private readonly modelNames = new Set<Resource>();
  private readonly attached = new Set<string>();
  private using: string | undefined;
  private transaction: { before: Version | undefined; written: Set<Resource>; sets: boolean } | undefined;
  /** Whether anything in the notebook makes a sequence or sets the seed. */
  private readonly canDraw: boolean;
  /** Few of a statement's words name something of the notebook's, and those of a view are gone through at each use. */
  private readonly knownMentions = memoize(({ mentions }: Reads) =>
    uniq(mentions.filter((each) => this.known.has(each))),
  );

  constructor(
    /** All that the notebook writes, above or below. Nothing else is ever in the session. */
    private readonly known: ReadonlySet<Resource>,
    private readonly effort: Effort,
  ) {
    this.canDraw = [...known].some((resource) => DRAWN.test(resource));
  }

  get inTransaction(): boolean {
    return this.transaction !== undefined;
  }

  offer(tables: Resource[]): void {
    this.offered = tables.filter((table) => this.known.has(table));
  }

  /** What a part writes here, given what it `made` when it ran. A write keeps its form if it needs nothing of the old. */
  writesOf(analysed: Analysed, made: Resource[], isGuarded: boolean): { writes: Write[]; outside: Resource[] } {
    const { transaction, using } = this;
    const own: Write[] = [...analysed.writes, ...made.map((resource) => ({ resource, form: 'model', view: true }))];
    own.push(...this.drawnBy(analysed).map((resource) => ({ resource })));
    const outside = own.filter((write) => this.isOutside(write));
    const writes = own
      .filter((write) => !outside.includes(write))
      .map((write): Write => {
        const old = this.versions.get(write.resource);
        const isWhole = !isGuarded && !transaction && !using && (!old || old.form === write.form);
        return { ...write, form: isWhole ? write.form : undefined, ofModel: write.form === 'model' };
      });
    // The model's views read each other.
    if (analysed.part.kind === 'statement' && writes.some(({ resource }) => this.modelNames.has(resource)))
      writes.push({ resource: 'model' });
    if (transaction && own.length > 0) writes.push({ resource: 'session' });
    // A rollback changes all that the transaction did.
    if (analysed.ends) for (const resource of transaction?.written ?? []) writes.push({ resource });
    return { writes, outside: outside.map(({ resource }) => resource) };
  }

  /** Follows what a part reads itself, and the resources that it has `changed`. */
  resolve(own: Reads, changed: Resource[]): Resolved {
    const found: Resolved = { resources: new Set(), paths: [], volatile: false, unwatched: false };
    const all = new Set([own]);
    const add = (resource: Resource): void => {
      if (!this.known.has(resource)) return;
      this.effort.spend(1);
      if (found.resources.has(resource)) return;
      found.resources.add(resource);
      const version = this.versions.get(resource);
      for (const reads of version?.lazy ?? []) all.add(reads);
      if (version?.ofModel) ['model', ...OWN_MACROS].forEach(add);
      if (version?.ofModel && this.unknownJoin) add('join');
    };
    ['session', ...changed].forEach(add);

    // A macro may hand any of the words that it is given to a function that takes a table by its name.
    const words: Reads['words'][] = [];
    let [byName, everything] = [false, false];
    // A set also visits what is added to it.
    for (const reads of all) {
      this.effort.spend(reads.tables.length + reads.paths.length + reads.words.length + reads.calls.length);
      words.push(reads.words);
      byName ||= reads.byName;
      const named = byName ? words.splice(0).flat() : [];
      const unknown = reads.calls.filter((name) => !this.versions.has(`function:${name}`));
      const isComputed = named.includes(null);
      for (const path of reads.paths) found.paths.push(path);
      found.volatile ||= reads.volatile || unknown.length > 0;
      found.unwatched ||= reads.unwatched || isComputed || unknown.some((name) => !CATALOG.test(name));
      for (const name of [...reads.tables, ...named]) {
        const resource = `table:${name}`;
        add(resource);
        // What no cell makes can only come from the model.
        if (!this.versions.has(resource) && !this.outside.has(resource))
          ['model', 'join', ...this.offered].forEach(add);
      }
      this.knownMentions(reads).forEach(add);
      if (everything) continue;
      everything = reads.everything || unknown.length > 0 || isComputed;
      if (everything) this.known.forEach(add);
    }
    return found;
  }

  /** The version that each of these must have. */
  needs(resources: Iterable<Resource>): Node['needs'] {
    return new Map([...resources].sort().map((resource) => [resource, this.versions.get(resource)]));
  }

  /** Gives nothing if a variable in the path is not a parameter. */
  pathsOf(parts: PathParts): string[] | undefined {
    const values = parts.map((part) =>
      typeof part === 'string' ? part : this.versions.get(`variable:${part.variable}`)?.value,
    );
    if (values.length === 1 && Array.isArray(values[0])) return values[0].map(String);
    return values.every((value) => typeof value === 'string') ? [values.join('')] : undefined;
  }

  /** Fills in what a node leaves in the session, and moves on past it. */
  advance(node: Node, analysed: Analysed, writes: Write[]): void {
    const built = writes.flatMap(({ resource, form }) => (form ? [] : (this.versions.get(resource) ?? [])));
    for (const write of writes)
      node.writes.set(write.resource, this.versionOf(node, analysed, write, write.form ? [] : built));

    const { begins, ends, uses, attaches } = analysed;
    if (attaches) this.attached.add(attaches);
    this.using = uses ?? this.using;
    if (begins) this.transaction ??= { before: this.versions.get('session'), written: new Set(), sets: false };
    else if (this.transaction && !ends)
      this.transaction.sets ||= analysed.writes.some(({ resource }) => resource === 'session');
    // So that what follows a transaction does not need it to run again.
    if (ends && this.transaction && !this.transaction.sets) node.writes.set('session', this.transaction.before);
    if (ends) this.transaction = undefined;

    for (const [resource, version] of node.writes) {
      this.transaction?.written.add(resource);
      if (version?.ofModel && resource.includes(':')) this.modelNames.add(resource);
      if (version && resource === 'session' && this.transaction) version.form = OPEN;
      if (version) this.versions.set(resource, version);
      else this.versions.delete(resource);
    }
  }

  /** Drawing a number changes its sequence or the seed, also through a view, a macro or a column's default. */
  private drawnBy({ part, lazy, reads, writes }: Analysed): Resource[] {
    if (!this.canDraw || lazy || part.kind !== 'statement') return [];
    const changed = writes.filter(({ form }) => !form).map(({ resource }) => resource);
    const evaluated = [...this.resolve(reads, changed).resources].flatMap((resource) => {
      const version = this.versions.get(resource);
      return version?.view || resource.startsWith('function:') || changed.includes(resource)
        ? (version?.lazy ?? [])
        : [];
    });
    return uniq([reads, ...evaluated].flatMap((each) => this.knownMentions(each))).filter(
      (each) => DRAWN.test(each) && this.versions.has(each),
    );
  }

  private versionOf(node: Node, { part, lazy, reads }: Analysed, write: Write, built: Version[]): Version {
    const old = this.versions.get(write.resource);
    // A table stays the version that it was, so its checkpoint makes nothing stale. A view becomes its rows.
    if (part.kind === 'checkpoint')
      return old && !old.view ? { ...old, node } : { key: node.key, node, form: undefined, lazy: [], view: true };
    const inherited = write.resource.includes(':') ? built.flatMap((each) => each.lazy) : [];
    this.effort.spend(inherited.length);
    return {
      key: node.key,
      node,
      form: write.form,
      lazy: uniq([...inherited, ...(lazy ? [reads] : [])]),
      view: write.view || built.some(({ view }) => view),
      ofModel: write.ofModel || (!write.form && old?.ofModel),
      value: write.form ? node.step.parameter?.[1] : undefined,
    };
  }

  private isOutside({ resource, within, form }: Write): boolean {
    const isPrivate =
      !resource.includes(':') ||
      /^(variable|parameter):/.test(resource) ||
      form === 'model' ||
      form?.startsWith('temp');
    return !isPrivate && this.attached.has(within ?? this.using ?? '');
  }
}
