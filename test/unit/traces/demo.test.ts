import { expect, test } from 'vitest';
import { literal } from '../../../src/engine/sql';
import { hardwareTable, jobTable, sampleTable } from '../../../src/traces/surfLisa/schema';
import { openRunner } from '../../support/database';
import { realDataTest, shared } from '../../support/files';

const layout = (table) => table.columns.map(({ name, type }) => ({ name, type }));

realDataTest.each([
  ['trace/slurm_table_cleaned.parquet/part-*.parquet', jobTable],
  ['trace/prom_table_cleaned.parquet/part-*.parquet', sampleTable],
  ['node_hardware_info.csv', hardwareTable],
])('the schema has the names, order and types of the real %s', async (path, table) => {
  const db = await openRunner();
  expect(layout(table)).toEqual(await db.columns(`FROM ${literal(shared('surf-lisa', path))}`));
});

test('each role is on one column', () => {
  expect(sampleTable.columns.filter(({ role }) => role).map(({ name, role }) => [role, name])).toEqual([
    ['power', 'node_power_usage'],
    ['cpu', 'node_load1'],
    ['memory', 'node_memory_Active_bytes'],
    ['gpu', 'nvidia_gpu_duty_cycle_mean'],
  ]);
});
