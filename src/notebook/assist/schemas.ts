import { isNumeric } from '../../engine/sql';
import { formats } from '../../traces/formats';
import type { TraceSchema } from '../../traces/schema/types';
import { MODEL } from './model';
import { named, uniqueByName } from './sql/words';
import type { KnownColumn, KnownTable } from './types';

const BUILT_IN = formats.flatMap(({ schema }) => schema ?? []);

/** The tables and views of schemas, under their own names. */
export function ownTables(schemas: readonly TraceSchema[]): KnownTable[] {
  return schemas.flatMap(({ name: format, tables, views = [] }) =>
    [...tables, ...views.map((view) => ({ ...view, columns: [] }))].map(({ name, meaning, columns }) => ({
      name,
      meaning: meaning ? `${format}: ${meaning}` : format,
      columns,
      certain: false,
    })),
  );
}

/** The columns that `job_summary` has for some metrics. */
export function statisticsOf(metrics: KnownColumn[]): KnownColumn[] {
  return metrics.flatMap(({ name, type, unit, meaning = name }) => [
    { name: `${name}_mean`, type: 'DOUBLE', unit, meaning: `The mean over the job's samples of: ${meaning}` },
    { name: `${name}_max`, type, unit, meaning: `The highest of the job's samples of: ${meaning}` },
  ]);
}

/**
 * What a `load` step will make, judged by its text alone, since no file is opened for it. A path that names a
 * built-in format, or one of its tables, brings in that format's metrics. The other formats' tables are guesses.
 */
export function expectedTables(step: string): KnownTable[] {
  const words = new Set(step.toLowerCase().split(/[^a-z\d_]+/));
  const likely = BUILT_IN.filter(({ name, tables }) =>
    [name.split(' ')[0] ?? '', ...tables.flatMap((table) => (table.name.includes('_') ? table.name : []))].some(
      (word) => words.has(word.toLowerCase()),
    ),
  );
  const metrics = likely.flatMap(({ tables, model }) => {
    const { from = '', node, timestamp, others } = model?.samples ?? {};
    const columns = named(tables, from)?.columns ?? [];
    return columns.filter(({ name }) => others?.includes(name) ?? (name !== node && name !== timestamp));
  });
  const measures = metrics.filter((metric) => isNumeric(metric) && metric.name !== 'id');
  const added: Record<string, KnownColumn[]> = {
    samples: metrics,
    job_samples: metrics,
    job_summary: statisticsOf(measures),
  };
  const withMetrics = (table: KnownTable): KnownTable => ({
    ...table,
    columns: uniqueByName([...table.columns, ...(added[table.name] ?? [])]),
  });
  const others = likely.length > 0 ? [] : ownTables(BUILT_IN).map((table) => ({ ...table, guessed: true }));
  return [...MODEL.map(withMetrics), ...ownTables(likely), ...others];
}
