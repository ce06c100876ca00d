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
  private readonly states = new Map<string, Promise<FileState[] | undefined>>();

  constructor(
    private readonly folder: string,
    private readonly fingerprints: Fingerprints,
  ) {}

  /** `paths` are as SQL gives them, and undefined where they are computed. */
  async read(paths: (string | undefined)[], others: Watch[]): Promise<FilesRead> {
    const local = paths.filter((path): path is string => path !== undefined && !isUrl(path));
    const watches = [...local.map((path) => watchOf(this.folder, path)), ...others];
    const states: (FileState[] | undefined)[] = [];
    for (let from = 0; from < watches.length; from += MOST_OPEN)
      states.push(...(await Promise.all(watches.slice(from, from + MOST_OPEN).map((watch) => this.stateOf(watch)))));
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
    return this.writers.filter(({ outputs }) =>
      all.some((watch) => outputs?.some((path) => touches(path, watch)) ?? true),
    );
  }

  async written(targets: (string | undefined)[] = []): Promise<Pick<Node, 'outputs' | 'written'>> {
    const known = targets.flatMap((path) => (path === undefined ? [] : resolveFrom(this.folder, path)));
    const outputs = known.length > 0 && known.length === targets.length ? known : undefined;
    return { outputs, written: hashOf(await Promise.all(known.map((path) => this.stateOf({ path })))) };
  }

  private stateOf(watch: Watch): Promise<FileState[] | undefined> {
    const name = JSON.stringify(watch);
    const state = this.states.get(name) ?? this.fingerprints.of(watch);
    this.states.set(name, state);
    return state;
  }
}
