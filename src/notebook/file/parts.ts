import { splitStatements, type Statement } from '../../engine/statements';
import type { Output } from '../../protocol/outputs';
import type { Cell } from './cells';
import { needLines } from '../steps/needs';
import { isMap } from '../steps/readers';
import { parseYaml } from './yaml';

export interface Step {
  kind: 'step';
  name: string;
  value: unknown;
}

/** The least of a cell that can run on its own. Each parameter is a step, so that changing one touches no other. */
export type Part =
  | { kind: 'needs' }
  | { kind: 'statement'; statement: Statement }
  | Step
  | { kind: 'checkpoint'; table: string }
  | { kind: 'chart'; spec: unknown };

export function isStep(part: Part, name: string): boolean {
  return part.kind === 'step' && part.name === name;
}

export function partsOf({ kind, text }: Cell): Part[] {
  if (kind === 'markdown') return [];
  const needs: Part[] = needLines(text).length > 0 ? [{ kind: 'needs' }] : [];
  if (kind === 'sql cell')
    return [...needs, ...splitStatements(text).map((statement) => ({ kind: 'statement' as const, statement }))];
  const value = yamlValue(text);
  if (value === null) return needs;
  if (kind !== 'yaml step') return [...needs, { kind: 'chart', spec: value }];
  return [...needs, ...Object.entries(isMap(value) ? value : { [text.trim()]: null }).flatMap(stepParts)];
}

/** Text that does not parse says so when it runs. */
function yamlValue(text: string): unknown {
  try {
    // Through JSON, so that values which are aliases of one another come apart.
    return JSON.parse(JSON.stringify(parseYaml(text).value));
  } catch {
    return text;
  }
}

function stepParts([name, value]: [string, unknown]): Part[] {
  if (name === 'params' && isMap(value))
    return Object.entries(value).map(([key, given]) => ({ kind: 'step', name, value: { [key]: given } }));
  const tables = [isMap(value) && Object.keys(value).length === 1 ? value.tables : value].flat();
  if (name === 'checkpoint' && tables.length > 0 && tables.every((table) => typeof table === 'string'))
    return tables.map((table) => ({ kind: 'checkpoint', table }));
  return [{ kind: 'step', name, value }];
}

/** The names in the `params` steps of some cells. */
export function declaredParameters(cells: Cell[]): string[] {
  return cells
    .filter(({ kind }) => kind === 'yaml step')
    .flatMap(partsOf)
    .flatMap((part) =>
      part.kind === 'step' && part.name === 'params' && isMap(part.value) ? Object.keys(part.value) : [],
    );
}

/** An output that is `restored` has no session behind it. */
export type Show = (output: Output, restored?: boolean) => void;

/** Shows outputs as they come, but for the SQL that a cell's steps ran, which `end` shows as one. */
export function sqlLast(show: Show): { show: Show; end(): void } {
  const texts: string[] = [];
  return {
    show: (output, restored) => (output.kind === 'sql' ? void texts.push(output.text) : show(output, restored)),
    end: () => void (texts.length > 0 && show({ kind: 'sql', text: texts.join('\n\n') })),
  };
}
