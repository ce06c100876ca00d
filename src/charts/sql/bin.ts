import { bin } from 'vega';
import type { Transform } from '../vega';
import { double, valid, type Value } from './relation';

export interface Bins {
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
  const inside = `floor(1e-14 + (least(${x}, ${double(bins.stop - bins.step)}) - ${start}) / ${step})`;
  const key = `CASE WHEN ${x} BETWEEN ${start} AND ${stop} THEN ${inside}
    WHEN ${x} < ${start} THEN ${double(-Infinity)} WHEN ${x} > ${stop} THEN ${double(Infinity)} END`;
  const sql = `(${start} + ${step} * ${key})`;
  return [
    { kind: 'number', sql, key },
    { kind: 'number', sql: `(${start} + ${step} * (1 + (${sql} - ${start}) / ${step}))`, key },
  ];
}
