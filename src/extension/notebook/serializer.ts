import * as vscode from 'vscode';
import type { Frame, ParsedCell } from '../../notebook/file/cells';
import { toCell, toCellData } from './languages';

type Spacing = Pick<ParsedCell, 'gap' | 'verbatim'>;

const MEND = 'Mend it with "Reopen Editor With…" and "Text Editor".';

/** Unusual spacing rides in metadata, so that saving keeps the bytes of all that was not edited. */
export const serializer: vscode.NotebookSerializer = {
  async deserializeNotebook(bytes) {
    const { NotebookSyntaxError, parseNotebook } = await import('../../notebook/file/parse');
    let file;
    try {
      file = parseNotebook(bytes);
    } catch (error) {
      if (error instanceof NotebookSyntaxError) return standIn(error.message);
      throw error;
    }
    const { cells, frame } = file;
    const data = new vscode.NotebookData(
      cells.map((cell) => {
        const { gap, verbatim } = cell;
        const metadata = gap === undefined && !verbatim ? {} : { hpcnb: { gap, verbatim } satisfies Spacing };
        return Object.assign(toCellData(cell), { metadata });
      }),
    );
    data.metadata = { hpcnb: frame };
    return data;
  },

  async serializeNotebook({ cells, metadata }) {
    if (metadata?.hpcnbProblem) throw new Error(`The file was left as it is. ${metadata.hpcnbProblem} ${MEND}`);
    const { writeNotebook } = await import('../../notebook/file/write');
    return writeNotebook(
      cells.map((cell) => ({
        ...toCell(cell.kind, cell.languageId, cell.value),
        ...(cell.metadata?.hpcnb as Spacing),
      })),
      metadata?.hpcnb as Frame | undefined,
    );
  },
};

/**
 * Shows why a file does not parse, and cannot be saved. Failing instead would leave an open editor with its old
 * cells, which VS Code would then save over the file.
 */
function standIn(problem: string): vscode.NotebookData {
  const text = `## This notebook cannot be read\n\n    ${problem}\n\n${MEND}`;
  return Object.assign(new vscode.NotebookData([toCellData({ kind: 'markdown', text })]), {
    metadata: { hpcnbProblem: problem },
  });
}
