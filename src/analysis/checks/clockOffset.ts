import type { Runner } from '../../engine/runner';
import { identifier, isNumeric } from '../../engine/sql';
import { counted } from '../../protocol/counted';
import type { TraceFacts } from '../join/options';
import { countSamples } from '../join/spans';

/*
 * Power and load rise when a job starts and fall when it ends. The samples are tried at many shifts, and the one at
 * which they follow the jobs best is the offset between the two clocks.
 */

interface ClockOffset {
  /** How far the samples' clock is ahead of the jobs'. Undefined if the data cannot tell. */
  seconds?: number;
  sentence: string;
}

interface Trial {
  minutes: number;
  /** The mean agreement of readings with starts and ends, in units of its standard error. */
  score: number;
}

/** Chance gives such a score at one of the shifts in fewer than one trace in a hundred. */
const CONVINCING = 4;
/** Jobs that recur each hour fit at many shifts, so another must beat the present one by this much. */
const CLEARLY_BETTER = 2;
/** The part of the best score at which a whole hour beside it is preferred. */
const NEARLY = 0.6;
const MOST_SAMPLES = 2_000_000;
const MOST_CHANGES = 10_000;
/** Readings are averaged over the first of these, in minutes, that holds a sample. Each divides an hour. */
const CELLS = [5, 15, 30, 60];

/** Loading and the report of every join ask about the same trace. */
const found = new WeakMap<TraceFacts, ClockOffset>();

/** A warning for a load, if the clocks differ. A big trace is left to the join report, so that loading stays quick. */
export async function clockWarnings(db: Runner, facts: TraceFacts): Promise<string[]> {
  const samples = await countSamples(db);
  if (samples > 5 * MOST_SAMPLES) return [];
  const { seconds, sentence } = await clockOffset(db, facts, samples);
  return seconds ? [sentence] : [];
}

export async function clockOffset(db: Runner, facts: TraceFacts, samples: number): Promise<ClockOffset> {
  const offset = found.get(facts) ?? (await findOffset(db, facts.watts, samples));
  found.set(facts, offset);
  return offset;
}

async function findOffset(db: Runner, watts: string | undefined, samples: number): Promise<ClockOffset> {
  const metrics = (await db.columns('FROM hpcnb.samples')).filter(isNumeric).map(({ name }) => name);
  const [named] = [/power|watt/i, /cpu.?(us|util|busy)/i, /load/i, /^cpu$/i].flatMap((sign) =>
    metrics.filter((name) => sign.test(name)),
  );
  const metric = watts ?? (named && `${identifier(named)}::DOUBLE`);
  if (!metric) return { sentence: 'Not checked, as no metric is power or load.' };

  const { trials, cell } = await tryShifts(db, metric, samples);
  const [best] = trials;
  const present = trials.find(({ minutes }) => Math.abs(minutes) <= cell);
  const follows = `${watts ? 'Power' : named} follows the starts and ends of jobs`;
  if (!best || best.score < CONVINCING) return { sentence: `${follows} too weakly to tell whether the clocks agree.` };
  if (present === best) return { seconds: 0, sentence: `${follows}, so the clocks agree to about ${cell} minutes.` };
  if (best.score < CLEARLY_BETTER * (present?.score ?? 0))
    return { sentence: `${follows} at several shifts, so the data cannot tell whether the clocks agree.` };

  const { minutes, score } = wholeHourNear(best, trials) ?? best;
  const size = Math.abs(minutes);
  const length = [size >= 60 && counted(Math.floor(size / 60), 'hour'), size % 60 > 0 && counted(size % 60, 'minute')];
  return {
    seconds: minutes * 60,
    sentence:
      `The sides do not line up: the samples' clock seems ${length.filter(Boolean).join(' ')} ${minutes > 0 ? 'ahead of' : 'behind'} the jobs'. ` +
      `${follows} at that offset (score ${score.toFixed(1)}, against ${(present?.score ?? 0).toFixed(1)} as loaded). ` +
      "Check each file's timezone. Nothing was shifted.",
  };
}

/** A load average trails its jobs by some minutes, and zones mostly differ by whole hours. */
function wholeHourNear(best: Trial, trials: Trial[]): Trial | undefined {
  return trials.find(
    ({ minutes, score }) =>
      minutes !== 0 && minutes % 60 === 0 && Math.abs(minutes - best.minutes) <= 15 && score >= NEARLY * best.score,
  );
}

/** The shifts within a day, best first. A big trace is judged by some of its nodes. */
async function tryShifts(db: Runner, metric: string, samples: number): Promise<{ trials: Trial[]; cell: number }> {
  const stride = Math.max(1, Math.ceil(samples / MOST_SAMPLES));
  const chosen = `node IN (SELECT node FROM (SELECT DISTINCT node FROM hpcnb.allocations)
    QUALIFY (row_number() OVER (ORDER BY node) - 1) % ${stride} = 0)`;
  await db.run(`CREATE OR REPLACE TEMP TABLE hpcnb_levels AS
    SELECT node, epoch_us("timestamp") // 60_000_000 AS minute, avg(${metric}) AS level FROM hpcnb.samples
    WHERE ${chosen} AND isfinite("timestamp") AND isfinite(${metric}) GROUP BY ALL`);
  const { usual } = await db.row<{ usual: number | null }>(`SELECT median(step) AS usual FROM (
    SELECT minute - lag(minute) OVER (PARTITION BY node ORDER BY minute) AS step FROM hpcnb_levels)`);
  const cell = CELLS.find((minutes) => minutes >= (usual ?? 0)) ?? 60;

  const trials = await db.rows<Trial>(`
    WITH steps AS (
      SELECT node, cell, if(lead(cell) OVER line - lag(cell) OVER line = 2, lead(level) OVER line - lag(level) OVER line, NULL) AS rise
      FROM (SELECT node, minute // ${cell} AS cell, avg(level) AS level FROM hpcnb_levels GROUP BY ALL)
      WINDOW line AS (PARTITION BY node ORDER BY cell)),
    changes AS (
      SELECT node, epoch_us(moment) // 60_000_000 // ${cell} AS cell, epoch_us(min(moment)) // 60_000_000 AS minute,
        sum(direction * coalesce(cores, 1)) AS taken
      FROM (SELECT node, cores, unnest([start_time, end_time]) AS moment, unnest([1, -1]) AS direction FROM hpcnb.allocations WHERE ${chosen})
      JOIN (SELECT node, min(cell) AS first, max(cell) AS last FROM steps GROUP BY node) USING (node)
      WHERE epoch_us(moment) // 60_000_000 BETWEEN first * ${cell} - 1440 AND last * ${cell} + 1440
      GROUP BY 1, 2 HAVING abs(taken) > 1e-6 ORDER BY hash(node, cell) LIMIT ${MOST_CHANGES}),
    shifts AS (FROM generate_series(-1440, 1440, ${cell}) shifts(minutes) WHERE abs(minutes) <= 60 OR minutes % 15 = 0),
    -- The nodes of one job, or of one array, move together, and count as one piece of evidence.
    evidence AS (
      SELECT minutes, sum(sign(taken * rise) * sqrt(abs(taken * rise))) / sqrt(count(*)) AS agreement
      FROM (SELECT *, cell + minutes // ${cell} AS shifted FROM changes, shifts) tried
      JOIN steps ON steps.node = tried.node AND steps.cell = shifted WHERE rise <> 0 GROUP BY minutes, minute)
    SELECT minutes, sum(agreement) / sqrt(sum(agreement * agreement)) AS score
    FROM evidence GROUP BY minutes HAVING isfinite(score) ORDER BY score DESC, abs(minutes)`);
  await db.run('DROP TABLE hpcnb_levels');
  return { trials, cell };
}
