import type { View } from 'vega';
import { elapsedText, elapsedTick, isElapsed } from '../../protocol/elapsed';

/** A pattern, or for ticks, a pattern for each unit. */
type UtcFormat = (specifier?: string | object) => (time: Date | number) => string;

/** Vega's typings leave out the locale, through which axes, legends, headers and tooltips all format times. */
interface Localised {
  locale(locale?: object): { utcFormat: UtcFormat };
}

const NAMES_A_DATE = /%[-_0]?[aAbBcdegGjmqUVWxyY]/;

/** Makes a view that has not yet run write elapsed time wherever it would write a date. */
export function showElapsed(view: View): void {
  const localised = view as unknown as Localised;
  const locale = localised.locale();
  const utcFormat: UtcFormat = (specifier) => {
    const asDate = locale.utcFormat(specifier);
    if (typeof specifier === 'string' && !NAMES_A_DATE.test(specifier)) return asDate;
    const write = typeof specifier === 'string' && specifier.includes('%S') ? elapsedText : elapsedTick;
    return (time) => (isElapsed(+time) ? write(+time) : asDate(time));
  };
  localised.locale({ ...locale, utcFormat });
}
