import type { Input } from '../format';

export type Labels = Record<string, string>;

/** One series, as one response or one query gives it. */
export interface Series {
  id: number;
  input: Input;
  labels: Labels;
  /** The column that the user named for it. */
  alias?: string | undefined;
  /** What it is called if its labels name no metric. */
  fallback: string;
  /** About how many points it has. */
  size: number;
  /** Seconds since 1970. */
  first: number;
  last: number;
}

export interface Placed extends Series {
  node: string;
}

/** Series, and where their points are. */
export interface Points<Kind = Series> {
  series: Kind[];
  /** Queries for `series` (an id), `time` (milliseconds since 1970) and `value`. */
  selects: string[];
  notes: string[];
}

export function metricOf({ labels, fallback }: Series): string {
  return labels.__name__ || fallback;
}

/** Labels as PromQL writes them. Equal labels give equal text. */
export function labelText(labels: Labels): string {
  const pairs = Object.keys(labels)
    .filter((name) => name !== '__name__')
    .sort()
    .map((name) => `${name}=${JSON.stringify(labels[name])}`);
  return `{${pairs.join(', ')}}`;
}

/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}
