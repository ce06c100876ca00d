import { chunk, isEqual } from 'es-toolkit';
import { resolveFrom } from '../sql/paths';
import { isUrl, touches, watchOf, type FileState, type Fingerprints, type Watch } from './files';
import { hashOf } from './hash';
import type { Node } from './node';

/** How many files are looked at together. */
const MOST_OPEN = 32;

interface FilesRead {
  watches: Watch[];
  inputs: FileState[];
  /** Whether some cannot be looked at. */
  blind: boolean;
  /** Whether a path matches no file. If the statement runs all the same, the path was misread. */
  missing: boolean;
}

/** The files that a notebook's parts read and write, each as it was when first looked at. */
export class FileUse {
  readonly writers: Node[] = [];
  private readonly states = new Map<string, { watch: Watch; state: Promise<FileState[] | undefined> }>();

  constructor(
    private readonly folder: string,
    private readonly fingerprints: Fingerprints,
  ) {}

  /** `paths` are as SQL gives them, and undefined where they are computed. */
  async read(paths: (string | undefined)[], others: Watch[]): Promise<FilesRead> {
    const local = paths.filter((path): path is string => path !== undefined && !isUrl(path));
    const watches = [...local.map((path) => watchOf(this.folder, path)), ...others];
    const states = await inBatches(watches, (watch) => this.stateOf(watch));
    return {
      watches,
      inputs: states.flatMap((each) => each ?? []),
      blind: local.length < paths.length || states.includes(undefined),
      missing: states.slice(0, local.length).some((each) => each?.length === 0),
    };
  }

  /** The nodes so far that may have written to what is watched, or to one of the `given` paths. */
  writersOf(watches: Watch[], given: string[]): Node[] {
    const all = [...watches, ...given.map((path) => ({ path: resolveFrom(this.folder, path) }))];
    if (all.length === 0) return [];
    return this.writers.filter(({ outputs }) =>
      all.some((watch) => outputs?.some((path) => touches(path, watch)) ?? true),
    );
  }

  async written(targets: (string | undefined)[] | undefined): Promise<Pick<Node, 'outputs' | 'written'>> {
    if (!targets) return { outputs: undefined, written: '' };
    const known = targets.flatMap((path) => (path === undefined ? [] : resolveFrom(this.folder, path)));
    const outputs = known.length > 0 && known.length === targets.length ? known : undefined;
    return { outputs, written: hashOf(await Promise.all(known.map((path) => this.stateOf({ path })))) };
  }

  /** Looks at every file again. */
  async areUnchanged(): Promise<boolean> {
    const same = await inBatches([...this.states.values()], async ({ watch, state }) =>
      isEqual(await state, await this.fingerprints.of(watch)),
    );
    return same.every(Boolean);
  }

  private stateOf(watch: Watch): Promise<FileState[] | undefined> {
    const name = JSON.stringify(watch);
    const seen = this.states.get(name) ?? { watch, state: this.fingerprints.of(watch) };
    this.states.set(name, seen);
    return seen.state;
  }
}

async function inBatches<T, Result>(items: T[], look: (item: T) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  for (const batch of chunk(items, MOST_OPEN)) results.push(...(await Promise.all(batch.map(look))));
  return results;
}
