import { isDeepStrictEqual } from 'node:util';

export type Path = (string | number)[];

/** One change to a document's value. `set` makes what is missing on the way, and appends one past a list's end. */
export type Edit = { set: Path; to: unknown } | { remove: Path };

type Container = Record<string | number, unknown>;

const isRecord = (value: unknown): value is Container => typeof value === 'object' && !!value && !Array.isArray(value);

/**
 * The edits that turn one value into another, and touch nothing that stays the same. No edit moves the place of a later
 * one, so they can be made in turn or all at once.
 */
export function* differences(before: unknown, after: unknown, path: Path = []): Generator<Edit> {
  if (isDeepStrictEqual(before, after)) return;
  if (Array.isArray(before) && Array.isArray(after)) {
    const removed: number[] = [];
    for (let index = 0; index < Math.max(before.length, after.length); index++) {
      const wanted: unknown = after[index - removed.length];
      if (before.length - removed.length > after.length && !isSameItem(before[index], wanted)) removed.unshift(index);
      else yield* differences(before[index], wanted, [...path, index]);
    }
    for (const index of removed) yield { remove: [...path, index] };
  } else if (isRecord(before) && isRecord(after)) {
    // Removals come last, so that a block does not become `{}` on the way.
    for (const key of new Set([...Object.keys(after), ...Object.keys(before)]))
      yield* differences(before[key], after[key], [...path, key]);
  } else yield after === undefined ? { remove: path } : { set: path, to: after };
}

function isSameItem(a: unknown, b: unknown): boolean {
  return isRecord(a) && isRecord(b) && a.name !== undefined ? a.name === b.name : isDeepStrictEqual(a, b);
}

/** What a plain value becomes under an edit. The value is changed in place. */
export function editValue(root: unknown, edit: Edit): unknown {
  const path = 'set' in edit ? edit.set : edit.remove;
  let parent = root as Container;
  for (const [depth, key] of path.slice(0, -1).entries()) {
    if (!Object.hasOwn(parent, key) || typeof parent[key] !== 'object' || parent[key] === null)
      parent[key] = typeof path[depth + 1] === 'number' ? [] : {};
    parent = parent[key] as Container;
  }
  const key = path.at(-1) ?? '';
  if ('set' in edit) parent[key] = structuredClone(edit.to);
  else if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else delete parent[key];
  return root;
}
