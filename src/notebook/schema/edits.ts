import { isDeepStrictEqual } from 'node:util';

export type Path = (string | number)[];

/** One change to a document's value. `set` makes what is missing on the way, and appends one past a list's end. */
export type Edit = { set: Path; to: unknown } | { remove: Path };

type Container = Record<string | number, unknown>;

const isRecord = (value: unknown): value is Container => typeof value === 'object' && !!value && !Array.isArray(value);

/** The edits that turn one value into another, and touch nothing that stays the same. */
export function* differences(before: unknown, after: unknown, path: Path = []): Generator<Edit> {
  if (isDeepStrictEqual(before, after)) return;
  if (Array.isArray(before) && Array.isArray(after)) {
    const left = [...(before as unknown[])];
    for (let index = 0; index < Math.max(left.length, after.length); index++) {
      while (left.length > after.length && index < left.length && !isSameItem(left[index], after[index])) {
        left.splice(index, 1);
        yield { remove: [...path, index] };
      }
      yield* differences(left[index], after[index], [...path, index]);
    }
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
