import { sep } from 'node:path';
import type { LayoutSection } from '../../protocol/parquet';
import { fileList, textList } from '../sql';
import type { Dataset } from './dataset';

/** A query for one aspect of how a dataset is stored. It reads only footers. */
export function layoutQuery(dataset: Dataset, section: LayoutSection): string {
  const paths = dataset.parts.map(({ path }) => path);
  const files = fileList(paths);
  const folder = dataset.path + sep;
  const inFolder = paths[0]?.startsWith(folder);
  const part = inFolder ? `file_name[${[...folder].length + 1}:]` : 'parse_filename(file_name)';
  const inPartOrder = `list_position(${textList(paths)}, file_name)`;
  const each = (value: string): string => `string_agg(DISTINCT ${value}, ', ' ORDER BY ${value})`;
  const path = `replace(path_in_schema, ', ', '.') AS "column"`;
  const sizes = `sum(total_compressed_size)::BIGINT AS bytes, sum(total_uncompressed_size)::BIGINT AS "bytes unpacked"`;

  const queries: Record<LayoutSection, string> = {
    Schema: `
      SELECT name, duckdb_type AS type, type || coalesce('(' || type_length || ')', '') AS physical,
        coalesce(logical_type, converted_type) AS logical, repetition_type AS repetition, num_children AS children, field_id AS "field id"
      FROM parquet_schema(${fileList(paths.slice(0, 1))}) WHERE column_id > 0 ORDER BY column_id`,
    Columns: `
      SELECT ${path}, type AS physical, ${each('compression')} AS codec, ${sizes},
        round(100 * bytes / nullif(sum(bytes) OVER (), 0), 1) AS "% of all",
        round("bytes unpacked" / nullif(bytes, 0), 1) AS ratio,
        if(count(stats_null_count) = count(*), sum(stats_null_count), NULL) AS nulls,
        array_to_string(list_sort(list_distinct(flatten(list(DISTINCT split(encodings, ', '))))), ', ') AS encodings
      FROM parquet_metadata(${files}) GROUP BY column_id, path_in_schema, type ORDER BY column_id`,
    Parts: `
      SELECT ${part} AS part, num_rows AS rows, num_row_groups AS "row groups", file_size_bytes AS bytes,
        footer_size AS "footer bytes", format_version AS version, created_by AS writer
      FROM parquet_file_metadata(${files}) ORDER BY ${inPartOrder}`,
    'Row groups': `
      SELECT ${part} AS part, row_group_id AS "row group", row_group_num_rows AS rows, ${sizes}, ${each('compression')} AS codecs
      FROM parquet_metadata(${files}) GROUP BY file_name, row_group_id, rows ORDER BY ${inPartOrder}, row_group_id`,
    Statistics: `
      SELECT ${part} AS part, row_group_id AS "row group", ${path},
        coalesce(stats_min_value, stats_min) AS "lower bound", coalesce(stats_max_value, stats_max) AS "upper bound",
        min_is_exact AS "lower is exact", max_is_exact AS "upper is exact", num_values AS "values", stats_null_count AS nulls,
        stats_nan_count AS "NaNs", stats_distinct_count AS "distinct", total_compressed_size AS bytes, bloom_filter_length AS "Bloom filter bytes"
      FROM parquet_metadata(${files}) ORDER BY ${inPartOrder}, row_group_id, column_id`,
    Metadata: `
      SELECT coalesce(try(decode(key)), key::VARCHAR) AS key, coalesce(try(decode(value)), value::VARCHAR) AS value, count(*) AS parts
      FROM parquet_kv_metadata(${files}) GROUP BY ALL ORDER BY ALL`,
  };
  return queries[section];
}
