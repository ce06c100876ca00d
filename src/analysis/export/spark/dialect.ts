import type { Dialect } from '../../join/match';

/** The driver sets the session's zone to UTC, so a cast between Spark's two time types changes no time. */
export const spark: Dialect = {
  bucket: (time, width) => `shiftright(unix_micros(CAST(${time} AS TIMESTAMP)), ${width})`,
};

/** A name as Spark SQL, whatever characters it holds. */
export function sparkName(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

/** Spark's types, by the DuckDB types that they write to Parquet unchanged. */
const SAME: Record<string, string> = {
  BOOLEAN: 'BOOLEAN',
  TINYINT: 'TINYINT',
  SMALLINT: 'SMALLINT',
  INTEGER: 'INT',
  BIGINT: 'BIGINT',
  FLOAT: 'FLOAT',
  DOUBLE: 'DOUBLE',
  VARCHAR: 'STRING',
  BLOB: 'BINARY',
  DATE: 'DATE',
  TIMESTAMP: 'TIMESTAMP_NTZ',
  'TIMESTAMP WITH TIME ZONE': 'TIMESTAMP_LTZ',
};

/** Spark has no unsigned types, and reads them as these. */
const WIDER: Record<string, string> = {
  UTINYINT: 'SMALLINT',
  USMALLINT: 'INT',
  UINTEGER: 'BIGINT',
  UBIGINT: 'DECIMAL(20,0)',
};

/** The Spark type that holds every value of a DuckDB type, if there is one. */
export function sparkType(type: string): string | undefined {
  if (!type.endsWith('[]')) return /^DECIMAL\(\d+,\d+\)$/.test(type) ? type : (SAME[type] ?? WIDER[type]);
  const item = sparkType(type.slice(0, -2));
  return item && `ARRAY<${item}>`;
}

/** Without a scheme, a path would be on the cluster's default file system, such as HDFS. Hadoop wants no escapes. */
export function hadoopPath(path: string): string {
  return `file://${path}`;
}
