import type { TraceFormat } from '../format';
import { headLines } from '../input/lines';
import schema from './swf.trace.yaml';

const RECORD = /^\s*\d+(\s+-?\d+(\.\d+)?){17}(\s|$)/;

/** Logs in the Standard Workload Format. */
export const swf: TraceFormat = {
  name: schema.name,
  schema,

  claim({ path, head, names, options }) {
    const lines = headLines(head).filter((line) => line.trim());
    const isComment = (line: string): boolean => line.trimStart().startsWith(';');
    const record = lines.find((line) => !isComment(line));
    // Bare numbers between tabs may be any table that has lost its header.
    const isLog = record
      ? RECORD.test(record) && !options.columns && (record !== lines[0] || !record.includes('\t'))
      : /^;\s*Version:/.test(lines[0] ?? '');
    if (names || !(isLog || /\.swf(\.gz)?$/i.test(path))) return undefined;
    const header = schema.tables[0]?.columns.map(({ name }) => name) ?? [];
    return { inputs: [{ path, files: [path], header, text: { delimiter: ' ', skip: 0, quotedHeader: false } }] };
  },

  load: async (db, inputs, context) => (await import('./load')).loadSwf(db, inputs, context),
};
