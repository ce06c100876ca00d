import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { differences } from '../../../src/notebook/schema/edits';
import { editText } from '../../../src/notebook/schema/editText';

const TEXT = `# Our cluster
name:   'site'   # short

tables:
- name: runs # one row per run
  # exported nightly
  files: [runs.csv]
  columns:
    - {name: id,    type: BIGINT}  # from the scheduler
    - name: host
      type: VARCHAR
      meaning: >
        The first
        node.

    # the rest
    - {name: used,  type: DOUBLE, invalid: [
        -1, # unset
        101 # overflow
      ]}
  key:
  - id
  empty: # later
# The end
`;
const columns = ['tables', 0, 'columns'];

test.each([
  ['a scalar', { set: ['name'], to: 'lab' }, "'site'", 'lab'],
  ['text that looks like a number', { set: ['name'], to: '007' }, "'site'", '"007"'],
  ['a comma in brackets', { set: [...columns, 0, 'type'], to: 'DECIMAL(9,2)' }, 'BIGINT', '"DECIMAL(9,2)"'],
  ['a new key in brackets', { set: [...columns, 0, 'unit'], to: 's' }, 'BIGINT}', 'BIGINT, unit: s}'],
  ['a new key in a block', { set: [...columns, 1, 'unit'], to: 's' }, 'node.\n', 'node.\n      unit: s\n'],
  [
    'several lines',
    { set: ['tables', 0, 'name'], to: 'a\n b' },
    'runs # one row per run',
    '|- # one row per run\n    a\n     b',
  ],
  ['folded text', { set: [...columns, 1, 'meaning'], to: 'Host' }, '>\n        The first\n        node.', 'Host'],
  ['an item like the last', { set: [...columns, 3], to: { name: 'n' } }, ']}\n', ']}\n    - {name: n}\n'],
  [
    'a list on several lines',
    { set: [...columns, 2, 'invalid', 2], to: 0 },
    '101 # overflow',
    '101, # overflow\n        0',
  ],
  ['missing parents', { set: ['tables', 0, 'empty', 'a'], to: 1 }, '# later', '# later\n    a: 1'],
  ['a removed line', { remove: [...columns, 0] }, '    - {name: id,    type: BIGINT}  # from the scheduler\n', ''],
  ['the key after a dash', { remove: [...columns, 1, 'name'] }, 'name: host\n      ', ''],
  ['the only item', { remove: ['tables', 0, 'key', 0] }, 'key:\n  - id', 'key: []'],
])('%s changes only its own text', (_, edit, from, to) => {
  expect(editText(TEXT, [edit])).toBe(TEXT.replace(from, to));
  const windows = (text) => text.replaceAll('\n', '\r\n');
  expect(editText(windows(TEXT), [edit])).toBe(windows(TEXT.replace(from, to)));
});

test('JSON stays JSON, with its indentation', () => {
  const json = (value) => JSON.stringify(value, null, 4);
  const edits = [{ set: ['a', 1], to: { b: 'x' } }, { remove: ['c'] }, { set: ['d'], to: 'e' }];
  expect(editText(json({ a: [{ b: 1 }], c: 2 }), edits, 'json')).toBe(json({ a: [{ b: 1 }, { b: 'x' }], d: 'e' }));
});

test('an edit that would change an alias elsewhere is refused', () => {
  expect(() => editText('a: &x 1\nb: *x\n', [{ set: ['a'], to: 2 }])).toThrow('only the text view');
});

test('all the differences between two values are made at once, also among neighbours', () => {
  const list = fc.subarray(['a', 'b', 'c', 'd']).map((names) => names.map((name) => ({ name, of: [1, 2] })));
  const value = fc.record({ first: list, names: fc.subarray([1, 2, 3]), last: list }, { noNullPrototype: true });
  fc.assert(
    fc.property(value, value, fc.constantFrom('block', 'flow'), (before, after, collectionStyle) => {
      const text = `# top\n${stringify(before, { collectionStyle })}`;
      const edited = editText(text, [...differences(before, after)]);
      expect([edited.slice(0, 6), parse(edited)]).toEqual(['# top\n', after]);
    }),
    { seed: 6, numRuns: 100 },
  );
});

function paths(value, path = []) {
  if (typeof value !== 'object' || value === null) return [path];
  return [
    path,
    ...Object.entries(value).flatMap(([key, item]) => paths(item, [...path, Array.isArray(value) ? +key : key])),
  ];
}

test('any run of edits is accepted, holds its values, and keeps the outer comments', () => {
  const word = fc.oneof(fc.string({ maxLength: 6 }), fc.constantFrom('a\nb', '- x', '---', 'null', '# c', 'é: ü'));
  const scalar = fc.oneof(word, fc.integer(), fc.boolean());
  const record = fc.record({ name: scalar, list: fc.array(scalar, { maxLength: 2 }) }, { noNullPrototype: true });
  const value = fc.oneof(scalar, record, fc.array(fc.oneof(scalar, record), { maxLength: 2 }));
  const step = fc.tuple(fc.nat(), fc.constantFrom('set', 'add', 'remove'), value);
  fc.assert(
    fc.property(fc.array(step, { maxLength: 6 }), (steps) => {
      let text = TEXT;
      const at = (path) => path.reduce((inner, key) => inner[key], parse(text));
      for (const [pick, kind, to] of steps) {
        const all = paths(parse(text)).filter(({ length }) => length > 1);
        if (all.length === 0) return;
        const path = all[pick % all.length];
        const old = at(path);
        if (kind === 'add' && typeof old === 'object' && old) path.push(Array.isArray(old) ? old.length : 'added');
        text = editText(text, [kind === 'remove' ? { remove: path } : { set: path, to }]);
        if (kind !== 'remove') expect(at(path)).toEqual(to);
      }
      expect(text).toMatch(/^# Our cluster\nname: {3}'site' {3}# short\n\n[^]*\n# The end\n$/);
    }),
    { seed: 6, numRuns: 300 },
  );
});
