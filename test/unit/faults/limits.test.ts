import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Assistant } from '../../../src/notebook/assist/assistant';
import { parseNotebook } from '../../../src/notebook/file/parse';
import { parseYaml } from '../../../src/notebook/file/yaml';
import { cli } from '../../support/cli';
import { tempFolder } from '../../support/files';

const cell = (text, kind = 'sql cell') => `\`\`\`${kind}\n${text}\n\`\`\`\n\n`;
const nested = (depth, inner = '1') => `${'['.repeat(depth)}${inner}${']'.repeat(depth)}`;
const lines = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join('\n');
const laughs = (seed) =>
  `a0: &a0 ${seed}\n${lines(30, (level) => `a${level + 1}: &a${level + 1} [${Array(9).fill(`*a${level}`)}]`)}`;

/** A process that needs more heap or time than this is ended, and has no exit status. */
const capped = (args, cwd) =>
  cli(args, {
    cwd,
    timeout: 30_000,
    killSignal: 'SIGKILL',
    env: { ...process.env, NODE_OPTIONS: '--max-old-space-size=200' },
  });

test.each([
  ['lines', '\n'.repeat(9_000_000), 'at most 200,000 lines'],
  ['cells', cell('SELECT 1').repeat(2001), 'Line 8001: a notebook can have at most 2,000 cells'],
  ['statements', cell('SELECT 1;'.repeat(1_000_000)), 'at most 2,000,000 characters of code'],
  ['short statements', cell('1;'.repeat(100_001)), 'at most 100,000 statements and steps'],
  ['chained views', cell(lines(5000, (n) => `CREATE VIEW v${n + 1} AS FROM v${n};`)), 'depend on at most 3,000,000'],
  ['lists', `${'- '.repeat(100_000)}x`, 'nested at most 50 deep'],
  ['brackets in YAML', cell('['.repeat(900_000), 'json chart'), 'nested over 100 levels'],
  ['aliases', cell(laughs('[]'), 'yaml step'), 'with its aliases written out'],
  ['brackets in SQL', cell(`SELECT ${'('.repeat(20_000)}1${')'.repeat(20_000)}`), 'depth limit of 1000'],
  ['subqueries', cell(`${'FROM ('.repeat(5000)}SELECT 1${')'.repeat(5000)}`), 'depth limit of 1000'],
])('a notebook with too many %s is refused within a cap on memory and time', async (_, text, message) => {
  const { status, stderr } = await capped(['run', 'n.hpcnb'], tempFolder({ 'n.hpcnb': text }));
  expect(stderr.slice(0, 500)).toContain(message);
  expect(status).toBe(1);
});

test.each([
  [['run', 'huge'], 'at most 10 MB'],
  [['check', 'a.csv', '--set', 'schema=huge'], 'over 1,000,000 characters'],
])('%s reads only the start of a file of 3 GB', async (args, message) => {
  const folder = tempFolder({ huge: '', 'a.csv': 'a\n1' });
  truncateSync(join(folder, 'huge'), 3e9);
  expect(await capped(args, folder)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});

test('a cell below deeply nested lists is found, or else the notebook is refused', () => {
  const below = (depth) => parseNotebook(Buffer.from(`${'- '.repeat(depth)}x\n\n${cell('SELECT 1')}`)).cells.at(-1);
  for (let depth = 1; depth <= 50; depth++) expect(below(depth).text).toBe('SELECT 1');
  for (let depth = 51; depth < 60; depth++) expect(() => below(depth)).toThrow('at most 50 deep');
});

test('YAML at its limits is read', () => {
  expect(parseYaml(nested(100)).value).toEqual(JSON.parse(nested(100)));
  expect(parseYaml(`- &a {x: 1}\n${'- *a\n'.repeat(1000)}`).value).toEqual(Array(1001).fill({ x: 1 }));
});

test.each([
  [nested(101), 'nested over 100'],
  [`${'- '.repeat(100_000)}x\ny`, 'nested over 100'],
  [`a: &a ${nested(60)}\nb: ${nested(60, '*a')}`, 'nested over 100'],
  ['a: &a [*a]', 'inside its own anchor'],
  [`%YAML 1.1\n---\na0: &a0 {}\n${lines(60, (n) => `a${n + 1}: &a${n + 1} {<<: [*a${n}, *a${n}]}`)}`, 'written out'],
  [`- &a ${'x'.repeat(10_000)}\n${'- *a\n'.repeat(100)}`, 'written out'],
  [`- &a 1\n${'- *a\n'.repeat(1001)}`, 'over 1,000 aliases'],
  ['a: *b', 'No anchor &b'],
  ['a: 1\nb: 2\na: 3', 'keys must be unique'],
])('YAML %# is refused, and editing help goes on below it', async (text, message) => {
  expect(() => parseYaml(text)).toThrow(message);
  const cells = [
    { kind: 'yaml step', text },
    { kind: 'sql cell', text: 'SEL' },
  ];
  expect((await new Assistant().complete({ cells, cell: 1, offset: 3 })).items).not.toEqual([]);
});
