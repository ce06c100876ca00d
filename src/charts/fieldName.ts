/** A column as a Vega field, in which dots and brackets would make a path. This file does not load Vega. */
export function fieldOf(column: string): string {
  return column.replace(/[.[\]\\'"]/g, '\\$&');
}
