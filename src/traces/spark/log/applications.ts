import { forEachAsync } from 'es-toolkit';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Runner } from '../../../engine/runner';
import { readFiles } from '../../../engine/sql';
import { storeFolder } from '../../../engine/stored';
import type { Input } from '../../format';
import { detail, lastOf } from '../sql';
import { ATTEMPT_PROPERTY } from './events';
import { gapsIn } from './files';
import type { Depth } from './needs';
import { DOUBTFUL_EVENT, withDoubtfulTasks } from './numbers';
import { badNumber, firstBrokenLine, parsePart, type Part } from './parse';

/** What became of one log. */
export interface Outcome {
  input: Input;
  status: 'SUCCESS' | 'FAILURE' | 'SKIPPED';
  appId?: string | undefined;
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
  /** Whether a number outside its tasks may be wrong. */
  doubtful: boolean;
}

/** A compressed file is read by one thread, so several are read at once. Each takes some 100 MB. */
const MOST_AT_ONCE = 4;
/** An event's position is its part's number times this, plus its row. */
const PART_SIZE = 2 ** 32;

/**
 * Parses each log once. Makes `hpcnb.spark_parsed`, a view of all events, and `hpcnb.spark_events`, one of
 * those that are not tasks. Applications are numbered by their start.
 */
export async function readLogs(db: Runner, inputs: Input[], depth: Depth): Promise<Outcome[]> {
  const outcomes = inputs.map((input): Outcome => ({ input, status: 'SUCCESS' }));
  const parts = await parseAll(db, outcomes, depth);
  if (parts.length === 0) return outcomes;
  const files = parts.map(({ parquet }) => parquet);
  const parsed = `SELECT *, file_index::BIGINT * ${PART_SIZE} + file_row_number AS position
    FROM ${readFiles(files)}`;
  await db.run(`CREATE TABLE hpcnb.spark_log_events AS
    SELECT log, position, kind, detail FROM (${parsed}) WHERE kind <> 'TaskEnd'`);
  const summaries = new Map((await db.rows<Summary>(summary(parsed))).map((row) => [row.log, row]));
  const doubted = new Set(
    (await db.rows<{ file: string }>(withDoubtfulTasks(files))).map(({ file }) => basename(file)),
  );

  const readable: (Summary & { outcome: Outcome })[] = [];
  for (const [log, outcome] of outcomes.entries()) {
    if (outcome.status === 'FAILURE') continue;
    const found = summaries.get(log);
    outcome.appId = found?.appId || undefined;
    outcome.problem = await faultOf(db, found, parts, doubted);
    if (!found || outcome.problem) outcome.status = 'FAILURE';
    else {
      outcome.problem = await incompleteness(outcome.input, found);
      readable.push({ ...found, outcome });
    }
  }
  numberApplications(readable);

  const appIndex = `[${outcomes.map(({ appIndex }) => appIndex ?? 'NULL').join(', ')}]::INTEGER[]`;
  const numbered = (events: string): string =>
    `SELECT (${appIndex})[log + 1] AS appIndex, * EXCLUDE (log) FROM (${events}) WHERE appIndex IS NOT NULL`;
  await db.run(`CREATE VIEW hpcnb.spark_parsed WITH (DEFER_BINDING) AS ${numbered(parsed)};
    CREATE VIEW hpcnb.spark_events WITH (DEFER_BINDING) AS ${numbered('FROM hpcnb.spark_log_events')}`);
  return outcomes;
}

/** Gives the parts of the logs that could be parsed, and marks the others as failures. */
async function parseAll(db: Runner, outcomes: Outcome[], depth: Depth): Promise<Part[]> {
  const folder = await storeFolder(db);
  const parts = outcomes.flatMap((outcome, log) =>
    outcome.input.files.map((file, index) => ({
      outcome,
      file,
      log,
      parquet: join(folder, `${log}-${index}.parquet`),
    })),
  );
  const parse = async (part: (typeof parts)[number], index: number): Promise<void> => {
    if (db.task.signal.aborted) return;
    db.announce(`Reading ${part.file}`, parts.length > 1 ? index / parts.length : undefined);
    await parsePart(db, part, depth).catch((error: Error) => {
      part.outcome.status = 'FAILURE';
      part.outcome.problem = `${basename(part.file)} cannot be read: ${error.message.replace(/\.$/, '')}.`;
    });
  };
  await forEachAsync(parts, parse, { concurrency: Math.min(MOST_AT_ONCE, db.database.limits.threads) });
  db.task.signal.throwIfAborted();
  return parts.filter(({ outcome }) => outcome.status === 'SUCCESS');
}

function summary(parsed: string): string {
  const properties = detail('STRUCT(name VARCHAR, value VARCHAR)[]', 'Spark Properties');
  const attempt = `[p.value FOR p IN ${properties} IF p.name = '${ATTEMPT_PROPERTY}'][1]`;
  return `SELECT *, log IN (SELECT log FROM hpcnb.spark_log_events WHERE ${DOUBTFUL_EVENT}) AS doubtful
  FROM (SELECT log, count(*) AS events, max(position) AS lastPosition FROM (${parsed}) GROUP BY log)
  JOIN (
    SELECT log, ${lastOf('ApplicationStart', 'VARCHAR', 'App ID')} AS appId,
      ${lastOf('ApplicationStart', 'BIGINT', 'Timestamp')} AS startTime,
      coalesce(max(try_cast(CASE kind WHEN 'EnvironmentUpdate' THEN ${attempt} END AS INTEGER)),
        ${lastOf('ApplicationStart', 'INTEGER', 'App Attempt ID')}, 1) AS attempt,
      count_if(kind = 'ApplicationStart') AS starts, bool_or(kind = 'ApplicationEnd') AS ended, min(position) FILTER (kind = 'Broken') AS firstBroken
    FROM hpcnb.spark_log_events WHERE kind IN ('ApplicationStart', 'ApplicationEnd', 'EnvironmentUpdate', 'Broken')
    GROUP BY log) USING (log)`;
}

/** Why a log that was parsed cannot be used. `doubted` names the Parquet files with doubtful tasks. */
async function faultOf(
  db: Runner,
  found: Summary | undefined,
  parts: Part[],
  doubted: Set<string>,
): Promise<string | undefined> {
  const remedy = 'Copy the log again, or remove that line.';
  // A broken last line is where the log was cut off.
  if (found?.firstBroken != null && found.firstBroken < found.lastPosition)
    return `${await firstBrokenLine(db, parts[Math.floor(found.firstBroken / PART_SIZE)]!)}. ${remedy}`;
  if (!found?.appId)
    return 'It has no SparkListenerApplicationStart event. If it is a part of a rolling log, give the whole folder.';
  if (found.starts > 1)
    return `It holds ${found.starts} applications' logs, one after another. Give each its own file.`;
  for (const part of parts.filter(({ log }) => log === found.log)) {
    const fault = (found.doubtful || doubted.has(basename(part.parquet))) && (await badNumber(db, part));
    if (fault) return `${fault}. ${remedy}`;
  }
  return undefined;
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

/** Of the logs of one application, the latest attempt counts, and then the longest. */
function numberApplications(logs: (Summary & { outcome: Outcome })[]): void {
  const kept = new Map<string | null, (typeof logs)[number]>();
  for (const each of logs.toSorted((a, b) => b.attempt - a.attempt || b.events - a.events)) {
    const other = kept.get(each.appId);
    if (!other) kept.set(each.appId, each);
    else {
      const later = other.attempt > each.attempt ? 'a later attempt of ' : '';
      each.outcome.status = 'SKIPPED';
      each.outcome.problem = `${other.outcome.input.path} holds ${later}the same application.`;
    }
  }
  const ordered = [...kept.values()].sort((a, b) => a.startTime - b.startTime || a.log - b.log);
  for (const [index, { outcome }] of ordered.entries()) outcome.appIndex = index + 1;
}
