import type { Progress } from '../engine/runner';

/** Progress on one line of a terminal; in a log, an occasional line of its own. Quick work shows none. */
export class ProgressLine {
  private last = performance.now();
  private visible = false;

  constructor(private readonly stream: NodeJS.WriteStream) {}

  show({ message = 'Running', fraction }: Progress): void {
    const pause = this.stream.isTTY ? (this.visible ? 100 : 500) : 5000;
    if (performance.now() - this.last < pause) return;
    const text = fraction === undefined ? message : `${message}: ${Math.floor(fraction * 100)}%`;
    this.clear();
    this.visible = this.stream.isTTY;
    this.stream.write(this.visible ? text.slice(0, this.stream.columns - 1) : `${text}\n`);
  }

  clear(): void {
    if (this.visible) this.stream.write('\r\x1b[K');
    this.visible = false;
    this.last = performance.now();
  }
}
