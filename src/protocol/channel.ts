/** Maps each request's name to what it carries and what answers it. */
export type Api<T> = { [Name in keyof T]: { request: unknown; reply: unknown } };

export type Message =
  | { type: 'request'; id: number; name: string; body: unknown }
  | { type: 'cancel'; id: number }
  | { type: 'reply'; id: number; body: unknown }
  | { type: 'failure'; id: number; message: string };

/** How a view asks its host for something. Aborting rejects the promise and stops the host's work. */
export type Ask<T extends Api<T>> = <Name extends keyof T & string>(
  name: Name,
  body: T[Name]['request'],
  signal?: AbortSignal,
) => Promise<T[Name]['reply']>;

export type Handlers<T extends Api<T>> = {
  [Name in keyof T]: (body: T[Name]['request'], signal: AbortSignal) => Promise<T[Name]['reply']>;
};

/** The view's end of a channel: pairs replies with requests. */
export class Client<T extends Api<T>> {
  // A reloaded view must not take a late reply to its predecessor for its own.
  private lastId = Math.floor(Math.random() * 2 ** 40);
  private readonly waiting = new Map<number, { resolve(body: unknown): void; reject(error: unknown): void }>();

  constructor(private readonly post: (message: Message) => void) {}

  readonly ask: Ask<T> = (name, body, signal) => {
    const id = ++this.lastId;
    const cancel = (): void => {
      this.post({ type: 'cancel', id });
      this.waiting.get(id)?.reject(signal?.reason);
    };
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      signal?.addEventListener('abort', cancel);
      this.waiting.set(id, { resolve, reject });
      this.post({ type: 'request', id, name, body });
    }).finally(() => {
      signal?.removeEventListener('abort', cancel);
      this.waiting.delete(id);
    });
  };

  receive(message: Message): void {
    if (message.type === 'reply') this.waiting.get(message.id)?.resolve(message.body);
    if (message.type === 'failure') this.waiting.get(message.id)?.reject(new Error(message.message));
  }
}

/** The host's end of a channel: every request gets a reply or a failure. */
export class Server<T extends Api<T>> {
  private readonly running = new Map<number, AbortController>();

  constructor(
    private readonly handlers: Handlers<T>,
    private readonly post: (message: Message) => void,
  ) {}

  async receive(message: Message): Promise<void> {
    const { id } = message;
    if (message.type === 'cancel') this.running.get(id)?.abort();
    if (message.type !== 'request') return;
    const controller = new AbortController();
    this.running.set(id, controller);
    try {
      if (!Object.hasOwn(this.handlers, message.name)) throw new Error(`Unknown request: ${message.name}`);
      const body = await this.handlers[message.name as keyof T](message.body, controller.signal);
      this.post({ type: 'reply', id, body });
    } catch (error) {
      this.post({ type: 'failure', id, message: (error as Error).message });
    } finally {
      this.running.delete(id);
    }
  }

  /** Stops everything that the view asked for. */
  cancelAll(): void {
    for (const controller of this.running.values()) controller.abort();
  }
}
