import { setTimeout as sleep } from 'node:timers/promises';
import { authorization, fromEnvironment, type CredentialStore } from './credentials';
import { writePoints } from './pointFile';
import { BadResponse, type Response as Answer } from './response';

const WAITS_MS = [250, 1000, 2500];
const LONGEST_WAIT_MS = 30_000;
const MOST_REDIRECTS = 5;
/** Proxies refuse addresses of 8 KB. */
const LONGEST_GET = 4000;
const PASSING = [408, 429, 499, 500, 502, 503, 504];

/** A failure that may pass. */
export class Unavailable extends Error {
  constructor(
    message: string,
    readonly waitMs = 0,
  ) {
    super(message);
  }
}

/** A query that the server might answer for a shorter period. */
export class TooMuch extends Error {}

/** Asks one server for ranges. Nothing that it returns or throws holds a secret. */
export class Client {
  private readonly secrets = new Set<string>();
  private readonly headers = new Map<string, Record<string, string>>();

  constructor(
    readonly server: string,
    private readonly signal: AbortSignal,
    private readonly store?: CredentialStore,
  ) {}

  /** Runs a range query, whose points go to the file `csv`. Times are seconds, and both ends are included. */
  async range(query: string, start: number, end: number, step: number, csv: string): Promise<Answer> {
    const form = new URLSearchParams({ query, start: `${start}`, end: `${end}`, step: `${step}` });
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.read(await this.send(form), query, csv);
      } catch (error) {
        this.signal.throwIfAborted();
        const wait = WAITS_MS[attempt];
        if (!(error instanceof Unavailable) || wait === undefined) throw error;
        await sleep(Math.min(LONGEST_WAIT_MS, Math.max(wait, error.waitMs)), undefined, { signal: this.signal });
      }
    }
  }

  /** Follows redirects by hand, so that each origin gets its own credentials and no other's. */
  private async send(form: URLSearchParams): Promise<{ response: Response; origin: string }> {
    const isLong = form.toString().length > LONGEST_GET;
    let url = new URL(`${this.server}/api/v1/query_range${isLong ? '' : `?${form.toString()}`}`);
    for (let hop = 0; hop <= MOST_REDIRECTS; hop++) {
      const { origin } = url;
      const request = {
        headers: await this.headersFor(origin),
        signal: this.signal,
        ...(isLong && { method: 'POST', body: form }),
      };
      const response = await fetch(url, { ...request, redirect: 'manual' }).catch((error: Error) => {
        throw this.unreachable(error);
      });
      const location = response.headers.get('location');
      if (!location || response.status < 300 || response.status >= 400) return { response, origin };
      await response.body?.cancel();
      if (!URL.canParse(location, url.href)) break;
      url = new URL(location, url);
      if (!/^https?:$/.test(url.protocol) || url.username || url.password) break;
    }
    throw new Error(
      `${this.server} sends requests on in a way that cannot be followed. Give the address of Prometheus itself.`,
    );
  }

  private async headersFor(origin: string): Promise<Record<string, string>> {
    let headers = this.headers.get(origin);
    if (headers) return headers;
    const credentials = (await this.store?.(origin)) ?? fromEnvironment(origin);
    const { header, secrets = [] } = credentials ? authorization(credentials) : {};
    for (const secret of secrets) this.secrets.add(secret);
    headers = header ? { authorization: header } : {};
    this.headers.set(origin, headers);
    return headers;
  }

  private async read(
    { response, origin }: { response: Response; origin: string },
    query: string,
    csv: string,
  ): Promise<Answer> {
    const { status, ok, body, headers } = response;
    if (status === 401 || status === 403) {
      await body?.cancel();
      const problem = this.headers.get(origin)?.authorization
        ? 'refused the credentials'
        : 'asks for credentials, and none were given for it';
      throw new Error(
        `${this.hide(origin)} ${problem} (HTTP ${status}). In VS Code, run "hpcnb: Set Prometheus Credentials". Elsewhere, set HPCNB_PROMETHEUS_URL ` +
          'to that address, with HPCNB_PROMETHEUS_TOKEN, or with HPCNB_PROMETHEUS_USER and HPCNB_PROMETHEUS_PASSWORD.',
      );
    }
    const answer = await writePoints(csv, (writer) => writer.add(this.textOf(body))).catch((error: unknown) => {
      if (error instanceof BadResponse) return error;
      throw error;
    });
    const isBad = answer instanceof BadResponse;
    if (ok && !isBad && answer.failure === undefined)
      return { ...answer, warnings: answer.warnings.map(this.hide), infos: answer.infos.map(this.hide) };

    const failure = isBad ? undefined : answer.failure;
    const message = this.hide(
      failure !== undefined
        ? `${this.server} could not run ${query}: ${failure}`
        : ok && isBad
          ? `The answer of ${this.server} ${answer.message}. Check that this is the address of Prometheus, and not of a login page.`
          : `${this.server} answered with HTTP ${status}. Check that this is the address of Prometheus.`,
    );
    if (/too many samples|timed out|maximum resolution|exceeds the limit/.test(failure ?? ''))
      throw new TooMuch(message);
    const isCut = ok && isBad && !!headers.get('content-type')?.includes('json');
    throw PASSING.includes(status) || isCut
      ? new Unavailable(message, 1000 * Number(headers.get('retry-after')) || 0)
      : new Error(message);
  }

  private async *textOf(body: Response['body']): AsyncIterable<string> {
    try {
      if (body) yield* body.pipeThrough(new TextDecoderStream()) as unknown as AsyncIterable<string>;
    } catch (error) {
      throw this.unreachable(error as Error);
    }
  }

  private unreachable(error: Error): Unavailable {
    const cause = (error.cause ?? error) as NodeJS.ErrnoException;
    return new Unavailable(this.hide(`${this.server} cannot be reached: ${cause.message || cause.code}.`));
  }

  private readonly hide = (text: string): string =>
    [...this.secrets].reduce((rest, secret) => rest.replaceAll(secret, '***'), text);
}
