import fc from 'fast-check';
import { expect, test } from 'vitest';
import { BadResponse, PointWriter } from '../../../src/traces/prometheus/response';

async function read(text, size) {
  let csv = '';
  const chunks = Array.from({ length: Math.ceil(text.length / size) }, (_, index) =>
    text.slice(index * size, (index + 1) * size),
  );
  const { series } = await new PointWriter(async (lines) => (csv += lines)).add(chunks);
  const rows = csv.split('\n').map((line) => line.replaceAll('"', '').split(','));
  return series.map(({ id, labels }) => ({
    metric: labels,
    values: rows.filter(([own]) => own === String(id)).map(([, time, value]) => [Number(time), value]),
  }));
}

const awkward = fc.oneof(
  fc.string(),
  fc.constantFrom('values', '"values":[[1,"2"]]', '}{', ']]', '\\', '\\"', 'x'.repeat(1500)),
);
const value = fc.oneof(
  fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
  fc.constantFrom('NaN', '+Inf', '-Inf'),
);
const time = fc.integer({ min: 0, max: 2e9 }).chain((whole) => fc.constantFrom(whole, whole + 0.125));
const result = fc.array(
  fc.record({
    metric: fc.dictionary(fc.constantFrom('values', 'instance', 'a"values'), awkward),
    values: fc.array(fc.tuple(time, value), { minLength: 1, maxLength: 80, size: 'max' }),
  }),
);
const spelling = fc.constantFrom(
  (result) => JSON.stringify({ status: 'success', data: { resultType: 'matrix', result } }),
  (result) => JSON.stringify({ data: { result, resultType: 'matrix' } }, null, 4).replaceAll('\n', '\r\n'),
  (result) => JSON.stringify(result.map(({ metric, values }) => ({ values, metric }))),
  (result) => [[], ...result.map((each) => [each])].map((result) => JSON.stringify({ data: { result } })).join('\n'),
);
const size = fc.constantFrom(7, 100, 1001, 65_536);

test('gives the points that JSON.parse does, wherever the stream is cut', async () => {
  await fc.assert(
    fc.asyncProperty(result, spelling, size, async (result, spell, size) => {
      expect(await read(spell(result), size)).toEqual(result);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test('refuses every response that is cut short, and never crashes on a damaged one', async () => {
  await fc.assert(
    fc.asyncProperty(result, fc.nat(), fc.constantFrom(...'[]{}",:x0 '), size, async (result, place, junk, size) => {
      const text = JSON.stringify({ data: { result } });
      const at = place % text.length;
      await expect(read(text.slice(0, at), size)).rejects.toThrow(BadResponse);
      await read(text.slice(0, at) + junk + text.slice(at + 1), size).catch((error) =>
        expect(error).toBeInstanceOf(BadResponse),
      );
    }),
    { seed: 2, numRuns: 200 },
  );
});
