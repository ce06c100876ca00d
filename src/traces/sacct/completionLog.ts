import type { Runner } from '../../engine/runner';
import { identifier, selectList } from '../../engine/sql';
import type { Input } from '../format';
import { byteLinesOf, decoded } from '../input/lines';
import { readLines, scratchCopy } from '../input/tidy';
import type { Records } from './delimited';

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
const KEYS = [
  ...Object.values(FIELDS),
  ...'UserId GroupId Gres ArrayJobId ArrayTaskId HetJobId HetJobOffset PackJobId PackJobOffset'.split(' '),
];

/** What jobcomp/filetxt writes: a line of `Key=value` for each finished job. */
export async function readCompletionLog(db: Runner, { path }: Input): Promise<Records> {
  const value = (key: string): string =>
    `nullif(split_part(split_part(pairs, chr(31) || '${key}=', 2), chr(31), 1), '')`;
  const named = (key: string, name: string, number: string): string[] => [
    String.raw`nullif(regexp_replace(${value(key)}, '\(\d+\)$', ''), '') AS "${name}"`,
    String.raw`nullif(regexp_extract(${value(key)}, '\((\d+)\)$', 1), '') AS ${number}`,
  ];
  const columns = [
    `coalesce(${value('ArrayJobId')} || '_' || nullif(${value('ArrayTaskId')}, '4294967294'),
    ${value('HetJobId')} || '+' || ${value('HetJobOffset')}, ${value('PackJobId')} || '+' || ${value('PackJobOffset')},
    ${value('JobId')}) AS JobID`,
    "nullif(replace(name, chr(30), chr(10)), '') AS JobName",
    ...named('UserId', 'User', 'UID'),
    ...named('GroupId', 'Group', 'GID'),
    ...Object.entries(FIELDS).map(([field, key]) => `${value(key)} AS ${identifier(field)}`),
  ];
  // A name can hold anything, even keys, so it is taken out before the rest is cut at the known keys.
  const query = `SELECT ${selectList(columns)}
FROM (
  SELECT parts.name, regexp_replace(' ' || parts.before || rtrim(parts.after), ' (${KEYS.join('|')})=', chr(31) || '\\1=', 'g') AS pairs
  FROM (SELECT regexp_extract(line, '^(.*?) Name=(.*)( JobState=.*)$', ['before', 'name', 'after']) AS parts
    FROM ${readLines(await scratchCopy(db, path, 'records', oneToALine(db, path)))} WHERE line IS NOT NULL))`;
  return { query };
}

/** Joins the lines of a record whose name has line breaks, and refuses a line that is no record. */
async function* oneToALine(db: Runner, path: string): AsyncGenerator<string> {
  let [open, number, start] = ['', 0, 0];
  const refusal = (): Error =>
    new Error(`In ${path}, line ${start} is not a whole record of a completion log. Remove it.`);
  for await (const lines of byteLinesOf(db, path)) {
    const records = lines.map((line) => {
      number++;
      if (!open && !line.trim()) return '';
      if (open && (line.startsWith('JobId=') || number - start > 1000)) throw refusal();
      if (!open) start = number;
      const record = open + decoded(line);
      if (!/^JobId=\d+ .*? Name=/s.test(record)) throw refusal();
      const state = line.lastIndexOf(' JobState=');
      open = state >= 0 && line.includes(' ProcCnt=', state) ? '' : `${record}\x1E`;
      return open ? '' : `${record}\n`;
    });
    yield records.join('');
  }
  if (open) throw refusal();
}
