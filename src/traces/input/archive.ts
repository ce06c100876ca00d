import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { ARCHIVE } from './names';

/** Traces shrink about tenfold, and one line repeated for ever some 350 times. Only filler does better. */
const MOST_EXPANSION = 500;
const ALWAYS_ALLOWED = 64 * 2 ** 20;
const READ_BYTES = 2 ** 20;

export type Bytes = AsyncIterable<Buffer>;

/** A file's contents, or those of a file in an archive. */
export interface Member {
  /** For messages: the archive's path, then the member's own. Nothing is ever written there. */
  path: string;
  bytes: Bytes;
}

/** Streams a text file, or the files in a tar archive and in the archives that it holds. Any may be gzipped. */
export class Unpacker {
  private produced = 0;
  private readonly file;

  private constructor(
    private readonly path: string,
    private readonly size: number,
    private readonly signal: AbortSignal,
  ) {
    this.file = createReadStream(path, { highWaterMark: READ_BYTES });
  }

  /** Opens a file for as long as `work` takes. */
  static async use<T>(path: string, signal: AbortSignal, work: (file: Unpacker) => Promise<T>): Promise<T> {
    const unpacker = new Unpacker(path, (await stat(path)).size, signal);
    return work(unpacker).finally(() => unpacker.file.destroy());
  }

  /** How much of the file has been read, from 0 to 1. */
  get fraction(): number {
    return this.file.bytesRead / this.size;
  }

  text(): Member {
    return { path: this.path, bytes: this.unzipped(this.path, this.file) };
  }

  /** What a reader leaves of one member is skipped when it asks for the next. */
  async *members(archive = this.text(), nested = false): AsyncGenerator<Member> {
    const entries = (await import('tar-stream')).default.extract();
    pipeline(archive.bytes, entries, () => undefined);
    for await (const entry of this.explained(archive.path, entries)) {
      const { name, type } = entry.header;
      const path = join(archive.path, ...name.split('/').filter((part) => part !== '..'));
      // Ending an entry's own iterator would destroy the archive's stream.
      const source = entry[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
      const rest = { [Symbol.asyncIterator]: () => ({ next: () => source.next() }) };
      if (type === 'file' && !basename(name).startsWith('.')) {
        const member = { path, bytes: this.unzipped(path, rest) };
        if (!nested && ARCHIVE.test(name)) yield* this.members(member, true);
        else yield member;
      }
      for await (const skipped of this.explained(path, rest)) void skipped;
    }
  }

  private async *unzipped(path: string, raw: Bytes): Bytes {
    const isZipped = /\.t?gz$/i.test(path);
    const bytes = isZipped ? pipeline(raw, createGunzip({ chunkSize: READ_BYTES }), () => undefined) : raw;
    for await (const piece of this.explained<Buffer>(path, bytes)) {
      this.signal.throwIfAborted();
      if (isZipped) this.produced += piece.length;
      if (this.produced > ALWAYS_ALLOWED + MOST_EXPANSION * this.file.bytesRead)
        throw new Unreadable(
          `${this.path} unpacks to over ${MOST_EXPANSION} times its size, which no trace does. To read it anyway, unpack it first.`,
        );
      yield piece;
    }
  }

  private async *explained<T>(path: string, stream: AsyncIterable<T>): AsyncIterable<T> {
    try {
      yield* stream;
    } catch (error) {
      this.signal.throwIfAborted();
      if (error instanceof Unreadable) throw error;
      throw new Unreadable(
        `${path} cannot be unpacked (${(error as Error).message}). If its download was cut short, fetch it again.`,
        { cause: error },
      );
    }
  }
}

class Unreadable extends Error {}
