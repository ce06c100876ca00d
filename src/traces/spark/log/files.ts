import { basename } from 'node:path';

export type Codec = 'plain' | 'zstd' | 'gzip' | 'lz4' | 'snappy' | 'lzf';

/** First bytes, as Latin-1. */
export const MAGIC = { zstd: '\x28\xb5\x2f\xfd', gzip: '\x1f\x8b', lz4: 'LZ4Block', snappy: '\x82SNAPPY\0', lzf: 'ZV' };

export function codecOf(head: Buffer): Codec {
  const start = head.toString('latin1', 0, 8);
  const codec = (Object.keys(MAGIC) as (keyof typeof MAGIC)[]).find((name) => start.startsWith(MAGIC[name]));
  // Text can start with ZV too, but does not go on with a chunk's type.
  return !codec || (codec === 'lzf' && head[2] !== 0 && head[2] !== 1) ? 'plain' : codec;
}

const NUMBERED = /^events_(\d+)_/;
const DATED = /^eventlog-\d{4}-\d\d-\d\d--\d\d-\d\d(\.gz)?$/;

const numberOf = (name: string): number => Number(NUMBERED.exec(name)?.[1]);

/** Whether a folder with these entries is one application's log, as Spark or Databricks rolls it. */
export function isRolling(names: string[]): boolean {
  const marked = names.some((name) => name.startsWith('appstatus_'));
  return names.some(
    (name) => DATED.test(name) || /^events_\d+_(app|local-|spark-)/.test(name) || (marked && NUMBERED.test(name)),
  );
}

/** The parts of a rolling log, oldest first, and the folder's other files. */
export function rollingParts(names: string[]): { parts: string[]; left: string[] } {
  const numbered = names.filter((name) => NUMBERED.test(name)).sort((a, b) => numberOf(a) - numberOf(b));
  const compact = numbered.filter((name) => name.endsWith('.compact')).at(-1);
  const parts = [
    ...numbered.filter((name) => !compact || name === compact || numberOf(name) > numberOf(compact)),
    ...names.filter((name) => DATED.test(name)).sort(),
    ...names.filter((name) => name === 'eventlog'),
  ];
  return { parts, left: names.filter((name) => !parts.includes(name) && !/^(\.|appstatus_)/.test(name)) };
}

/** What the names of a log's parts show to be missing from it. */
export function gapsIn(files: string[]): string[] {
  const names = files.map((file) => basename(file));
  const numbers = names.map(numberOf);
  const gaps = numbers.flatMap((number, index) => {
    const before = numbers[index - 1] ?? NaN;
    return number > before + 1 ? `the parts between ${before} and ${number} are missing` : [];
  });
  return names[0]?.endsWith('.compact') ? ['compaction has removed finished jobs', ...gaps] : gaps;
}
