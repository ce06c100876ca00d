/*
 * The one definition of the join. A span is a row with `node`, `from_time` and `until_time`. To match samples to
 * spans with a hash join, each span is repeated for every time bucket that it touches. A bucket's width is given in
 * bits: it lasts two to that power of microseconds, since a shift is quicker than a division.
 */

/** In microseconds. */
export const HOUR = 3_600_000_000;

export interface Dialect {
  bucket(time: string, width: number | string): string;
}

export const duckdb: Dialect = { bucket: (time, width) => `(epoch_us(${time}) >> ${width})` };

export function contains(span: string, time: string): string {
  return `${span}.from_time <= ${time} AND ${time} < ${span}.until_time`;
}

/** The equalities between a sample and a row of `bucketed`. */
export function sameBucket(sample: string, bucketed: string, width: number | string, dialect = duckdb): string {
  return `${sample}.node = ${bucketed}.node AND ${dialect.bucket(`${sample}.timestamp`, width)} = ${bucketed}.bucket`;
}

export function matches(sample: string, bucketed: string, width: number | string, dialect = duckdb): string {
  return `${sameBucket(sample, bucketed, width, dialect)}\n  AND ${contains(bucketed, `${sample}.timestamp`)}`;
}

/** A query for the spans in `relation`, once per bucket. */
export function bucketed(relation: string, width: number | string): string {
  const [first, last] = ['from_time', 'until_time'].map((time) => duckdb.bucket(time, width));
  return `SELECT *, unnest(generate_series(${first}, ${last})) AS bucket FROM ${relation}`;
}
