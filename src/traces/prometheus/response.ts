/*
 * A response can be larger than memory, and DuckDB holds a JSON document many times over. So the points are cut out
 * of the stream as CSV, and only the outline that is left, with the labels, is parsed as JSON.
 */
import { mapValues } from 'es-toolkit';
import type { Labels, Series } from './series';

const MOST_OUTLINE_MB = 128;

/** Neither a point nor the start of a list of them is this long, however it is indented. */
const LONGEST_TOKEN = 1000;
const VALUE = String.raw`[-+]?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3})?|[-+]?Inf|NaN`;
const POINT = String.raw`\[\s*\d{1,10}(?:\.\d+)?\s*,\s*(?:"(?:${VALUE})"|${VALUE})\s*\]`;
const POINTS = new RegExp(String.raw`(?:[\s,]*${POINT}){0,10000}`, 'y');
/** A quotation mark inside a JSON string is escaped, so this is always a key. */
const OPENING = /(?<!\\)"values"\s*:\s*\[/g;
const CLOSING = /\s*\]/y;

export type Found = Pick<Series, 'id' | 'labels' | 'size' | 'first' | 'last'>;
type Extent = Omit<Found, 'labels'>;

export interface Response {
  series: Found[];
  /** The server's warnings, which can mean that data is missing. */
  warnings: string[];
  /** Other things to tell. */
  infos: string[];
  /** The error that it holds in place of data. */
  failure?: string | undefined;
}

/** What is wrong with a response, in words that follow its name. */
export class BadResponse extends Error {}

/** Writes the points of responses to one CSV, as lines of series, seconds and value. */
export class PointWriter {
  private nextId = 0;

  constructor(private readonly write: (csv: string) => Promise<unknown>) {}

  /** Reads a response, several in a row or in a list, or just the list `result`. */
  async add(text: AsyncIterable<string>): Promise<Response> {
    const extents = new Map<unknown, Extent>();
    const response: Response = { series: [], warnings: [], infos: [] };
    let instants = '';
    for (const item of parseOutline(await this.cutPoints(text, extents))) {
      const { metric, data, error, warnings, infos } = fields(item);
      const result = metric ? [item] : fields(data ?? item).result;
      response.warnings.push(...texts(warnings));
      response.infos.push(...texts(infos));
      if (typeof error === 'string') return { ...response, failure: error };
      if (!Array.isArray(result)) throw new BadResponse('is not the response to a Prometheus query');
      if (typeof result[0] === 'number') throw new BadResponse('holds a scalar, which belongs to no node');
      for (const entry of result) {
        const { metric, values, value, histogram, histograms } = fields(entry);
        let extent = Array.isArray(values) ? extents.get(values[0]) : undefined;
        if (value) instants += toCsv(onePoint(value), (extent = this.newExtent()));
        if (histogram || histograms) response.infos.push('Native histograms were left out.');
        else if (!extent) throw new BadResponse('holds a series with no values');
        if (extent?.size) response.series.push({ ...extent, labels: labelsOf(metric) });
      }
    }
    await this.write(instants);
    return response;
  }

  private newExtent(): Extent {
    return { id: this.nextId++, size: 0, first: Infinity, last: -Infinity };
  }

  /** Gives the outline, in which each list of points holds only the id of its series. */
  private async cutPoints(text: AsyncIterable<string>, extents: Map<unknown, Extent>): Promise<string> {
    // Buffers, because a slice of a string keeps the whole of it alive.
    const outline: Buffer[] = [];
    let [rest, outlineBytes] = ['', 0];
    let open: Extent | undefined;
    for await (const chunk of text) {
      rest += chunk;
      let [at, kept, csv] = [0, '', ''];
      for (;;) {
        if (!open) {
          const isOpened = matchAt(OPENING, rest, at) !== undefined;
          const end = isOpened ? OPENING.lastIndex : Math.max(at, rest.lastIndexOf(',', rest.length - LONGEST_TOKEN));
          kept += rest.slice(at, end);
          at = end;
          if (!isOpened) break;
          open = this.newExtent();
          extents.set(open.id, open);
          kept += open.id;
        }
        const points = matchAt(POINTS, rest, at);
        if (points) csv += toCsv(points, open);
        at += points?.length ?? 0;
        if (matchAt(CLOSING, rest, at)) open = undefined;
        else if (!points) break;
      }
      rest = rest.slice(at);
      if (open && rest.length > LONGEST_TOKEN) throw badPoint(rest);
      outline.push(Buffer.from(kept));
      outlineBytes += kept.length;
      if (outlineBytes + rest.length > MOST_OUTLINE_MB * 1e6)
        throw new BadResponse(`has over ${MOST_OUTLINE_MB} MB of labels. Ask for fewer series at a time`);
      await this.write(csv);
    }
    if (open && rest.includes(']')) throw badPoint(rest);
    return Buffer.concat(outline).toString() + rest;
  }
}

function matchAt(pattern: RegExp, text: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0];
}

function toCsv(points: string, extent: Extent): string {
  const packed = points.replace(/\s+/g, '');
  const lines = packed.slice(packed.indexOf('[') + 1, -1).split(/\],*\[/);
  extent.size += lines.length;
  extent.first = Math.min(extent.first, parseFloat(lines[0] ?? ''));
  extent.last = Math.max(extent.last, parseFloat(lines.at(-1) ?? ''));
  return `${extent.id},${lines.join(`\n${extent.id},`)}\n`;
}

function onePoint(value: unknown): string {
  const point = JSON.stringify(value);
  if (matchAt(POINTS, point, 0) !== point) throw badPoint(point);
  return point;
}

function badPoint(text: string): BadResponse {
  const shown = text.replace(/\s+/g, '').replace(/^,/, '').slice(0, 60);
  return new BadResponse(`holds a point that is not [seconds since 1970, "number"], at ${shown}`);
}

function parseOutline(outline: string): unknown[] {
  const listed = outline
    .trim()
    .replace(/"[^"\\]*(?:\\.[^"\\]*)*"|([}\]])\s*(?=[{[])/g, (all, end?: string) => (end ? `${end},` : all));
  try {
    return (JSON.parse(`[${listed || '{}'}]`) as unknown[]).flat();
  } catch {
    throw new BadResponse('is cut short, or is not JSON');
  }
}

function fields(value: unknown): Record<string, unknown> {
  return Object(value) as Record<string, unknown>;
}

function texts(list: unknown): string[] {
  return Array.isArray(list) ? list.map(String) : [];
}

/** Labels become names in SQL, which can hold neither a NUL nor half a character. */
function labelsOf(metric: unknown): Labels {
  if (typeof metric !== 'object' || !metric || Object.values(metric).some((value) => typeof value !== 'string'))
    throw new BadResponse('holds a series whose labels are not text');
  return mapValues(metric as Labels, (value) => value.replace(/[\0\p{Surrogate}]/gu, '\uFFFD'));
}
