import { splitStatements } from '../../../engine/statements';
import { sqlOfData } from '../../flow/partEffects';
import { isMap } from '../../steps/readers';
import type { Known } from '../known';
import type { KnownColumn } from '../types';
import type { Spot } from '../yamlCursor';

/** The fields at a spot: the columns of the nearest `data` above it, and those that transforms add on the way. */
export function fieldsAt({ document, path }: Spot, known: Known): KnownColumn[] {
  let fields: KnownColumn[] = [];
  let view = valueOf(document);
  for (const key of [...path, '']) {
    if (isMap(view)) {
      if (view.data) fields = columnsOf(view.data, known);
      fields = [...namesGiven(view.transform).map((name) => ({ name })), ...fields];
    }
    view = (view as Record<string | number, unknown> | null | undefined)?.[key];
  }
  return fields;
}

function valueOf(document: Spot['document']): unknown {
  try {
    return document.toJS();
  } catch {
    // An alias whose anchor is not there yet.
    return undefined;
  }
}

function columnsOf(data: unknown, known: Known): KnownColumn[] {
  const [row] = isMap(data) && Array.isArray(data.values) ? (data.values as unknown[]) : [];
  if (isMap(row)) return Object.keys(row).map((name) => ({ name }));
  const statements = splitStatements(sqlOfData(data) ?? '').slice(0, 1);
  return known.scopeIn(statements, statements[0]?.start ?? 0).results;
}

function namesGiven(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(namesGiven);
  if (!isMap(value)) return [];
  const own = [value.as].flat().filter((name) => typeof name === 'string');
  return [...own, ...Object.values(value).flatMap(namesGiven)];
}
