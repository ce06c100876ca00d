import { expect, test } from 'vitest';
import { openSession } from '../../support/session';

// One job of an hour on n1, and two hours at 1 kW.
const FILES = {
  'jobs.csv': 'job_id,start,end,nodes\n7,2024-03-13 14:00:00,2024-03-13 15:00:00,n1',
  'power.csv': 'node,time,power\nn1,2024-03-13 14:00:00,1000\nn1,2024-03-13 15:00:00,1000',
};

test('a costly view is whole for the first query that reads it, however that filters it', async () => {
  const { step, shown } = await openSession(FILES);
  for (const [query, expected] of [
    ["SELECT count FROM join_report WHERE subject = 'jobs' AND finding = 'matched'", '1'],
    ['SELECT count(*) FROM join_report WHERE count IS NOT NULL', '10'],
    ["SELECT finding FROM job_matches WHERE job_id IN ('7', '8')", 'matched'],
    ['SELECT count(*) FROM jobs WHERE run_id IN (SELECT run_id FROM job_matches)', '1'],
    ["SELECT sum(meter_kwh) FROM node_energy WHERE node = 'n1'", '2.0'],
    ["SELECT count(*) FROM node_energy WHERE hour >= '2024-03-13 15:00' AND energy_split = 'cores'", '1'],
    ['SELECT count(*) FROM job_summary WHERE energy_kwh > 0 AND coverage = 1', '1'],
    ['SELECT count(*) FROM job_readings WHERE share = 1', '1'],
  ]) {
    await step('load: .');
    expect(await shown(query), query).toEqual([[expected]]);
  }
});
