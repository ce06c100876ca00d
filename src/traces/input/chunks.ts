import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Runner } from '../../engine/runner';
import type { Input, TraceFormat } from '../format';
import type { Bytes, Member } from './archive';
import { GZIP } from './names';
import { textInput } from './text';

const [NEWLINE, QUOTE] = [10, 34];
const MOST_CHUNK_BYTES = 64 * 2 ** 20;
const HEAD_BYTES = 2 ** 20;

/** Text up to this size is read in one piece. Staged cells take many times their bytes. */
export function chunkBytes(db: Runner): number {
  return Math.min(MOST_CHUNK_BYTES, Math.ceil(db.database.limits.memory / 32));
}

/** Whole records of a text file. */
export interface Chunk {
  text: Buffer;
  linesBefore: number;
}

/** Cuts text into chunks of at most `size` bytes. The first is small, so that a look at it costs little. */
export async function* chunksOf(path: string, bytes: Bytes, size: number): AsyncGenerator<Chunk> {
  let [pieces, length, linesBefore]: [Buffer[], number, number] = [[], 0, 0];
  let wanted = Math.min(size, HEAD_BYTES);
  for await (const piece of bytes) {
    pieces.push(piece);
    length += piece.length;
    while (length > wanted) {
      const all = pieces.length > 1 ? Buffer.concat(pieces) : pieces[0]!;
      const text = all.subarray(0, endOfRecords(all.subarray(0, wanted)));
      if (text.length === 0 && wanted === size)
        throw new Error(
          `In ${path}, line ${linesBefore + 1} is over ${size.toLocaleString('en')} bytes long, so it is no row.`,
        );
      [pieces, length, wanted] = [[all.subarray(text.length)], length - text.length, size];
      if (text.length > 0) yield { text, linesBefore };
      linesBefore += count(text, NEWLINE);
    }
  }
  if (length > 0) yield { text: Buffer.concat(pieces), linesBefore };
}

/** After the last line end outside quotation marks. With none such, a mark is stray, and the reader will say so. */
function endOfRecords(text: Buffer): number {
  const last = text.lastIndexOf(NEWLINE) + 1;
  let [end, quotes] = [last, count(text.subarray(0, last), QUOTE)];
  while (quotes % 2 === 1) {
    const start = text.subarray(0, end - 1).lastIndexOf(NEWLINE) + 1;
    quotes -= count(text.subarray(start, end), QUOTE);
    end = start;
  }
  return end || last;
}

function count(text: Buffer, byte: number): number {
  let found = 0;
  for (let at = text.indexOf(byte); at >= 0; at = text.indexOf(byte, at + 1)) found++;
  return found;
}

/** Runs `work` on a chunk as a file. Its errors then name the file and the line that the chunk came from. */
export async function asFile<T>(
  db: Runner,
  path: string,
  chunk: Chunk,
  work: (file: string) => Promise<T>,
): Promise<T> {
  const folder = await mkdtemp(join(db.database.scratch, 'chunk-'));
  const file = join(folder, basename(path).replace(GZIP, ''));
  try {
    await writeFile(file, chunk.text);
    return await work(file);
  } catch (error) {
    db.task.signal.throwIfAborted();
    const message = (error as Error).message
      .replace(/(?<=, line |on Line: )\d+/, (line) => String(Number(line) + chunk.linesBefore))
      .replaceAll(file, () => path);
    throw new Error(message, { cause: error });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A member as a text input, by its first chunk, and all its chunks. Undefined if it is empty. */
export async function openMember(
  db: Runner,
  { path, bytes }: Member,
  formats: readonly TraceFormat[],
  columns?: string[],
): Promise<{ input: Input; chunks: AsyncIterable<Chunk> } | undefined> {
  const rest = chunksOf(path, bytes, chunkBytes(db));
  const { value: first } = (await rest.next()) as IteratorResult<Chunk, undefined>;
  if (!first) return undefined;
  const input = await asFile(db, path, first, (file) => textInput(db, file, columns, formats));
  async function* chunks(head: Chunk): AsyncIterable<Chunk> {
    yield head;
    yield* rest;
  }
  return { input: { ...input, path, files: [] }, chunks: chunks(first) };
}
