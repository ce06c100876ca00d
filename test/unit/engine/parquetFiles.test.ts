import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { openDataset } from '../../../src/engine/parquet/dataset';
import { listParts } from '../../../src/engine/parquet/files';
import { layoutQuery } from '../../../src/engine/parquet/layout';
import { LAYOUT_SECTIONS } from '../../../src/protocol/parquet';
import { previewRows } from '../../../src/protocol/tableRows';
import { openRunner } from '../../support/database';
import { realDataTest, shared } from '../../support/files';
import { csvRows, openParquet } from '../../support/tables';

// Apache's test files. The expected values are those of their notes, or of pyarrow, as SOURCES.md lists them.
const notes = existsSync(shared()) ? readFileSync(shared('parquet/SOURCES.md'), 'utf8') : '';
const shapes = [...notes.matchAll(/^\| (\S+)\.parquet \| (\d+) \| (\d+) \| (\d+) \|/gm)];
const path = (name) => shared('parquet', `${name}.parquet`);

async function open(name) {
  const file = await openParquet(path(name));
  const rows = await file.rows();
  const index = (column) => file.output.columns.findIndex((each) => each.name === column);
  const layout = async (section) =>
    previewRows(await file.results.capture(file.db, layoutQuery(file.dataset, section)));
  return { ...file, all: rows, index, layout, column: (column) => rows.map((row) => row[index(column)]) };
}

realDataTest('every file has the rows, columns and row groups that pyarrow finds', async () => {
  expect(shapes).toHaveLength(47);
  for (const [, name, ...shape] of shapes) {
    const [rows, columns, groups] = shape.map(Number);
    if (name.startsWith('oversize')) {
      const dataset = await openDataset(await openRunner(), path(name), await listParts(path(name)));
      expect([dataset.rows, dataset.columns.length]).toEqual([rows, columns]);
      continue;
    }
    const { all, output, layout, ask } = await open(name);
    expect([all.length, output.rowCount, output.columns.length], name).toEqual([rows, rows, columns]);
    expect(await layout('Row groups'), name).toHaveLength(groups);
    expect((await ask('tableSummary', { column: 0, exact: false })).rows, name).toBe(rows);
    for (const section of LAYOUT_SECTIONS) await layout(section);
    if (name !== 'byte_stream_split_extended.gzip') expect(output.head.problems, name).toEqual({});
  }
});

const hundredths = Array.from({ length: 24 }, (_, index) => `${index + 1}.00`);
const lz4 = {
  c0: ['1593604800', '1593604800', '1593604801', '1593604801'],
  c1: ['abc', 'def', 'abc', 'def'],
  v11: ['42.0', '7.7', '42.125', '7.7'],
};
const keys = ['[1, 2, 3]', '[4, 5, 6]', '[7, 8, 9]'];

realDataTest.each([
  ['int32_decimal', { value: hundredths }],
  ['int64_decimal', { value: hundredths }],
  ['fixed_length_decimal', { value: hundredths }],
  ['float16_nonzeros_and_nans', { x: [null, '1.0', '-2.0', 'nan', '0.0', '-1.0', '-0.0', '2.0'] }],
  ['nan_in_stats', { x: ['1.0', 'nan'] }],
  ['hadoop_lz4_compressed', lz4],
  ['non_hadoop_lz4_compressed', lz4],
  ['lz4_raw_compressed', lz4],
  [
    'list_columns',
    { int64_list: ['[1, 2, 3]', '[NULL, 1]', '[4]'], utf8_list: ['[abc, efg, hij]', null, '[efg, NULL, hij, xyz]'] },
  ],
  ['null_list', { emptylist: ['[]'] }],
  [
    'map_no_value',
    { my_list: keys, my_map_no_v: keys, my_map: [1, 4, 7].map((n) => `{${n}=NULL, ${n + 1}=NULL, ${n + 2}=NULL}`) },
  ],
  [
    'int96_from_spark',
    {
      a: [
        '2024-01-01 20:34:56.123456',
        '2024-01-01 01:00:00',
        '9999-12-31 03:00:00',
        '2024-12-30 23:00:00',
        null,
        '290000-12-30 23:00:00',
      ],
    },
  ],
])('%s has its known values', async (name, columns) => {
  const { column } = await open(name);
  for (const [key, values] of Object.entries(columns)) expect(column(key)).toEqual(values);
});

realDataTest.each(['binary_packed', 'byte_array', 'encoding_optional_column', 'encoding_required_column'])(
  'delta_%s equals its CSV',
  async (name) => {
    const expected = csvRows(readFileSync(shared('parquet', `delta_${name}_expect.csv`), 'utf8')).slice(1);
    expect((await open(`delta_${name}`)).all).toEqual(expected);
  },
);

realDataTest('nested values keep their shape and their digits', async () => {
  expect((await open('nested_lists.snappy')).column('a')[0]).toBe('[[[a, b], [c]], [NULL, [d]]]');
  const [first, , third, fourth] = (await open('nested_maps.snappy')).column('a');
  expect([first, third, fourth]).toEqual(['{a={1=true, 2=false}}', '{c=NULL}', '{d={}}']);
  expect((await open('nested_structs.rust')).column('roll_num')[0]).toContain("'sum': 94251302258849568");
});

realDataTest('summaries and filters go by the values, not by the statistics', async () => {
  const summary = async (name) => (await open(name)).ask('tableSummary', { column: 0, exact: false });
  expect(await summary('int32_with_null_pages')).toMatchObject({ nulls: 275, min: '-2136906554', max: '2145722375' });
  expect(await summary('nan_in_stats')).toMatchObject({ min: '1.0', max: '1.0', distinct: 2 });

  const { layout, column } = await open('binary_truncated_min_max');
  expect((await layout('Statistics'))[0].slice(2, 7)).toEqual(['utf8_full_truncation', 'Al', 'Kf', 'false', 'false']);
  expect((await summary('binary_truncated_min_max')).min).toBe(column('utf8_full_truncation').sort()[0]);

  const { rows } = await open('float16_nonzeros_and_nans');
  expect(await rows({ filters: [{ column: 0, test: '>', value: '2' }] })).toEqual([['nan']]);
});

realDataTest('columns that cannot be decoded are marked, and the others equal their twins', async () => {
  const { output, column, index, ask, rows } = await open('byte_stream_split_extended.gzip');
  const broken = ['float16', 'flba5', 'decimal'].map((name) => index(`${name}_byte_stream_split`));
  expect(Object.keys(output.head.problems).map(Number)).toEqual(broken);
  for (const name of ['float', 'double', 'int32', 'int64']) {
    expect(column(`${name}_byte_stream_split`)).toEqual(column(`${name}_plain`));
  }
  expect(await rows({ search: column('int64_plain')[7] })).toHaveLength(1);
  await expect(rows({ filters: [{ column: broken[0], test: 'null', value: '' }] })).rejects.toThrow('cannot be read');
  await expect(ask('tableCopy', { start: 0, count: 1 })).rejects.toThrow('float16_byte_stream_split cannot be read');
});
