import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Runner } from '../../../engine/runner';
import { readFiles } from '../../../engine/sql';
import { storeFolder } from '../../../engine/stored';
import type { Input } from '../../format';
import { detail, lastOf } from '../sql';
import { gapsIn } from './files';
import type { Depth } from './needs';
import { firstBrokenLine, parsePart, type Part } from './parse';

/** What became of one log. */
export interface Outcome {
  input: Input;
  status: 'SUCCESS' | 'FAILURE' | 'SKIPPED';
  appId?: string;
  /** Why it failed, was skipped or is incomplete. */
  problem?: string | undefined;
  /** Only a log that was read has one. */
  appIndex?: number;
}

interface Summary {
  log: number;
  appId: string | null;
  attempt: number;
  startTime: number;
  starts: number;
  ended: boolean;
  events: number;
  lastPosition: number;
  firstBroken: number | null;
}

/** A compressed file is read by one thread, so several are read at once. Each takes some 100 MB. */
const MOST_AT_ONCE = 4;
/** An event's position is its part's number times this, plus its row. */
const PART_SIZE = 2 ** 32;

/**
 * Parses each log once. Makes `hpcnb.spark_parsed`, a view of all events, and `hpcnb.spark_events`, a table of
 * those that are not tasks. Applications are numbered by their start.
 */
export async function readLogs(db: Runner, inputs: Input[], depth: Depth): Promise<Outcome[]> {
  const folder = await storeFolder(db);
  const outcomes = inputs.map((input): Outcome => ({ input, status: 'SUCCESS' }));
  const reject = (log: number, status: Outcome['status'], problem: string): void =>
    void Object.assign(outcomes[log] ?? {}, { status, problem });
  const isGood = ({ log }: { log: number }): boolean => outcomes[log]?.status === 'SUCCESS';

  const all = inputs.flatMap(({ files }, log) =>
    files.map((file, index): Part => ({ file, log, parquet: join(folder, `${log}-${index}.parquet`) })),
  );
  const waiting = [...all];
  const worker = async (): Promise<void> => {
    for (let part; !db.task.signal.aborted && (part = waiting.shift());) {
      db.announce(`Reading ${part.file}`, all.length > 1 ? 1 - (waiting.length + 1) / all.length : undefined);
      const { log, file } = part;
      await parsePart(db, part, depth).catch((error: Error) =>
        reject(log, 'FAILURE', `${basename(file)} cannot be read: ${error.message.replace(/\.$/, '')}.`),
      );
    }
  };
  await Promise.all(Array.from({ length: Math.min(MOST_AT_ONCE, db.database.limits.threads) }, worker));
  db.task.signal.throwIfAborted();

  const parts = all.filter(isGood);
  if (parts.length === 0) return outcomes;
  const parsed = `SELECT *, file_index::BIGINT * ${PART_SIZE} + file_row_number AS position
    FROM ${readFiles(parts.map(({ parquet }) => parquet))}`;
  await db.run(`CREATE TABLE hpcnb.spark_log_events AS
    SELECT log, position, kind, detail FROM (${parsed}) WHERE kind <> 'TaskEnd'`);
  const summaries = new Map((await db.rows<Summary>(summary(parsed))).map((row) => [row.log, row]));

  const readable: Summary[] = [];
  for (const [log, outcome] of outcomes.entries()) {
    if (!isGood({ log })) continue;
    const found = summaries.get(log);
    const damaged = found?.firstBroken != null && found.firstBroken < found.lastPosition;
    const part = damaged && parts[Math.floor((found.firstBroken ?? 0) / PART_SIZE)];
    if (found?.appId) outcome.appId = found.appId;
    if (part) {
      const place = `Line ${await firstBrokenLine(db, part)} of ${basename(part.file)}`;
      reject(log, 'FAILURE', `${place} is not a JSON event. Copy the log again, or remove that line.`);
    } else if (!found?.appId) {
      reject(
        log,
        'FAILURE',
        'It has no SparkListenerApplicationStart event. If it is a part of a rolling log, give the whole folder.',
      );
    } else if (found.starts > 1) {
      reject(log, 'FAILURE', `It holds ${found.starts} applications' logs, one after another. Give each its own file.`);
    } else {
      outcome.problem = await incompleteness(outcome.input, found);
      readable.push(found);
    }
  }

  const kept = new Map<string | null, Summary>();
  for (const each of readable.sort((a, b) => b.attempt - a.attempt || b.events - a.events || a.log - b.log)) {
    const other = kept.get(each.appId);
    if (!other) kept.set(each.appId, each);
    else
      reject(
        each.log,
        'SKIPPED',
        `${inputs[other.log]?.path} holds ${other.attempt > each.attempt ? 'a later attempt of ' : ''}the same application.`,
      );
  }
  const ordered = [...kept.values()].sort((a, b) => a.startTime - b.startTime || a.log - b.log);
  for (const [index, { log }] of ordered.entries()) Object.assign(outcomes[log] ?? {}, { appIndex: index + 1 });

  const appIndex = `[${outcomes.map(({ appIndex }) => appIndex ?? 'NULL').join(', ')}]::INTEGER[]`;
  const numbered = (events: string): string =>
    `SELECT (${appIndex})[log + 1] AS appIndex, * EXCLUDE (log) FROM (${events}) WHERE appIndex IS NOT NULL`;
  await db.run(`CREATE VIEW hpcnb.spark_parsed WITH (DEFER_BINDING) AS ${numbered(parsed)};
    CREATE VIEW hpcnb.spark_events WITH (DEFER_BINDING) AS ${numbered('FROM hpcnb.spark_log_events')}`);
  return outcomes;
}

function summary(parsed: string): string {
  const properties = detail('STRUCT(name VARCHAR, value VARCHAR)[]', 'Spark Properties');
  const attempt = `[p.value FOR p IN ${properties} IF p.name = 'spark.app.attempt.id'][1]`;
  return `FROM (SELECT log, count(*) AS events, max(position) AS lastPosition FROM (${parsed}) GROUP BY log)
  JOIN (
    SELECT log, ${lastOf('ApplicationStart', 'VARCHAR', 'App ID')} AS appId,
      ${lastOf('ApplicationStart', 'BIGINT', 'Timestamp')} AS startTime,
      coalesce(max(try_cast(CASE kind WHEN 'EnvironmentUpdate' THEN ${attempt} END AS INTEGER)),
        ${lastOf('ApplicationStart', 'INTEGER', 'App Attempt ID')}, 1) AS attempt,
      count_if(kind = 'ApplicationStart') AS starts, bool_or(kind = 'ApplicationEnd') AS ended, min(position) FILTER (kind = 'Broken') AS firstBroken
    FROM hpcnb.spark_log_events WHERE kind IN ('ApplicationStart', 'ApplicationEnd', 'EnvironmentUpdate', 'Broken')
    GROUP BY log) USING (log)`;
}

async function incompleteness({ path, files }: Input, { ended, firstBroken }: Summary): Promise<string | undefined> {
  const names = files.includes(path) ? [path] : await readdir(path);
  const reasons = [
    names.some((name) => name.endsWith('.inprogress')) && 'the application is still running, or it died',
    firstBroken !== null && 'the last line is cut off',
    !ended && 'the end of the application is not logged, so it is estimated',
    ...gapsIn(files),
  ].filter(Boolean);
  return reasons.length > 0 ? `Incomplete: ${reasons.join('; ')}.` : undefined;
}
