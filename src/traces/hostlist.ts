/** More hosts than any machine has. A short list can name far more, so it is counted before it is expanded. */
export const MAX_HOSTS = 1_000_000;
/** Slurm's own limit on one range. */
const MAX_RANGE = 65_536n;
const MAX_CHARACTERS = 64_000_000;

/** What Slurm prints for a job that has no nodes. */
export const NO_HOSTS = ['None assigned', '(null)'];

interface Range {
  low: bigint;
  count: number;
  width: number;
}

/** Literal text, or the ranges of one bracket group. */
type Piece = string | Range[];

/** The hosts of a Slurm host list, in order and with any duplicates. */
export function expandHosts(list: string): string[] {
  if (NO_HOSTS.includes(list.trim())) return [];
  try {
    const items = parse(list);
    if (sum(items.map(countHosts)) > MAX_HOSTS || sum(items.map(countCharacters)) > MAX_CHARACTERS) {
      throw new Error(`it names more than ${MAX_HOSTS.toLocaleString('en')} hosts or 64 MB of names`);
    }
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
  const [, low, high = low] = /^(\d{1,20})(?:-(\d{1,20}))?$/.exec(text) ?? [];
  if (low === undefined || high === undefined) throw new Error(`"${text}" is not a number or a range such as 1-4`);
  const count = BigInt(high) - BigInt(low) + 1n;
  if (count < 1n) throw new Error(`the range ${text} runs backwards`);
  if (count > MAX_RANGE) throw new Error(`the range ${text} is longer than ${MAX_RANGE.toLocaleString('en')}`);
  return { low: BigInt(low), count: Number(count), width: low.length };
}

function countHosts(item: Piece[]): number {
  return item.reduce(
    (hosts, piece) => hosts * (typeof piece === 'string' ? 1 : sum(piece.map(({ count }) => count))),
    1,
  );
}

function countCharacters(item: Piece[]): number {
  const digits = (most: number, { low, count, width }: Range): number =>
    Math.max(most, width, String(low + BigInt(count - 1)).length);
  return (
    countHosts(item) * sum(item.map((piece) => (typeof piece === 'string' ? piece.length : piece.reduce(digits, 0))))
  );
}

/** Plain loops, as this runs for every job on several nodes, on the one JavaScript thread. */
function expand(item: Piece[]): string[] {
  let hosts = [''];
  for (const piece of item) {
    const choices = typeof piece === 'string' ? [piece] : numbers(piece);
    const longer = [];
    for (const host of hosts) for (const choice of choices) longer.push(host + choice);
    hosts = longer;
  }
  return hosts;
}

function numbers(ranges: Range[]): string[] {
  const texts = [];
  for (const { low, count, width } of ranges) {
    for (let number = low, left = count; left > 0; left--) texts.push(String(number++).padStart(width, '0'));
  }
  return texts;
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
