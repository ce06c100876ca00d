/** Samples that stay in Parquet files. */
export interface SampleFiles {
  paths: string[];
  /** A query for the samples in some of the files, with their places as `hpcnb_file` (an index) and `hpcnb_row`. */
  select(paths: string[]): string;
}
