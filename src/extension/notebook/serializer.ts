import * as vscode from 'vscode';
import type { Frame, ParsedCell } from '../../notebook/file/cells';
import { toCell, toCellData } from './languages';

type Spacing = Pick<ParsedCell, 'gap' | 'verbatim'>;

/** Unusual spacing rides in metadata, so that saving keeps the bytes of all that was not edited. */
export const serializer: vscode.NotebookSerializer = {
  async deserializeNotebook(bytes) {
    const { parseNotebook } = await import('../../notebook/file/parse');
    const { cells, frame } = parseNotebook(bytes);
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
