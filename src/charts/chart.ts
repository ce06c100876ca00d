import { randomUUID } from 'node:crypto';
import type { Connection } from '../engine/connection';
import type { Runner } from '../engine/runner';
import type { ChartOutput, TimeRange } from '../protocol/chart';
import type { ChartContext } from './charts';
import { ADVICE, Planner } from './plan/planner';
import { allowZoom, breakAtGaps } from './plan/time';
import { neededBy } from './plan/uses';
import { Binder, type Source } from './spec/bind';
import { compileToVega, openWidths } from './spec/compile';
import { readBy } from './columns';
import { keeping, valueOfColumn, type Relation } from './sql/relation';
import { Results, Workspace } from './sql/workspace';
import type { VegaSpec } from './vega';

const MAX_BYTES = 1_000_000;

/**
 * A chart goes through four phases:
 *
 * 1. `spec` binds the Vega-Lite to the notebook's tables and compiles it to Vega, in which layers, facets, box
 *    plots and encodings have all become a tree of data sets with plain transforms.
 * 2. `plan` walks that tree. While a data set is large, `sql` does its next transform in DuckDB.
 * 3. What is small goes to the view, where Vega does the rest. Large lines are thinned; anything else is refused.
 * 4. A zoom repeats 2 and 3, which find all but the thinning already computed.
 */
export class Chart {
  readonly id = randomUUID();
  private readonly results = new Results();

  private constructor(
    private readonly spec: VegaSpec,
    private readonly sources: Source[],
    private readonly elapsed: boolean,
  ) {}

  static async compile(db: Runner, input: unknown, context: ChartContext): Promise<Chart> {
    const binder = new Binder(db, context);
    return new Chart(compileToVega(await binder.bind(input)), [...binder.sources.values()], context.elapsed());
  }

  async draw(db: Runner, range?: TimeRange): Promise<ChartOutput> {
    const spec = structuredClone(this.spec);
    const timeMarks = allowZoom(spec);
    const work = new Workspace(db, this.results);
    const forRange = new Results();
    const planner = new Planner(work, spec, range && { range, work: new Workspace(db, forRange) });
    try {
      await planner.plan(await this.read(work));
    } finally {
      forRange.release(db.connection);
    }
    breakAtGaps(spec);

    const output: ChartOutput = {
      kind: 'chart',
      id: this.id,
      spec,
      widths: openWidths(spec),
      elapsed: this.elapsed,
      timeMarks,
      ...planner.result,
    };
    const bytes = Buffer.byteLength(JSON.stringify(output));
    if (bytes > MAX_BYTES) {
      throw new Error(`The chart needs ${(bytes / 1e6).toFixed(2)} MB of data, and the limit is 1 MB. ${ADVICE}`);
    }
    return output;
  }

  release(connection: Connection): void {
    this.results.release(connection);
  }

  /** The sources, with only the columns that the spec reads, since others can be costly to compute. */
  private async read(work: Workspace): Promise<Map<string, Relation>> {
    const relations = new Map<string, Relation>();
    for (const { name, from, columns } of this.sources) {
      const dataset = this.spec.data.find((candidate) => candidate.name === name);
      if (!dataset) continue;
      const all = { from, where: [], columns: new Map(columns.map((column) => [column.name, valueOfColumn(column)])) };
      const [isNeeded, isNamed] = [neededBy(this.spec, dataset), readBy(this.spec)];
      relations.set(name, await work.copy(keeping(all, (column) => isNeeded(column) && isNamed(column))));
    }
    return relations;
  }
}
