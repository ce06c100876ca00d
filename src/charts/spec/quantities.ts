import { columnOf } from '../columns';
import { isObject, objectsIn, type Json } from '../json';
import { isNumber } from '../sql/relation';
import type { Columns } from './fields';

/** Marks that stand on one axis of categories. */
const UPRIGHT = ['bar', 'boxplot', 'errorbar', 'tick'];

/**
 * Vega-Lite takes a field with no type for categories, which draws a line of readings upside down and a pie with
 * equal slices. This makes a column of numbers quantitative wherever it gives a position or a size.
 */
export function typeQuantities(plot: Json, encoding: Json, columns: Columns | undefined): void {
  // Layers share their scales, so one layer of bars decides for all.
  const marks = [...objectsIn(plot)].map(({ mark }) => String(isObject(mark) ? mark.type : mark));
  const at = (channel: string): Json => (isObject(encoding[channel]) ? encoding[channel] : {});
  const isOpen = ({ field, type, aggregate, bin, timeUnit, sort, scale }: Json): boolean =>
    typeof field === 'string' &&
    isNumber(columns?.get(columnOf(field)) ?? '') &&
    !(type ?? aggregate ?? bin ?? timeUnit ?? sort ?? (isObject(scale) ? scale.type : undefined));
  const isMeasure = ({ type, aggregate, bin }: Json): boolean => !!aggregate || (type === 'quantitative' && !bin);

  for (const channel of ['theta', 'radius', 'size', ...(marks.includes('rect') ? ['color'] : ['y', 'x'])]) {
    const across = { x: 'y', y: 'x' }[channel];
    const isCategories = across && marks.some((mark) => UPRIGHT.includes(mark)) && isMeasure(at(across));
    if (isOpen(at(channel)) && !isCategories) at(channel).type = 'quantitative';
  }
}
