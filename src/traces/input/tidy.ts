import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { fileStamp } from '../../engine/fileStamp';
import { writeWhole } from '../../engine/replaceFile';
import type { Runner } from '../../engine/runner';
import { textFileList } from '../../engine/sql';
import { blocksOf, byteLines, CR, decoded, MAX_LINE_BYTES } from './lines';

/*
 * DuckDB reads only UTF-8 with one kind of line end, and its error would end the transaction of a load. So a file is
 * looked over here first, and one that DuckDB would refuse is written again, into the scratch folder.
 */

/** Writes another form of a file into the scratch folder. The same form of the same file takes room only once. */
export async function scratchCopy(
  db: Runner,
  path: string,
  form: string,
  content: AsyncIterable<Buffer | string>,
): Promise<string> {
  const key = [path, form, await fileStamp(path)].join();
  const copy = join(db.database.scratch, createHash('sha256').update(key).digest('hex'));
  await writeWhole(copy, (draft) => pipeline(content, createWriteStream(draft)));
  return copy;
}

/** The path of a file whose first `bytes` DuckDB can read: this one, or a copy whose lines keep their numbers. */
export async function tidied(db: Runner, path: string, form = 'tidy', bytes = Infinity): Promise<string> {
  let crlf: boolean | undefined;
  for await (const block of blocksOf(db, path, bytes)) {
    if (!isTidy(block, (crlf ??= block.includes(CR))))
      return scratchCopy(db, path, form, tidyBlocks(blocksOf(db, path, bytes)));
  }
  return path;
}

function isTidy(block: Buffer, crlf: boolean): boolean {
  if (!isUtf8(block) || block.includes(0) || (!crlf && block.includes(CR))) return false;
  const isPadded = block.at(-1) === 9 || block.at(-1) === 32 || block.includes(' \n') || block.includes('\t\n');
  if (!crlf && !isPadded) return true;
  const text = block.toString('latin1');
  return !/^[ \t]+$/m.test(text) && !(crlf && /\r(?!\n)|(?<!\r)\n/.test(text));
}

async function* tidyBlocks(blocks: AsyncIterable<Buffer>): AsyncGenerator<Buffer | string> {
  const tidyLine = (line: string): string => (/^[ \t]*$/.test(line) ? '\n' : `${decoded(line)}\n`);
  for await (const block of blocks)
    yield isTidy(block, false) ? Buffer.from(block) : byteLines(block).map(tidyLine).join('');
}

/** Buffers this small are used again, where DuckDB's usual ones each take new memory from the system. */
const BUFFER_BYTES = 2 * MAX_LINE_BYTES;

/** SQL that reads a tidy file as a table with the one column `line`. Only with a sample does DuckDB plan for its size. */
export function readLines(path: string, skip = 0): string {
  return `read_csv(${textFileList([path])}, columns = {line: 'VARCHAR'}, skip = ${skip}, header = false, sample_size = 1,
  delim = '', quote = '', escape = '', hive_partitioning = false, buffer_size = ${BUFFER_BYTES})`;
}

/** SQL that reads any text file as the table `(line, number)`. */
export async function numberedLines(db: Runner, path: string): Promise<string> {
  return `${readLines(await tidied(db, path))} WITH ORDINALITY AS lines(line, number)`;
}
