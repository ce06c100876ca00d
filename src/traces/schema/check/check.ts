import { uniq } from 'es-toolkit';
import { stat } from 'node:fs/promises';
import { basename } from 'node:path';
import type { Runner } from '../../../engine/runner';
import type { CheckReport } from '../../../protocol/check';
import { firstOf } from '../../../protocol/counted';
import type { TraceFormat } from '../../format';
import { formats } from '../../formats';
import { recogniseInputs, type Recognised } from '../../input/open';
import { loadTrace, type LoadRequest, type Trace } from '../../load';
import { publicName } from '../../model/names';
import { tableFor } from '../match';
import type { TableSchema, TraceSchema } from '../types';
import { checkKey, checkOrphans } from './keys';
import { MODEL_RULES } from './model';
import { loadedRows, readRows, type Rows } from './rows';
import { checkCells, type Rule } from './rules';

/** Checks files against the schemas of their formats, then that they load. It replaces the model in `db`. */
export async function checkTrace(db: Runner, given: LoadRequest): Promise<CheckReport> {
  const check = new Check(db);
  // Repeats are among what a check is to find.
  const request: LoadRequest = { ...given, paths: [], repeats: 'keep' };
  for (const each of given.paths) {
    // A table with no header and no rows, which `load` would refuse.
    const info = await stat(each.path).catch(() => undefined);
    if (info?.isFile() && info.size === 0) check.report.notes.push(`${each.path} is empty.`);
    else request.paths.push(each);
  }
  if (request.paths.length === 0) return check.report;

  const own = request.format;
  const { inputs, left } = await recogniseInputs(db, request.paths, own ? [own, ...formats] : formats);
  const used = uniq(inputs.map(({ format }) => format));
  const inputsOf = (format: TraceFormat): Recognised[] => inputs.filter((each) => each.format === format);
  if (own && !used.includes(own))
    throw new Error(`None of these files has the columns of a table of ${own.name}: ${names(inputs)}.`);

  for (const format of used) await check.files(format, inputsOf(format));
  const trace = await check.load(request);
  for (const format of used) {
    if (trace && inputsOf(format).some((each) => !tableOf(each))) await check.views(format);
    if (format.schema) await check.relationships(format.schema);
  }
  const bare = inputs.filter(({ format }) => !format.schema);
  if (trace && bare.length > 0) await check.model(trace, bare);
  if (left.length > 0)
    check.report.notes.push(
      `Not read: ${firstOf(
        left.map((path) => basename(path)),
        MOST_NAMED,
      )}.`,
    );
  return check.report;
}

/** The table that an input is, unless only its format can read it. */
export function tableOf({ input, format }: Recognised): TableSchema | undefined {
  const isPlain = !!format.recognises && (!!input.text || input.parquetOptions !== undefined);
  return isPlain && format.schema ? tableFor(format.schema, input.header, input.path) : undefined;
}

class Check {
  readonly report: CheckReport = { tables: [], findings: [], notes: [] };
  private readonly read = new Map<TableSchema | undefined, Rows>();

  constructor(private readonly db: Runner) {}

  async files(format: TraceFormat, inputs: Recognised[]): Promise<void> {
    const tables = inputs.map(tableOf);
    for (const table of format.schema?.tables ?? []) {
      const own = inputs.filter((_, index) => tables[index] === table);
      if (own.length > 0) await this.table(format.name, await readRows(this.db, table, own));
    }
  }

  /** Loading would stop at the first unreadable cell, which is then already counted. */
  async load(request: LoadRequest): Promise<Trace | undefined> {
    const { findings, notes } = this.report;
    if (findings.some(({ kind }) => kind === 'type' || kind === 'unreadable')) {
      notes.push('These files do not load as they are, so their mapping onto the common model was not tried.');
      return undefined;
    }
    try {
      const trace = await loadTrace(this.db, request);
      this.db.database.onDemand.replace(trace.onDemand);
      notes.push(...trace.notes);
      return trace;
    } catch (error) {
      this.db.task.signal.throwIfAborted();
      findings.push({ kind: 'unreadable', table: 'load', message: (error as Error).message });
      return undefined;
    }
  }

  /** Tables that their format has unpacked or computed. */
  async views({ name, schema }: TraceFormat): Promise<void> {
    const views = await this.db.rows<{ name: string }>(
      "SELECT view_name AS name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal",
    );
    for (const table of schema?.tables ?? []) {
      const view = views.find((each) => each.name === publicName(table.name));
      if (view && !this.read.has(table)) await this.table(name, await loadedRows(this.db, table, view.name));
    }
  }

  async relationships({ tables, relationships = [] }: TraceSchema): Promise<void> {
    for (const { from, columns, to, keys } of relationships) {
      const [many, one] = [from, to].map((name) => this.read.get(tables.find((table) => table.name === name)));
      if (!many) continue;
      if (one?.failures.length === 0) {
        this.db.announce(`Checking ${from} against ${to}`);
        this.report.findings.push(...(await checkOrphans(this.db, many, columns, one, keys ?? one.schema.key ?? [])));
      } else {
        const cause = one ? 'cannot all be read' : 'is not among the files';
        this.report.notes.push(`Orphans in ${from} were not sought, since ${to} ${cause}.`);
      }
    }
  }

  async model({ sides }: Trace, inputs: Recognised[]): Promise<void> {
    const format = uniq(inputs.map(({ format }) => format.name)).join(', ');
    this.report.notes.push(
      `No schema describes ${names(inputs)} (${format}), so the rules are those of the common model: ` +
        'every cell can be read, no job ends before it starts, no count is negative, and no node has two samples at one time.',
    );
    for (const { table, rules } of MODEL_RULES.filter(({ table }) => sides.includes(table.name)))
      await this.table('common model', await loadedRows(this.db, table, table.name), rules);
  }

  private async table(format: string, rows: Rows, rules?: Rule[]): Promise<void> {
    const { name } = rows.schema;
    this.db.announce(`Checking ${name}`);
    const { count, findings } = await checkCells(this.db, rows, rules);
    this.read.set(rows.schema, rows);
    this.report.tables.push({ name, format, rows: count });
    this.report.findings.push(...findings, ...(await checkKey(this.db, rows)));
  }
}

const MOST_NAMED = 10;

function names(inputs: Recognised[]): string {
  return firstOf(
    inputs.map(({ input }) => basename(input.path)),
    MOST_NAMED,
  );
}
