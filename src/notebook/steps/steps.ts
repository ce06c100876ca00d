import { basename } from 'node:path';
import { ExploreOptionError } from '../../analysis/explorer/view';
import { PlacedError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import type { Output } from '../../protocol/outputs';
import type { Explorers } from '../workspace/explorers';
import type { Parameters } from './parameters';
import type { Step } from '../file/parts';
import type { Workspace } from '../workspace/workspace';
import type { Cell } from '../file/cells';
import { parseYaml, type Yaml } from '../file/yaml';
import { checkAssertions } from './assert';
import { exportNote, loadNotes } from './messages';
import { exploreOptions, exportOptions, joinOptions, loadOptions, type Settings } from './options';
import { isMap, OptionError } from './readers';

export interface StepContext {
  db: Runner;
  parameters: Parameters;
  workspace: Workspace;
  explorers: Explorers;
  settings: Settings | undefined;
  show(output: Output): void;
  showQuery(sql: string): Promise<void>;
}

/** Steps whose options take no `$name`. An assertion is SQL, which reads parameters as values. */
const AS_WRITTEN = ['params', 'checkpoint', 'assert'];

export const STEPS: Record<string, (context: StepContext, value: unknown) => Promise<void>> = {
  params: ({ db, parameters }, value) => parameters.declare(db, value),

  async load(context, value) {
    const options = loadOptions(value, context.settings?.load);
    const trace = await context.workspace.load(context.db, options, joinOptions(null, context.settings?.join));
    await context.explorers.forgetReplaced();
    for (const note of loadNotes(options, trace)) context.show(note);
    // Files of the same name are told apart by their folders.
    const paths = new Set(trace.inputs.map(({ input }) => input.path));
    const levels = new Set([...paths].map((path) => basename(path))).size < paths.size ? 2 : 1;
    await context.showQuery(`SELECT array_to_string(parse_path(path)[-${levels}:], '/') AS file, holds, format,
      "rows", "columns", files, format_bytes(bytes) AS size FROM sources`);
  },

  async join(context, value) {
    await context.workspace.join(context.db, joinOptions(value, context.settings?.join));
    await context.showQuery('FROM join_report');
  },

  // One that names tables is a part of its own kind.
  checkpoint() {
    throw new OptionError(['checkpoint'], 'checkpoint needs the names of tables, as in "checkpoint: job_summary".');
  },

  async assert(context, value) {
    context.show(await checkAssertions(context.db, value, context.workspace.folder));
  },

  async explore(context, value) {
    const output = await context.explorers.open(context.db, exploreOptions(value)).catch((error: unknown) => {
      throw error instanceof ExploreOptionError ? new OptionError(['explore', error.option], error.message) : error;
    });
    context.show(output);
  },

  async export(context, value) {
    const { db, workspace, settings } = context;
    const options = exportOptions(value, settings?.export);
    if (!options.format) return context.show(exportNote(await workspace.export(db, options)));
    for (const text of await workspace.exportAs(db, options.format, options.to)) context.show({ kind: 'note', text });
  },
};

/** Each parameter is a step, so a cell can have many. */
const parsed = new WeakMap<Cell, Yaml>();

export function refuseUnknownStep(name: string): void {
  if (!Object.hasOwn(STEPS, name))
    throw new OptionError(
      [name],
      `There is no step "${name}". The steps are: ${Object.keys(STEPS).join(', ')}. A step's options go under it, indented.`,
    );
}

/** Runs one step of a cell. A cell that names an unknown step runs none. */
export async function runStep(context: StepContext, cell: Cell, { name, value }: Step): Promise<void> {
  const yaml = parsed.get(cell) ?? parseYaml(cell.text);
  parsed.set(cell, yaml);
  try {
    for (const each of isMap(yaml.value) ? Object.keys(yaml.value) : [name]) refuseUnknownStep(each);
    await STEPS[name]?.(context, AS_WRITTEN.includes(name) ? value : context.parameters.substitute(value, [name]));
  } catch (error) {
    if (error instanceof OptionError) throw new PlacedError(error.message, yaml.place(error.path));
    // Such a place is in SQL that the step wrote, not in the cell.
    throw error instanceof PlacedError ? new Error(error.message, { cause: error }) : error;
  }
}
