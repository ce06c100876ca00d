import { readFile } from 'node:fs/promises';
import { availableParallelism, tmpdir, totalmem } from 'node:os';
import { posix } from 'node:path';

/** What one database may use. */
export interface Limits {
  threads: number;
  /** In bytes. */
  memory: number;
  /** The folder under which temporary files go. */
  scratch: string;
}

/** Limits as users give them; what is left out is worked out from the machine. */
export interface LimitSettings {
  threads?: number | undefined;
  /** With a unit, as in `4GB` or `512MiB`. */
  memory?: string | undefined;
  scratch?: string | undefined;
}

// A login node has hundreds of cores, and they are everyone's.
export const MODEST_THREADS = 8;
const MODEST_MEMORY = 8 * 2 ** 30;

export async function resolveLimits(settings: LimitSettings): Promise<Limits> {
  const { threads, memory, scratch } = settings;
  if (threads !== undefined && !(Number.isInteger(threads) && threads > 0)) {
    throw new Error('The number of threads must be a whole number above 0.');
  }
  const allowed = await cgroupLimits();
  return {
    threads: threads ?? Math.min(MODEST_THREADS, availableParallelism(), Math.ceil(allowed.cpus)),
    memory: memory ? parseBytes(memory) : Math.min(MODEST_MEMORY, totalmem() / 2, allowed.memory / 2),
    scratch: scratch || tmpdir(),
  };
}

export function parseBytes(text: string, limit = 'memory'): number {
  const [, amount, prefix = '', binary] = /^\s*(\d+(?:\.\d+)?)\s*([KMGT])(i?)B?\s*$/i.exec(text) ?? [];
  if (!Number(amount)) throw new Error(`The ${limit} limit "${text}" is not an amount with a unit, such as 4GB.`);
  return Number(amount) * (binary ? 1024 : 1000) ** ('KMGT'.indexOf(prefix.toUpperCase()) + 1);
}

/**
 * The tightest limits of this process's control groups, v1 or v2, or Infinity. Slurm and systemd set them on
 * an ancestor of the process's own group, where Node does not look.
 */
export async function cgroupLimits(root = '/'): Promise<{ cpus: number; memory: number }> {
  const read = (...path: string[]): Promise<string> => readFile(posix.join(root, ...path), 'utf8').catch(() => '');
  const positive = (value: number): number => (value > 0 ? value : Infinity);
  let cpus = Infinity;
  let memory = Infinity;
  const groups = (await read('proc/self/cgroup')).matchAll(/^\d+:(|memory|cpu(?:,cpuacct)?):(.*)$/gm);
  for (const [, controller = '', path = ''] of groups) {
    const names = path.split('/').filter(Boolean);
    for (let depth = 0; depth <= names.length; depth++) {
      const file = (name: string): Promise<string> => read('sys/fs/cgroup', controller, ...names.slice(0, depth), name);
      const [quota, period] = controller
        ? await Promise.all(['cpu.cfs_quota_us', 'cpu.cfs_period_us'].map(file))
        : (await file('cpu.max')).split(' ');
      cpus = Math.min(cpus, positive(Number(quota) / Number(period)));
      for (const name of controller ? ['memory.limit_in_bytes'] : ['memory.max', 'memory.high']) {
        memory = Math.min(memory, positive(Number(await file(name))));
      }
    }
  }
  return { cpus, memory };
}
