import { button, element, fill } from '../dom';

/** Quick work should not make the status flicker. */
const QUIET_MS = 250;

/** Runs a view's requests, and shows which are slow, with a way to stop them, or why one failed. */
export class Activity {
  readonly element = element('span', { class: 'hp-activity', role: 'status' });
  private readonly running = new Map<string, { controller: AbortController; label?: string }>();
  private message: HTMLElement | undefined;

  /** `onStop` follows a click on Stop. */
  constructor(private readonly onStop?: () => void) {}

  /** Starts `work` in place of any other of its `kind`. Gives its value, or nothing if it fails or is stopped. */
  async run<T>(
    kind: string,
    label: string | undefined,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T | undefined> {
    this.stop(kind);
    const task: { controller: AbortController; label?: string } = { controller: new AbortController() };
    const { signal } = task.controller;
    this.running.set(kind, task);
    const timer = setTimeout(() => {
      task.label = label;
      this.render();
    }, QUIET_MS);
    try {
      const value = await work(signal);
      return signal.aborted ? undefined : value;
    } catch (error) {
      if (!signal.aborted)
        this.message = element('span', { class: 'hp-error', role: 'alert' }, (error as Error).message);
      return undefined;
    } finally {
      clearTimeout(timer);
      if (this.running.get(kind) === task) this.running.delete(kind);
      this.render();
    }
  }

  /** Stops work of one kind, or all of it. */
  stop(kind?: string): void {
    for (const [each, { controller }] of this.running) if (each === (kind ?? each)) controller.abort();
  }

  say(text?: string): void {
    this.message = text ? element('span', {}, text) : undefined;
    this.render();
  }

  private readonly stopButton = button('Stop', () => {
    this.stop();
    this.onStop?.();
  });

  private render(): void {
    const label = [...this.running.values()].find((task) => task.label)?.label;
    const parts = label ? [element('span', { class: 'hp-busy' }, `${label}…`), this.stopButton] : [this.message];
    // A live region reads out whatever is put into it.
    if (this.element.textContent !== parts.map((part) => part?.textContent).join('')) fill(this.element, ...parts);
  }
}
