import type { DriverReport } from './driver';

export const SHARED_FILES =
  'Every worker must see the samples and the export’s folder under the same paths, and be allowed to write there.';

const KEPT_LINES = 6;
const LONGEST_LINE = 600;
const STACK_FRAME = /^\s+(at |\.\.\. \d+ more)/;

/** The little of Spark's output that explains a failure. */
export class Log {
  firstError: string | undefined;
  last: string[] = [];

  add(line: string): void {
    if (!line.trim() || STACK_FRAME.test(line) || / (INFO|DEBUG) /.test(line)) return;
    const text = line.slice(0, LONGEST_LINE);
    if (/ ERROR /.test(text)) this.firstError ??= text;
    this.last = [...this.last, text].slice(-KEPT_LINES);
  }
}

export function describeFailure(outcome: DriverReport | undefined, log: Log, wait: number): string {
  if (outcome?.kind === 'starved') {
    return (
      `No Spark worker took a task for ${wait} s. Check that the cluster has workers with free cores and memory, ` +
      'and that they can reach this machine. On a busy cluster, raise the option wait.'
    );
  }
  if (outcome?.kind !== 'failed') {
    const said = log.last.join('\n');
    const needs = /JAVA_HOME|bin\/java|UnsupportedClassVersion/.test(said)
      ? '\nSpark needs Java: install a version that it supports, and set JAVA_HOME.'
      : '';
    return `spark-submit ended before the join was done${said ? `:\n${said}` : '.'}${needs}`;
  }
  const cause = essence(outcome.cause);
  // An application that the master refuses learns only that it has been stopped.
  if (!outcome.started) return `Spark could not start:\n${[log.firstError, cause].filter(Boolean).join('\n')}`;
  const isAboutFiles = /FileNotFound|FILE_NOT_EXIST|PATH_NOT_FOUND|Mkdirs failed|Permission denied/.test(outcome.cause);
  return `Spark failed:\n${cause}${isAboutFiles ? `\n${SHARED_FILES}` : ''}`;
}

/** The outermost and innermost messages of a Java stack trace. */
function essence(trace: string): string {
  const lines = trace.split('\n').filter((line) => line.trim() && !line.startsWith('An error occurred while calling'));
  const messages = [lines[0], lines.findLast((line) => line.startsWith('Caused by: '))];
  return messages.flatMap((line) => line?.replace(/^: /, '').slice(0, LONGEST_LINE) ?? []).join('\n');
}
