import MarkdownIt, { type Token } from 'markdown-it';
import { isUtf8 } from 'node:buffer';
import { BREAK, cellSource, FENCES, NEW_FRAME, usualGap, type CellKind, type Frame, type ParsedCell } from './cells';

export interface NotebookFile {
  cells: ParsedCell[];
  frame: Frame;
}

export class NotebookSyntaxError extends Error {
  constructor(
    /** From 1. */
    readonly line: number,
    problem: string,
  ) {
    super(`Line ${line}: ${problem}`);
  }
}

/** Lines `from` up to `to`, counted from 0. */
interface Block {
  kind: CellKind;
  from: number;
  to: number;
  text: string;
}

export const MAX_NOTEBOOK_BYTES = 10_000_000;
const MAX_LINES = 200_000;
const MAX_CELLS = 2000;
/** Code is analysed when a notebook opens, and costs far more than prose with its pictures. */
const MAX_CODE = 2_000_000;
const MAX_LISTS = 50;
/** A list and its item are a level each, and so is the paragraph within. */
const MAX_LEVEL = 2 * MAX_LISTS + 1;

// What is a fence is left to a CommonMark parser, so that a cell is exactly what GitHub shows as one.
const markdown = new MarkdownIt('commonmark');
// At its own limit the parser skips the rest of the file in silence, so ours has to come first.
markdown.set({ maxNesting: MAX_LEVEL + 3 });
markdown.core.ruler.enableOnly(['normalize', 'block']);

export function parseNotebook(bytes: Uint8Array): NotebookFile {
  if (bytes.length > MAX_NOTEBOOK_BYTES) throw pastLimit(1, `${MAX_NOTEBOOK_BYTES / 1e6} MB`);
  const whole = decode(bytes);
  const mark = whole.startsWith('\uFEFF') ? '\uFEFF' : '';
  // Lines and their ends, by turns.
  const pieces = whole.slice(mark.length).split(/(\r\n?|\n)/, 2 * MAX_LINES + 2);
  if (pieces.length > 2 * MAX_LINES + 1) throw pastLimit(MAX_LINES + 1, `${MAX_LINES.toLocaleString('en')} lines`);
  const lineEnd = pieces[1] ?? NEW_FRAME.lineEnd;
  const blocks = findBlocks(pieces.filter((_, index) => index % 2 === 0));
  refuseExcess(blocks);
  const between = (before: Block | undefined, after: Block | undefined): string =>
    pieces.slice(before ? 2 * before.to - 1 : 0, after && 2 * after.from).join('');

  const cells = blocks.map((block, index): ParsedCell => {
    const { kind, text, from, to } = block;
    const source = pieces.slice(2 * from, 2 * to - 1).join('');
    const previous = blocks[index - 1];
    const gap = between(previous, block);
    return {
      kind,
      text,
      line: from + (kind === 'markdown' ? 1 : 2),
      ...(source !== cellSource(block, lineEnd) && { verbatim: { kind, text, source } }),
      ...(previous && gap !== usualGap(previous.kind, kind, lineEnd) && { gap }),
    };
  });
  const head = mark + (blocks.length > 0 ? between(undefined, blocks[0]) : '');
  return { cells, frame: { lineEnd, head, tail: between(blocks.at(-1), undefined) } };
}

function refuseExcess(blocks: Block[]): void {
  let code = 0;
  for (const [index, { kind, text, from }] of blocks.entries()) {
    if (kind !== 'markdown') code += text.length;
    if (index === MAX_CELLS) throw pastLimit(from + 1, `${MAX_CELLS.toLocaleString('en')} cells`);
    if (code > MAX_CODE) throw pastLimit(from + 1, `${MAX_CODE.toLocaleString('en')} characters of code`);
  }
}

function pastLimit(line: number, limit: string): NotebookSyntaxError {
  return new NotebookSyntaxError(line, `a notebook can have at most ${limit}. Split it, and keep data in files.`);
}

function decode(bytes: Uint8Array): string {
  const text = new TextDecoder('utf-8', { ignoreBOM: true }).decode(bytes);
  if (isUtf8(bytes)) return text;
  const line = text.slice(0, text.indexOf('\uFFFD')).split('\n').length;
  throw new NotebookSyntaxError(line, 'this is not UTF-8 text. Save the file as UTF-8.');
}

function findBlocks(lines: string[]): Block[] {
  const blocks: Block[] = [];
  let next = 0;
  const addProseUpTo = (end: number): void => {
    let [from, to] = [next, end];
    while (from < to && !lines[from]?.trim()) from++;
    while (to > from && !lines[to - 1]?.trim()) to--;
    if (from < to) blocks.push({ kind: 'markdown', from, to, text: lines.slice(from, to).join('\n') });
  };
  for (const token of markdown.parse(lines.join('\n'), {})) {
    if (token.level > MAX_LEVEL && token.map)
      throw new NotebookSyntaxError(token.map[0] + 1, `lists and quotes can be nested at most ${MAX_LISTS} deep.`);
    if (token.level > 0 || !token.map) continue;
    const [from, to] = token.map;
    const kind = token.type === 'fence' ? cellKind(token, lines.slice(from, to), from) : undefined;
    if (!kind && !(token.type === 'html_block' && token.content.trim() === BREAK)) continue;
    addProseUpTo(from);
    if (kind) blocks.push({ kind, from, to, text: token.content.replace(/\n$/, '') });
    next = to;
  }
  addProseUpTo(lines.length);
  return blocks;
}

/** The kind of cell that a fence is, if any. A fence that was left open would swallow the cells after it. */
function cellKind({ info, markup }: Token, lines: string[], from: number): CellKind | undefined {
  const words = (text: string): string => text.trim().toLowerCase().split(/\s+/).join(' ');
  const kind = FENCES.find((fence) => fence === words(info));
  if (!kind && /^(sql|ya?ml|json) (cell|step|chart)\b/.test(words(info))) {
    throw new NotebookSyntaxError(
      from + 1,
      `"${info.trim()}" is not a kind of cell. The kinds are: ${FENCES.join(', ')}.`,
    );
  }
  const marker = new RegExp(`^ {0,3}${markup}${markup.slice(-1)}*(.*)$`);
  const afterMarker = lines.map((line, index) => (index > 0 ? marker.exec(line)?.[1] : undefined));
  const swallowed = afterMarker.findIndex((rest) => FENCES.some((fence) => fence === words(rest ?? '')));
  if (swallowed >= 0) {
    throw new NotebookSyntaxError(
      from + 1,
      `this fence is not closed before the cell on line ${from + swallowed + 1}. Add a line with ${markup}.`,
    );
  }
  if (kind && afterMarker.at(-1)?.trim() !== '') {
    throw new NotebookSyntaxError(from + 1, `this cell is never closed. Add a line with ${markup} after it.`);
  }
  return kind;
}
