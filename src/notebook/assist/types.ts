import type { Span } from '../../engine/errors';
import type { Cell } from '../file/cells';

/** A cell as it stands in the editor. */
export interface DraftCell extends Cell {
  /** Whether this very text has run in the live session, without an error. */
  ran?: boolean;
}

export interface KnownColumn {
  name: string;
  type?: string | undefined;
  unit?: string | undefined;
  meaning?: string | undefined;
}

/** A span in one of a notebook's cells. */
export interface Place extends Span {
  cell: number;
}

export interface KnownTable {
  name: string;
  columns: KnownColumn[];
  meaning?: string | undefined;
  /** Whether a run would find exactly these columns. */
  certain: boolean;
  /** Whether it is there only if the files turn out to be of its format. */
  guessed?: boolean;
  origin?: Place | undefined;
}

export interface Suggestion {
  label: string;
  kind: 'table' | 'column' | 'function' | 'keyword' | 'parameter' | 'option' | 'value' | 'file' | 'folder';
  /** What to write, if not the label. */
  insert?: string | undefined;
  /** Like `insert`, with VS Code's tab stops. */
  snippet?: string | undefined;
  /** Shown next to the label. */
  detail?: string | undefined;
  /** Where it comes from. */
  source?: string | undefined;
  about?: About | undefined;
  /** Whether there is more to suggest once it is accepted. */
  continues?: boolean;
}

/** Suggestions, the likeliest first, and the text that one replaces. */
export interface Suggestions extends Span {
  items: Suggestion[];
}

/** What a hover says. All of it is plain text, since much comes from users' files. */
export interface About {
  /** Shown as SQL. */
  code?: string | undefined;
  paragraphs: (string | undefined)[];
}

/** What is known of the word under the pointer. */
export interface Subject extends Span {
  about: About;
  origin?: Place | undefined;
}

export interface Problem extends Span {
  /** Whether it could be right after all. */
  isDoubt?: boolean;
  message: string;
}
