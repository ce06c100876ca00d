import type { Runner } from '../../../engine/runner';
import type { Parameters } from '../../steps/parameters';
import { exploreOptions, exportOptions, joinOptions, loadOptions } from '../../steps/options';
import { isMap, OptionError } from '../../steps/readers';
import { refuseUnknownStep } from '../../steps/steps';
import { parseYaml } from '../../file/yaml';
import type { Problem } from '../types';
import { stepsIn, type Entry } from './read';

const READ: Record<string, (value: unknown) => unknown> = {
  load: loadOptions,
  join: joinOptions,
  explore: exploreOptions,
  export: exportOptions,
};

/** Reads each step's options as a run would, and does none of its work. Parameters are declared in `db`. */
export async function checkSteps(db: Runner, text: string, parameters: Parameters): Promise<Problem[]> {
  const yaml = parseYaml(text);
  const written = stepsIn(text);
  const whole = { start: 0, end: text.length };
  if (yaml.value === null) return [];
  if (!isMap(yaml.value)) return [{ ...whole, message: 'A step is a name and a colon, as in "load: jobs.txt".' }];
  const problems: Problem[] = [];
  for (const [name, value] of Object.entries(yaml.value)) {
    try {
      refuseUnknownStep(name);
      if (name === 'params') await parameters.declare(db, value);
      else READ[name]?.(parameters.substitute(value, [name]));
    } catch (error) {
      if (!(error instanceof OptionError)) throw error;
      const [key, value] = [entryAt(written, error.path)?.span, yaml.place(error.path)];
      const blamesKey = /^There is no (step|option)/.test(error.message) || !value || value.start === value.end;
      problems.push({ ...((blamesKey ? key : undefined) ?? value ?? whole), message: error.message });
    }
  }
  return problems;
}

function entryAt(entries: Entry[], [key, ...rest]: (string | number)[]): Entry | undefined {
  const entry = entries.find(({ name }) => name === key);
  return rest.length > 0 ? entryAt(entry?.entries ?? [], rest) : entry;
}
