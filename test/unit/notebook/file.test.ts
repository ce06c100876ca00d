import fc from 'fast-check';
import { expect, test } from 'vitest';
import { FENCES } from '../../../src/notebook/file/cells';
import { NotebookSyntaxError, parseNotebook } from '../../../src/notebook/file/parse';
import { writeNotebook } from '../../../src/notebook/file/write';

const parse = (text) => parseNotebook(Buffer.from(text));
const outline = (cells) => cells.map(({ kind, text }) => [kind, text]);
const write = (cells, frame) => Buffer.from(writeNotebook(cells, frame)).toString();

test('only the listed fences at the top level are cells', () => {
  const prose = [
    'Examples:',
    '```sql\nDROP TABLE a\n```',
    '````\n```sql cell\nDROP TABLE b\n```\n````',
    '> ```sql cell\n> DROP TABLE c\n> ```',
    '<!--\n```sql cell\nDROP TABLE d\n```\n-->',
  ].join('\n\n');
  const { cells } = parse(`${prose}\n\n\`\`\`yaml step\nload: a\n\`\`\`\n~~~SQL  cell\nFROM jobs\n~~~\n`);
  expect(outline(cells)).toEqual([
    ['markdown', prose],
    ['yaml step', 'load: a'],
    ['sql cell', 'FROM jobs'],
  ]);
  expect(cells.map(({ line }) => line)).toEqual([1, 24, 27]);
});

test.each([
  ['# Title\n\n```sql cell\nSELECT 1\n', 'Line 3: this cell is never closed'],
  [
    '```sql cell\nSELECT 1\n\nProse\n\n```sql cell\nSELECT 2\n```\n',
    'Line 1: this fence is not closed before the cell on line 6',
  ],
  ['\n```python\nprint()\n\n```sql cell\nSELECT 2\n```\n', 'Line 2: this fence is not closed'],
  ['a\n\n```yaml cell\nload: a\n```\n', 'Line 3: "yaml cell" is not a kind of cell'],
  [Buffer.from('a\nb\ncaf\xe9\n', 'latin1'), 'Line 3: this is not UTF-8'],
])('a broken file names its line: %#', (text, message) => {
  expect(() => parse(text)).toThrow(message);
});

const line = fc.constantFrom(
  '',
  '',
  ' ',
  '# Title',
  'é text  ',
  '```sql cell',
  '```yaml step ',
  ' ~~~json chart',
  '```',
  '```',
  '````',
  '~~~',
  '```sh',
  '<!-- cell -->',
  '<!--',
  '-->',
  '- item',
  '    code',
  '\tSELECT 1;',
  '<div>',
);

test('any file that opens is saved with the same bytes', () => {
  let opened = 0;
  const file = fc.tuple(
    fc.constantFrom('', '\uFEFF'),
    fc.array(fc.tuple(line, fc.constantFrom('\n', '\r\n', '\r\n', '')), { maxLength: 14 }),
  );
  const property = fc.property(file, ([mark, lines]) => {
    const text = mark + lines.flat().join('');
    try {
      const { cells, frame } = parse(text);
      opened += Number(cells.some(({ kind }) => kind !== 'markdown'));
      expect(write(cells, frame)).toBe(text);
    } catch (error) {
      if (!(error instanceof NotebookSyntaxError)) throw error;
    }
  });
  fc.assert(property, { seed: 5, numRuns: 5000 });
  expect(opened).toBeGreaterThan(100);
});

test('any code cells come back as they were saved, whatever prose is around them', () => {
  const text = (lines) => fc.array(lines, { maxLength: 5 }).map((each) => each.join('\n'));
  const code = fc.record({ kind: fc.constantFrom(...FENCES), text: text(line) });
  const prose = fc.record({
    kind: fc.constant('markdown'),
    text: text(line.filter((each) => !/ (cell|step|chart) ?$/.test(each))),
  });
  const codeOf = (cells) => outline(cells).filter(([kind]) => kind !== 'markdown');
  const property = fc.property(fc.array(fc.oneof(code, prose)), (cells) => {
    expect(codeOf(parse(write(cells)).cells)).toEqual(codeOf(cells));
  });
  fc.assert(property, { seed: 9, numRuns: 1000 });
});

test('an edit changes only its cell, and keeps the line ends', () => {
  const text = '# Title\r\n~~~sql cell\r\nSELECT 1\r\n~~~\r\n\r\n\r\n```sql cell\r\nSELECT 2\r\n```';
  const { cells, frame } = parse(text);
  cells[2].text = 'SELECT 2,\n  3';
  expect(write(cells, frame)).toBe(text.replace('SELECT 2', 'SELECT 2,\r\n  3'));
});

test('two Markdown cells stay two', () => {
  const cells = ['One', 'Two'].map((text) => ({ kind: 'markdown', text }));
  expect(outline(parse(write(cells)).cells)).toEqual(outline(cells));
});
