import { cellSource, NEW_FRAME, usualGap, type Cell, type Frame, type ParsedCell } from './cells';
import { NotebookSyntaxError, parseNotebook } from './parse';

type WrittenCell = Cell & Pick<ParsedCell, 'gap'>;

/** The bytes of a notebook. Cells that were not edited keep theirs. */
export function writeNotebook(given: WrittenCell[], frame: Frame = NEW_FRAME): Uint8Array {
  const cells = given
    .map((cell) => ({ ...cell, text: cell.text.replace(/\r\n?/g, '\n') }))
    .filter(({ kind, text }) => kind !== 'markdown' || text.trim());
  const asWritten = render(cells, frame, true);
  if (readsBack(asWritten, cells)) return asWritten;

  // Spacing that suited a cell's old neighbours may not suit its new ones.
  const tidy = { ...frame, tail: frame.lineEnd };
  const closed = cells.map((cell, index) => (cell.kind === 'markdown' ? closeProse(cell, index) : cell));
  return render(closed, tidy, false);
}

function render(cells: WrittenCell[], { lineEnd, head, tail }: Frame, keepGaps: boolean): Uint8Array {
  const sources = cells.map((cell, index) => {
    const { kind, text, verbatim } = cell;
    const previous = cells[index - 1];
    const gap = previous ? ((keepGaps ? cell.gap : undefined) ?? usualGap(previous.kind, kind, lineEnd)) : '';
    return gap + (verbatim?.kind === kind && verbatim.text === text ? verbatim.source : cellSource(cell, lineEnd));
  });
  return new TextEncoder().encode(head + sources.join('') + tail);
}

function readsBack(bytes: Uint8Array, cells: Cell[]): boolean {
  const outline = (list: Cell[]): string => JSON.stringify(list.map(({ kind, text }) => [kind, text.trim()]));
  return outline(tryParse(bytes)) === outline(cells);
}

function tryParse(bytes: Uint8Array): Cell[] {
  try {
    return parseNotebook(bytes).cells;
  } catch (error) {
    if (error instanceof NotebookSyntaxError) return [];
    throw error;
  }
}

/** Ends a fence or HTML block that the prose leaves open, since it would take in the cells that follow. */
function closeProse(cell: Cell, index: number): Cell {
  const openers = cell.text.matchAll(/^ {0,3}(?:(`{3,}|~{3,})|<(script|pre|style|textarea)\b)/gim);
  const endings = Array.from(openers, ([, fence, tag]) => `\n${fence ?? `</${tag}>`}`).reverse();
  const ending = ['', ...endings, '\n-->', '\n?>', '\n]]>'].find((each) => {
    const probe = `${cell.text}${each}\n\n${cellSource({ kind: 'sql cell', text: 'probe' }, '\n')}`;
    return tryParse(new TextEncoder().encode(probe)).at(-1)?.text === 'probe';
  });
  if (ending === undefined) {
    throw new Error(
      `Cell ${index + 1} holds a broken cell fence. To show one in prose, put it inside a longer fence (\`\`\`\`).`,
    );
  }
  return { ...cell, text: cell.text + ending };
}
