import { expect, test } from 'vitest';
import { openSession } from '../../support/session';

const FILES = {
  'jobs.csv': 'job_id,start,end,nodes\n7,2024-03-13 14:00:00,2024-03-13 15:00:00,n1\n',
  'power.csv': 'node,time,power\nn1,2024-03-13 14:00:00,100\nn1,2024-03-13 14:30:00,300\n',
};

async function open(files = {}) {
  const session = await openSession({ ...FILES, ...files });
  const load = async (paths) =>
    (await session.step({ load: paths })).filter(({ kind }) => kind === 'note').map(({ text }) => text);
  return { ...session, load, sql: (text) => session.run('sql cell', text) };
}

test('columns that are named like those of the join and of the Parquet reader are kept', async () => {
  const { load, sql, step, shown } = await open();
  await sql(`COPY (SELECT *, 1 AS bucket, 2 AS from_time, 3 AS until_time FROM 'jobs.csv') TO 'jobs.parquet';
    COPY (SELECT *, 4 AS file_index, NULL::INTEGER AS file_row_number FROM 'power.csv') TO 'power.parquet'`);
  await load(['jobs.parquet', 'power.parquet']);
  await step('export: out');
  for (const joined of ['job_samples', "'out/*.parquet'"]) {
    expect(
      await shown(
        `SELECT power, job_bucket, job_from_time, job_until_time, sample_file_index FROM ${joined} ORDER BY 1`,
      ),
    ).toEqual([
      ['100', '1', '2', '3', '4'],
      ['300', '1', '2', '3', '4'],
    ]);
  }
});
