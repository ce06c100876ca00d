import { range } from 'es-toolkit';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Random, type Odds } from '../surfLisa/demo/random';

/* A made-up trace in the 2018 layout, with the faults of the real one: gaps, invalid values, zero times, cut names. */

const MACHINES = 24;
const CORES = 96;
const JOBS = 1600;
const DAY = 86_400;
const END = 2 * DAY;
/** Usage is added up on the grid on which the real trace is sampled. */
const TICK = 10;
/** Instances fail more often in this failure domain. */
const AILING = 3;

const upTo = (last: number): number[] => range(1, last + 1);

type Row = (string | number | null)[];

/** Each task's number, then those of its parents. */
const GRAPHS: Odds<number[][]> = [
  [[], 40],
  [[[1]], 15],
  [[[1], [2, 1]], 25],
  [[[1], [2], [3, 1, 2], [4, 3]], 12],
  [[[1], [2], [3, 1], [4, 1, 2], [5, 3], [6, 4, 5], [7, 4], [8, 6, 7]], 7.7],
  [[...upTo(22).map((task) => [task]), [23, ...upTo(22)]], 0.3],
];

const domainOf = (machine: number): number => Math.ceil(machine / 4);
const rounded = (value: number): number => Number(value.toFixed(2));
/** Services are busiest in the middle of each day, and batch work fills the nights. */
const daylight = (time: number): number => (1 - Math.cos((2 * Math.PI * time) / DAY)) / 2;

class Cluster {
  readonly tables: Record<string, Row[]> = {
    machine_meta: [],
    machine_usage: [],
    container_meta: [],
    container_usage: [],
    batch_task: [],
    batch_instance: [],
  };
  private readonly random = new Random(2018);
  /** The cores in use, by machine and tick. */
  private readonly busy = upTo(MACHINES + 1).map(() => new Float64Array(END / TICK));
  private instances = 0;

  addContainer(id: number): void {
    const { random } = this;
    const [machine, app] = [1 + Math.floor(random.next() * (MACHINES - 2)), 1 + (id % 14)];
    const request = app % 3 === 0 ? 800 : 400;
    const start = id % 9 === 0 ? Math.floor(random.between(0, DAY)) : 0;
    const end = id % 11 === 0 ? Math.floor(random.between(DAY, END)) : END;
    const names = [`c_${id}`, `m_${machine}`];
    const snapshots = [start, ...(start < DAY ? [DAY] : []), ...(end < END ? [end] : [])];
    for (const time of snapshots)
      this.add('container_meta', [
        ...names,
        time,
        `app_${app}`,
        time === end ? 'stopped' : 'started',
        request,
        request,
        request / 256,
      ]);
    for (let time = Math.ceil(start / 600) * 600; time < end; time += 600) {
      const percent = Math.round((6 + app * 1.5) * (0.4 + 1.4 * daylight(time)) * random.between(0.8, 1.2));
      this.use(machine, time, Math.min(end, time + 600), (percent * request) / 1e4);
      this.add('container_usage', [...names, time, percent, 80 + app, null, null, null, 1.2, 1.1, 4]);
    }
  }

  addJob(id: number): void {
    const { random } = this;
    let registered: number;
    do registered = Math.floor(random.between(1, END - 600));
    while (random.next() < 0.75 * daylight(registered));
    const graph = random.pick(GRAPHS);
    if (graph.length === 0) this.addTask(`j_${id}`, `task_${btoa(String(id % 40))}`, registered, registered);
    const ends = new Map<number, number>();
    for (const [task = 0, ...parents] of graph) {
      const name = `${['M', 'R'][parents.length] ?? 'J'}${[task, ...parents].join('_')}`.slice(0, 50);
      const ready = Math.max(registered, ...parents.map((parent) => ends.get(parent) ?? Infinity));
      ends.set(task, this.addTask(`j_${id}`, name, registered, ready));
    }
  }

  /** Gives the time at which the task succeeded, or Infinity. */
  private addTask(job: string, task: string, registered: number, ready: number): number {
    const { random } = this;
    if (ready >= END - 10) {
      this.add('batch_task', [task, null, job, 1, 'Waiting', 0, 0, null, null]);
      return Infinity;
    }
    const [instances, usual] = [Math.floor(random.scale([1, 150])), random.scale([2, 900])];
    const [plan, memory] = [random.next() < 0.6 ? 100 : 50, rounded(random.between(0.2, 0.8))];
    const appetite = plan * random.scale([0.35, 1.7]);
    const footprint = memory * random.scale([0.1, 1.1]);
    let [status, last] = ['Terminated', ready];
    for (let left = instances; left > 0; left--) {
      const name = `ins_${++this.instances}`;
      const attempts: Row[] = [];
      let [outcome, end] = ['Failed', ready];
      while (outcome === 'Failed' && attempts.length < 3) {
        const machine = 1 + Math.floor(random.next() * MACHINES);
        const start = end + 1 + Math.floor(random.next() * 4);
        const fails = random.next() < (domainOf(machine) === AILING ? 0.06 : 0.008) * (attempts.length > 0 ? 8 : 1);
        end = Math.max(start, Math.min(END, start + Math.floor(usual * random.between(fails ? 0.1 : 0.5, 1.3))));
        outcome = end >= END ? 'Running' : fails ? 'Failed' : 'Terminated';
        const cpu = Math.round(appetite * random.between(0.85, 1.15));
        this.use(machine, start, end, cpu / 100);
        const used = [cpu, Math.round(cpu * 1.4), rounded(footprint), rounded(footprint * 1.3)];
        const recordedEnd = outcome === 'Failed' && random.next() < 0.5 ? 0 : end;
        const attempt = [name, task, job, 1, outcome, start, recordedEnd, `m_${machine}`, attempts.length + 1, 0];
        attempts.push([...attempt, ...used.map((value) => (outcome === 'Failed' ? null : value))]);
      }
      for (const attempt of attempts) this.add('batch_instance', attempt.with(9, attempts.length));
      if (status !== 'Failed' && outcome !== 'Terminated') status = outcome;
      last = Math.max(last, end);
    }
    this.add('batch_task', [task, instances, job, 1, status, registered, last, plan, memory]);
    return status === 'Terminated' ? last : Infinity;
  }

  addMachine(machine: number): void {
    const { random } = this;
    const [name, domain] = [`m_${machine}`, domainOf(machine)];
    for (const time of [0, DAY])
      this.add('machine_meta', [name, time, domain, Math.ceil(domain / 2), CORES, 100, 'USING']);
    const memory = random.between(78, 92);
    for (let time = 0; time < END; time += TICK * Math.round(random.between(4.5, 7.5))) {
      // On the first morning a third of the machines do not report.
      if (machine % 3 === 0 && time > 0.2 * DAY && time < 0.45 * DAY) continue;
      const cpu = Math.min(
        100,
        Math.round((100 * (this.busy[machine]?.[time / TICK] ?? 0)) / CORES + random.between(2, 6)),
      );
      const disk = random.pick([
        [Math.round(2 + cpu / 5), 998],
        [-1, 1],
        [101, 1],
      ]);
      this.add('machine_usage', [name, time, cpu, Math.round(memory + cpu / 15), null, null, 40.5, 31.5, disk]);
    }
  }

  private use(machine: number, start: number, end: number, cores: number): void {
    const busy = this.busy[machine]!;
    for (let tick = Math.ceil(start / TICK); tick * TICK < end && tick < busy.length; tick++) busy[tick]! += cores;
  }

  private add(table: string, row: Row): void {
    this.tables[table]?.push(row);
  }
}

/** Writes the six tables as CSV without headers. They are the same every time. */
export async function writeDemoTrace(folder: string): Promise<void> {
  const cluster = new Cluster();
  for (const id of upTo(MACHINES * 9)) cluster.addContainer(id);
  for (const id of upTo(JOBS)) cluster.addJob(id);
  for (const machine of upTo(MACHINES)) cluster.addMachine(machine);
  await mkdir(folder, { recursive: true });
  for (const [table, rows] of Object.entries(cluster.tables))
    await writeFile(join(folder, `${table}.csv`), rows.map((row) => `${row.join(',')}\n`).join(''));
}
