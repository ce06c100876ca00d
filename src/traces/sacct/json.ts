import { isUtf8 } from 'node:buffer';
import type { Runner } from '../../engine/runner';
import { fileList, identifier, literal, selectList } from '../../engine/sql';
import type { Input } from '../format';
import { bytesOf, decoded } from '../input/lines';
import { scratchCopy } from '../input/tidy';
import type { Records } from './delimited';
import { jsonItems } from './jsonItems';

/* JSON stands for a value whose form depends on the release: a number or {set, infinite, number}; a word or a list. */
const TRES = 'STRUCT(type VARCHAR, name VARCHAR, count DOUBLE)[]';
const CPU = 'STRUCT(seconds DOUBLE, microseconds DOUBLE)';
const TIME = `STRUCT(submission JSON, eligible JSON, start JSON, "end" JSON, elapsed JSON, suspended JSON, "limit" JSON,
  total ${CPU}, "user" ${CPU}, system ${CPU})`;
const EXIT = 'STRUCT(return_code JSON, signal STRUCT(id JSON, signal_id JSON))';
const TEXTS = {
  JobName: 'name',
  Cluster: 'cluster',
  Partition: 'partition',
  Account: 'account',
  User: 'user',
  Group: 'group',
  QOS: 'qos',
  Constraints: 'constraints',
  WorkDir: 'working_directory',
  SubmitLine: 'submit_line',
  NodeList: 'nodes',
};
const COLUMNS = {
  ...Object.fromEntries(Object.values(TEXTS).map((key) => [key, 'VARCHAR'])),
  job_id: 'VARCHAR',
  allocation_nodes: 'JSON',
  array: 'STRUCT(job_id JSON, task_id JSON, task VARCHAR)',
  het: 'STRUCT(job_id JSON, job_offset JSON)',
  state: 'STRUCT(current JSON)',
  exit_code: EXIT,
  priority: 'JSON',
  required: 'STRUCT(CPUs JSON)',
  time: TIME,
  tres: `STRUCT(allocated ${TRES}, requested ${TRES})`,
  steps: `STRUCT(step STRUCT(id JSON, name VARCHAR), state JSON, exit_code ${EXIT}, time ${TIME},
    nodes STRUCT(count JSON, range VARCHAR), tres STRUCT(allocated ${TRES}, requested STRUCT(max ${TRES}, total ${TRES})))[]`,
};

const number = (json: string): string =>
  `coalesce(try_cast(${json} AS BIGINT), CASE WHEN (${json} ->> 'set') = 'true' AND (${json} ->> 'infinite') IS DISTINCT FROM 'true'
    THEN try_cast(${json} ->> 'number' AS BIGINT) END)`;
const positive = (json: string): string => `nullif(${number(json)}, 0)`;
/** Older releases write Slurm's marks for no value and for no limit as numbers. */
const small = (json: string): string => `CASE WHEN ${number(json)} BETWEEN 0 AND 4294967293 THEN ${number(json)} END`;
const word = (json: string): string => `coalesce(${json} ->> 0, ${json} ->> '$')`;
const count = (list: string, type: string): string =>
  `try_cast(list_filter(${list}, lambda item: item.type = '${type}' AND item.count BETWEEN 0 AND 9e18)[1].count AS BIGINT)`;

/** Allocated memory is in MiB, and used memory in bytes. */
const tresText = (list: string, unit: string): string =>
  `nullif(array_to_string(list_transform(list_filter(${list}, lambda item: item.count BETWEEN 0 AND 9e18),
    lambda item: concat(item.type, '/' || nullif(item.name, ''), '=', item.count::BIGINT, if(item.type = 'mem', '${unit}', ''))), ','), '')`;

/** The fields that a job and a step both have. */
function common(of: string): Record<string, string> {
  const cpu = (kind: string): string => `${of}.time.${kind}.seconds * 1e6 + ${of}.time.${kind}.microseconds`;
  const clock = (micros: string): string => `to_microseconds(try_cast(${micros} AS BIGINT))`;
  return {
    ExitCode: `${number(`${of}.exit_code.return_code`)} || ':' || coalesce(${number(`${of}.exit_code.signal.id`)}, ${number(`${of}.exit_code.signal.signal_id`)}, 0)`,
    Start: positive(`${of}.time.start`),
    End: positive(`${of}.time."end"`),
    ElapsedRaw: number(`${of}.time.elapsed`),
    Suspended: clock(`${number(`${of}.time.suspended`)} * 1e6`),
    TotalCPU: clock(`greatest(${cpu('total')}, ${cpu('"user"')} + ${cpu('system')})`),
    AllocTRES: tresText(`${of}.tres.allocated`, 'M'),
    ConsumedEnergyRaw: count(`${of}.tres.allocated`, 'energy'),
  };
}

const JOB_ID = `coalesce(
    ${positive('job."array".job_id')} || '_' || coalesce('[' || nullif(job."array".task, '') || ']', (${small('job."array".task_id')})::VARCHAR),
    ${positive('job.het.job_id')} || '+' || ${small('job.het.job_offset')}, job.job_id)`;

const JOB = {
  JobID: JOB_ID,
  JobIDRaw: 'job.job_id',
  ...Object.fromEntries(Object.entries(TEXTS).map(([field, key]) => [field, `nullif(job.${identifier(key)}, '')`])),
  State: word('job.state.current'),
  Submit: positive('job.time.submission'),
  Eligible: `nullif(${small('job.time.eligible')}, 0)`,
  ...common('job'),
  TimelimitRaw: small('job.time."limit"'),
  NNodes: `coalesce(${positive('job.allocation_nodes')}, ${count('job.tres.requested', 'node')})`,
  NCPUS: `coalesce(${count('job.tres.allocated', 'cpu')}, ${number('job.required.CPUs')})`,
  ReqTRES: tresText('job.tres.requested', 'M'),
  Priority: number('job.priority'),
};

/** The id of a step is `812.batch`, `batch`, `0` or `{job_id, step_id}`. */
const SUFFIX = String.raw`'.' || coalesce(nullif(regexp_extract(coalesce(step.step.id ->> 'step_id', step.step.id ->> '$'),
    '(batch|extern|interactive|\d+)(\+\d+)?$'), ''), 'TBD')`;

const STEP = {
  JobID: `${JOB_ID} || ${SUFFIX}`,
  JobIDRaw: `job.job_id || ${SUFFIX}`,
  JobName: 'step.step.name',
  Cluster: "nullif(job.cluster, '')",
  State: word('step.state'),
  ...common('step'),
  NNodes: number('step.nodes.count'),
  NodeList: 'step.nodes.range',
  // What a step used is filed under "requested".
  MaxRSS: count('step.tres.requested.max', 'mem'),
  TRESUsageInTot: tresText("list_filter(step.tres.requested.total, lambda used: used.type = 'mem')", ''),
};

/** `sacct --json`, or what slurmrestd answers under `/slurmdb`. */
export async function readJson(db: Runner, { path }: Input): Promise<Records> {
  const notes: string[] = [];
  let [jobs, largest] = [0, 0];
  async function* content(): AsyncGenerator<Buffer | string> {
    for await (const { key, item } of jsonItems(path, bytesOf(db, path))) {
      if (key === 'errors' || key === 'warnings')
        notes.push(`Slurm lists among its ${key}: ${item.toString('utf8', 0, 500).replace(/\s+/g, ' ')}`);
      if (key !== 'jobs') continue;
      [jobs, largest] = [jobs + 1, Math.max(largest, item.length)];
      yield isUtf8(item) ? item : item.toString('latin1').replace(/"(?:[^"\\]|\\.)*"/gs, decoded);
    }
  }
  const copy = await scratchCopy(db, path, 'jobs', content());
  if (jobs === 0) throw new Error([`${path} lists no jobs.`, ...notes].join('\n'));
  const columns = Object.entries(COLUMNS).map(([key, type]) => `${identifier(key)}: ${literal(type)}`);
  const select = (fields: Record<string, string>): string =>
    `SELECT ${selectList(Object.entries(fields).map(([field, sql]) => `(${sql})::VARCHAR AS ${identifier(field)}`))}`;
  const query = `WITH listed AS (
  SELECT job FROM read_json(${fileList([copy])}, format = 'unstructured', records = true, hive_partitioning = false,
    maximum_object_size = ${Math.max(2 * largest, 2 ** 24)}, columns = {${columns.join(', ')}}) job)
${select(JOB)}\nFROM listed
UNION ALL BY NAME
${select(STEP)}\nFROM (SELECT struct_pack(job_id := job.job_id, cluster := job.cluster, "array" := job."array", het := job.het) AS job, unnest(job.steps) AS step FROM listed)`;
  return { query, notes: notes.slice(0, 10) };
}
