import { identifier } from '../../engine/sql';
import { splitStatements } from '../../engine/statements';
import type { Cell } from '../file/cells';
import { neededTables, needLines } from '../steps/needs';
import type { Part, Step } from '../file/parts';
import { effectsOf } from '../sql/effects';
import { mergeReads, noReads, readsOf, type Reads } from '../sql/reads';
import { assertionsOf } from '../steps/assert';
import { isMap } from '../steps/readers';
import { OWN_MACROS, type Effects } from './effects';

/** A part of a cell, as far as its text alone tells. */
export interface Analysed extends Effects {
  part: Part;
  /** What it says, for its key. */
  source: unknown;
}

export function analyse(part: Part, { text }: Cell): Analysed {
  switch (part.kind) {
    case 'needs':
      return { part, source: needLines(text), reads: noReads({ tables: neededTables(text) }), writes: [] };
    case 'statement':
      return { part, source: part.statement.text, ...effectsOf(part.statement.tokens) };
    case 'checkpoint': {
      const table = part.table.toLowerCase();
      return { part, source: part, reads: noReads({ tables: [table] }), writes: [{ resource: `table:${table}` }] };
    }
    case 'chart':
      // The model gives a chart its units.
      return { part, source: text, reads: readsOfAll(chartQueries(part.spec), 'model'), writes: [] };
    case 'step':
      return { part, source: [part.name, part.value], ...stepEffects(part) };
  }
}

function stepEffects({ name, value }: Step): Effects {
  const parameters = Array.from(JSON.stringify(value).matchAll(/\$\{?(\w+)/g), ([, each]) => `parameter:${each}`);
  const model = (resource: string): { resource: string; form: string } => ({ resource, form: 'model' });
  switch (name) {
    case 'params': {
      const resources = Object.keys(isMap(value) ? value : {}).flatMap((key) => [
        `parameter:${key}`,
        `variable:${key.toLowerCase()}`,
      ]);
      return { reads: noReads(), writes: resources.map((resource) => ({ resource, form: 'variable' })) };
    }
    case 'load':
      return { reads: noReads({ mentions: [...parameters, ...OWN_MACROS] }), writes: [model('model'), model('join')] };
    case 'join':
      return { reads: noReads({ mentions: [...parameters, 'model'] }), writes: [model('join')] };
    case 'assert':
      return { reads: readsOfAll(orNone(() => assertionsOf(value)).map(({ query }) => query)), writes: [] };
    default: {
      const volatile = name !== 'explore' && name !== 'export';
      return { reads: noReads({ mentions: [...parameters, 'model', 'join'], volatile }), writes: [] };
    }
  }
}

/** A mistake in a step is reported when it runs. */
export function orNone<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** The query behind a chart's `data`, if that reads from the notebook. */
export function sqlOfData(data: unknown): string | undefined {
  if (!isMap(data)) return undefined;
  if (typeof data.table === 'string') return `FROM ${data.table.split('.').map(identifier).join('.')}`;
  return typeof data.query === 'string' ? data.query : undefined;
}

/** The queries of every `data` in a spec. */
function chartQueries(spec: unknown): string[] {
  if (typeof spec !== 'object' || spec === null) return [];
  const own = isMap(spec) && sqlOfData(spec.data);
  return [...(own ? [own] : []), ...Object.values(spec).flatMap(chartQueries)];
}

function readsOfAll(queries: string[], ...mentions: string[]): Reads {
  const each = queries.flatMap(splitStatements).map(({ tokens }) => readsOf(tokens));
  return mergeReads([noReads({ mentions }), ...each]);
}
