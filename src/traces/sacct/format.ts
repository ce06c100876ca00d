import type { Runner } from '../../engine/runner';
import type { Entry, Input, TraceFormat } from '../format';
import { findColumn } from '../input/cells';
import { firstLines, headLines } from '../input/lines';
import { HEADER_LINES } from '../input/text';
import { isJobTable } from '../plain/jobs';
import { exportCommand, isJobId, shapeOf } from './fields';
import { PADDED_RECORD, RULER, ruledColumns } from './ruler';

export interface SacctInput extends Input {
  /** Where it is not a table with delimiters. */
  shape?: 'fixed width' | 'json' | 'completion log';
}

const hasTimes = (header: string[]): boolean =>
  isJobTable(header) || ['Start', 'ElapsedRaw Elapsed'].every((names) => findColumn(header, names));

/** As in `Job ID` or `job_id`, beside a field that only sacct has. */
const isRenamed = (header: string[]): boolean =>
  ['JobID', 'JobIDRaw AllocTRES TotalCPU MaxRSS'].every((names) => findColumn(header, names));

/** Slurm's accounting records, in each shape that they are exported. */
export const sacct: TraceFormat = {
  name: 'sacct',
  unquotedWith: '|',
  // The same columns saved by a spreadsheet still have steps among their rows.
  recognises: (header) => (header.some(isJobId) || isRenamed(header)) && hasTimes(header),

  async claim(entry, db) {
    const input = entry.names ? undefined : await shapeOfFile(db, entry);
    if (!input || input.header.length === 0 || hasTimes(input.header)) return input && { inputs: [input] };
    return entry.named ? refuseTimeless(input) : undefined;
  },

  adopt: (input) => (!input.found && input.header.some(isJobId) ? refuseTimeless(input) : undefined),

  load: async (db, inputs, context) => (await import('./load')).loadSacct(db, inputs, context),
};

function refuseTimeless({ path, header }: Input): never {
  throw new Error(
    `${path} has no Start and End, so its jobs cannot be placed in time: its columns are ${header.filter(Boolean).join(', ')}. ` +
      `Export them with: ${exportCommand()}`,
  );
}

/** The shapes that the reader of plain tables would not find. */
async function shapeOfFile(db: Runner, { path, head, named, options }: Entry): Promise<SacctInput | undefined> {
  const lines = headLines(head);
  const text = lines.join('\n');
  const base = { path, files: [path], header: [] };
  if (/^\s*JobId=\d+ UserId=/.test(text)) return { ...base, shape: 'completion log' };
  if (/^\s*\{/.test(text)) {
    if (!/"jobs"\s*:\s*\[/.test(text)) return undefined;
    if (named && /"job_state"\s*:/.test(text) && /"(accrue_time|array_job_id)"\s*:/.test(text))
      throw new Error(
        `${path} lists the controller's queue, not accounting records. Export those with sacct --json, or from /slurmdb.`,
      );
    const isSlurm = /"(allocation_nodes|derived_exit_code)"\s*:|"[Ss]lurm"\s*:\s*\{\s*"version"/.test(text);
    return isSlurm ? { ...base, shape: 'json' } : undefined;
  }

  for (const [index, line] of lines.slice(0, HEADER_LINES).entries()) {
    if (!/JobID/i.test(line)) continue;
    const ruler = lines[index + 1] ?? '';
    const ruled = RULER.test(ruler) ? ruledColumns(line, ruler).map(({ field }) => field) : [];
    if (ruled.some(isJobId)) return { ...base, header: ruled, shape: 'fixed width' };
    const [delimiter = ''] = /[^\w "]+/.exec(line) ?? [];
    const header = line.split(delimiter);
    if (!header.some(isJobId) || !header.every((field) => /^\w*$/.test(field))) continue;
    return /^[,;\t|]$/.test(delimiter)
      ? undefined
      : { ...base, header, text: { delimiter, skip: index + 1, quotedHeader: false } };
  }
  const { columns } = options;
  const areFields = columns?.some(isJobId) && /^[^\0]+$/.test(text);
  const input = columns && areFields && headless(path, columns, await firstLines(db, path, HEADER_LINES));
  if (input) return input;
  if (named && (areFields || !columns) && PADDED_RECORD.test(lines[0] ?? ''))
    throw new Error(
      `${path} is in sacct's fixed width, without the header whose dashes show where the fields lie. ` +
        `Export it without -n, or with: ${exportCommand(columns)}`,
    );
  return undefined;
}

/** `sacct -n`. The delimiter is the longest run of marks that cuts some line into the given columns. */
function headless(path: string, columns: string[], lines: string[]): Input | undefined {
  const runs = new Set(lines.join(' ').match(/[^\w\s"]{1,8}|\t/g));
  const delimiters = [...runs].flatMap((run) => [...run].map((_, index) => run.slice(0, index + 1)));
  const id = columns.findIndex(isJobId);
  for (const delimiter of [...new Set(delimiters)].sort((a, b) => b.length - a.length)) {
    const rows = lines.map((line) => line.split(delimiter)).filter((cells) => shapeOf('JobID').test(cells[id] ?? ''));
    // `sacct -p` closes each line with a delimiter.
    const header = [columns, [...columns, '']].find((each) =>
      rows.some((cells) => cells.length === each.length && (each === columns || cells.at(-1) === '')),
    );
    if (header && !/^[,.:-]$/.test(delimiter))
      return { path, files: [path], header, text: { delimiter, skip: 0, quotedHeader: false } };
  }
  return undefined;
}
