/** Saved pictures are for documents, whatever the editor's theme. */
export const PRINT_INK = '#1f2328';

/** The colour of text. The stylesheet resolves it from the editor's variables, or from the browser's scheme. */
export function inkOf(root: HTMLElement): string {
  return getComputedStyle(root).color;
}

/** Calls `listener` when the width or the ink of `root` changes, until `signal` aborts. */
export function watchLook(root: HTMLElement, listener: () => void, signal: AbortSignal): void {
  const look = (): string => `${root.clientWidth} ${inkOf(root)}`;
  let last = look();
  const check = (): void => {
    if (last !== (last = look())) listener();
  };
  const [sizes, themes] = [new ResizeObserver(check), new MutationObserver(check)];
  sizes.observe(root);
  // VS Code sets its variables on the root element and the theme's kind on the body.
  for (const element of [document.documentElement, document.body]) themes.observe(element, { attributes: true });
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', check, { signal });
  signal.addEventListener('abort', () => [sizes, themes].forEach((observer) => observer.disconnect()));
}
