import type { LimitSettings } from '../../engine/limits';
import type { Runner, Task } from '../../engine/runner';
import { identifier } from '../../engine/sql';
import type { Trace } from '../../traces/load';
import { IN_UTC, ZoneNeeded } from '../../traces/model/clocks';
import { isUrl } from '../../traces/prometheus/options';
import { ROLES, type Role } from '../../traces/roles';
import { Session } from '../session';
import { joinOptions, loadOptions } from '../steps/options';

/** A metric that could have a role, in one of that role's units. */
export interface Candidate {
  metric: string;
  unit: string;
  low: number;
  high: number;
}

/** What only the user can say. A question that is dismissed rejects. */
export interface Questions {
  /** More paths for a side that the files lack, or none to go on without it. */
  missing(side: 'jobs' | 'samples'): Promise<string[]>;
  timezone(): Promise<string>;
  role(meaning: string, candidates: Candidate[]): Promise<Candidate | undefined>;
  number(meaning: string): Promise<number | undefined>;
}

/** The parameters of the notebook `my-cluster.hpcnb`. */
export interface Answers {
  trace: string[];
  timezone?: string;
  roles?: string;
  price?: number | undefined;
  grid_factor?: number | undefined;
}

/** The roles that the notebook reads, and the names that suggest them. */
const WANTED: [role: Role, meaning: string, sign: RegExp][] = [
  ['power', "the whole node's power", /power|watt/i],
  ['cpu', "the use of the node's CPUs", /^(?!.*(power|watt|temp|gpu|freq|joules|seconds)).*(cpu|load)/i],
  ['memory', "the node's memory in use", /^(?!.*(power|watt|temp|gpu)).*(mem|rss)/i],
  ['gpu', "the use of the node's GPUs", /^(?!.*(power|watt|temp|mem)).*gpu/i],
  ['cpu_temperature', "the CPUs' temperature", /^(?!.*(gpu|inlet|ambient)).*temp/i],
];

/** Reads the files, and asks what they do not say. It contacts no server. */
export async function interview(
  paths: string[],
  ask: Questions,
  { folder, limits, task }: { folder: string; limits?: LimitSettings; task: Task },
): Promise<Answers> {
  const session = await Session.open({ folder, limits });
  const answers: Answers = { trace: [...paths] };
  const load = async (db: Runner): Promise<Trace> => {
    const options = loadOptions({
      paths: answers.trace.filter((path) => !isUrl(path)),
      timezone: answers.timezone ?? null,
    });
    try {
      return await session.workspace.load(db, options, joinOptions(null));
    } catch (error) {
      if (!(error instanceof ZoneNeeded) || answers.timezone) throw error;
      answers.timezone = await ask.timezone();
      return load(db);
    }
  };
  const converse = async (db: Runner): Promise<Answers> => {
    let trace = await load(db);
    for (const side of ['jobs', 'samples'] as const) {
      const more = trace.sides.includes(side) ? [] : await ask.missing(side);
      answers.trace.push(...more);
      if (more.some((path) => !isUrl(path))) trace = await load(db);
    }
    // A server's times are in UTC.
    const hasServer = answers.trace.some(isUrl);
    if (hasServer && trace.clock !== IN_UTC) answers.timezone = await ask.timezone();

    const roles = await askRoles(db, ask);
    if (roles.size > 0)
      answers.roles = [...roles].map(([role, { metric, unit }]) => `${role}: ${metric} in ${unit}`).join(', ');
    if (trace.watts || roles.has('power') || hasServer) {
      answers.price = await ask.number('What does a kWh cost?');
      answers.grid_factor = await ask.number('How many kg of CO2 does a kWh cause?');
    }
    return answers;
  };
  return session.connection.use(task, converse).finally(() => session.close());
}

async function askRoles(db: Runner, ask: Questions): Promise<Map<Role, Candidate>> {
  const metrics = await db.rows<{ name: string; role: Role | null }>('SELECT name, role FROM metrics');
  const chosen = new Map<Role, Candidate>();
  for (const [role, meaning, sign] of WANTED.filter(([role]) => !metrics.some((each) => each.role === role))) {
    const candidates: Candidate[] = [];
    for (const { name: metric } of metrics.filter((each) => !each.role && sign.test(each.name))) {
      const column = `${identifier(metric)}::DOUBLE`;
      const { low, high } = await db.row<{ low: number; high: number | null }>(
        `SELECT min(${column}) AS low, max(${column}) AS high FROM samples WHERE isfinite(${column})`,
      );
      if (high === null) continue;
      const units = Object.keys(ROLES[role]).filter((unit) => high <= ({ fraction: 1.01, '%': 101 }[unit] ?? Infinity));
      // Values that never pass 100 are most likely percentages.
      for (const unit of units.sort((a, b) => Number(b === '%') - Number(a === '%')))
        candidates.push({ metric, unit, low, high });
    }
    const answer = candidates.length > 0 && (await ask.role(meaning, candidates));
    if (answer) chosen.set(role, answer);
  }
  return chosen;
}

/** The notebook's text, with the answers as its parameters. */
export function fillIn(template: string, answers: Answers): string {
  return Object.entries(answers).reduce(
    (text, [name, value]) =>
      value === undefined
        ? text
        : text.replace(
            new RegExp(`^(  ${name}:).*?( #.*)?$`, 'm'),
            (_, key: string, comment = '') => `${key} ${JSON.stringify(value)}${comment}`,
          ),
    template,
  );
}
