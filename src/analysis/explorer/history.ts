import { clamp } from 'es-toolkit';
import { identifier, textList } from '../../engine/sql';
import type { TimeRange } from '../../protocol/chart';
import type { Metric } from '../../protocol/explorer';
import { metricText } from '../../protocol/explorerText';
import { columnsOver, coveredBy, interval, timestamp, within } from './grid';
import { barsStep, jobsStep } from './mapSteps';
import { amount, Canvas, caption, LINE } from './marks';
import type { Lite, Recipe, Step } from './recipe';
import { finite, finiteMean, isAmong } from './rollup';
import type { Survey } from './survey';

/** Some nodes over some time: the jobs on them, and below, their metrics. */
export interface History {
  title: string;
  /** In the order shown. */
  nodes: string[];
  time: TimeRange;
  /** The period to mark: a job's own, or that of the map. */
  marked: TimeRange;
  /** The job that it is about. */
  run?: number;
  metrics: Metric[];
  /** The sampling interval. */
  interval: number;
}

export const MOST_HISTORY_BARS = 1000;
const MOST_POINTS = 1600;
const MOST_COLUMNS = 300;
/** More lines than this cannot be told apart by colour. */
const MOST_COLOURS = 8;

export function historyRecipe(history: History, survey: Survey): Recipe {
  const { nodes, time, metrics } = history;
  const canvas = new Canvas(time, false, survey.states);
  const hasJobs = survey.states.length > 0;
  const longest = `(FROM explored_jobs ORDER BY end_time - start_time DESC, run_id, node LIMIT ${MOST_HISTORY_BARS})`;
  const placed = `(SELECT *, list_position(${textList(nodes)}, node) - 1 AS place FROM ${longest})`;
  const plots = metrics.map((metric, index) => metricPlot(canvas, history, metric, index));
  return {
    title: history.title,
    steps: [
      ...(hasJobs ? [jobsStep([isAmong(nodes)], time, survey), barsStep(placed)] : []),
      ...(metrics.length > 0 ? [seriesStep(history)] : []),
    ],
    chart: canvas.stack([...(hasJobs ? [jobsPlot(canvas, history)] : []), ...plots]),
  };
}

function seriesStep({ nodes, time, metrics, interval: sampling }: History): Step {
  const columns = columnsOver(time, Math.min(MOST_COLUMNS, MOST_POINTS / nodes.length), sampling);
  const [from, to] = coveredBy(columns).map(timestamp);
  const step = interval(columns.step);
  const statistics = metrics.map(({ name }, i) => {
    const value = identifier(name);
    const extremes = `, min(${finite(value)}) AS min_${i + 1}, max(${finite(value)}) AS max_${i + 1}`;
    return `${finiteMean(value)} AS mean_${i + 1}${nodes.length === 1 ? extremes : ''}`;
  });
  return {
    name: 'explored_series',
    comment: "The whole node's readings. A period without any gets a row of NULLs, which breaks the line.",
    query: `SELECT * REPLACE (time + ${step} / 2 AS time)
FROM (FROM unnest(${textList(nodes)}) chosen(node), range(${from}, ${to}, ${step}) periods(time))
LEFT JOIN (
  SELECT node, time_bucket(${step}, timestamp) AS time,
    ${statistics.join(',\n    ')}
  FROM samples
  WHERE ${isAmong(nodes)} AND ${within('timestamp', coveredBy(columns))}
  GROUP BY ALL) USING (node, time)`,
  };
}

function jobsPlot(canvas: Canvas, { nodes, metrics, marked, run }: History): Lite {
  const height = clamp(nodes.length * 26, 56, 200);
  const y = canvas.y(
    [0, nodes.length],
    nodes.map((node, place) => [place + 0.5, node]),
  );
  const last = metrics.length === 0;
  const bars = canvas.bars(y, { run, lane: (LINE.bar * nodes.length) / height, last });
  return { title: caption('Jobs'), height, layer: [...bars, marks(canvas, marked, last)] };
}

function metricPlot(canvas: Canvas, { nodes, metrics, marked }: History, metric: Metric, index: number): Lite {
  const last = index === metrics.length - 1;
  const [data, x] = [{ table: 'explored_series' }, canvas.x('time', last)];
  const y = (statistic: string): Lite => ({ ...amount(`${statistic}_${index + 1}`), scale: { rangeMax: 2 } });
  const broken = { clip: true, invalid: 'break-paths-show-domains' };
  const band = {
    data,
    mark: { type: 'area', opacity: 0.25, tooltip: null, ...broken },
    encoding: { x, y: y('min'), y2: { field: `max_${index + 1}` } },
  };
  const byNode =
    nodes.length > 1 && nodes.length <= MOST_COLOURS
      ? { stroke: { field: 'node', type: 'nominal', scale: { domain: nodes }, legend: { title: null } } }
      : { detail: { field: 'node' } };
  const tooltip = [
    { field: 'node' },
    { field: 'time', type: 'temporal' },
    { field: `mean_${index + 1}`, type: 'quantitative', title: 'mean' },
  ];
  const line = {
    data,
    mark: { type: 'line', strokeWidth: 1.2, opacity: nodes.length > MOST_COLOURS ? 0.45 : 1, ...broken },
    encoding: { x, y: y('mean'), ...byNode, tooltip },
  };
  return {
    title: caption(`${metricText(metric)} of ${nodes.length === 1 ? 'the' : 'each'} whole node`),
    height: 52,
    layer: [...(nodes.length === 1 ? [band] : []), line, marks(canvas, marked, last)],
  };
}

function marks(canvas: Canvas, marked: TimeRange, last: boolean): Lite {
  return {
    data: { values: marked.map((edge) => ({ edge })) },
    mark: { type: 'rule', clip: true, strokeDash: [3, 3], opacity: 0.7, tooltip: null },
    encoding: { x: canvas.x('edge', last) },
  };
}
