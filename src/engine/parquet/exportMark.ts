/** Marks a folder as an export of ours. Readers of Parquet folders pass over names that start with an underscore. */
export const EXPORT_MARK = '_hpcnb.json';
