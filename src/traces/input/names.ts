import { basename } from 'node:path';

export const ARCHIVE = /\.(tar|tar\.gz|tgz)$/i;
export const GZIP = /\.gz$/i;
export const TEXT = /\.(csv|tsv|psv|txt|log|out|dat)(\.gz)?$/i;

/** Whether a file is a tar archive. Gunzip alone leaves one under any name. */
export function isArchive(path: string, head: Buffer): boolean {
  return ARCHIVE.test(path) || head.toString('latin1', 257, 262) === 'ustar';
}

/** A file's name up to its first dot. */
export function firstName(path: string): string {
  return basename(path).replace(/(?<=.)\..*/, '');
}

/** A file's name without the endings that say how it is stored. */
export function stem(path: string): string {
  return basename(path).replace(/(\.(csv|tsv|psv|txt|log|out|dat|parquet|tar|t?gz))+$/i, '');
}
