/* Writers of what a site exports, as generators of text. All describe the same jobs, or the same day of readings. */

export const START = 1_709_251_200;
export const [DAY, MONTH] = [86_400, 30 * 86_400];

const name = (node) => `c${String(node).padStart(4, '0')}`;
const range = (count) => Array.from({ length: count }, (_, index) => index);
const iso = (second) => new Date(second * 1000).toISOString().slice(0, 19);
const clock = (seconds) => iso(seconds).slice(11);

/** Jobs that never share a node. Each pair of nodes runs one after another, and every fifth takes both. */
export function* jobsOf(count, nodes, seconds) {
  const lanes = nodes / 2;
  const slot = Math.min(DAY - 1, Math.floor(seconds / Math.ceil(count / lanes)));
  for (let n = 0; n < count; n++) {
    const [first, width] = [2 * (n % lanes), n % 5 ? 1 : 2];
    const start = START + Math.floor(n / lanes) * slot;
    const elapsed = Math.ceil((slot * (3 + (n % 7))) / 10);
    const hosts = width === 1 ? name(first) : `c[${name(first).slice(1)}-${name(first + 1).slice(1)}]`;
    const [id, user, cores, end] = [100_000 + n, `user${n % 97}`, 32 * width, start + elapsed];
    yield { id, user, submit: start - (n % 900), start, end, elapsed, first, width, cores, hosts };
  }
}

const FIELDS = {
  JobID: 14,
  Partition: 10,
  Account: 10,
  User: 9,
  State: 10,
  Submit: 19,
  Start: 19,
  End: 19,
  ElapsedRaw: 10,
  TimelimitRaw: 12,
  NCPUS: 10,
  AllocTRES: 36,
  TotalCPU: 10,
  MaxRSS: 10,
  ConsumedEnergyRaw: 17,
  NodeList: 15,
  JobName: 20,
};

/** A job's row and those of its two steps. Slurm counts 300 W for each node. */
function sacctRows({ id, user, submit, start, end, elapsed, width, cores, hosts }, jobName) {
  const times = [iso(submit), iso(start), iso(end), elapsed];
  const use = [cores, `cpu=${cores},mem=64G,node=${width}`, clock(elapsed)];
  const rest = [300 * width * elapsed, hosts];
  const step = (suffix) => [
    `${id}.${suffix}`,
    '',
    'lab',
    '',
    'COMPLETED',
    ...times,
    '',
    ...use,
    `${id}K`,
    ...rest,
    suffix,
  ];
  return [
    [id, 'main', 'lab', user, 'COMPLETED', ...times, 1440, ...use, '', ...rest, jobName],
    step('batch'),
    step('extern'),
  ];
}

export function* delimited(jobs, nameOf = ({ id }) => `run_${id % 5000}`) {
  yield `${Object.keys(FIELDS).join('|')}\n`;
  for (const job of jobs) for (const row of sacctRows(job, nameOf(job))) yield `${row.join('|')}\n`;
}

export function* fixedWidth(jobs) {
  const widths = Object.values(FIELDS);
  const line = (cells) => `${cells.map((cell, index) => String(cell).padStart(widths[index])).join(' ')} \n`;
  yield line(Object.keys(FIELDS)) + line(widths.map((width) => '-'.repeat(width)));
  for (const job of jobs) yield sacctRows(job, 'run').map(line).join('');
}

export function* sacctJson(jobs) {
  const set = (number) => ({ set: true, infinite: false, number });
  let before = '{"meta": {"slurm": {"version": {"major": "23"}}}, "jobs": [';
  for (const { id, user, submit, start, end, elapsed, width, cores, hosts } of jobs) {
    const allocated = Object.entries({ cpu: cores, mem: 65_536, node: width }).map(([type, count]) => ({
      type,
      name: '',
      count,
    }));
    const total = { seconds: elapsed, microseconds: 0 };
    const steps = ['batch', 'extern'].map((suffix) => ({
      step: { id: `${id}.${suffix}`, name: suffix },
      state: ['COMPLETED'],
      time: { start: set(start), end: set(end), elapsed, total },
      tres: { allocated, requested: { max: allocated, total: allocated } },
    }));
    const time = { submission: submit, start, end, elapsed, limit: set(1440), total };
    const job = { allocation_nodes: width, job_id: id, user, nodes: hosts, state: { current: ['COMPLETED'] } };
    yield before + JSON.stringify({ ...job, time, tres: { allocated, requested: allocated }, steps }, null, 2);
    before = ',';
  }
  yield ']}';
}

export function* completionLog(jobs) {
  for (const { id, user, submit, start, end, width, cores, hosts } of jobs)
    yield (
      `JobId=${id} UserId=${user}(1001) GroupId=lab(100) Name=run JobState=COMPLETED Partition=main TimeLimit=1440 ` +
      `StartTime=${iso(start)} EndTime=${iso(end)} NodeList=${hosts} NodeCnt=${width} ProcCnt=${cores} WorkDir=/home/${user} ` +
      `ReservationName= Tres=cpu=${cores},mem=64G Account=lab QOS=normal WcKey= Cluster=alpha SubmitTime=${iso(submit)} ` +
      `EligibleTime=${iso(submit)} DerivedExitCode=0:0 ExitCode=0:0\n`
    );
}

export function* swf(jobs) {
  yield `; Version: 2.2\n; UnixStartTime: ${START - 900}\n`;
  for (const { id, submit, start, elapsed, cores } of jobs)
    yield `${id} ${submit - START + 900} ${start - submit} ${elapsed} ${cores} -1 -1 ${cores} 86400 -1 1 ${id % 97} 1 -1 1 -1 -1 -1\n`;
}

export function* jobRecords(jobs) {
  for (const { id, user, submit, start, end, cores, hosts } of jobs)
    yield { job_id: id, user, state: 'COMPLETED', submit: iso(submit), start: iso(start), end: iso(end), cores, hosts };
}

export function* csv(records) {
  let isFirst = true;
  for (const record of records) {
    if (isFirst) yield `${Object.keys(record)}\n`;
    isFirst = false;
    yield `${Object.values(record)}\n`;
  }
}

export function* jsonLines(records) {
  for (const record of records) yield `${JSON.stringify(record)}\n`;
}

/** A node's power never changes, so that any job's energy is a product. */
export const watts = (node) => 200 + (node % 250);
const load = (node, second) => ((node * 31 + second / 60) % 3200) / 100;

export function* sampleRecords(nodes, seconds, step) {
  for (let second = 0; second < seconds; second += step)
    for (const node of range(nodes))
      yield { node: name(node), time: START + second, power: watts(node), cpu: load(node, second) };
}

const MINUTES = range(DAY / 60 + 1).map((minute) => minute * 60);

/** The series of some nodes, each with its value at a second of the day. */
export const seriesOf = (nodes, metrics) =>
  range(nodes).flatMap((node) =>
    Object.entries(metrics).map(([metric, value]) => ({
      metric,
      instance: `${name(node)}.site.org:9100`,
      at: (second) => value(node, second),
    })),
  );
export const GAUGES = { node_power_watts: watts, node_load1: load };
export const COUNTERS = { meter_joules_total: (node, second) => watts(node) * second, node_load1: load };

export function* grafanaWide(series) {
  yield `Time,${series.map(({ metric, instance }) => `"${metric}{instance=""${instance}""}"`)}\n`;
  for (const second of MINUTES) yield `${(START + second) * 1000},${series.map(({ at }) => at(second))}\n`;
}

export function* grafanaLong(series) {
  yield 'Time,Metric,Value\n';
  for (const { metric, instance, at } of series)
    yield MINUTES.map((second) => `${(START + second) * 1000},${metric} | ${instance},${at(second)}\n`).join('');
}

export function* response(series) {
  let before = '{"status":"success","data":{"resultType":"matrix","result":[';
  for (const { metric, instance, at } of series) {
    const values = MINUTES.map((second) => [START + second, String(at(second))]);
    yield before + JSON.stringify({ metric: { __name__: metric, instance }, values });
    before = ',';
  }
  yield ']}}';
}
