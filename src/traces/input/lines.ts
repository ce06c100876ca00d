import { isUtf8 } from 'node:buffer';
import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { open, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline as chain } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip, gunzipSync } from 'node:zlib';
import { fileStamp } from '../../engine/fileStamp';
import type { Runner } from '../../engine/runner';
import { textFileList } from '../../engine/sql';

/*
 * DuckDB reads only UTF-8 with one kind of line end, and its error would end the transaction of a load. So a file is
 * looked over here first, and one that DuckDB would refuse is written again, into the scratch folder.
 */

export const MAX_LINE_BYTES = 2_000_000;
const CHUNK_BYTES = 1 << 20;
const [LF, CR] = [10, 13];

/** A file's bytes, unzipped. Each chunk is good until the next is asked for. */
export async function* chunksOf(db: Runner, path: string): AsyncGenerator<Buffer> {
  try {
    const chunks = /\.gz$/i.test(path)
      ? chain(createReadStream(path), createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined)
      : plainChunks(path);
    for await (const chunk of chunks) {
      db.task.signal.throwIfAborted();
      yield chunk as Buffer;
    }
  } catch (error) {
    db.task.signal.throwIfAborted();
    throw new Error(`${path} cannot be read: ${(error as Error).message}.`, { cause: error });
  }
}

/** A stream would take new memory for each chunk, which costs several times as much as reading it. */
async function* plainChunks(path: string): AsyncGenerator<Buffer> {
  const file = await open(path);
  // One buffer is filled while the other is looked at.
  let spare: Buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let reading = file.read<Buffer>(Buffer.allocUnsafe(CHUNK_BYTES), 0, CHUNK_BYTES);
  try {
    for (let { buffer, bytesRead } = await reading; bytesRead > 0; { buffer, bytesRead } = await reading) {
      reading = file.read(spare, 0, CHUNK_BYTES);
      // Its failure is met at the next turn, if there is one.
      reading.catch(() => undefined);
      spare = buffer;
      yield buffer.subarray(0, bytesRead);
    }
  } finally {
    await file.close();
  }
}

/** A file's bytes, in blocks of whole lines. */
async function* blocksOf(db: Runner, path: string, bytes = Infinity): AsyncGenerator<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunksOf(db, path)) {
    // A last CR may be half of a CRLF.
    const end = chunk.lastIndexOf(LF) + 1 || chunk.subarray(0, -1).lastIndexOf(CR) + 1;
    const first = chunk.indexOf(LF) + 1 || end;
    if (rest.length + (first || chunk.length) > MAX_LINE_BYTES)
      throw new Error(`${path} has a line of over ${MAX_LINE_BYTES / 1e6} MB, so it is not read as a table.`);
    if (end > 0) yield* [Buffer.concat([rest, chunk.subarray(0, first)]), chunk.subarray(first, end)];
    rest = Buffer.concat(end > 0 ? [chunk.subarray(end)] : [rest, chunk]);
    if ((bytes -= chunk.length) < 0) return;
  }
  yield rest;
}

/** Lines with a character for each byte, and no byte order mark. `decoded` makes text of them. */
function byteLines(block: Buffer): string[] {
  const lines = block.toString('latin1').split(/\r\n|\n|\r/);
  if (lines.at(-1) === '') lines.pop();
  return lines.map((line) => (line.startsWith('\xEF\xBB\xBF') ? line.slice(3) : line));
}

/** The `byteLines` in the first bytes of a file, which may be gzipped. */
export function headLines(head: Buffer): string[] {
  if (head[0] !== 0x1f || head[1] !== 0x8b) return byteLines(head);
  try {
    return byteLines(gunzipSync(head, { finishFlush: constants.Z_SYNC_FLUSH }).subarray(0, 1 << 16));
  } catch {
    // Whichever format takes the file will say what is wrong with it.
    return [];
  }
}

/** A file's `byteLines`, many at a time. */
export async function* byteLinesOf(db: Runner, path: string): AsyncGenerator<string[]> {
  for await (const block of blocksOf(db, path)) yield byteLines(block);
}

/** Schedulers keep whatever bytes a user typed, so one line of a log can be Latin-1 and the next UTF-8. */
export function decoded(line: string): string {
  const bytes = /[\x80-\xFF]/.test(line) && Buffer.from(line, 'latin1');
  // To DuckDB, NUL is the delimiter of a file that has none.
  return (bytes && isUtf8(bytes) ? bytes.toString() : line).replaceAll('\0', '\uFFFD');
}

export async function firstLines(db: Runner, path: string, count: number): Promise<string[]> {
  const found: string[] = [];
  for await (const lines of byteLinesOf(db, path)) {
    if (found.push(...lines.slice(0, count - found.length)) === count) break;
  }
  if (/^(\xFF\xFE|\xFE\xFF)/.test(found[0] ?? '')) throw new Error(`${path} is in UTF-16. Save it as UTF-8 text.`);
  return found.map(decoded);
}

/** Writes another form of a file into the scratch folder. The same form of the same file takes room only once. */
export async function scratchCopy(
  db: Runner,
  path: string,
  form: string,
  content: AsyncIterable<Buffer | string>,
): Promise<string> {
  const key = [path, form, await fileStamp(path)].join();
  const copy = join(db.database.scratch, createHash('sha256').update(key).digest('hex'));
  const part = `${copy}.part`;
  try {
    await pipeline(content, createWriteStream(part));
    await rename(part, copy);
    return copy;
  } finally {
    await rm(part, { force: true });
  }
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

/** SQL that reads a tidy file as a table with the one column `line`. Only with a sample does DuckDB plan for its size. */
export function readLines(path: string, skip = 0): string {
  return `read_csv(${textFileList([path])}, columns = {line: 'VARCHAR'}, skip = ${skip}, header = false, sample_size = 1,
  delim = '', quote = '', escape = '', hive_partitioning = false)`;
}
