import { ExploreOptionError } from '../../analysis/explorer/view';
import { PlacedError } from '../../engine/errors';
import type { Runner } from '../../engine/runner';
import type { Output } from '../../protocol/outputs';
import type { Explorers } from '../explorers';
import type { Cell } from '../file/cells';
import type { Parameters } from '../parameters';
import type { Workspace } from '../workspace';
import { parseYaml } from '../yaml';
import { exportNote, loadNotes } from './messages';
import { exploreOptions, exportOptions, isMap, joinOptions, loadOptions, OptionError, type Settings } from './options';

export interface StepContext {
  db: Runner;
  parameters: Parameters;
  workspace: Workspace;
  explorers: Explorers;
  settings: Settings | undefined;
  show(output: Output): void;
  showQuery(sql: string): Promise<void>;
}

const STEPS: Record<string, (context: StepContext, value: unknown) => Promise<void>> = {
  params: ({ db, parameters }, value) => parameters.declare(db, value),

  async load(context, value) {
    const options = loadOptions(value, context.settings?.load);
    const trace = await context.workspace.load(context.db, options, joinOptions(null, context.settings?.join));
    await context.explorers.forgetReplaced();
    for (const note of loadNotes(options, trace)) context.show(note);
    await context.showQuery(
      'SELECT parse_filename(path) AS file, holds, format, "rows", "columns", files, format_bytes(bytes) AS size FROM sources',
    );
  },

  async join(context, value) {
    await context.workspace.join(context.db, joinOptions(value, context.settings?.join));
    await context.showQuery('FROM join_report');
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

/** Runs the steps of a cell in the order written. */
export async function runSteps(context: StepContext, text: string): Promise<void> {
  const yaml = parseYaml(text);
  if (yaml.value === null) return;
  try {
    const steps = Object.entries(isMap(yaml.value) ? yaml.value : { [text.trim()]: null }).map(([name, value]) => {
      const step = Object.hasOwn(STEPS, name) && STEPS[name];
      if (step) return { name, step, value };
      throw new OptionError(
        [name],
        `There is no step "${name}". The steps are: ${Object.keys(STEPS).join(', ')}. A step's options go under it, indented.`,
      );
    });
    for (const { name, step, value } of steps) {
      await step(context, name === 'params' ? value : context.parameters.substitute(value, [name]));
    }
  } catch (error) {
    if (error instanceof OptionError) throw new PlacedError(error.message, yaml.place(error.path));
    // Such a place is in SQL that the step wrote, not in the cell.
    throw error instanceof PlacedError ? new Error(error.message, { cause: error }) : error;
  }
}

/** The names in the `params` steps of some cells. A cell that does not parse says so when it runs. */
export function declaredParameters(cells: Cell[]): string[] {
  return cells.flatMap(({ kind, text }) => {
    try {
      const value = kind === 'yaml step' && parseYaml(text).value;
      return isMap(value) && isMap(value.params) ? Object.keys(value.params) : [];
    } catch {
      return [];
    }
  });
}
