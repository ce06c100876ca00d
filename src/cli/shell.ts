import { once } from 'node:events';
import { PlacedError } from '../engine/errors';
import type { Runner, Task } from '../engine/runner';
import type { Session, SessionOptions } from '../notebook/session';
import { loadNotes } from '../notebook/steps/messages';
import { joinOptions, loadOptions, OPTIONS, type Settings } from '../notebook/steps/options';
import { pairs, UsageError, type Invocation } from './invocation';
import { ProgressLine } from './progress';

const progress = new ProgressLine(process.stderr);

/** Writes results, as fast as their reader takes them. */
export async function print(text: string): Promise<void> {
  progress.clear();
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export function tell(message: string): void {
  progress.clear();
  console.error(message);
}

/** Runs a command's work in a session in the working directory. */
export function withSession(
  invocation: Invocation,
  work: (session: Session, db: Runner) => Promise<void>,
): Promise<void> {
  return withProgress(invocation, async (task) => {
    const session = await openSession(invocation, { folder: process.cwd() });
    await session.connection.use(task, (db) => work(session, db));
  });
}

export async function openSession({ database }: Invocation, options: SessionOptions): Promise<Session> {
  const { Session } = await import('../notebook/session');
  return Session.open({ ...options, database: await database() });
}

export function withProgress<T>({ signal }: Invocation, work: (task: Task) => Promise<T>): Promise<T> {
  return work({ signal, onProgress: (state) => progress.show(state) }).finally(() => progress.clear());
}

/** Hands each `--set` to the step that has such an option. */
export function settingsOf({ set }: Invocation, steps: (keyof Settings)[]): Settings {
  const settings: Settings = { load: {}, join: {}, export: {} };
  const keysOf = (step: keyof Settings): string[] =>
    Object.keys(OPTIONS[step]).filter((key) => !['paths', 'to', 'format'].includes(key));
  for (const [key, value] of pairs('--set', set)) {
    const step = steps.find((each) => keysOf(each).includes(key));
    if (!step)
      throw new UsageError(`There is no option "${key}". The options are: ${steps.flatMap(keysOf).join(', ')}.`);
    settings[step][key] = value;
  }
  return settings;
}

export async function loadPaths(
  session: Session,
  db: Runner,
  paths: string[],
  settings: Settings,
  onlyFor?: string[],
): Promise<void> {
  const options = { ...loadOptions(paths, settings.load), onlyFor };
  const trace = await session.workspace.load(db, options, joinOptions(null, settings.join));
  for (const { text } of loadNotes(options, trace)) tell(text);
}

/** An error's message after its place, as compilers write it, then the line that it is on. */
export function placed(error: unknown, name: string, text: string, firstLine: number): string {
  const { message } = error as Error;
  if (!(error instanceof PlacedError && error.span)) return `${name}:${firstLine}: ${message}`;
  const before = text.slice(0, error.span.start).split('\n');
  const column = before.at(-1)?.length ?? 0;
  const line = text.split('\n')[before.length - 1] ?? '';
  const marks = '^'.repeat(Math.max(1, Math.min(error.span.end - error.span.start, line.length - column)));
  return `${name}:${firstLine + before.length - 1}:${column + 1}: ${message}\n\n  ${line}\n  ${' '.repeat(column)}${marks}`;
}
