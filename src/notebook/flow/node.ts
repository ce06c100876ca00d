import type { Cell } from '../file/cells';
import type { Value } from '../steps/parameters';
import type { Part } from '../file/parts';
import type { Reads } from '../sql/reads';
import type { Resource } from './effects';
import type { FileState, Watch } from './files';
import type { StepFacts } from './stepFacts';

export interface NotebookCell extends Cell {
  /** Stays the same while the cell is edited or moved. */
  id: string;
}

/** A resource as a run from the top has it at some point. */
export interface Version {
  key: string;
  /** What makes it. */
  node: Node;
  /** The form of its write, unless that built on an earlier version. */
  form: string | undefined;
  view?: boolean | undefined;
  /** Whether a `load` or `join` made it. */
  ofModel?: boolean | undefined;
  /** What each use of it reads. */
  lazy: Reads[];
  /** Of a parameter. */
  value?: Value | undefined;
}

/** A part of a cell in its place among the others. */
export interface Node {
  /** Its place in the notebook. */
  index: number;
  cell: NotebookCell;
  part: Part;
  /** Stands for the part and all that it reads. Equal keys mean equal results. */
  key: string;
  /** The key without its files and its nonce, under which that is noted. */
  base: string;
  /** Under which to note what a `load` or `join` reveals. */
  subject: string;
  step: StepFacts;
  /** What the session must hold for it, or must not hold. */
  needs: Map<Resource, Version | undefined>;
  /** What the session holds after it. */
  writes: Map<Resource, Version | undefined>;
  /** The `needs` comment of its cell. */
  guard: Node | undefined;
  /** The nodes whose files or attached tables it reads. */
  after: Node[];
  /** Whether it writes outside the session, which cannot be undone and is not repeated unasked. */
  external: boolean;
  /** The paths that it writes, and the fingerprint that they have now. */
  outputs: string[] | undefined;
  written: string;
  inputs: FileState[];
  /** Whether each run makes something new of the same inputs. */
  volatile: boolean;
  /** Whether a result of another session can stand for it. */
  repeatable: boolean;
  /** Whether it rests on something that can change unseen. */
  unwatched: boolean;
  /** The checkpoint that can stand for what it makes. */
  checkpoint?: { table: string; key: string };
}

/** What only running a node tells. */
export interface Learned {
  /** What a `load` or `join` made, and what a `load` read. */
  made?: Resource[];
  watches?: Watch[];
  /** The tables that a `load` makes on demand. */
  offered?: Resource[];
  unwatched?: boolean;
  /** Tells one run of a volatile node from another. */
  nonce?: string;
}
