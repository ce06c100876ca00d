import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isDataset, toPowerBi, validateDataset } from '../../../src/traces/schema/powerBi';
import { realDataTest, shared } from '../../support/files';
import { FULL_DATASET } from './samples';

const read = (value) => validateDataset(value).schema;

realDataTest("HPC Pack's dataset round-trips", () => {
  const original = JSON.parse(readFileSync(shared('hpc-pack/HpcDataset.json'), 'utf8'));
  const schema = read(original);
  expect(schema.tables.map(({ name, key }) => [name, key])).toEqual([
    ['JobInfo', ['JobId']],
    ['JobCost', undefined],
    ['TaskBill', undefined],
    ['NodeAllocation', undefined],
    ['ClusterUtility', ['Time']],
  ]);
  expect(JSON.stringify(toPowerBi(schema))).toBe(JSON.stringify({ dataset: original, warnings: [] }));
});

test('every optional field, and the spelling of types, round-trips', () => {
  const schema = read(FULL_DATASET);
  expect(schema.tables[0].columns.map(({ type }) => type)).toEqual(['BIGINT', 'VARCHAR', 'BOOLEAN', 'DECIMAL(28,4)']);
  expect(toPowerBi(schema)).toEqual({ dataset: FULL_DATASET, warnings: [] });
  const bare = { name: 'a', tables: [{ name: 't', columns: [{ name: 'c', dataType: 'Double' }] }] };
  expect(toPowerBi(read(bare)).dataset).toEqual(bare);
});

test('a changed type wins over the old spelling', () => {
  const schema = read(FULL_DATASET);
  schema.tables[0].columns[2].type = 'DATE';
  expect(toPowerBi(schema).dataset.tables[0].columns[2]).toEqual({
    name: 'Done',
    dataType: 'DateTime',
    isHidden: true,
  });
});

test('a schema of our own gets the nearest types, names for its relationships, and warnings', () => {
  const columns = ['INTEGER', 'FLOAT', 'DECIMAL(9,6)', 'BIGINT[]'].map((type, index) => ({ name: `c${index}`, type }));
  const wide = Array.from({ length: 76 }, (_, index) => ({ name: `c${index}`, type: 'VARCHAR' }));
  const { dataset, warnings } = toPowerBi({
    name: 'site',
    tables: [
      { name: 'a', key: ['c0'], columns },
      { name: 'b', columns },
      { name: 'wide.v2', columns: wide },
    ],
    relationships: [
      { from: 'b', columns: ['c0'], to: 'a' },
      { from: 'b', columns: ['c1'], to: 'a' },
      { from: 'b', columns: ['c0', 'c1'], to: 'a', keys: ['c0', 'c1'] },
    ],
  });
  expect(dataset.defaultMode).toBe('Push');
  expect(dataset.tables[0].columns.map(({ dataType }) => dataType)).toEqual(['Int64', 'Double', 'Double', 'string']);
  expect(dataset.relationships.map(({ name, toColumn }) => `${name} ${toColumn}`)).toEqual(['b2a c0', 'b2a_2 c0']);
  expect(warnings.join('\n')).toMatch(/from b to a is left out.*\nwide.v2 has 76 columns.*\n.*the name wide.v2/);
});

test('other JSON is no dataset', () => {
  expect(isDataset(FULL_DATASET)).toBe(true);
  for (const value of [null, [], { name: 'app' }, { tables: ['a'] }, { tables: [{ columns: [{ type: 'int' }] }] }])
    expect(isDataset(value)).toBe(false);
});
