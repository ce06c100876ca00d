import type { ColumnSchema } from '../types';

/** `StartTimeMs` and `start time (ms)` both give `start_time_ms`. */
export function words(name: string): string {
  return name
    .replace(/kW/g, 'kw')
    .replace(/([KMG])iB/g, (unit) => `_${unit.toLowerCase()}`)
    .replace(/(\p{Ll})(\p{Lu})/gu, '$1_$2')
    .toLowerCase()
    .replace('%', '_pct')
    .replace(/[^\p{L}\d]+/gu, '_')
    .replace(/^_|_$/g, '');
}

/** Whether a name has one of some words, given as alternatives of a regular expression. */
export function says(name: string, alternatives: string): boolean {
  return new RegExp(`(^|_)(${alternatives})(_|$)`).test(words(name));
}

export const WHEN = {
  submit_time: 'submit(ted|time)?|submission|queued|created|arrival',
  start_time: 'start(ed|time)?|beg[ia]n|launched|dispatched',
  end_time: 'end(ed|time)?|finish(ed)?|stop(ped)?|completed|completion',
  timestamp: 'timestamp|time|ts|date(time)?|epoch|when|at|t',
};

export function namesTime(name: string): boolean {
  return says(name, Object.values(WHEN).join('|')) && !says(name, 'wait(ing)?|run(ning)?|cpu|wall|limit|elapsed|total');
}

export function namesNode(name: string): boolean {
  return /(^|_)(node|host|machine|server|box)(_?(id|name))?$/.test(words(name));
}

export function namesId(name: string): boolean {
  return /(id|(^|_)(key|name|number|no|job|run|task|attempt))$/.test(words(name));
}

/** By the word that ends a name. */
const UNITS = Object.entries({
  W: 'w|watts?',
  kW: 'kw',
  '%': 'pct|percent(age)?',
  B: 'bytes',
  KiB: 'kib',
  MiB: 'mib',
  GiB: 'gib',
  '°C': 'celsius|temp(erature)?_c',
  s: 's|secs?|seconds',
  ms: 'ms|millis',
  us: 'us',
  ns: 'ns',
});

const MEMORY = 'mem|memory|ram|rss';

/** The unit that a name states. A bare `power` is taken to be in watts. */
export function unitOf(name: string): string | undefined {
  const [unit] = UNITS.find(([, pattern]) => new RegExp(`(^|_)(${pattern})$`).test(words(name))) ?? [];
  return says(name, 'per') ? undefined : (unit ?? (/(^|_)power(_usage|_draw)?$/.test(words(name)) ? 'W' : undefined));
}

export function roleOf({ name, unit = '' }: ColumnSchema): ColumnSchema['role'] {
  const part = (['gpu', 'cpu'] as const).find((each) => says(name, `${each}\\d*`));
  const isUse = !says(name, 'free|idle|avail(able)?|total|cap|limit|max|min');
  if (!isUse) return undefined;
  if (/^k?W$/.test(unit)) return part ? `${part}_power` : says(name, `${MEMORY}|dram|fan`) ? undefined : 'power';
  if (unit === '°C') return part && `${part}_temperature`;
  if (says(name, MEMORY) && /^(%|(.i)?B)$/.test(unit)) return part === 'gpu' ? 'gpu_memory' : 'memory';
  return unit === '%' ? part : undefined;
}
