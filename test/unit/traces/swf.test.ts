import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { realDataTest, shared } from '../../support/files';
import { loaded } from '../../support/sacct';

const RECORDS = `  1   0  10 100  4 50.5 1024  4 600 2048  1 7 3 -1 1 2 -1 -1
  2  20  -1  -1 -1   -1   -1  8  -1   -1 -1 7 3 -1 1 2 -1 -1
  3  30  40  -1 -1   -1   -1  2 600   -1  5 7 3 -1 1 2 -1 -1
  4  50   0  30  1   -1   -1  1 600   -1  0 7 3 -1 1 2 -1 -1
  4  50   0  10  1   -1   -1  1 600   -1  2 7 3 -1 1 2 -1 -1
  4  50  90  20  1   -1   -1  1 600   -1  4 7 3 -1 1 2 -1 -1
`;
const LOG = `; Version: 2.2\n; UnixStartTime: 1710338400\n;\n${RECORDS}`;

test.each([
  ['log.swf', LOG],
  ['log.txt.gz', gzipSync(LOG.replaceAll('\n', '\r\n'))],
])('%s gives jobs with what is known of them', async (name, content) => {
  const { shown, notes } = await loaded({ [name]: content });
  expect(
    await shown(`SELECT job_id, state, start_time::TIME, end_time::TIME, cores, cpu_seconds, max_rss_bytes,
      requested_memory_bytes, time_limit_seconds FROM jobs ORDER BY run_id`),
  ).toEqual([
    ['1', 'COMPLETED', '14:00:10', '14:01:50', '4', '202.0', '1048576', '8388608', '600'],
    ['2', null, null, null, '8', null, null, null, null],
    ['3', 'CANCELLED', null, '14:01:10', '2', null, null, null, '600'],
    ['4', 'FAILED', '14:00:50', '14:01:20', '1', null, null, null, '600'],
  ]);
  expect(notes).toEqual([expect.stringContaining('also have 2 pieces')]);
});

test('a log with no header counts from its own start', async () => {
  const { rows } = await loaded({ excerpt: RECORDS });
  expect(await rows('SELECT epoch(start_time) AS start FROM jobs WHERE run_id = 1')).toEqual([{ start: 10 }]);
});

test.each([
  [{ 'a.swf': `${LOG}5 60 0` }, 'line 10 has 3 fields'],
  [{ 'a.swf': LOG.replace('50.5', 'soon') }, 'cpu_time holds "soon"'],
  [{ 'a.swf': LOG + LOG.replace('171', '172') }, 'UnixStartTime more than once'],
  [{ 'a.swf': LOG, 'b.swf': RECORDS }, 'b.swf has no UnixStartTime'],
])('a faulty log is refused with the cause: %#', async (files, cause) => {
  await expect(loaded(files)).rejects.toThrow(cause);
});

realDataTest.each([
  ['hpc2n-excerpt.swf', ['3170', '3145', '503655194', '2002']],
  ['wagap-2013.swf', ['17900', '17900', '9647254226', '2012']],
])('%s has the totals that were counted for it', async (name, totals) => {
  const { shown } = await loaded({}, { paths: shared('swf', name) });
  expect(
    await shown(`SELECT count(*), count(*) FILTER (state = 'COMPLETED'), sum(cores * epoch(end_time - start_time))::BIGINT,
      year(min(submit_time)) FROM jobs`),
  ).toEqual([totals]);
});
