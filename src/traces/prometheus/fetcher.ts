import { maxBy, sumBy } from 'es-toolkit';
import { join } from 'node:path';
import type { Runner } from '../../engine/runner';
import { TooMuch, Unavailable, type Client } from './client';
import { inWords } from './period';
import { bySeries, readPoints } from './pointFile';
import type { Query } from './queries';
import { missingFrom, type Fetched, type Period, type Piece, type Store } from './store';

/** A week of minutes. Prometheus refuses over 11,000. */
const MOST_POINTS = 10_080;
/** A query that is too much for a period this short is too much. */
const FEWEST_POINTS = 16;
/** Scrapes take this long to be stored, and what is kept must not change afterwards. */
const SETTLING_SECONDS = 60;
const NO_POINTS = 'SELECT NULL::VARCHAR AS labels, NULL::TIMESTAMP AS timestamp, NULL::DOUBLE AS value LIMIT 0';

/** Fetches into the stores of one server whatever they lack. */
export class Fetcher {
  readonly notes = new Set<string>();
  private readonly now = Math.floor(Date.now() / 1000);
  private readonly empties: (() => Promise<Piece>)[] = [];
  outage: Unavailable | undefined;

  constructor(
    private readonly db: Runner,
    private readonly client: Client,
    private readonly step: number,
    private readonly work: string,
  ) {}

  /** The pieces that hold a query's results for a period. */
  async complete(store: Store, query: Query, wanted: Period): Promise<Piece[]> {
    const period = { ...wanted, last: Math.min(wanted.last, this.settled(this.now)) };
    const pieces = await store.pieces(this.db, period);
    for (const [index, piece] of pieces.entries()) {
      if (piece.warnings.length === 0) continue;
      // It may be partial. An answer with fewer points comes from a server that has since forgotten some.
      const again = await this.unlessOffline(this.ask(query, piece)).catch((error: unknown) => {
        if (!(error instanceof TooMuch)) throw error;
      });
      if (again && again.facts.points >= piece.points)
        pieces[index] = await store.keep(this.db, again.select, piece, again.facts);
    }
    const lastSeen = this.settled(maxBy(pieces, ({ fetched }) => fetched)?.fetched ?? Infinity);
    for (const gap of missingFrom(pieces, period, this.step)) {
      const filling = this.fill(store, query, gap, pieces);
      // What had not happened at the last fetch is no reason to fail a rerun without the server.
      if (gap.first <= lastSeen) await filling;
      else if (!(await this.unlessOffline(filling))) this.notes.add(`The samples from ${inWords(gap)} are missing.`);
    }
    return pieces;
  }

  /** Records the periods that had no data, so that they are not asked for again. */
  async keepEmpties(): Promise<Piece[]> {
    const pieces: Piece[] = [];
    for (const keep of this.empties) pieces.push(await keep());
    return pieces;
  }

  /** Whether the server will get no more samples of a period. */
  isPast({ last }: Period): boolean {
    return last <= this.settled(this.now);
  }

  private settled(time: number): number {
    return Math.floor((time - SETTLING_SECONDS) / this.step) * this.step;
  }

  private async unlessOffline<T>(asking: Promise<T>): Promise<T | undefined> {
    try {
      return await asking;
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      this.outage = error;
      this.notes.add(`${error.message} What was kept is used.`);
      return undefined;
    }
  }

  private async fill(store: Store, query: Query, gap: Period, pieces: Piece[]): Promise<true> {
    let [next, points] = [gap.first, MOST_POINTS];
    // Where the run of empty answers began.
    let first = gap.first;
    while (next <= gap.last) {
      const last = Math.min(gap.last, next + (points - 1) * this.step);
      this.db.announce(
        `Fetching ${query.name} from ${this.client.server}`,
        (next - gap.first) / (gap.last - gap.first + 1),
      );
      try {
        const { select, facts } = await this.ask(query, { first: next, last });
        const keep = (period: Period): Promise<Piece> => store.keep(this.db, select, period, facts);
        if (facts.points > 0 || facts.warnings.length > 0) {
          if (first < next) this.later(store, { first, last: next - this.step });
          pieces.push(await keep({ first: next, last }));
          first = last + this.step;
        }
        next = last + this.step;
      } catch (error) {
        const asked = (last - next) / this.step + 1;
        if (!(error instanceof TooMuch) || asked <= FEWEST_POINTS) throw error;
        points = Math.ceil(asked / 2);
      }
    }
    if (first <= gap.last) this.later(store, { first, last: gap.last });
    return true;
  }

  private later(store: Store, period: Period): void {
    this.empties.push(() =>
      store.keep(this.db, NO_POINTS, period, { fetched: this.now, points: 0, warnings: [], infos: [] }),
    );
  }

  private async ask(query: Query, { first, last }: Period): Promise<{ select: string; facts: Fetched }> {
    if (this.outage) throw this.outage;
    const csv = join(this.work, 'answer.csv');
    const { series, warnings, infos } = await this.client.range(query.promql, first, last, this.step, csv);
    const facts = { fetched: this.now, points: sumBy(series, ({ size }) => size), warnings, infos };
    if (series.length === 0) return { select: NO_POINTS, facts };
    const texts: string[] = [];
    for (const { id, labels } of series) texts[id] = JSON.stringify(labels);
    const labels = await bySeries(texts, 'VARCHAR', join(this.work, 'labels.json'));
    const select = `SELECT ${labels} AS labels, epoch_ms(time) AS timestamp, value FROM (${readPoints(csv)})`;
    return { select, facts };
  }
}
