import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, open, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { writeWhole } from '../../engine/replaceFile';
import type { Runner } from '../../engine/runner';
import { fileList, literal } from '../../engine/sql';
import type { Query } from './queries';

const VERSION = 1;
const PIECE = /^(\d+)-(\d+)\.parquet$/;

/** Seconds since 1970. Both are instants of the grid, and both are included. */
export interface Period {
  first: number;
  last: number;
}

/** What a file says of its fetching. */
export interface Fetched {
  /** Seconds since 1970. */
  fetched: number;
  points: number;
  warnings: string[];
  infos: string[];
}

/** A file with all that the server had in a period. */
export interface Piece extends Period, Fetched {
  path: string;
}

/** The kept results of one query at one step. They outlive the server's own, so nothing here removes any. */
export class Store {
  readonly folder: string;

  constructor(
    keep: string,
    private readonly server: string,
    private readonly query: Query,
    private readonly step: number,
  ) {
    const plain = (text: string): string => text.replace(/[^\w-]+/g, '_').slice(0, 60);
    const hash = createHash('sha256')
      .update(JSON.stringify([server, query.promql, step]))
      .digest('hex');
    this.folder = join(keep, plain(server.replace(/^\w+:\/\//, '')), `${plain(query.name)}-${hash.slice(0, 12)}`);
  }

  /** The pieces that overlap a period, in order of time. */
  async pieces(db: Runner, period: Period): Promise<Piece[]> {
    const found = (existsSync(this.folder) ? await readdir(this.folder) : [])
      .map((name) => ({
        path: join(this.folder, name),
        first: Number(PIECE.exec(name)?.[1]),
        last: Number(PIECE.exec(name)?.[2]),
      }))
      .filter(({ first, last }) => first <= period.last && last >= period.first)
      .sort((a, b) => a.first - b.first);
    if (found.length === 0) return [];
    const rows = await db.rows<{ path: string; text: string }>(
      `SELECT file_name AS path, decode(value) AS text FROM parquet_kv_metadata(${fileList(found.map(({ path }) => path))}) WHERE key = 'hpcnb'`,
    );
    const texts = new Map(rows.map(({ path, text }) => [join(path), text]));
    return found.map((piece) => {
      const facts = JSON.parse(texts.get(piece.path) ?? '{}') as Fetched & { version?: number };
      if (facts.version === VERSION) return { ...facts, ...piece };
      throw new Error(
        `${piece.path} is not kept telemetry of format ${VERSION}. If a later hpcnb wrote it, update; otherwise move it away.`,
      );
    });
  }

  /** Keeps the rows of `select`: `labels`, `timestamp` and `value`. The file appears whole or not at all. */
  async keep(db: Runner, select: string, period: Period, fetched: Fetched): Promise<Piece> {
    const path = join(this.folder, `${period.first}-${period.last}.parquet`);
    const facts = { version: VERSION, server: this.server, query: this.query.promql, step: this.step, ...fetched };
    await mkdir(this.folder, { recursive: true });
    await writeWhole(path, async (draft) => {
      await db.run(
        `COPY (${select}) TO ${literal(draft)} (FORMAT parquet, COMPRESSION zstd, KV_METADATA {hpcnb: ${literal(JSON.stringify(facts))}})`,
      );
      const file = await open(draft, 'r+');
      await file.sync().finally(() => file.close());
    });
    return { ...period, ...fetched, path };
  }
}

/** The parts of a period that no piece holds. */
export function missingFrom(pieces: Period[], period: Period, step: number): Period[] {
  const gaps: Period[] = [];
  let next = period.first;
  for (const { first, last } of pieces) {
    if (first > next) gaps.push({ first: next, last: first - step });
    next = Math.max(next, last + step);
  }
  return next <= period.last ? [...gaps, { first: next, last: period.last }] : gaps;
}
