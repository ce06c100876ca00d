import { dirname, relative, sep } from 'node:path';
import { literal } from '../sql';

const MISSING = /^(__HIVE_DEFAULT_PARTITION__|NULL)$/;
/** Only spellings that the type gives back unchanged, so that `node=007` stays 007. */
const TYPES: [RegExp, string][] = [
  [/^(0|-?[1-9]\d{0,17})$/, 'BIGINT'],
  [/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/, 'DATE'],
];

/** The options of `read_parquet` that turn a folder's `key=value` subfolders into columns. */
export function partitionOptions(folder: string, parts: string[]): string[] {
  const pairs = parts.map((part) =>
    relative(folder, dirname(part))
      .split(sep)
      .filter(Boolean)
      .map((name) => name.split('=')),
  );
  const [keys = [], ...others] = pairs.map((path) => path.map(([key = '']) => key));
  const odd = others.findIndex((each) => each.join('/') !== keys.join('/'));
  if (odd >= 0) {
    const [first, other] = [0, odd + 1].map((index) => relative(folder, parts[index] ?? ''));
    throw new Error(`The parts are not partitioned alike: compare ${first} with ${other}. Open a subfolder.`);
  }
  if (keys.length === 0) return ['hive_partitioning = false'];
  const types = keys.map((key, depth) => {
    const values = pairs.map((path) => path[depth]?.[1] ?? '').filter((value) => !MISSING.test(value));
    const type = TYPES.find(([pattern]) => values.every((value) => pattern.test(value)))?.[1] ?? 'VARCHAR';
    return `${literal(decodeURIComponent(key))}: ${type}`;
  });
  return ['hive_partitioning = true', 'hive_types_autocast = false', `hive_types = {${types.join(', ')}}`];
}
