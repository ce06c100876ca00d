import type { Runner } from '../../engine/runner';
import { selectList } from '../../engine/sql';
import type { JobField, JobSource } from '../format';
import { isOneHost } from '../functions';
import { inModelClock } from './clocks';
import { aliased, JOINED_COLUMNS, Names, SPAN_COLUMNS } from './names';

const TYPES: Record<JobField, string> = {
  job_id: 'VARCHAR',
  state: 'VARCHAR',
  user: 'VARCHAR',
  account: 'VARCHAR',
  partition: 'VARCHAR',
  node_count: 'INTEGER',
  cores: 'INTEGER',
  gpus: 'INTEGER',
  host_list: 'VARCHAR',
};

/** Makes `jobs` and `allocations`, and gives notes on what was merged. `sampleColumns` are names that jobs may not take. */
export async function createJobs(db: Runner, sources: JobSource[], sampleColumns: string[]): Promise<string[]> {
  const names = new Names('job_', [...JOINED_COLUMNS, ...SPAN_COLUMNS, ...sampleColumns], sources);
  const records = sources.map((source, index) => selectRecords(source, index, names)).join('\nUNION ALL BY NAME\n');
  // Exports whose periods overlap list a job twice, at first still running.
  const mayRepeat = sources.length > 1 || sources.some(({ uniqueIds }) => uniqueIds);
  const latest = `
  QUALIFY rank() OVER (PARTITION BY job_id, submit_time, start_time, list_sort(expand_hosts(host_list))
    ORDER BY state = 'RUNNING', end_time DESC, hpcnb_elapsed DESC, hpcnb_record) = 1`;

  await db.define(`CREATE TABLE hpcnb.runs AS
SELECT try_cast(job_id AS INTEGER) AS run_id, * EXCLUDE (hpcnb_record)
FROM (FROM (${records || NO_RECORDS})${mayRepeat ? latest : ''})`);
  // Ids that are distinct numbers serve as they are, which saves a sort.
  const { distinct } = await db.row<{ distinct: boolean }>(
    'SELECT count(DISTINCT run_id) = count(*) AS "distinct" FROM hpcnb.runs',
  );
  if (!distinct) {
    await db.define(`CREATE OR REPLACE TABLE hpcnb.runs AS
SELECT * REPLACE (row_number() OVER (ORDER BY length(job_id), job_id, submit_time, start_time, host_list, end_time, cores, state)::INTEGER AS run_id)
FROM hpcnb.runs`);
  }
  await db.define('CREATE VIEW hpcnb.jobs AS SELECT * EXCLUDE (hpcnb_elapsed) FROM hpcnb.runs');

  // Most jobs have one host, and are quicker without a list.
  const placed = (node: string, count: string): string => `SELECT run_id, job_id, ${node} AS node, start_time,
  coalesce(end_time, start_time + to_seconds(hpcnb_elapsed)) AS end_time, cores / ${count} AS cores, gpus / ${count} AS gpus`;
  await db.define(`CREATE TABLE hpcnb.allocations AS
WITH ran AS NOT MATERIALIZED (
  SELECT run_id, job_id, start_time, end_time, hpcnb_elapsed, cores, gpus, host_list FROM hpcnb.runs
  WHERE start_time <= end_time OR (start_time IS NOT NULL AND end_time IS NULL AND state = 'RUNNING'))
${placed('host_list', '1')}
FROM ran WHERE ${isOneHost('host_list')}
UNION ALL
${placed('unnest(hosts)', 'len(hosts)')}
FROM (SELECT *, list_distinct(expand_hosts(host_list)) AS hosts FROM ran WHERE NOT ${isOneHost('host_list')})`);

  if (!mayRepeat) return [];
  const read = sources.map(({ from }) => `(SELECT count(*) FROM ${from})`).join(' + ');
  const { repeats } = await db.row<{ repeats: number }>(`SELECT ${read} - count(*) AS repeats FROM hpcnb.runs`);
  return repeats > 0 ? [`${repeats.toLocaleString('en')} job records repeat others; the latest of each was kept.`] : [];
}

const NO_RECORDS = `SELECT ${modelColumns({}, () => 'NULL::TIMESTAMP').join(', ')}, 0 AS hpcnb_elapsed, 0 AS hpcnb_record LIMIT 0`;

function modelColumns(fields: JobSource['fields'], time: (name: keyof JobSource['times']) => string): string[] {
  const field = (name: JobField): string => aliased(`(${fields[name] ?? 'NULL'})::${TYPES[name]}`, name);
  const [id = '', ...rest] = (Object.keys(TYPES) as JobField[]).map(field);
  return [
    id,
    ...(['submit_time', 'start_time', 'end_time'] as const).map((name) => aliased(time(name), name)),
    ...rest,
  ];
}

function selectRecords(source: JobSource, index: number, names: Names): string {
  const columns = [
    ...modelColumns(source.fields, (name) => inModelClock(source.times[name], source)),
    ...names.select(source.others),
    `(${source.elapsed ?? 'NULL'})::DOUBLE AS hpcnb_elapsed`,
    `${index}::BIGINT * 10_000_000_000${source.uniqueIds ? ' + row_number() OVER ()' : ''} AS hpcnb_record`,
  ];
  return `SELECT ${selectList(columns)}\nFROM ${source.from}`;
}
