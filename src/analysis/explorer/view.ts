import type { TimeRange } from '../../protocol/chart';
import { fitted, SHORTEST, type ExplorerView, type NodeRange } from '../../protocol/explorer';
import { rangeText } from '../../protocol/elapsed';
import type { Survey } from './survey';

/** Where the explorer starts. What is left out takes its default. */
export interface ExploreOptions {
  /** A metric, or `state`. */
  metric?: string | undefined;
  from?: number | undefined;
  to?: number | undefined;
  nodes?: string[] | undefined;
  state?: string[] | undefined;
  user?: string[] | undefined;
  partition?: string[] | undefined;
}

/** An option that does not suit the loaded trace. */
export class ExploreOptionError extends Error {
  constructor(
    readonly option: keyof ExploreOptions,
    message: string,
  ) {
    super(message);
  }
}

const MOST_LISTED = 100;

function choose(option: keyof ExploreOptions, asked: string, choices: string[]): string {
  const found =
    choices.find((each) => each === asked) ?? choices.find((each) => each.toLowerCase() === asked.toLowerCase());
  if (found !== undefined) return found;
  const listed = choices.slice(0, MOST_LISTED).join(', ') + (choices.length > MOST_LISTED ? ' and more' : '');
  throw new ExploreOptionError(option, `This trace has no ${option} "${asked}". It has: ${listed || 'none'}.`);
}

export function firstView(options: ExploreOptions, { metrics, filters, home, period, elapsed }: Survey): ExplorerView {
  const names = metrics.map(({ name }) => name);
  const metric = choose('metric', options.metric ?? names[0] ?? 'state', ['state', ...names]);
  const { from = options.to !== undefined && options.to <= home[0] ? period[0] : home[0] } = options;
  const { to = from >= home[1] ? period[1] : home[1] } = options;
  if (!(from < to && from < period[1] && to > period[0])) {
    const option = options.from === undefined ? 'to' : 'from';
    throw new ExploreOptionError(
      option,
      `from must be before to, and cover some of the trace: ${rangeText(period, elapsed)}.`,
    );
  }
  const chosen = (name: keyof typeof filters): string[] =>
    (options[name] ?? []).map((asked) => choose(name, asked, filters[name]));
  return {
    metric: metric === 'state' ? null : metric,
    time: [from, to],
    nodes: options.nodes?.join() ?? '',
    places: null,
    filters: { state: chosen('state'), user: chosen('user'), partition: chosen('partition') },
  };
}

function whole(range: [number, number], bounds: [number, number], least: number): [number, number] {
  if (!range.every(Number.isFinite)) throw new Error('That is not a range.');
  const [from, to] = fitted(range, bounds, least);
  return fitted([Math.round(from), Math.round(from) + Math.round(to - from)], bounds, least);
}

export function fittedTime(time: TimeRange, { period }: Survey): TimeRange {
  return whole(time, period, SHORTEST);
}

export function fittedPlaces(places: NodeRange | null, nodeCount: number): NodeRange {
  return whole(places ?? [0, nodeCount], [0, nodeCount], 1);
}

/** A number from a view goes into SQL. */
export function checkedRun(run: number): number {
  if (!Number.isSafeInteger(run)) throw new Error('There is no such job.');
  return run;
}
