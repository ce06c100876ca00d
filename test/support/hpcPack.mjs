import { randomLcg } from 'd3-random';

const START = Date.parse('2024-03-04T06:00:00Z');
const USERS = ['chem', 'chem', 'fluids', 'fluids', 'fluids', 'render', 'risk'];
const stamp = (minute) => new Date(START + minute * 60_000).toISOString().slice(0, 19).replace('T', ' ');
const csv = (header, rows) => `${[header, ...rows].join('\n')}\n`;

/** The scheduler's tables for a made-up cluster of four nodes, where jobs start in order and some tasks run twice. */
export function schedulerFiles(seed, jobCount) {
  const random = randomLcg(seed);
  const upTo = (most) => 1 + Math.floor(random() * most);
  const sizes = [4, 4, 8, 8];
  // The last node is off line for the first six hours.
  const cores = sizes.flatMap((size, index) =>
    Array.from({ length: size }, (_, core) => ({ node: index + 1, core, free: index === 3 ? 360 : 0 })),
  );
  const [jobs, tasks, held] = [[], [], []];
  for (let job = 1, submit = 0, start = 0; job <= jobCount; job++) {
    submit += upTo((submit / 60) % 24 < 12 ? 24 : 150);
    const width = upTo(upTo(12));
    start = Math.max(submit + 1, start, cores.map(({ free }) => free).sort((a, b) => a - b)[width - 1]);
    const user = USERS[upTo(USERS.length) - 1];
    const length = upTo(user === 'render' ? 240 : 90) + 5;
    let end = start;
    for (const taken of cores.filter(({ free }) => free <= start).slice(0, width)) {
      const requeues = random() < (user === 'risk' ? 0.5 : 0.1) ? 1 : 0;
      tasks.push([tasks.length + 1, job, requeues]);
      const hold = (task, attempt, from, until) =>
        held.push([held.length + 1, taken.node, taken.core, job, task, attempt, stamp(from), stamp(until)]);
      const retry = start + requeues * upTo(length);
      taken.free = retry + length + upTo(10);
      hold(0, 0, start, taken.free);
      if (requeues) hold(tasks.length, 0, start, retry);
      hold(tasks.length, requeues, retry, retry + length);
      end = Math.max(end, taken.free);
    }
    jobs.push([job, job, 0, 1, stamp(submit), stamp(start), stamp(end), user]);
  }
  return {
    'JobHistory.csv': csv('Id,JobId,RequeueId,Event,SubmitTime,StartTime,EndTime,User', jobs),
    'Task.csv': csv('Id,ParentJobId,RequeueCount', tasks),
    'AllocationHistory.csv': csv('Id,NodeId,CoreId,JobId,TaskId,TaskRequeueCount,StartTime,EndTime', held),
    'Node.csv': csv(
      'Id,NumCores',
      sizes.map((size, index) => [index + 1, size]),
    ),
    'NodeHistory.csv': csv(
      'NodeId,Event,EventTime',
      sizes.map((_, index) => [index + 1, 3, stamp(index === 3 ? 360 : 0)]),
    ),
  };
}
