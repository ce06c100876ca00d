import { sum, sumBy } from 'es-toolkit';
import { SqlError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import { counted } from '../../protocol/counted';
import type { LoadContext, Mapping, Table } from '../format';
import { textBytes } from '../input/lines';
import { withWholeIds } from '../plain/jobs';
import { readCompletionLog } from './completionLog';
import { isVerbatim, readDelimited, type Records } from './delimited';
import { exportCommand } from './fields';
import { readFixedWidth } from './fixedWidth';
import type { SacctInput } from './format';
import { JobRecords } from './jobs';
import { readJson } from './json';
import { createUsage, markRows, type Marks } from './steps';

/** Above this many bytes, keeping every step in memory would cost more than the rest of the load. */
const KEPT_BYTES = 50e6;

const READERS = { 'fixed width': readFixedWidth, json: readJson, 'completion log': readCompletionLog };

interface Export {
  records: JobRecords;
  marks: Marks;
  notes: string[];
  /** A relation with at least the jobs among its rows. */
  jobs: string;
}

/** Reads each export twice: once for what its steps used, and once for its jobs. */
export async function loadSacct(db: Runner, inputs: SacctInput[], context: LoadContext): Promise<Mapping> {
  const isSmall = sum(await Promise.all(inputs.flatMap(({ files }) => files).map(textBytes))) < KEPT_BYTES;
  const exports: Export[] = [];
  for (const input of inputs) exports.push(await openExport(db, input, isSmall, context));

  const usage = context.relation();
  const strays = await createUsage(
    db,
    exports.map(({ marks }) => marks.table),
    usage,
  );
  const sources = [];
  for (const { records, marks, notes, jobs } of exports) {
    const source = await records.source(db, jobs, usage);
    sources.push({ ...source, table: { ...source.table, rows: marks.rows }, notes });
  }
  return {
    sources,
    tables: sources,
    views: {
      sacct: sources
        .map(({ table }) => `SELECT COLUMNS(lambda name: name <> 'hpcnb_broken') FROM ${table.relation}`)
        .join('\nUNION ALL BY NAME\n'),
    },
    spent: [usage],
    notes: findings(exports, strays),
  };
}

async function openExport(db: Runner, input: SacctInput, isSmall: boolean, context: LoadContext): Promise<Export> {
  const { path, shape, text } = input;
  db.announce(`Reading ${path}`);
  if (shape) return openRecords(db, input, await READERS[shape](db, input), isSmall || shape === 'json', context);
  if (text && (await isVerbatim(db, input, text)))
    return openRecords(db, input, await readDelimited(db, input, text), isSmall, context);
  return mark(db, await withWholeIds(db, await context.open(input)), false, 'false', context);
}

async function openRecords(
  db: Runner,
  input: SacctInput,
  records: Records,
  keep: boolean,
  context: LoadContext,
): Promise<Export> {
  const relation = context.relation();
  await db.define(`CREATE ${keep ? 'TABLE' : 'VIEW'} ${relation} AS\n${records.query}`).catch((error: unknown) => {
    // DuckDB would name the scratch copy.
    if (!(error instanceof SqlError)) throw error;
    throw new Error(`${input.path} cannot be read. ${error.message.replace(/ in file ".*?"/, '').split('\n')[0]}`, {
      cause: error,
    });
  });
  const columns = (await db.columns(`FROM ${relation}`)).filter(({ name }) => name !== 'hpcnb_broken');
  const table = { input, relation, types: new Map(columns.map(({ name, type }) => [name, type])) };
  const opened = await mark(db, table, true, records.mend ? 'hpcnb_broken' : 'false', context);
  if (!records.mend || opened.marks.broken === 0)
    return { ...opened, notes: records.notes ?? [], jobs: keep || !records.jobs ? relation : `(${records.jobs})` };
  await db.run(`DROP ${keep ? 'TABLE' : 'VIEW'} ${relation}; DROP TABLE ${opened.marks.table}`);
  return openRecords(db, input, await records.mend(), keep, context);
}

async function mark(
  db: Runner,
  table: Table,
  verbatim: boolean,
  broken: string,
  context: LoadContext,
): Promise<Export> {
  const records = await JobRecords.read(db, table, verbatim, broken);
  return { records, marks: await markRows(db, records, broken, context.relation()), notes: [], jobs: table.relation };
}

function findings(exports: Export[], strays: number): string[] {
  const total = (key: 'rows' | 'steps' | 'runaways' | 'cutArrays', among = exports): number =>
    sumBy(among, ({ marks }) => marks[key]);
  const stepless = exports.filter(({ marks, records }) => marks.steps === 0 && records.cell('TotalCPU UserCPU MaxRSS'));
  const found: [count: number, noun: string, text: string][] = [
    [total('steps'), 'job step', 'can be found in the table sacct; steps are not jobs.'],
    [strays, 'step', 'had no job in these files, and counted toward none.'],
    [
      total('rows', stepless),
      'job',
      'came with no steps, as from sacct -X, so use that is zero or blank is taken as unknown.',
    ],
    [
      total('runaways'),
      'job',
      'showed as running over a day past the time limit. Such runaway records hold their nodes only until the limit.',
    ],
    [total('cutArrays'), 'list', `of an array's tasks came cut short. Export them whole with: ${exportCommand()}`],
  ];
  return found.filter(([count]) => count > 0).map(([count, noun, text]) => `${counted(count, noun)} ${text}`);
}
