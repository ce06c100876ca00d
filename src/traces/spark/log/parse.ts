import { createReadStream, createWriteStream } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import { basename } from 'node:path';
import { Duplex, PassThrough } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGunzip } from 'node:zlib';
import type { Runner } from '../../../engine/runner';
import { fileList, literal } from '../../../engine/sql';
import { eventsQuery } from './events';
import { codecOf, type Codec } from './files';
import type { Depth } from './needs';
import { firstBadNumber } from './numbers';

const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

/** DuckDB's buffers are twice the longest line that it expects, so long ones are allowed for only once one is met. */
const LINE_LIMITS = [2 ** 24, 2 ** 28];

/** Without texts and lists the file is small, and packing it costs more than it saves. */
const NUMBERS_ONLY = 'ROW_GROUP_SIZE 16384, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0';

/** One file of a log. */
export interface Part {
  file: string;
  /** The log's number. */
  log: number;
  /** Where its events go. */
  parquet: string;
}

/** A file that DuckDB can read as it is. */
interface Readable {
  file: string;
  compression: 'zstd' | 'uncompressed';
}

/** Parses a part into Parquet, on a connection of its own: a damaged file must not abort the load's transaction. */
export function parsePart(db: Runner, part: Part, depth: Depth): Promise<void> {
  return reading(db, part, (aside, options) =>
    aside.run(`COPY (SELECT ${part.log} AS log, * FROM (${eventsQuery(options, depth)}))
      TO ${literal(part.parquet)} (FORMAT parquet, ${depth === 'sums' ? NUMBERS_ONLY : 'ROW_GROUP_SIZE 8192'})`),
  );
}

/** Says which is the first line that is no event, not counting empty lines. */
export function firstBrokenLine(db: Runner, part: Part): Promise<string> {
  return reading(db, part, async (aside, options) => {
    const { line } = await aside.row<{ line: number }>(`SELECT min(ordinality) AS line
      FROM read_json(${options}, columns = {Event: 'VARCHAR'}) WITH ORDINALITY WHERE Event IS NULL`);
    return `Line ${line} of ${basename(part.file)} is not a JSON event`;
  });
}

/** Says where a part has a number that is absurd or no number, if it has one. */
export async function badNumber(db: Runner, part: Part): Promise<string | undefined> {
  const [bad] = await reading(db, part, (aside, options) =>
    aside.rows<{ line: number; key: string }>(firstBadNumber(options)),
  );
  return bad && `Line ${bad.line} of ${basename(part.file)} has an impossible value in "${bad.key}"`;
}

function readOptions({ file, compression }: Readable, longestLine: number): string {
  return `${fileList([file])}, format = 'newline_delimited', compression = '${compression}', ignore_errors = true,
    hive_partitioning = false, maximum_object_size = ${longestLine}`;
}

async function reading<T>(db: Runner, part: Part, work: (aside: Runner, options: string) => Promise<T>): Promise<T> {
  const unpacked = `${part.parquet}.json`;
  try {
    const readable = await makeReadable(part.file, unpacked, db.task.signal);
    for (const limit of LINE_LIMITS) {
      try {
        return await db.fork((aside) => work(aside, readOptions(readable, limit)));
      } catch (error) {
        if (!(error as Error).message.includes('maximum_object_size')) throw error;
      }
    }
    throw new Error('A line is longer than 256 MiB. Set spark.sql.maxPlanStringLength to keep plans shorter');
  } finally {
    await rm(unpacked, { force: true });
  }
}

/** DuckDB reads plain text and zstd itself. Anything else is unpacked first, as is gzip, which it refuses if cut off. */
async function makeReadable(file: string, unpacked: string, signal: AbortSignal): Promise<Readable> {
  const handle = await open(file);
  const { buffer: head } = await handle.read(Buffer.alloc(8)).finally(() => handle.close());
  const codec = codecOf(head);
  const start = head.subarray(0, 3).equals(BYTE_ORDER_MARK) ? 3 : 0;
  if (codec === 'zstd') return { file, compression: 'zstd' };
  if (codec === 'plain' && start === 0) return { file, compression: 'uncompressed' };

  const unpack = await unpacker(codec);
  const source = createReadStream(file, { start });
  const target = createWriteStream(unpacked, { highWaterMark: 2 ** 20 });
  await pipeline(source, unpack, target, { signal });
  return { file: unpacked, compression: 'uncompressed' };
}

async function unpacker(codec: Exclude<Codec, 'zstd'>): Promise<Duplex> {
  if (codec === 'plain') return new PassThrough();
  if (codec === 'gzip') return createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: 2 ** 20 });
  const { unpackBlocks } = await import('./blocks');
  return Duplex.from((blocks: AsyncIterable<Buffer>) => unpackBlocks(codec, blocks));
}
