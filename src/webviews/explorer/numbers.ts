const FORMAT = new Intl.NumberFormat('en', {
  maximumSignificantDigits: 4,
  maximumFractionDigits: 0,
  roundingPriority: 'morePrecision',
});
const BYTES = ['B', 'kB', 'MB', 'GB', 'TB', 'PB'];

/** A number with its unit. Unknown is blank. */
export function numberText(value: number | null | undefined, unit?: string | null): string {
  if (value === null || value === undefined) return '';
  if (unit !== 'B') return unit ? `${FORMAT.format(value)}${unit === '%' ? '' : ' '}${unit}` : FORMAT.format(value);
  const power = Math.min(BYTES.length - 1, Math.floor(Math.log10(Math.max(1, Math.abs(value))) / 3));
  return `${FORMAT.format(value / 1000 ** power)} ${BYTES[power]}`;
}
