import { sumBy } from 'es-toolkit';
import { SIGNALS, type ChartOutput } from '../../protocol/chart';
import { columnsIn, readBy } from '../columns';
import { fieldOf } from '../fieldName';
import { encodeRows, MAX_ROWS } from '../sql/arrow';
import { keeping, untallied, Untranslatable, type Relation } from '../sql/relation';
import type { Workspace } from '../sql/workspace';
import { marksIn, PATHS, type Dataset, type Transform, type VegaSpec } from '../vega';
import { summariseDomains } from './domains';
import { dealRows, hasAreaStack, hoistFacets } from './facets';
import { thin, thinningOf, type Detail, type Thinning } from './thin';
import { translate } from './translate';
import { childrenOf, isUsed, neededBy, usesOf } from './uses';

/** Up to this many values go to Vega as they are. */
const SMALL = 10_000;
/** The part of a chart's bytes that its thinned lines may take together. */
const THINNED_BYTES = 850_000;

export const ADVICE =
  'Use an aggregate, a bin or a timeUnit in the encoding, draw a line with few series, or filter or group the rows in the query.';

/** Rows on their way through a data set's transforms. */
interface Flow {
  rows: Relation;
  /** Steps that only add a column and that SQL cannot do. Vega does them on what is left. */
  postponed: Transform[];
}

/** Moves the work of a Vega spec into DuckDB, one transform at a time, until what is left is small. */
export class Planner {
  readonly result: Pick<ChartOutput, 'data' | 'notes' | 'refinable'> = { data: {}, notes: [], refinable: false };
  private readonly thinnedSets = new Set<string>();

  constructor(
    private readonly work: Workspace,
    /** Is changed to read the results. */
    private readonly spec: VegaSpec,
    private readonly detail?: Detail,
  ) {}

  async plan(sources: Map<string, Relation>): Promise<void> {
    const { spec } = this;
    const isLarge = ![...sources.values()].every(isSmall);
    const cells = isLarge || hasAreaStack(spec) ? hoistFacets(spec) : [];
    if (isLarge) summariseDomains(spec);
    for (const dataset of [...spec.data]) {
      const rows = sources.get(dataset.name);
      if (rows) await this.visit(dataset, { rows, postponed: [] });
    }
    for (const cell of cells) dealRows(spec, cell, this.thinnedSets);
  }

  private async visit(dataset: Dataset, input: Flow): Promise<void> {
    const { spec } = this;
    const rest = (dataset.transform ??= []);
    let flow = input;
    let obstacle = '';
    delete dataset.source;
    for (; rest[0] && !isSmall(flow.rows); rest.shift()) {
      try {
        flow = await this.step(this.pruned(dataset, flow), rest[0]);
      } catch (error) {
        if (!(error instanceof Untranslatable)) throw error;
        obstacle = error.message;
        break;
      }
    }

    const children = childrenOf(spec, dataset.name);
    const goesOn = rest.length === 0 && !isSmall(flow.rows);
    if (goesOn) for (const child of children) await this.visit(child, flow);
    if (goesOn && !isUsed(usesOf(spec, dataset.name))) spec.data.splice(spec.data.indexOf(dataset), 1);
    else await this.send(dataset, this.pruned(dataset, flow), obstacle);
  }

  private pruned(dataset: Dataset, { rows, postponed }: Flow): Flow {
    const [isNeeded, isPending] = [neededBy(this.spec, dataset), readBy(postponed)];
    return { rows: keeping(rows, (name) => isNeeded(name) || isPending(name)), postponed };
  }

  private async step({ rows, postponed }: Flow, transform: Transform): Promise<Flow> {
    const { type, as, expr } = transform;
    let step = transform;
    let pending = postponed;
    if (['aggregate', 'quantile', 'kde'].includes(type)) {
      // A label made from a group's other keys, as for an ordinal bin, can be made as well from the result.
      const keys = transform.groupby ?? [];
      const isKey = (name: unknown): boolean => keys.includes(fieldOf(name as string));
      pending = postponed.filter((label) => isKey(label.as) && columnsIn(String(label.expr)).every(isKey));
      step = {
        ...transform,
        groupby: keys.filter((key) => !pending.some((label) => fieldOf(label.as as string) === key)),
      };
    }
    try {
      const result = await translate(this.work, rows, step, this.spec.signals);
      const isChanged = (name: string): boolean => result.columns.get(name)?.sql !== rows.columns.get(name)?.sql;
      if (type === 'formula' && readBy(postponed)(as as string) && isChanged(as as string)) {
        throw new Untranslatable(`the calculation of "${as as string}"`);
      }
      return { rows: result, postponed: pending };
    } catch (error) {
      const isLabel = type === 'formula' && !/random|sample/.test(expr as string) && !readBy(expr)('\0');
      const isNew = !rows.columns.has(as as string);
      if (!(error instanceof Untranslatable && isNew && (isLabel || type === 'identifier'))) throw error;
      return { rows, postponed: [...postponed, transform] };
    }
  }

  /** Gives a data set its rows, and leaves its remaining transforms to Vega. */
  private async send(dataset: Dataset, flow: Flow, obstacle: string): Promise<void> {
    const { spec, work } = this;
    const { marks, other } = usesOf(spec, dataset.name);
    const rest = dataset.transform ?? [];
    const isShared = other || childrenOf(spec, dataset.name).length > 0;
    const thinning = isShared ? undefined : thinningOf(spec, marks, rest);
    // Repeats of a point on a line cannot be seen, so only there can a tally stand for its rows.
    const rows = await work.copy(thinning?.series ? flow.rows : untallied(flow.rows));
    const thinned = thinning && !isSmall(rows) ? await this.thinned(rows, thinning) : undefined;
    if (thinned) this.thinnedSets.add(dataset.name);

    const encoded = await encodeRows(work.db, thinned ?? rows);
    if (encoded === undefined) {
      if (thinning?.series?.length) {
        const names = thinning.series.map((name) => `"${name}"`).join(' and ');
        throw new Error(
          `The chart has too many lines, one for each ${names}. Filter to fewer, aggregate over them, or draw a heat map with a rect mark and a timeUnit or bin.`,
        );
      }
      const cause = obstacle && `, because DuckDB cannot take over ${obstacle}`;
      throw new Error(`The chart would draw over ${MAX_ROWS.toLocaleString('en')} rows${cause}. ${ADVICE}`);
    }
    this.result.data[dataset.name] = encoded;
    dataset.transform = [...flow.postponed, ...rest];
  }

  private async thinned(rows: Relation, thinning: Thinning): Promise<Relation | undefined> {
    const { spec, result } = this;
    const { series, scale, pixels } = thinning;
    const sharers = [...marksIn(spec)].filter(({ mark }) => PATHS.includes(mark.type) || mark.type === 'symbol').length;
    // A series takes an index into a dictionary, any other column a double, and base64 adds a third.
    const rowBytes = (1 + sumBy([...rows.columns.keys()], (name) => (series?.includes(name) ? 2 : 8))) * (4 / 3);
    const maxRows = Math.min(MAX_ROWS, THINNED_BYTES / sharers / rowBytes);
    const zooms = scale.domainRaw?.signal === SIGNALS.zoom;
    const thinned = await thin(this.work, rows, thinning, maxRows, zooms ? this.detail : undefined).catch(
      (error: unknown) => {
        if (!(error instanceof Untranslatable)) throw error;
      },
    );
    if (!thinned) return undefined;

    const place = thinned.steps < pixels ? `each of ${thinned.steps} intervals` : 'each pixel column';
    const note = series
      ? `Drawn through the first, last, lowest and highest value in ${place}.`
      : 'Outliers that overlap are drawn once.';
    if (!result.notes.includes(note)) result.notes.push(note);
    result.refinable ||= zooms;
    return thinned.rows;
  }
}

function isSmall({ size = Infinity, weight, columns }: Relation): boolean {
  return !weight && size * Math.max(2, columns.size) <= SMALL;
}
