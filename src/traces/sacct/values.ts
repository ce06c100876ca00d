/* SQL that reads Slurm's spellings of values. Each gives NULL for a word such as UNLIMITED or INVALID. */

/** `[D-]HH:MM:SS`, or the `MM:SS.mmm` of a short CPU time. */
export function seconds(cell: string): string {
  const clock = (text: string): string => `epoch(try_cast(${text} AS INTERVAL))`;
  return `CASE WHEN ${cell} LIKE '%-%:%' THEN try_cast(split_part(${cell}, '-', 1) AS UINTEGER) * 86400::DOUBLE + ${clock(`split_part(${cell}, '-', 2)`)}
    WHEN ${cell} LIKE '%:%:%' THEN ${clock(cell)} WHEN contains(${cell}, ':') THEN ${clock(`'00:' || ${cell}`)} END`;
}

/** A number with perhaps a suffix from K to P, which are `step` apart. `bare` is the unit of one that has none. */
export function amount(cell: string, bare = 1, step = 1024): string {
  const powers = [1, 2, 3, 4, 5].map((power) => step ** power);
  return `coalesce(try_cast(${cell} AS DOUBLE) * ${bare},
    try_cast(left(${cell}, -1) AS DOUBLE) * ([${powers.join(', ')}])[instr('KMGTP', (${cell})[-1])])`;
}

export function isPositive(cell: string): string {
  return `(${cell} GLOB '*[1-9]*')`;
}

/** A reader for a field in which zero means unknown. `nullif` would compute the value twice, and for every row. */
export function unlessZero(read: (cell: string) => string): (cell: string) => string {
  return (cell) => `CASE WHEN ${isPositive(cell)} THEN ${read(cell)} END`;
}

export function whole(number: string): string {
  return `try_cast(${number} AS BIGINT)`;
}

/** One value from a list such as `cpu=32,mem=128G`, or NULL. */
export function tres(list: string, name: string): string {
  // Putting a comma before the list would copy it, though the name is seldom its first.
  const rest = `coalesce(string_split(${list}, ',${name}=')[2], CASE WHEN prefix(${list}, '${name}=') THEN (${list})[${name.length + 2}:] END)`;
  return `string_split(${rest}, ',')[1]`;
}

/** `read` of a costly value, which DuckDB would otherwise compute again at each mention. */
export function once(value: string, read: (name: string) => string): string {
  return `list_transform([${value}], lambda hpcnb_value: ${read('hpcnb_value')})[1]`;
}

/** Typed entries, such as `gres/gpu:a100=2`, repeat the untyped total where there is one. */
export function gpus(list: string): string {
  return String.raw`CASE WHEN contains(${list}, 'gres/gpu') THEN coalesce(${whole(amount(tres(list, 'gres/gpu')))},
    list_sum(regexp_extract_all(${list}, '(?:^|,)gres/gpu:[^=,]+=(\d{1,6})', 1)::BIGINT[]), 0) WHEN ${list} IS NOT NULL THEN 0 END`;
}

export const MIB = 2 ** 20;

/** `ReqMem` for the whole job. Before Slurm 21.08 it was per CPU or per node, and could leak the flag for per CPU. */
export function requestedMemory(cell: string, cores: string, nodes: string): string {
  const each = amount(`rtrim(${cell}, 'cn')`, MIB);
  const flag = 2 ** 31 * MIB;
  return `CASE WHEN ${each} >= ${flag} THEN (${each} - ${flag}) * ${cores}
    ELSE ${each} * CASE (${cell})[-1] WHEN 'c' THEN ${cores} WHEN 'n' THEN ${nodes} ELSE 1 END END`;
}

/** How many tasks a row of an array stands for: one, or those of `812_[1-9:2,31%4]`. NULL if the list was cut short. */
export function arrayTasks(id: string): string {
  const part = (group: number): string =>
    String.raw`try_cast(regexp_extract(item, '(\d+)-?(\d*):?(\d*)', ${group}) AS INTEGER)`;
  const item = String.raw`\d{1,9}(-\d{1,9}(:[1-9]\d{0,8})?)?`;
  return String.raw`CASE WHEN NOT contains(${id}, '_') THEN NULL WHEN regexp_full_match(${id}, '\d+_\d+') THEN 1
    WHEN regexp_full_match(${id}, '\d+_\[${item}(,${item})*(%\d+)?\]') THEN ${whole(`list_sum(list_transform(
      string_split(regexp_extract(${id}, '\\[([^%\\]]*)', 1), ','),
      lambda item: coalesce((${part(2)} - ${part(1)}) // coalesce(${part(3)}, 1), 0) + 1))`)} END`;
}
