import type { Runner } from '../../engine/runner';
import { literal } from '../../engine/sql';
import type { Input, LoadContext, SampleSource } from '../format';
import { typedColumns } from '../input/cells';
import { inModelClock } from '../model/clocks';
import { settleSource } from '../model/repeatedHour';
import { READY } from '../prometheus/ready';
import { samplesFromSeries } from '../prometheus/samples';
import type { Placed } from '../prometheus/series';
import type { Export } from './exports';
import type { Named } from './names';

/** A legend is free text, in which `_total` alone may well mean a sum. */
const COUNTER_NAME = /_(joules|seconds)_total$/i;

/** A metric's name as the rules for counters have it, since a legend or a spreadsheet may change its case. */
function ruleName(name: string, { options }: Input): string {
  const rules = [...READY.filter(({ counter }) => counter), ...(options?.counters ?? [])];
  const rule = rules.find(({ metric }) => metric.toLowerCase() === name.toLowerCase());
  return rule?.metric ?? name.replace(COUNTER_NAME, (ending) => ending.toLowerCase());
}

/** Whether a series is a running total. One that may equally be the rate of it is refused. */
export function isCounter({ heading, name: spelt, labels }: Named, input: Input): boolean {
  const { path, options } = input;
  const name = ruleName(spelt, input);
  const ready = READY.find(({ metric, counter }) => counter && metric === name);
  const isStated = options?.counters?.some(({ metric }) => metric === name);
  if (!isStated && !ready && !COUNTER_NAME.test(name)) return false;
  if (!isStated && !labels.__name__)
    throw new Error(
      `${path} is named after a counter, but its series do not say whether they are that counter or its rate. ` +
        `For the counter, give the option "counters: ${name}". For a rate, rename the file.`,
    );
  if (ready?.combine === 'busy' && !labels.mode)
    throw new Error(
      `In ${path}, the series "${heading}" does not say which mode of the CPU it counts. ` +
        "Export it with the panel's legend set to Verbose. If it is a rate already, give it another name.",
    );
  return true;
}

/** The rates of an export's counters, by the rules for Prometheus. Times that stay in doubt are noted in `doubts`. */
export async function ratesOf(
  db: Runner,
  { table, timestamp, cells, series }: Export,
  nodes: Map<string, string>,
  context: LoadContext,
  doubts: string[],
): Promise<SampleSource> {
  const { input } = table;
  const relation = context.relation();
  const ids = series.map(({ heading }, id) => `(${literal(heading)}, ${id})`);
  await db.define(`CREATE TABLE ${relation} AS
SELECT series, hpcnb_time, hpcnb_order, cell AS "Value"
FROM (${cells}) JOIN (VALUES ${ids.join(', ')}) ids(heading, series) USING (heading)`);
  const types = new Map([['Value', 'VARCHAR']]);
  const [value] = await typedColumns(db, { input, relation, types }, ['Value'], 'numbers');
  // A rate needs its readings in their true order, so a repeated hour cannot wait for the model.
  const times = { timestamp: { ...timestamp, sql: 'hpcnb_time' } };
  const points: SampleSource = {
    holds: 'samples',
    table,
    from: relation,
    node: 'series',
    line: 'hpcnb_order',
    times,
    others: [],
  };
  doubts.push(...(await settleSource(db, points, context.relation())));
  const time = inModelClock(points.times.timestamp, points);
  const read = `(SELECT series, epoch_ms(${time}) AS time, (${value?.sql})::DOUBLE AS value FROM ${points.from})`;
  const local = timestamp.local && !input.timezone;
  if (local) await refuseRepeatedTimes(db, read, input);
  const extents = await db.rows<Pick<Placed, 'id' | 'size' | 'first' | 'last'> & { timed: number }>(`
    SELECT series AS id, count(*) AS size, count(time) AS timed, min(time) / 1000 AS first, max(time) / 1000 AS last
    FROM ${read} WHERE value IS NOT NULL GROUP BY series ORDER BY series`);

  const notes: string[] = [];
  const placed = extents.flatMap((extent): Placed[] => {
    const { node: host, name: spelt, labels } = series[extent.id]!;
    const name = ruleName(spelt, input);
    const node = nodes.get(host);
    return node ? [{ ...extent, input, node, labels: { ...labels, __name__: name }, fallback: name }] : [];
  });
  if (placed.length < extents.length || extents.some(({ size, timed }) => timed < size))
    notes.push('Readings of counters that have no node or no time were left out.');
  const selects = [`FROM ${read} WHERE time + value IS NOT NULL`];
  const source = await samplesFromSeries(db, { series: placed, selects, notes }, input.path, context.relation());
  await db.run(`DROP TABLE ${relation}`);
  notes.push(`Its counters became rates: ${source.others.map(({ name }) => name).join(', ')}.`);
  return { ...source, times: { timestamp: { ...times.timestamp, local } }, notes };
}

async function refuseRepeatedTimes(db: Runner, points: string, { path }: Input): Promise<void> {
  const { first } = await db.row<{ first: string | null }>(`SELECT epoch_ms(min(time))::VARCHAR AS first
    FROM (SELECT time FROM ${points} WHERE isfinite(value) GROUP BY series, time HAVING min(value) < max(value))`);
  if (first)
    throw new Error(
      `In ${path}, a counter has two values at ${first}. If the clocks went back then, give the option timezone.`,
    );
}
