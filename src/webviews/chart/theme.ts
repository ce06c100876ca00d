/** The colour of text. */
export interface Theme {
  ink: string;
}

/** Saved pictures are for documents, whatever the editor's theme. */
export const PRINT: Theme = { ink: '#1f2328' };

/** The stylesheet resolves it from the editor's variables, or from the browser's scheme. */
export function themeOf(root: HTMLElement): Theme {
  return { ink: getComputedStyle(root).color };
}

/** Calls `listener` whenever the theme may have changed, until `signal` aborts. */
export function onThemeChange(listener: () => void, signal: AbortSignal): void {
  // VS Code sets its variables on the root element and the theme's kind on the body.
  const observer = new MutationObserver(listener);
  for (const element of [document.documentElement, document.body]) observer.observe(element, { attributes: true });
  signal.addEventListener('abort', () => observer.disconnect());
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', listener, { signal });
}
