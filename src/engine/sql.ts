/** A name as SQL, whatever characters it holds. */
export function identifier(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** Text as SQL, whatever characters it holds. */
export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

export function textList(items: readonly string[]): string {
  return `[${items.map(literal).join(', ')}]`;
}

/** Files for a `read_*` function, which would take `*`, `?` and `[` in a path for a pattern. */
export function fileList(paths: readonly string[]): string {
  return textList(paths.map((path) => path.replace(/[*?[]/g, '[$&]')));
}

/** Likewise for text files. DuckDB would miss their `.gz` in capitals, or after a `?` anywhere in the path. */
export function textFileList(paths: readonly string[]): string {
  return fileList(paths) + (paths.every((path) => /\.gz$/i.test(path)) ? ", compression = 'gzip'" : '');
}

/** Parquet files as a table, with no columns taken from the names of their folders. */
export function readFiles(paths: readonly string[]): string {
  return `read_parquet(${fileList(paths)}, hive_partitioning = false)`;
}

export function limit(rows: number | undefined): string {
  return rows === undefined ? '' : ` LIMIT ${rows}`;
}

/** Select-list items, one to a line. */
export function selectList(items: readonly string[]): string {
  return items.join(',\n  ');
}

/** A query with these columns and no rows. */
export function noRows(columns: readonly { name: string; type: string }[]): string {
  return `SELECT ${selectList(columns.map(({ name, type }) => `NULL::${type} AS ${identifier(name)}`))}\nLIMIT 0`;
}

/** The rows of all the queries, with columns matched by name. */
export function unionOf(queries: readonly string[]): string {
  return queries.join('\nUNION ALL BY NAME\n');
}

export function isNumeric({ type }: { type: string }): boolean {
  return /^(U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\))$/.test(type);
}
