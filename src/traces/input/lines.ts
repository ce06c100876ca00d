import { isUtf8 } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { open, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { constants, createGunzip, gunzipSync } from 'node:zlib';
import type { Runner } from '../../engine/runner';
import { GZIP } from './names';

export const MAX_LINE_BYTES = 2_000_000;
const CHUNK_BYTES = 1 << 20;
export const [LF, CR] = [10, 13];

/** About how many bytes a text file has, unzipped. */
export async function textBytes(path: string): Promise<number> {
  return (await stat(path)).size * (GZIP.test(path) ? 8 : 1);
}

/** A file's bytes, unzipped. Each chunk is good until the next is asked for. */
export async function* bytesOf(db: Runner, path: string): AsyncGenerator<Buffer> {
  try {
    const chunks = GZIP.test(path)
      ? pipeline(createReadStream(path), createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined)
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
export async function* blocksOf(db: Runner, path: string, bytes = Infinity): AsyncGenerator<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of bytesOf(db, path)) {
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
export function byteLines(block: Buffer): string[] {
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
