import { readdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { isNumeric } from '../../../engine/sql';
import { ROLE_NAMES } from '../../../traces/roles';
import { DEMOS } from '../../workspace/demo';
import { FORMAT_WRITERS } from '../../workspace/formatExports';
import { TYPES } from '../../steps/parameters';
import { PER_PATH } from '../../steps/loadReaders';
import { EXPLORE_OPTIONS, OPTIONS } from '../../steps/options';
import { STEPS } from '../../steps/steps';
import { suggestColumn, suggestTables } from '../about';
import type { Known } from '../known';
import type { Subject, Suggestion, Suggestions } from '../types';
import { fitted, spotAt, typingAt, type Spot } from '../yamlCursor';
import { HELP } from './help';

/** The options that the steps themselves read. A step's short form stands for its first. */
const READERS = new Map<unknown, Record<string, object>>(Object.entries({ ...OPTIONS, explore: EXPLORE_OPTIONS }));

const MOST_FILES = 500;

/** Without a `folder`, no files are listed. */
export async function completeStep(
  text: string,
  offset: number,
  known: Known,
  folder: string | undefined,
): Promise<Suggestions | undefined> {
  const spot = typingAt(text, offset);
  if (!spot) return undefined;
  const items = spot.isKey ? keysAt(spot.path) : await valuesAt(spot, known, folder);
  return { start: spot.start, end: spot.end, items: fitted(items, spot, false) };
}

export function stepSubject(text: string, offset: number, known: Known): Subject | undefined {
  const spot = spotAt(text, offset);
  if (!spot) return undefined;
  const key = spot.isKey ? keysAt(spot.path).find(({ label }) => label === spot.text) : undefined;
  const found = key ?? (spot.text.startsWith('$') ? known.parameter(spot.text.slice(1)) : undefined);
  return found?.about && { ...found, start: spot.start, end: spot.end, about: found.about };
}

function keysAt([step, option, ...deeper]: Spot['path']): Suggestion[] {
  const options = (names: string[], prefix: string): Suggestion[] =>
    names.map((label) => {
      const choices = step === undefined ? [] : choicesOf(step, label);
      const paragraphs = [HELP[prefix + label], choices.length > 0 ? `One of: ${choices.join(', ')}.` : undefined];
      return { label, kind: 'option', source: HELP[prefix + label], about: { paragraphs } };
    });
  if (step === undefined) return options(Object.keys(STEPS), '');
  if (option === undefined) return options(Object.keys(READERS.get(step) ?? {}), `${step}.`);
  if (step === 'params') return options(deeper.length > 0 ? [] : ['type', 'default'], 'params.');
  if (option === 'roles') return options(ROLE_NAMES, 'role ');
  const isPath = step === 'load' && typeof (deeper.at(-1) ?? option) === 'number';
  return isPath ? options(['path', ...Object.keys(PER_PATH)], 'load.') : [];
}

function choicesOf(step: string | number, option: string): readonly string[] {
  if (step === 'export' && option === 'format') return Object.keys(FORMAT_WRITERS);
  return (READERS.get(step)?.[option] as { choices?: readonly string[] } | undefined)?.choices ?? [];
}

async function valuesAt({ path, text }: Spot, known: Known, folder: string | undefined): Promise<Suggestion[]> {
  const [step, ...keys] = path.filter((key) => typeof key === 'string');
  if (step === undefined) return [];
  const option = keys.at(-1) ?? Object.keys(READERS.get(step) ?? {})[0] ?? '';
  const values = (labels: readonly string[]): Suggestion[] => labels.map((label) => ({ label, kind: 'value' }));
  if (step === 'params') return values(keys[1] === 'type' ? Object.keys(TYPES) : []);
  const items = values(choicesOf(step, option));
  if (option === 'timezone') items.push(...values(['UTC', ...Intl.supportedValuesOf('timeZone')]));
  if (option === 'power' || option === 'metric' || keys[0] === 'roles') {
    const columns = known.find('samples')?.columns ?? [];
    items.push(...columns.filter(({ type = '' }) => isNumeric({ type })).map((column) => suggestColumn(column)));
  }
  if (step === 'checkpoint') items.push(...suggestTables([...known.tables.values()].filter(({ guessed }) => !guessed)));
  if (/^(paths?|schema)$/.test(option) && folder) items.push(...(await filesFor(text, folder)));
  if (/^paths?$/.test(option)) items.push(...values([...DEMOS.keys()]));
  return [...items, ...known.suggestParameters().map((item) => ({ ...item, label: `$${item.label}` }))];
}

/** What is in the folder of a path that is half typed. */
async function filesFor(typed: string, folder: string): Promise<Suggestion[]> {
  const within = typed.slice(0, typed.lastIndexOf('/') + 1);
  const entries = await readdir(resolve(folder, within), { withFileTypes: true }).catch(() => []);
  return entries
    .filter(({ name }) => !name.startsWith('.') && !name.endsWith('.hpcnb'))
    .slice(0, MOST_FILES)
    .map((entry) => ({ label: within + entry.name, kind: entry.isDirectory() ? 'folder' : 'file' }));
}
