import fc from 'fast-check';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import tar from 'tar-stream';
import { expect, test } from 'vitest';
import { Unpacker } from '../../../src/traces/input/archive';
import { chunksOf } from '../../../src/traces/input/chunks';
import { tempFolder } from '../../support/files';
import { openSession } from '../../support/session';

function tarOf(files) {
  const pack = tar.pack();
  for (const [name, content] of Object.entries(files)) pack.entry({ name }, content);
  pack.finalize();
  return buffer(pack);
}
const archiveOf = async (files) => gzipSync(await tarOf(files));

const SCHEMA = `
name: Meters
tables:
  - name: meter
    columns:
      - { name: box, type: VARCHAR }
      - { name: taken, type: BIGINT }
      - { name: watts, type: DOUBLE, invalid: [-1, off] }
model:
  samples: { from: meter, node: box, timestamp: taken }
`;
const LOAD = 'load: {paths: data, schema: m.trace.yaml}';
const meter = (changes = {}) =>
  [
    'box,taken,watts,fan',
    ...Array.from({ length: 1000 }, (_, at) => changes[at + 2] ?? `b${at % 3},${at}.0,${at},2`),
  ].join('\n');
const cached = (folder) => readdirSync(join(folder, '.hpcnb-cache/converted'));

/** A session whose chunks are of 4 kB. */
async function open(files) {
  const session = await openSession({ 'm.trace.yaml': SCHEMA, ...files });
  session.session.connection.database.limits.memory = 32 * 4000;
  return session;
}

test.each([
  ['meter.csv', (text) => text],
  ['meter.csv.gz', gzipSync],
  [
    'm.tar.gz',
    (text) =>
      archiveOf({
        README: 'x'.repeat(70_000),
        './._meter.csv': 'x',
        'notes.txt': 'a\n'.repeat(9000),
        'day/meter.csv': text,
      }),
  ],
  ['all.tgz', async (text) => archiveOf({ 'meter.tar.gz': await archiveOf({ 'meter.csv': text }) })],
  ['meter.csv', (text) => tarOf({ 'meter.csv': text })],
])('%s is converted to the values that a small file gives', async (name, pack) => {
  const text = meter({
    3: 'b1,1,-1,2',
    400: ' b2 ,398,off,2',
    600: 'box,taken,watts,fan',
    700: '',
    800: '"b,0",798,NaN,',
  });
  const small = await openSession({ 'm.trace.yaml': SCHEMA, 'data/meter.csv': text });
  const big = await open({ [`data/${name}`]: await pack(text) });
  for (const { step } of [small, big]) await step(LOAD);
  const expected = await small.rows('FROM samples ORDER BY timestamp');
  expect(expected).toHaveLength(998);
  expect(await big.rows('FROM samples ORDER BY timestamp')).toEqual(expected);
  expect(await big.rows('SELECT files > 3 AS inParts FROM sources')).toEqual([{ inParts: true }]);
});

test('a file is converted once, with progress, and again when it changes', async () => {
  const { step, rows, folder } = await open({ 'data/meter.tar.gz': await archiveOf({ 'meter.csv': meter() }) });
  const converts = async () => {
    const messages = [];
    await step(LOAD, { onProgress: ({ message, fraction }) => fraction > 0 && messages.push(message) });
    return messages.some((message) => message?.startsWith('Converting'));
  };
  expect([await converts(), await converts()]).toEqual([true, false]);
  writeFileSync(join(folder, 'data/meter.tar.gz'), await archiveOf({ 'meter.csv': meter({ 2: 'b0,0,5000,2' }) }));
  expect(await converts()).toBe(true);
  expect(await rows('SELECT max(watts) AS most FROM samples')).toEqual([{ most: 5000 }]);
  expect(cached(folder)).toHaveLength(1);

  writeFileSync(join(folder, 'data/meter.csv'), meter());
  expect(JSON.stringify(await step(LOAD))).toContain('meter.tar.gz was not loaded');
  expect(await rows('SELECT count(*) AS n FROM samples')).toEqual([{ n: 1000 }]);
});

test('Stop, a bad row or a cut archive leaves nothing behind, and errors name the file and line', async () => {
  const whole = await archiveOf({ 'meter.csv': meter() });
  const { step, folder } = await open({ 'data/m.tar.gz': whole });
  const stop = new AbortController();
  let parts = 0;
  const onProgress = ({ message }) => message?.startsWith('Converting') && ++parts === 2 && stop.abort();
  await expect(step(LOAD, { signal: stop.signal, onProgress })).rejects.toMatchObject({ name: 'AbortError' });
  for (const [archive, message] of [
    [
      await archiveOf({ 'meter.csv': meter({ 876: 'b1,1.5,3,2' }) }),
      /m\.tar\.gz.meter\.csv, line 876, column taken holds "1\.5"/,
    ],
    [await archiveOf({ 'meter.csv': meter({ 654: 'b1,7' }) }), /m\.tar\.gz.meter\.csv.*line:? 654\b/is],
    [whole.subarray(0, -200), /m\.tar\.gz.* cannot be unpacked/],
  ]) {
    writeFileSync(join(folder, 'data/m.tar.gz'), archive);
    await expect(step(LOAD)).rejects.toThrow(message);
  }
  expect(cached(folder)).toEqual([]);
});

/** How many bytes an archive's members give, and the error that ended them. */
function unpack(archive, name) {
  const path = join(tempFolder({ [name]: archive }), name);
  return Unpacker.use(path, new AbortController().signal, async (file) => {
    let bytes = 0;
    try {
      for await (const member of file.members()) for await (const piece of member.bytes) bytes += piece.length;
    } catch (error) {
      return { bytes, message: error.message };
    }
    return { bytes };
  });
}

test('an archive of filler is refused', async () => {
  const header = (await tarOf({ 'meter.csv': 'x' })).subarray(0, 512);
  const filler = gzipSync(Buffer.alloc(2 ** 24));
  const { bytes, message } = await unpack(
    Buffer.concat([gzipSync(sized(header, 2 ** 34)), ...Array(40).fill(filler)]),
    'a.tgz',
  );
  expect(message).toContain('over 500 times its size');
  expect(bytes).toBeLessThan(2 ** 29);
});

/** A header whose size is in base 256, as GNU tar writes those from 8 GiB. */
function sized(given, size) {
  const header = Buffer.from(given).fill(0, 124, 136).fill(' ', 148, 156);
  header[124] = 0x80;
  header.writeBigUInt64BE(BigInt(size), 128);
  header.write(
    `${header
      .reduce((total, byte) => total + byte)
      .toString(8)
      .padStart(6, '0')}\0 `,
    148,
  );
  return header;
}

test('a size of over 8 GiB is not taken for its lowest bits', async () => {
  const archive = await tarOf({ 'meter.csv': 'x'.repeat(512) });
  const withSize = (size) =>
    unpack(Buffer.concat([sized(archive.subarray(0, 512), size), archive.subarray(512)]), 'a.tar');
  expect(await withSize(512)).toEqual({ bytes: 512 });
  expect((await withSize(2 ** 33 + 512)).message).toContain('cannot be unpacked');
});

test('chunks hold whole records, lose nothing, and know their lines', async () => {
  const record = fc.array(fc.constantFrom('a', '', '"b\nc"', '"""d"'), { maxLength: 4 }).map((cells) => `${cells}\n`);
  const property = fc.asyncProperty(
    fc.array(record, { size: 'medium' }),
    fc.integer({ min: 1, max: 90 }),
    async (records, step) => {
      const text = records.join('');
      const pieces = (text.match(new RegExp(`.{1,${step}}`, 'gs')) ?? []).map((piece) => Buffer.from(piece));
      const starts = new Set(records.map((_, index) => records.slice(0, index).join('').length));
      let read = '';
      for await (const chunk of chunksOf('f', Readable.from(pieces), 30)) {
        expect([starts.has(read.length), chunk.linesBefore]).toEqual([true, read.split('\n').length - 1]);
        read += chunk.text;
      }
      expect(read).toBe(text);
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 100 });
  await expect(Readable.from(chunksOf('f', [Buffer.from(`a\n${'b'.repeat(40)}`)], 30)).toArray()).rejects.toThrow(
    'In f, line 2 is over 30 bytes',
  );
});
