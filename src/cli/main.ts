import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { version } from '../../package.json';
import { Database } from '../engine/database';
import { MODEST_THREADS } from '../engine/limits';
import { UsageError, type Invocation } from './invocation';

const USAGE = `Join cluster job logs with node telemetry.

  hpcnb run NOTEBOOK [--param NAME=VALUE]... [--html FILE]   run every cell
  hpcnb run NOTEBOOK --verify [--record FILE]                run again, and compare with the record of a run
  hpcnb clear [NOTEBOOK]                                     remove the checkpoints in its folder
  hpcnb query SQL [PATH...]                                  the last statement's rows, as CSV
  hpcnb integrate PATH... --out DIR                          the join, as sorted Parquet parts
  hpcnb export FORMAT PATH... --out DIR                      as hpc-pack, batsim or spark-profile
  hpcnb check PATH...                                        the data against its schema

Each PATH is a file or folder of jobs or samples, the address of a Prometheus server, or demo:surf-lisa
for a synthetic trace.

  --set KEY=VALUE   an option of load, join or export, such as timezone=America/Chicago
  --threads N       default: the cores that the process may use, at most 8
  --memory SIZE     such as 4GB; default: half of what the process may use, at most 8GiB
  --scratch DIR     for temporary files; default: the system's temporary folder
  --record FILE     with run: where to write the record of the run, or with --verify, to read it
  --every-row       with run: record or verify all rows, also of tables of over 20 million cells
  --checkpoint-limit SIZE
                    with run: the most that a folder's checkpoints take; default: 10GB
  --help, --version
`;

const OPTIONS = {
  param: { type: 'string', multiple: true },
  html: { type: 'string' },
  verify: { type: 'boolean' },
  'every-row': { type: 'boolean' },
  record: { type: 'string' },
  'checkpoint-limit': { type: 'string' },
  out: { type: 'string' },
  set: { type: 'string', multiple: true },
  threads: { type: 'string' },
  memory: { type: 'string' },
  scratch: { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean' },
} as const;

interface Command {
  /** Besides the limits, which every command takes. */
  options: string[];
  /** Set where the command may get by without DuckDB. */
  opensLater?: true;
  load: () => Promise<{ main: (invocation: Invocation) => Promise<void> }>;
}

const COMMANDS: Record<string, Command> = {
  run: {
    options: ['param', 'html', 'set', 'verify', 'every-row', 'record', 'checkpoint-limit'],
    opensLater: true,
    load: () => import('./run'),
  },
  clear: { options: [], opensLater: true, load: () => import('./clear') },
  query: { options: ['set'], load: () => import('./query') },
  integrate: { options: ['out', 'set'], load: () => import('./integrate') },
  export: { options: ['out', 'set'], load: () => import('./export') },
  check: { options: ['set'], load: () => import('./check') },
};

async function main(signal: AbortSignal): Promise<void> {
  // SQL may start with a comment, which is no option.
  const args = process.argv.slice(2).map((arg) => (/^--\s/.test(arg) ? ` ${arg}` : arg));
  const { values, positionals } = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  const { help, version: wantsVersion, threads, memory, scratch, ...options } = values;
  if (help || wantsVersion) return void process.stdout.write(help ? USAGE : `${version}\n`);

  const [name = '', ...operands] = positionals;
  const command = Object.hasOwn(COMMANDS, name) && COMMANDS[name];
  if (!command) throw new UsageError(name ? `There is no command "${name}".` : USAGE);
  const stray = Object.keys(options).find((option) => !command.options.includes(option));
  if (stray) throw new UsageError(`hpcnb ${name} does not take --${stray}.`);
  const limits = { threads: threads === undefined ? undefined : Number(threads), memory, scratch };
  // An export's workers each hold one of Node's pool threads. No more than that, since each thread hoards freed memory.
  process.env.UV_THREADPOOL_SIZE ??= String(
    Math.max(4, 1 + (limits.threads || Math.min(MODEST_THREADS, availableParallelism()))),
  );
  let opened: Database | undefined;
  const database = async (): Promise<Database> =>
    (opened ??= await Database.open(limits, () => Promise.all([command.load(), import('../notebook/session')])));
  try {
    if (!command.opensLater) await database();
    await (await command.load()).main({ ...options, operands, database, signal });
  } finally {
    await opened?.leave();
  }
}

const controller = new AbortController();
// Once only: a second Ctrl+C ends the process at once.
process.once('SIGINT', () => controller.abort(130));
process.once('SIGTERM', () => controller.abort(143));
// A dropped SSH connection sends this, perhaps twice, and takes the terminal with it.
process.on('SIGHUP', () => controller.abort(129));
process.stderr.on('error', () => undefined);
process.stdout.on('error', (error: NodeJS.ErrnoException) => controller.abort(error.code === 'EPIPE' ? 0 : error));

function report(thrown: NodeJS.ErrnoException): void {
  const error = controller.signal.aborted ? (controller.signal.reason as number | NodeJS.ErrnoException) : thrown;
  if (typeof error === 'number') {
    if (error !== 0) console.error('Stopped.');
    process.exitCode = error;
    return;
  }
  const isUsage = error instanceof UsageError || !!error.code?.startsWith('ERR_PARSE_ARGS');
  console.error(error.message === USAGE ? USAGE : `hpcnb: ${error.message}${isUsage ? '\nSee hpcnb --help.' : ''}`);
  process.exitCode = isUsage ? 2 : 1;
}

const flushed = (stream: NodeJS.WriteStream): Promise<unknown> => new Promise((resolve) => stream.write('', resolve));

// Node would first have DuckDB free its memory piece by piece.
void main(controller.signal)
  .catch(report)
  .then(() => Promise.all([process.stdout, process.stderr].map(flushed)))
  .then(() => process.exit());
