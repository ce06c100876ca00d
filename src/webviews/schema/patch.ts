import morphdom from 'morphdom';
import { element } from '../dom';

type Child = Parameters<typeof element>[2];

/** Whether a field holds typing that has not been handed in. */
export function isUnsent(field: unknown): field is HTMLInputElement | HTMLTextAreaElement {
  const isText = field instanceof HTMLTextAreaElement || (field instanceof HTMLInputElement && field.type === 'text');
  return isText && field.value !== field.defaultValue;
}

/** As if the user had left the field, and come back. */
export function handIn(field: HTMLElement | undefined): void {
  field?.blur();
  field?.focus();
}

/** The fields that have been typed in since they were last handed in. */
const typedIn = new WeakSet<object>();
addEventListener('input', ({ target }) => target && typedIn.add(target), true);
addEventListener('change', ({ target }) => target && typedIn.delete(target), true);

/** Makes `parent` show `children`, keeping the elements that it has, so that focus, typing and clicks survive. */
export function patch(parent: HTMLElement, ...children: Child[]): void {
  morphdom(parent, element('div', {}, ...children), {
    childrenOnly: true,
    onBeforeElUpdated(old, wanted) {
      old.onclick = wanted.onclick;
      old.onchange = wanted.onchange;
      if (old !== document.activeElement || !isUnsent(old)) return true;
      const { defaultValue } = wanted as HTMLInputElement;
      // A value that was refused stays too, to be put right.
      if (!typedIn.has(old) && old.defaultValue !== defaultValue) return true;
      old.defaultValue = defaultValue;
      return false;
    },
  });
}

/** A button whose action `patch` can replace. */
export function action(
  label: Child,
  onclick: () => unknown,
  attributes: Parameters<typeof element>[1] = {},
): HTMLElement {
  return Object.assign(element('button', { type: 'button', ...attributes }, label), { onclick });
}
