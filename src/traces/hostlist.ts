/** More hosts than any machine has. A short list can name far more, so it is counted before it is expanded. */
export const MAX_HOSTS = 1_000_000;
/** Slurm's own limit on one range. */
const MAX_RANGE = 65_536n;
const MAX_CHARACTERS = 64_000_000;

/** What Slurm prints for a job that has no nodes. */
export const NO_HOSTS = ['None assigned', '(null)'];

interface Range {
  count: number;
  /** The most digits that one of its numbers has. */
  digits: number;
  numbers(): string[];
}

/** Literal text, or the ranges of one bracket group. */
type Piece = string | Range[];

/** The hosts of a Slurm host list, in order and with any duplicates. */
export function expandHosts(list: string): string[] {
  if (NO_HOSTS.includes(list.trim())) return [];
  try {
    const items = parse(list);
    refuseHuge(items);
    const [only, other] = items;
    return only && !other ? expand(only) : items.flatMap(expand);
  } catch (error) {
    const shown = list.length > 200 ? `${list.slice(0, 200)}…` : list;
    throw new Error(`The host list "${shown}" cannot be read: ${(error as Error).message}.`, { cause: error });
  }
}

function parse(list: string): Piece[][] {
  if (list.trimEnd().endsWith('+')) throw new Error('it was cut short. Export it with sacct -P, which cuts nothing');
  const items: Piece[][] = [[]];
  for (const token of list.match(/\[[^[\]]*\]|[\s,]+|[^[\]\s,]+|./gs) ?? []) {
    if (token === '[' || token === ']') throw new Error('its brackets do not pair up');
    if (token.startsWith('[')) items.at(-1)?.push(token.slice(1, -1).split(',').map(parseRange));
    else if (/^[\s,]/.test(token)) items.push([]);
    else items.at(-1)?.push(token);
  }
  return items.filter((item) => item.length > 0);
}

function parseRange(text: string): Range {
  const [, low, high] = /^(\d{1,20})(?:-(\d{1,20}))?$/.exec(text) ?? [];
  if (low === undefined) throw new Error(`"${text}" is not a number or a range such as 1-4`);
  if (high === undefined) return { count: 1, digits: low.length, numbers: () => [low] };
  const count = BigInt(high) - BigInt(low) + 1n;
  if (count < 1n) throw new Error(`the range ${text} runs backwards`);
  if (count > MAX_RANGE) throw new Error(`the range ${text} is longer than ${MAX_RANGE.toLocaleString('en')}`);
  const numbers = (): string[] => {
    const texts = [];
    for (let number = BigInt(low), last = BigInt(high); number <= last; number++)
      texts.push(String(number).padStart(low.length, '0'));
    return texts;
  };
  return { count: Number(count), digits: Math.max(low.length, high.length), numbers };
}

/** Before anything is expanded. */
function refuseHuge(items: Piece[][]): void {
  let [allHosts, characters] = [0, 0];
  for (const item of items) {
    let [hosts, length] = [1, 0];
    for (const piece of item) {
      if (typeof piece !== 'string') hosts *= piece.reduce((total, { count }) => total + count, 0);
      length +=
        typeof piece === 'string' ? piece.length : piece.reduce((most, { digits }) => Math.max(most, digits), 0);
    }
    allHosts += hosts;
    characters += hosts * length;
  }
  if (allHosts > MAX_HOSTS || characters > MAX_CHARACTERS)
    throw new Error(`it names more than ${MAX_HOSTS.toLocaleString('en')} hosts or 64 MB of names`);
}

/** Plain loops, as this runs for every job on several nodes, on the one JavaScript thread. */
function expand(item: Piece[]): string[] {
  let hosts = [''];
  for (const piece of item) {
    const choices = typeof piece === 'string' ? [piece] : piece.flatMap((range) => range.numbers());
    const longer = [];
    for (const host of hosts) for (const choice of choices) longer.push(host + choice);
    hosts = longer;
  }
  return hosts;
}
