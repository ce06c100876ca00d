import { fieldHeaded, STATES } from './fields';

/** The line under the header in sacct's default layout. */
export const RULER = /^-+( -+)+ *$/;

/** A record in that layout: a padded id and, further on, a state or a time. */
export const PADDED_RECORD = new RegExp(
  String.raw`^(?: +\d[\w.+[\]-]*|\d[\w.+[\]-]* ) (?! *[,;|\t])(?:.* )?(?:${STATES.join('|')}|\d{4}-\d\d-\d\dT[\d:]+)\+?(?: |$)`,
);

export interface Column {
  field: string;
  from: number;
  to: number;
}

/** The columns that a ruler marks out. Widths count bytes, so these are lines of bytes. */
export function ruledColumns(heading: string, ruler: string): Column[] {
  return [...ruler.matchAll(/-+/g)].map(({ 0: { length }, index }) => ({
    field: fieldHeaded(heading.slice(index, index + length).trim(), length),
    from: index,
    to: index + length,
  }));
}
