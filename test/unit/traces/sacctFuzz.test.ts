import fc from 'fast-check';
import { writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { FixedRows } from '../../../src/traces/sacct/fixedWidth';
import { jsonItems } from '../../../src/traces/sacct/jsonItems';
import { HELD_BREAK, HELD_DELIMITER, Mender } from '../../../src/traces/sacct/mend';
import { fixedWidth } from '../../support/sacct';
import { openSession } from '../../support/session';

const seeded = (numRuns) => ({ seed: 20240313, numRuns });
const textOf = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 12 });

test('a name of delimiters and line breaks comes back as it was', () => {
  const header = ['JobID', 'JobName', 'State', 'Start'];
  const names = fc.array(textOf('|', '\n', 'a', ' ', '"', '#', 'é'), { minLength: 1, maxLength: 5 });
  fc.assert(
    fc.property(names, fc.constantFrom('|', '^|^'), (given, delimiter) => {
      const records = given.map((name, index) => [`${index}`, name, 'FAILED', '1710338400']);
      const mender = new Mender('jobs.txt', header, delimiter);
      const lines = records.flatMap((cells) => cells.join(delimiter).split('\n'));
      const mended = lines.map((line) => mender.add(line)).join('') + mender.finish();
      const restore = (cell) => cell.replaceAll(HELD_DELIMITER, delimiter).replaceAll(HELD_BREAK, '\n');
      expect(
        mended
          .trimEnd()
          .split('\n')
          .map((line) => line.split(delimiter).map(restore)),
      ).toEqual(records);
    }),
    seeded(1000),
  );
});

test('a name that fits its width comes back as it was, whatever bytes it has', () => {
  fc.assert(
    fc.property(textOf('a', ' ', '-', 'à', '日', '|'), (name) => {
      const header = ['JobID', 'JobName', 'Start'];
      const rows = new FixedRows('jobs.txt', header);
      const lines = fixedWidth([header, ['1', name, '2']], [12, 40, 10])
        .toString('latin1')
        .split('\n');
      expect(lines.map((line) => rows.add(line)).join('')).toBe(`1\x1D${name.trim()}\x1D2\n`);
    }),
    seeded(500),
  );
});

test('JSON gives the same jobs wherever its chunks end', async () => {
  const jobs = fc.array(fc.dictionary(textOf('"', '\\', '{', ']', 'a'), fc.jsonValue({ maxDepth: 2 })), {
    maxLength: 4,
  });
  await fc.assert(
    fc.asyncProperty(jobs, fc.integer({ min: 1, max: 40 }), async (given, size) => {
      const bytes = Buffer.from(JSON.stringify({ meta: { a: {} }, jobs: given, errors: [] }));
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
        bytes.subarray(index * size, (index + 1) * size),
      );
      const found = [];
      for await (const { key, item } of jsonItems('jobs.json', chunks)) found.push([key, item.toString()]);
      expect(found).toEqual(given.map((job) => ['jobs', JSON.stringify(job)]));
    }),
    seeded(300),
  );
});

test('a damaged export loads, or is refused with its name or the value at fault', async () => {
  const EXPORT = `JobID|JobName|State|Start|End|Elapsed|NCPUS|ReqMem|AllocTRES|TotalCPU|MaxRSS|NodeList
1_[1-9:2]|a|RUNNING|1710338400|Unknown|1-00:00:00|4|3000Mc|cpu=4,gres/gpu:a=1,mem=1G|01:02.500||n[1-2]
1_1.0|b|FAILED|1710338400|1710342000|01:00:00|4||cpu=4|01:02.500|12K|n1
`;
  const { step, folder } = await openSession();
  const place = fc.integer({ min: EXPORT.indexOf('\n') + 1, max: EXPORT.length });
  const edit = fc.tuple(
    place,
    fc.nat(2),
    fc.constantFrom('', '|', '\n', '\r', '\xFF', '\0', '-', ':', '.', '9'.repeat(25), 'e99', '['),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(edit, { minLength: 1, maxLength: 3 }), async (edits) => {
      const damaged = edits.reduce((text, [at, lost, put]) => text.slice(0, at) + put + text.slice(at + lost), EXPORT);
      writeFileSync(`${folder}/jobs.txt`, damaged, 'latin1');
      await step('load: jobs.txt').catch(({ message }) => expect(message).toMatch(/jobs\.txt|The host list/));
    }),
    seeded(20),
  );
});
