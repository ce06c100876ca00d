import { bin } from 'vega';
import type { Transform } from '../vega';
import { double, valid, type Value } from './relation';

interface Bins {
  start: number;
  stop: number;
  step: number;
}

/** The bins that Vega's transform would choose for this extent. */
export function chooseBins(transform: Transform, extent: [number, number]): Bins {
  const { start, stop, step } = bin({ ...transform, extent });
  const fromAnchor = typeof transform.anchor === 'number' ? transform.anchor - start : 0;
  const shift = fromAnchor - step * Math.floor(fromAnchor / step);
  return { start: start + shift, stop: start + Math.ceil((stop - start) / step) * step + shift, step };
}

/** The start and end of a value's bin. Each operation is the one Vega does, so that edges round alike. */
export function binOf(value: Value, bins: Bins): [Value, Value] {
  const [x, start, stop, step] = [valid(value), double(bins.start), double(bins.stop), double(bins.step)];
  const index = (sql: string): string => `floor(1e-14 + (${sql} - ${start}) / ${step})`;
  const key = fitsIn(bins, value.extent)
    ? index(x)
    : `CASE WHEN ${x} BETWEEN ${start} AND ${stop} THEN ${index(`least(${x}, ${double(bins.stop - bins.step)})`)}
      WHEN ${x} < ${start} THEN ${double(-Infinity)} WHEN ${x} > ${stop} THEN ${double(Infinity)} END`;
  const sql = `(${start} + ${step} * ${key})`;
  return [
    { kind: 'number', sql, key },
    { kind: 'number', sql: `(${start} + ${step} * (1 + (${sql} - ${start}) / ${step}))`, key },
  ];
}

/** Whether no value lies outside the bins or on their end, so that no row has to be tested for it. */
function fitsIn({ start, stop, step }: Bins, extent: Value['extent']): boolean {
  const index = (x: number): number => Math.floor(1e-14 + (x - start) / step);
  return !!extent && extent[0] >= start && index(extent[1]) <= index(stop - step);
}
