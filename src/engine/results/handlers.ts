import type { Handlers } from '../../protocol/channel';
import type { ExportFormat, TableApi } from '../../protocol/table';
import { copyCells, findCell, readCell } from './cells';
import { exportView } from './export';
import { readPage } from './page';
import { summarize } from './summary';
import type { Table } from './table';

/** Asks the user where an export should go. Gives nothing if they decline. */
export type ChooseFile = (format: ExportFormat) => Promise<string | undefined>;

/** Answers a grid's requests about the tables that `find` knows by id. */
export function tableHandlers(find: (id: string) => Table, chooseFile: ChooseFile): Handlers<TableApi> {
  return {
    tablePage: async ({ id, view, start, columns }, signal) => readPage(find(id), view, start, columns, signal),
    tableCount: async ({ id, view, patient }, signal) => ({ rowCount: await find(id).count(view, patient, signal) }),
    tableCell: async (request, signal) => readCell(find(request.id), request, signal),
    tableFind: async (request, signal) => findCell(find(request.id), request, signal),
    tableCopy: async (request, signal) => copyCells(find(request.id), request, signal),
    tableSummary: async (request, signal) => summarize(find(request.id), request, signal),
    tableExport: async (request, signal) => {
      const table = find(request.id);
      const path = await chooseFile(request.format);
      if (path) await exportView(table, request, path, signal);
      return { path };
    },
  };
}
