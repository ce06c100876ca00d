/** Shorter names differ by a letter too often: cpus and gpus, node and nodes. */
const SHORTEST = 6;

/** The name that is one slip of the fingers from `typed`: two letters swapped, or one missing, added or wrong. */
export function likelyMeant(typed: string, names: string[]): string | undefined {
  return names.find((name) => isSlip(typed.toLowerCase(), name.toLowerCase()));
}

function isSlip(a: string, b: string): boolean {
  const at = [...a, ''].findIndex((letter, index) => letter !== (b[index] ?? ''));
  if (at < 0 || /\d/.test(a.charAt(at) + b.charAt(at))) return false;
  if (a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2)) return true;
  const [restA, restB] = [a.slice(at + 1), b.slice(at + 1)];
  const isWrongLetter = restA === restB && at > 0;
  return b.length >= SHORTEST && (isWrongLetter || restA === b.slice(at) || a.slice(at) === restB);
}
