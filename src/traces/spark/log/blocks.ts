import { decompressBlock } from 'lz4js';
import { hash } from 'lz4js/xxh32.js';
import { decompress } from 'lzfjs';
import { uncompress } from 'snappyjs';
import { MAGIC } from './files';

/* Spark frames lz4, snappy and lzf as its Java libraries do, which is not those codecs' standard framing. */

/** The most that lz4-java allows. Spark's blocks are 32 KiB unless it is told otherwise. */
const LARGEST_BLOCK = 2 ** 25;
const LZ4_SEED = 0x9747b28c;

/** Reads the block at the start of `bytes`, or gives undefined if it is not all there. */
type BlockReader = (bytes: Buffer) => { size: number; content: Uint8Array } | undefined;

function insist(holds: boolean): void {
  if (!holds) throw new Error('Bad block');
}

const startsWith = (bytes: Buffer, magic: string): boolean => bytes.toString('latin1', 0, magic.length) === magic;

const READERS = {
  lz4(bytes) {
    if (bytes.length < 21) return undefined;
    const [stored, length] = [bytes.readUInt32LE(9), bytes.readUInt32LE(13)];
    insist(startsWith(bytes, MAGIC.lz4) && Math.max(stored, length) <= LARGEST_BLOCK);
    const size = 21 + stored;
    if (bytes.length < size) return undefined;
    const payload = bytes.subarray(21, size);
    const packed = bytes.readUInt8(8) >> 4 === 2;
    const content = packed ? Buffer.alloc(length) : payload;
    if (packed) insist(decompressBlock(payload, content, 0, stored, 0) === length);
    insist(length === 0 || (hash(LZ4_SEED, content, 0, length) & 0xfffffff) === bytes.readUInt32LE(17));
    return { size, content };
  },
  snappy(bytes) {
    if (bytes.length < 4) return undefined;
    const isHeader = startsWith(bytes, MAGIC.snappy.slice(0, 4));
    const size = isHeader ? 16 : 4 + bytes.readUInt32BE(0);
    insist(size <= LARGEST_BLOCK);
    if (bytes.length < size) return undefined;
    return { size, content: isHeader ? Buffer.alloc(0) : uncompress(bytes.subarray(4, size), LARGEST_BLOCK) };
  },
  lzf(bytes) {
    if (bytes.length < 5) return undefined;
    insist(startsWith(bytes, MAGIC.lzf) && bytes.readUInt8(2) <= 1);
    const start = bytes[2] ? 7 : 5;
    const size = start + bytes.readUInt16BE(3);
    if (bytes.length < size) return undefined;
    if (!bytes[2]) return { size, content: bytes.subarray(start, size) };
    const content = decompress(bytes.subarray(start, size));
    insist(content.length === bytes.readUInt16BE(5));
    return { size, content };
  },
} satisfies Record<string, BlockReader>;

/** Unpacks a stream of blocks. Half a block at the end is what a running application leaves, and is no error. */
export async function* unpackBlocks(
  codec: keyof typeof READERS,
  source: AsyncIterable<Buffer>,
): AsyncGenerator<Uint8Array> {
  let pending = Buffer.alloc(0);
  let offset = 0;
  const next = (): ReturnType<BlockReader> => {
    try {
      return READERS[codec](pending);
    } catch (cause) {
      throw new Error(`The ${codec} block at byte ${offset} is damaged`, { cause });
    }
  };
  for await (const chunk of source) {
    pending = Buffer.concat([pending, chunk]);
    for (let block = next(); block; block = next()) {
      yield block.content;
      pending = pending.subarray(block.size);
      offset += block.size;
    }
  }
}
