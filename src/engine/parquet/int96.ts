import type { Runner } from '../runner';
import { fileList, identifier } from '../sql';

/** Spark's wrapped day numbers, taken as unsigned, land in this range of microseconds, some 227,000 years BC. */
const WRAPPED = 'BETWEEN -7283945939845808128 AND -7073079136645808128';
/** 2^64 less what 2^32 days come to in 64 bits. */
const UNWRAP = '16296451173500583936';

/** An INT96 time in microseconds, corrected for the overflow with which Spark writes years past 287,500. */
export function unwrapped(time: string): string {
  const micros = `epoch_us(${time})`;
  return `CASE WHEN ${micros} ${WRAPPED} THEN make_timestamp((${micros}::HUGEINT + ${UNWRAP})::BIGINT) ELSE ${time} END`;
}

/**
 * INT96 holds nanoseconds over any years, and DuckDB reads it either in microseconds or for the years 1677 to 2262.
 * Gives the unit that loses nothing, or else says what is lost.
 */
export async function int96Unit(db: Runner, paths: string[]): Promise<{ nanoseconds: boolean; notice?: string }> {
  const [first] = paths.map((path) => fileList([path]));
  const marks = await db.rows(`FROM parquet_kv_metadata(${first}) WHERE key::VARCHAR LIKE 'org.apache.spark.%'`);
  // Spark's own times are microseconds, so its big folders need no scan.
  if (marks.length > 0) return { nanoseconds: false };

  const scan = (files: string | undefined, unit: string): string =>
    `FROM read_parquet(${files}, hive_partitioning = false, int96_as = '${unit}')`;
  const [fine, coarse] = [await db.columns(scan(first, 'timestamp_ns')), await db.columns(scan(first, 'timestamp'))];
  const times = fine.filter(({ type }, index) => type !== coarse[index]?.type);
  const any = (flat: (name: string) => string, inText: string): string => {
    const tests = times.map(({ name, type }) =>
      type === 'TIMESTAMP_NS' ? flat(identifier(name)) : `regexp_matches(${identifier(name)}::VARCHAR, '${inText}')`,
    );
    return `bool_or(${tests.join(' OR ')})`;
  };
  const { beyond, fractions } = await db.row<{ beyond: boolean; fractions: boolean }>(
    `SELECT ${any((time) => `isinf(${time})`, 'infinity')} AS beyond,
      ${any((time) => `(isfinite(${time}) AND epoch_ns(${time}) % 1000 <> 0)`, ':\\d\\d\\.\\d{7}')} AS fractions
    ${scan(fileList(paths), 'timestamp_ns')}`,
  );
  if (!beyond || !fractions) return { nanoseconds: !beyond };
  const notice = 'INT96 times are cut to microseconds, because some lie outside the years 1677 to 2262.';
  return { nanoseconds: false, notice };
}
