import { readFile, writeFile } from 'node:fs/promises';
import type { PartFile } from './files';

const MAX_BYTES = 256 * 2 ** 20;

/**
 * In Thrift's compact encoding: a group's converted type MAP (`15 02`) and perhaps its logical type MAP (`4c 2c`),
 * then its repeated child `key_value`, which has one child where DuckDB insists on two.
 */
// eslint-disable-next-line no-control-regex
const KEY_ONLY_MAP = /\x15\x02(\x4c\x2c\0\0)?(?=\0\x35\x04\x18\x09key_value\x15\x02\0)/g;

/**
 * Parquet allows a map with keys and no values, and DuckDB then refuses the whole file. Such a map is stored
 * exactly as a list of its keys is, so this writes a copy whose footer says LIST. False if there is no such map.
 */
export async function copyWithMapsAsLists({ path, bytes }: PartFile, copy: string): Promise<boolean> {
  if (bytes > MAX_BYTES) return false;
  const content = await readFile(path);
  const start = content.length - 8 - content.readUInt32LE(content.length - 8);
  const footer = content.toString('latin1', start);
  const changed = footer.replace(KEY_ONLY_MAP, (_, logical) => `\x15\x06${logical ? '\x4c\x3c\0\0' : ''}`);
  if (changed === footer) return false;
  content.write(changed, start, 'latin1');
  await writeFile(copy, content);
  return true;
}
