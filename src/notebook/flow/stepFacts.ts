import type { Parameters, Value } from '../steps/parameters';
import type { Part } from '../file/parts';
import { exportOptions, type Settings } from '../steps/options';
import { isMap } from '../steps/readers';
import { orNone } from './partEffects';

/** What a step says once it has the parameters and the command line's settings. */
export interface StepFacts {
  /** For its key. */
  source?: unknown;
  parameter?: [name: string, value: Value] | undefined;
  /** The texts among the options of `load`, any of which may be a path. */
  given: string[];
  outputs?: string[];
}

export function stepFacts(part: Part, parameters: Parameters, settings: Settings | undefined): StepFacts {
  if (part.kind !== 'step') return { given: [] };
  const { name, value } = part;
  if (name === 'params') {
    const [key = '', given] = Object.entries(isMap(value) ? value : {})[0] ?? [];
    const [set] = orNone(() => [parameters.set(key, given)]);
    return { source: set?.sql, parameter: set && [key, set.value], given: [] };
  }
  const [options] = orNone(() => [parameters.substitute(value, [])]);
  const { load = {}, join = {}, export: exporting = {} } = settings ?? {};
  if (name === 'load') return { source: [options, load, join], given: textsIn([options, load]) };
  if (name !== 'export') return { source: name === 'join' && join, given: [] };
  return { source: exporting, given: [], outputs: orNone(() => [exportOptions(options, exporting).to]) };
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'object' && value !== null) return Object.values(value).flatMap(textsIn);
  return typeof value === 'string' || typeof value === 'number' ? [String(value)] : [];
}
