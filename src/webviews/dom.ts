type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;

/** An element. Strings among its children are only ever text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  setAttributes(made, attributes);
  fill(made, ...children);
  return made;
}

export function fill(parent: Element, ...children: Child[]): void {
  parent.replaceChildren(...children.filter((child) => child !== false && child !== undefined));
}

/** Touches only those that differ, since the grid sets them all on every frame. */
export function setAttributes(target: Element, attributes: Attributes): void {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) target.removeAttribute(name);
    else if (target.getAttribute(name) !== String(value)) target.setAttribute(name, String(value));
  }
}

export function button(
  label: string,
  onClick: (event: MouseEvent) => unknown,
  attributes: Attributes = {},
): HTMLButtonElement {
  const made = element('button', { type: 'button', ...attributes }, label);
  made.addEventListener('click', onClick);
  return made;
}

/** Calls `action` for Enter in a field. A webview's sandbox may not let forms submit. */
export function onEnter(field: HTMLElement, action: (event: KeyboardEvent) => unknown): void {
  field.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter' || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    action(event);
  });
}

const adopted = new Set<string>();

/** Adds a stylesheet once. Unlike a style element, this needs no leave from a content security policy. */
export function adoptStyles(css: string): void {
  if (adopted.has(css)) return;
  adopted.add(css);
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(css);
  document.adoptedStyleSheets.push(sheet);
}

const childrenByKey = new WeakMap<Element, Map<string | number, HTMLElement>>();

/** Gives `parent` one child for each key, in order. Children that stay are not rebuilt, so clicks on them survive. */
export function keyedChildren<Key extends string | number>(
  parent: Element,
  keys: Key[],
  create: (key: Key) => HTMLElement,
): HTMLElement[] {
  const old = childrenByKey.get(parent);
  const children = new Map(keys.map((key) => [key, old?.get(key) ?? create(key)]));
  for (const [key, child] of old ?? []) if (!children.has(key as Key)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children.values()) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
  childrenByKey.set(parent, children);
  return [...children.values()];
}

/** `low` wins where the two cross, as they do for rows that fill less than the screen. */
export function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(high, value));
}
