import type { Runner } from '../../engine/runner';
import type { Input } from '../format';
import { byteLinesOf, decoded } from '../input/lines';
import { scratchCopy } from '../input/tidy';
import { SEPARATOR, splitLines, type Records } from './delimited';
import { HELD_BREAK, HELD_DELIMITER, MAX_PIECES } from './mend';

/** sacct's field for each key that has one. */
const FIELDS = {
  JobIDRaw: 'JobId',
  Cluster: 'Cluster',
  Partition: 'Partition',
  Account: 'Account',
  QOS: 'QOS',
  State: 'JobState',
  ExitCode: 'ExitCode',
  DerivedExitCode: 'DerivedExitCode',
  Submit: 'SubmitTime',
  Eligible: 'EligibleTime',
  Start: 'StartTime',
  End: 'EndTime',
  TimelimitRaw: 'TimeLimit',
  NNodes: 'NodeCnt',
  NCPUS: 'ProcCnt',
  AllocTRES: 'Tres',
  NodeList: 'NodeList',
  Reservation: 'ReservationName',
  WCKey: 'WcKey',
  WorkDir: 'WorkDir',
};
const KEYS = Object.values(FIELDS);
const OTHER_KEYS = 'UserId|GroupId|Gres|ArrayJobId|ArrayTaskId|HetJobId|HetJobOffset|PackJobId|PackJobOffset';
const KEY = new RegExp(` (${KEYS.join('|')}|${OTHER_KEYS})=`);
const HEADER = ['JobID', 'JobName', 'User', 'UID', 'Group', 'GID', ...Object.keys(FIELDS)];
/** Slurm's mark for no value. */
const NO_TASK = '4294967294';

/** What jobcomp/filetxt writes: a line of `Key=value` for each finished job. */
export async function readCompletionLog(db: Runner, { path }: Input): Promise<Records> {
  return { query: splitLines(await scratchCopy(db, path, 'records', delimited(db, path)), HEADER, SEPARATOR) };
}

/** Joins the lines of a record whose name has line breaks, and refuses a line that is no record. */
async function* delimited(db: Runner, path: string): AsyncGenerator<string> {
  let [open, number, start] = ['', 0, 0];
  const refusal = (): Error =>
    new Error(`In ${path}, line ${start} is not a whole record of a completion log. Remove it.`);
  for await (const lines of byteLinesOf(db, path)) {
    const records = lines.map((line) => {
      number++;
      if (!open && !line.trim()) return '';
      if (open && (line.startsWith('JobId=') || number - start > MAX_PIECES)) throw refusal();
      if (!open) start = number;
      const record = open + decoded(line).replaceAll(SEPARATOR, HELD_DELIMITER);
      if (!/^JobId=\d+ .*? Name=/s.test(record)) throw refusal();
      const state = line.lastIndexOf(' JobState=');
      open = state >= 0 && line.includes(' ProcCnt=', state) ? '' : record + HELD_BREAK;
      return open ? '' : `${cellsOf(record).join(SEPARATOR)}\n`;
    });
    yield records.join('');
  }
  if (open) throw refusal();
}

/** A record's values, in the order of `HEADER`. */
function cellsOf(record: string): (string | undefined)[] {
  // A name can hold anything, even keys, so it is taken out before the rest is cut at the known keys.
  const [nameAt, stateAt] = [record.indexOf(' Name='), record.lastIndexOf(' JobState=')];
  const pieces = ` ${record.slice(0, nameAt)}${record.slice(stateAt).trimEnd()}`.split(KEY);
  const values = new Map<string | undefined, string | undefined>();
  for (let at = pieces.length - 2; at > 0; at -= 2) values.set(pieces[at], pieces[at + 1]);

  const partOf = (whole: string, mark: string, part: string): string | false => {
    const [job, index] = [values.get(whole), values.get(part)];
    return !!job && !!index && index !== NO_TASK && job + mark + index;
  };
  const id =
    partOf('ArrayJobId', '_', 'ArrayTaskId') ||
    partOf('HetJobId', '+', 'HetJobOffset') ||
    partOf('PackJobId', '+', 'PackJobOffset') ||
    values.get('JobId');
  const nameAndNumber = (key: string): (string | undefined)[] =>
    /^(.*)\((\d+)\)$/.exec(values.get(key) ?? '')?.slice(1) ?? [values.get(key), ''];
  const name = record.slice(nameAt + ' Name='.length, stateAt);
  return [id, name, ...nameAndNumber('UserId'), ...nameAndNumber('GroupId'), ...KEYS.map((key) => values.get(key))];
}
