/** The fences that are cells, by their info string. Any other fence is prose. */
export const FENCES = ['sql cell', 'yaml step', 'yaml chart', 'json chart'] as const;

export type CellKind = 'markdown' | (typeof FENCES)[number];

export interface Cell {
  kind: CellKind;
  /** With `\n` line ends. */
  text: string;
  /** How the cell was written in its file, if that is not how we would write it. */
  verbatim?: Verbatim | undefined;
}

export interface Verbatim {
  kind: CellKind;
  /** What `text` was, so that an edited cell is written afresh. */
  text: string;
  /** The cell's own lines, without the last line end. */
  source: string;
}

export interface ParsedCell extends Cell {
  /** The line of the file on which `text` starts, from 1. */
  line: number;
  /** What lies between the cell before and this one, if it is not one blank line. */
  gap?: string | undefined;
}

/** What a file has outside its cells. */
export interface Frame {
  lineEnd: string;
  /** A byte order mark and blank lines. */
  head: string;
  tail: string;
}

export const NEW_FRAME: Frame = { lineEnd: '\n', head: '', tail: '\n' };

/** Keeps two Markdown cells apart, and does not show on GitHub. */
export const BREAK = '<!-- cell -->';

/** The lines of a cell as we write it. */
export function cellSource({ kind, text }: Cell, lineEnd: string): string {
  const longest = Math.max(2, ...Array.from(text.matchAll(/^ {0,3}(`+)/gm), ([, ticks = '']) => ticks.length));
  const fence = '`'.repeat(longest + 1);
  const source = kind === 'markdown' ? text : `${fence}${kind}\n${text && `${text}\n`}${fence}`;
  return source.replaceAll('\n', lineEnd);
}

export function usualGap(before: CellKind, after: CellKind, lineEnd: string): string {
  return (before === 'markdown' && after === 'markdown' ? `\n\n${BREAK}\n\n` : '\n\n').replaceAll('\n', lineEnd);
}
