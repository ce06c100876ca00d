import { timeUnits, type TimeUnit } from 'vega';
import { literal } from '../../engine/sql';
import { columnOf } from '../columns';
import { isObject } from '../json';
import { aggregate, keysOf, measuresOf, tally, wantsTally } from '../sql/aggregate';
import { binOf, chooseBins } from '../sql/bin';
import { density, quantiles } from '../sql/distribution';
import { Expressions } from '../sql/expression';
import { column, filtered, joined, unnested, Untranslatable, withColumns } from '../sql/relation';
import type { Relation, Value } from '../sql/relation';
import { timeUnitOf } from '../sql/timeUnit';
import { window } from '../sql/window';
import type { Workspace } from '../sql/workspace';
import type { Signal, Transform } from '../vega';

type Extent = [number, number];

/** Does one Vega transform in DuckDB, or throws Untranslatable. A signal that it would set joins `signals`. */
export async function translate(
  work: Workspace,
  rows: Relation,
  transform: Transform,
  signals: Signal[],
): Promise<Relation> {
  const { type, expr, as, signal, ...parameters } = transform;
  if (
    Object.entries(parameters).some(([key, value]) => key !== 'extent' && JSON.stringify([value]).includes('"signal"'))
  ) {
    throw new Untranslatable(`a parameter in ${type}`);
  }
  const field = (): Value => column(rows, columnOf(transform.field as string), 'number');
  const withBounds = (bounds: Value[]): Relation =>
    withColumns(
      rows,
      (as as string[]).map((name, i) => [name, bounds[i] as Value]),
    );
  const publish = (value: unknown): unknown => signal && signals.push({ name: signal as string, value });

  switch (type) {
    case 'filter':
      return filtered(rows, new Expressions(rows, signals).condition(expr as string));
    case 'formula':
      return withColumns(rows, [[as as string, new Expressions(rows, signals).value(expr as string)]]);
    case 'extent': {
      const extent = await work.extent(rows, field());
      publish(extent ?? [0, 0]);
      return withColumns(rows, [[columnOf(transform.field as string), { ...field(), extent }]]);
    }
    case 'bin': {
      const bins = chooseBins(transform, knownExtent(transform.extent, signals));
      const result = withBounds(binOf(field(), bins));
      publish(bins);
      return result;
    }
    case 'timeunit': {
      const { units = [], step = 1 } = transform as { units?: TimeUnit[]; step?: number };
      return withBounds(timeUnitOf(field(), timeUnits(units), step));
    }
    case 'fold': {
      const [names, [key, value]] = [(transform.fields as string[]).map(columnOf), as as [string, string]];
      const keys = names.map((name): Value => ({ kind: 'text', sql: literal(name) }));
      return unnested(rows, { [key]: keys, [value]: names.map((name) => column(rows, name)) });
    }
    case 'aggregate':
      return aggregate(work, rows, keysOf(transform), measuresOf(transform));
    case 'joinaggregate': {
      const [keys, measures] = [keysOf(transform), measuresOf(transform)];
      const all = wantsTally(measures) ? await tally(work, rows) : rows;
      return joined(all, await aggregate(work, all, keys, measures), keys);
    }
    case 'window':
      return window(work, rows, transform);
    case 'quantile':
      return quantiles(work, rows, transform);
    case 'kde':
      return density(work, rows, transform);
  }
  throw new Untranslatable(type === 'stack' || type === 'impute' ? '' : `the transform ${type}`);
}

function knownExtent(extent: unknown, signals: Signal[]): Extent {
  const value = isObject(extent) ? signals.find(({ name }) => name === extent.signal)?.value : extent;
  if (Array.isArray(value) && value.length === 2 && value.every(Number.isFinite)) return value as Extent;
  throw new Untranslatable('bins whose extent is not two finite numbers');
}
