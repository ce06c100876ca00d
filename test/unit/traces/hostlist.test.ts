import fc from 'fast-check';
import { expect, test } from 'vitest';
import { literal } from '../../../src/engine/sql';
import { expandHosts } from '../../../src/traces/hostlist';
import { openSession } from '../../support/session';

test.each([
  ['gpu7-9', 'gpu7-9'],
  ['gpu[9-11]', 'gpu9 gpu10 gpu11'],
  ['gpu[009-11]', 'gpu009 gpu010 gpu011'],
  ['gpu[9-0011]', 'gpu9 gpu10 gpu11'],
  ['gpu[4,04,2-3,3]', 'gpu4 gpu04 gpu2 gpu3 gpu3'],
  ['gpu0[9-10]', 'gpu09 gpu010'],
  ['a[1-2],B3 c\td\ne,,', 'a1 a2 B3 c d e'],
  ['x[1-2]y[01-02].ib', 'x1y01.ib x1y02.ib x2y01.ib x2y02.ib'],
  ['[7-8][0,5]', '70 75 80 85'],
  ['n[9007199254740992-9007199254740993]', 'n9007199254740992 n9007199254740993'],
  ['', ''],
  ['None assigned', ''],
  ['(null)', ''],
])('%j expands', (list, hosts) => {
  expect(expandHosts(list).join(' ')).toBe(hosts);
});

test.each([
  ['n[3-1]', 'backwards'],
  ...['n[]', 'n[1,]', 'n[-1]', 'n[1-]', 'n[1-2-3]', 'n[a-c]', 'n[1-9:2]', 'n[1, 2]', 'n[000x133]'].map((list) => [
    list,
    'not a number or a range',
  ]),
  ...['n[1-3', 'n1-3]', 'n[1-[2-3]]'].map((list) => [list, 'brackets']),
  ['n[001-0+', 'cut short'],
  ['n[0-65536]', 'longer than 65,536'],
  ['a[1-60000]b[1-60000]c[1-60000]', 'more than 1,000,000 hosts'],
  [`n[1-999][1-999]${'[00000000000000000001]'.repeat(9)}`, '64 MB of names'],
])('%j is refused', (list, reason) => {
  expect(() => expandHosts(list)).toThrow(reason);
});

test('a group may hold more hosts than one range', () => {
  expect(expandHosts('n[1-65536,65537-70000]')).toHaveLength(70_000);
});

test('expand_hosts undoes the compression of any set of hosts', async () => {
  const rack = fc.record({
    prefix: fc.stringMatching(/^[a-zA-Z][a-z0-9.-]{0,5}$/),
    suffix: fc.constantFrom('', '', '-ib', '.example'),
    width: fc.integer({ min: 1, max: 4 }),
    numbers: fc.uniqueArray(fc.oneof(fc.integer({ min: 5, max: 14 }), fc.integer({ min: 95, max: 104 })), {
      minLength: 1,
    }),
  });
  const cases = fc.sample(fc.array(rack, { minLength: 1, maxLength: 4 }), { seed: 3, numRuns: 400 }).map((racks) => {
    const hosts = [];
    const items = racks.map(({ prefix, suffix, width, numbers }) => {
      const pad = (number) => String(number).padStart(width, '0');
      const sorted = numbers.toSorted((a, b) => a - b);
      hosts.push(...sorted.map((number) => prefix + pad(number) + suffix));
      if (sorted.length === 1) return hosts.at(-1);
      const [lows, highs] = [-1, 1].map((step) => sorted.filter((number) => !sorted.includes(number + step)));
      return `${prefix}[${lows.map((low, index) => (low === highs[index] ? pad(low) : `${pad(low)}-${pad(highs[index])}`))}]${suffix}`;
    });
    return { list: items.join(), hosts };
  });
  const { rows } = await openSession();
  expect(
    await rows(
      `SELECT list, expand_hosts(list) AS hosts FROM (VALUES ${cases.map(({ list }) => `(${literal(list)})`)}) t(list)`,
    ),
  ).toEqual(cases);
});

test('any text gives names without marks, or an error that shows it', () => {
  const unit = fc.constantFrom(
    'n',
    '0',
    '1',
    '9',
    '[',
    ']',
    '-',
    ',',
    ' ',
    '+',
    '[1-3]',
    '[1-65536]',
    '[2-999][1-9999]',
    'é',
  );
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 8 }), (list) => {
      let hosts;
      try {
        hosts = expandHosts(list);
      } catch (error) {
        return error.message.startsWith(`The host list "${list}" cannot be read`);
      }
      return hosts.length <= 1_000_000 && hosts.every((host) => /^[^[\], ]+$/.test(host));
    }),
    { seed: 11, numRuns: 500 },
  );
});

test('in SQL, NULL stays NULL and a bad list is an error that shows it', async () => {
  const { shown } = await openSession();
  expect(await shown("SELECT expand_hosts(NULL), expand_hosts('None assigned')")).toEqual([[null, '[]']]);
  await expect(shown("SELECT expand_hosts('n[2-1]')")).rejects.toThrow('"n[2-1]" cannot be read');
});
