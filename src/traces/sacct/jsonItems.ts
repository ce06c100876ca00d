const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');

/** The largest job, with its steps. */
const MAX_ITEM_BYTES = 256_000_000;

/**
 * Cuts documents of the form `{"key": [{…}, {…}], …}` into those inner objects. DuckDB would hold a whole document in
 * memory several times over, and a year's is many gigabytes. Only nesting is followed here; DuckDB parses the objects.
 */
export async function* jsonItems(
  path: string,
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
): AsyncGenerator<{ key: string; item: Buffer }> {
  const scanner = new Scanner();
  for await (const chunk of chunks) {
    yield* scanner.scan(chunk);
    if (scanner.heldBytes > MAX_ITEM_BYTES)
      throw new Error(`${path} has a job of over ${MAX_ITEM_BYTES / 1e6} MB. Export it with sacct -P.`);
  }
  if (scanner.depth !== 0) throw new Error(`${path} is not whole JSON: its brackets do not pair up. Export it again.`);
}

class Scanner {
  depth = 0;
  heldBytes = 0;
  private inText = false;
  private escaped = false;
  private inList = false;
  /** The latest text at the top level, which before a list is its key. */
  private key = '';
  /** The parts of an object that began in earlier chunks. */
  private held: Buffer[] | undefined;

  scan(chunk: Buffer): { key: string; item: Buffer }[] {
    const items = [];
    let start = 0;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] ?? 0;
      if (this.inText) {
        if (this.escaped) this.escaped = false;
        else if (byte === BACKSLASH) this.escaped = true;
        else if (byte === QUOTE) this.inText = false;
        else if (this.depth === 1 && this.key.length < 20) this.key += String.fromCharCode(byte);
      } else if (byte === QUOTE) {
        this.inText = true;
        if (this.depth === 1) this.key = '';
      } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        if (++this.depth === 2) this.inList = byte === OPEN_LIST;
        if (this.depth === 3 && this.inList) [this.held, start] = [[], at];
      } else if ((byte === CLOSE_LIST || byte === CLOSE_OBJECT) && --this.depth === 2 && this.held) {
        items.push({ key: this.key, item: Buffer.concat([...this.held, chunk.subarray(start, at + 1)]) });
        [this.held, this.heldBytes] = [undefined, 0];
      }
    }
    if (this.held?.push(Buffer.from(chunk.subarray(start)))) this.heldBytes += chunk.length - start;
    return items;
  }
}
