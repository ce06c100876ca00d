import { SIGNALS, type TimeMark } from '../../protocol/chart';
import { columnOf, datum } from '../columns';
import { objectsIn } from '../json';
import { SKIPS } from '../sql/m4';
import { encodingOf, marksIn, PATHS, scaleOf, type Transform, type VegaSpec } from '../vega';

/** Lets the view set the range of every horizontal axis of calendar time, and returns the marks on those axes. */
export function allowZoom(spec: VegaSpec): TimeMark[] {
  const parts = [...objectsIn(spec)];
  // Dragging is taken by an interval selection of the spec's own.
  if (parts.some(({ name }) => /_translate_anchor$/.test(String(name)))) return [];
  const cyclic = parts.flatMap(({ type, units, as }) =>
    type === 'timeunit' && Array.isArray(units) && !units.includes('year') ? (as as string[]) : [],
  );
  return [...marksIn(spec)].flatMap(({ mark }) => {
    const { scale: name, field } = { ...encodingOf(mark, 'xc'), ...encodingOf(mark, 'x') };
    const scale = spec.scales?.find((candidate) => candidate.name === name && candidate.type === 'utc');
    if (!scale || cyclic.includes(field as string)) return [];
    scale.domainRaw = { signal: SIGNALS.zoom };
    mark.clip ??= { signal: `!!${SIGNALS.zoom}` };
    return { mark: mark.name, scale: scale.name };
  });
}

/** Breaks lines and areas over time where samples are missing. */
export function breakAtGaps(spec: VegaSpec): void {
  for (const { mark, from, series, scope } of marksIn(spec)) {
    const x = encodingOf(mark, 'x');
    // Vega-Lite leaves `defined` out when the mark's `invalid` asks for an unbroken line.
    const defined = encodingOf(mark, 'defined');
    if (!PATHS.includes(mark.type) || mark.sort?.field !== 'x' || !defined.signal) continue;
    if (scaleOf(spec, x.scale)?.type !== 'utc' || typeof x.field !== 'string') continue;
    const name = `${mark.name}_with_gaps`;
    (scope.data ??= []).push({ name, source: from.data, transform: gapMarkers(x.field, series, mark.type === 'area') });
    from.data = name;
    defined.signal = `!datum.hpcnb_gap && (${defined.signal})`;
  }
}

/**
 * Adds an undefined row after each gap: a step of over twice the series' median. Events that come at no usual
 * interval have no gaps, so this holds only where at least five steps, and 60% of them, are near the median.
 */
function gapMarkers(field: string, groupby: string[], isStacked: boolean): Transform[] {
  const formula = (as: string, expr: string): Transform => ({ type: 'formula', as: `hpcnb_${as}`, expr });
  const join = (ops: string[], of: string, as: string[], by = groupby): Transform => ({
    type: 'joinaggregate',
    groupby: by,
    ops,
    fields: ops.map(() => of),
    as,
  });
  const time = datum(columnOf(field));
  return [
    // The rows that Vega imputes for a stack have to learn this from the others.
    ...(isStacked ? [join(['max'], SKIPS, [SKIPS], [field])] : []),
    { type: 'window', groupby, sort: { field }, ops: ['lead'], fields: [field], as: ['hpcnb_next'] },
    formula(
      'step',
      `!datum.${SKIPS} && isValid(${time}) && datum.hpcnb_next > ${time} ? datum.hpcnb_next - ${time} : null`,
    ),
    join(['median'], 'hpcnb_step', ['hpcnb_usual']),
    formula('near', 'datum.hpcnb_step ? +(abs(datum.hpcnb_step / datum.hpcnb_usual - 1) <= 0.5) : null'),
    join(['sum', 'mean'], 'hpcnb_near', ['hpcnb_n', 'hpcnb_part']),
    formula(
      'gap',
      'datum.hpcnb_n >= 5 && datum.hpcnb_part >= 0.6 && datum.hpcnb_step > 2 * datum.hpcnb_usual ? [0, 1] : [0]',
    ),
    { type: 'flatten', fields: ['hpcnb_gap'] },
  ];
}
