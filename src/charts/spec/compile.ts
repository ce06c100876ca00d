import { logger, parse, Warn, type Spec } from 'vega';
import { compile, type TopLevelSpec } from 'vega-lite';
import { SIGNALS } from '../../protocol/chart';
import { columnOf, datum } from '../columns';
import { type Json } from '../json';
import { keepMissing } from './missing';
import { OPEN_STEP, OPEN_WIDTH, STYLE, TICK_FORMATS } from './style';
import { useUtc } from './utc';
import { groupsIn, scaleOf, signalsWithWidth, type Transform, type VegaSpec } from '../vega';

/** The warnings by which Vega-Lite says that it leaves out something the spec asked for. */
const IGNORED = /^(invalid|ignoring an invalid)|is not a valid|does not contain any data field/i;

/** Compiles Vega-Lite to Vega, in the product's style and in UTC. */
export function compileToVega(lite: Json): VegaSpec {
  const refuseIgnored = logger(Warn, undefined, (_method, _level, [message]) => {
    if (IGNORED.test(String(message))) throw new Error(String(message));
  });
  try {
    const compiled = compile(lite as unknown as TopLevelSpec, { config: STYLE, logger: refuseIgnored });
    // Some parts of the result are shared or computed, until they are written out.
    const spec = JSON.parse(JSON.stringify(compiled.spec)) as VegaSpec;
    spec.signals = [...Object.values(SIGNALS).map((name) => ({ name })), ...(spec.signals ?? [])];
    useUtc(spec);
    keepMissing(spec);
    labelTimeAxes(spec);
    spec.data ??= [];
    for (const dataset of spec.data) dataset.transform &&= dataset.transform.flatMap(withoutUnknownDensity);
    parse(spec as Spec, undefined, { ast: true });
    return spec;
  } catch (error) {
    throw new Error(`The chart is not valid Vega-Lite: ${(error as Error).message}`, { cause: error });
  }
}

/** Labels each tick by its smallest unit, as logs write it. Vega would say "Sat 02" and "03 PM". */
function labelTimeAxes(spec: VegaSpec): void {
  for (const axis of [...groupsIn(spec)].flatMap((group) => group.axes ?? [])) {
    if (scaleOf(spec, axis.scale)?.type !== 'utc') continue;
    axis.format ??= TICK_FORMATS;
    // At a tick per 40 pixels every other label is hidden, which can be all those with a date.
    if (axis.tickCount?.signal) axis.tickCount.signal = axis.tickCount.signal.replace(/\/40\)$/, '/80)');
  }
}

/** Vega's density would count a missing value as 0. */
function withoutUnknownDensity(transform: Transform): Transform[] {
  if (transform.type !== 'kde') return [transform];
  return [{ type: 'filter', expr: `isValid(${datum(columnOf(transform.field as string))})` }, transform];
}

/** The signals that hold a width which the user left open. */
export function openWidths(spec: VegaSpec): Record<string, number> {
  const open = signalsWithWidth(spec).filter(
    ({ name, value }) => /(width|x_step)$/i.test(name) && (value === OPEN_WIDTH || value === OPEN_STEP),
  );
  return Object.fromEntries(open.map(({ name, value }) => [name, value as number]));
}
