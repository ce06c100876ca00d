import type { Column } from '../../engine/runner';
import { identifier, isNumeric } from '../../engine/sql';
import type { ColumnSchema } from '../schema';

/** Names that can only mean the whole node. CPU or GPU power lies inside it, so it is never taken instead. */
const NODE_POWER =
  /^(node[ _]?|system[ _]?)?(power([ _]?(usage|consumption|draw))?([ _(]*(k?w|(milli|kilo)?watts)\)?)?|watts)$/i;

/** SQL for a sample's node power in watts: the metric that was asked for, has the role, or is plainly named so. */
export function nodePower(
  columns: Column[],
  schema: readonly ColumnSchema[],
  asked: string | undefined,
): string | undefined {
  const metrics = columns.filter(isNumeric).map(({ name }) => name);
  const named = metrics.filter((name) => NODE_POWER.test(name));
  const metric =
    asked === undefined
      ? (schema.find(({ role }) => role === 'power')?.name ?? (named.length === 1 ? named[0] : undefined))
      : metrics.find((name) => name.toLowerCase() === asked.toLowerCase());
  if (asked !== undefined && !metric) {
    throw new Error(`The option power names ${asked}, but the metrics are: ${metrics.join(', ') || 'none'}.`);
  }
  if (!metric) return undefined;
  const scale = /milliwatts/i.test(metric) ? ' / 1000' : /(kw|kilowatts)\)?$/i.test(metric) ? ' * 1000' : '';
  return `${identifier(metric)}::DOUBLE${scale}`;
}
