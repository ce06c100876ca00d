import morphdom from 'morphdom';
import { element } from '../dom';

type Child = Parameters<typeof element>[2];

/** Whether a field holds typing that has not been handed in. */
export function isUnsent(field: unknown): field is HTMLInputElement | HTMLTextAreaElement {
  const isText = field instanceof HTMLTextAreaElement || (field instanceof HTMLInputElement && field.type === 'text');
  return isText && field.value !== field.defaultValue;
}

/** Makes `parent` show `children`, keeping the elements that it has, so that focus, typing and clicks survive. */
export function patch(parent: HTMLElement, ...children: Child[]): void {
  morphdom(parent, element('div', {}, ...children), {
    childrenOnly: true,
    onBeforeElUpdated(old, wanted) {
      old.onclick = wanted.onclick;
      old.onchange = wanted.onchange;
      const isTyping = old === document.activeElement && isUnsent(old);
      return !(isTyping && old.defaultValue === (wanted as HTMLInputElement).defaultValue);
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
