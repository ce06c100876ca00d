import type { Connection } from '../engine/connection';
import type { Runner } from '../engine/runner';
import type { ChartOutput, TimeRange } from '../protocol/chart';
import { encodeRows } from './arrow';
import { Binder } from './bind';
import type { ChartContext } from './charts';
import { compileToVega, openWidths } from './compile';
import { readBy } from './json';
import { keeping, valueOfColumn, type Relation } from './relation';
import type { VegaSpec } from './vega';
import { Workspace } from './workspace';

export class Chart {
  private readonly workspace = new Workspace();
  private readonly sources = new Map<string, Relation>();
  private spec: VegaSpec = { data: [], signals: [] };

  constructor(readonly id: string) {}

  async compile(db: Runner, input: unknown, context: ChartContext): Promise<void> {
    const binder = new Binder(db, context);
    this.spec = compileToVega(await binder.bind(input));
    for (const { name, from, columns } of binder.sources.values()) {
      const all = { from, where: [], columns: new Map(columns.map((column) => [column.name, valueOfColumn(column)])) };
      this.sources.set(name, await this.workspace.copy(db, keeping(all, readBy(this.spec))));
    }
  }

  async draw(db: Runner, range?: TimeRange): Promise<ChartOutput> {
    if (range) throw new Error('This chart has no more detail.');
    const { id, spec } = this;
    const data: Record<string, string> = {};
    for (const [name, relation] of this.sources) {
      const rows = await encodeRows(db, relation);
      if (!rows) throw new Error('The chart has too many rows to draw. Aggregate or filter them in its query.');
      data[name] = rows;
    }
    return { kind: 'chart', id, spec, data, widths: openWidths(spec), timeMarks: [], refinable: false, notes: [] };
  }

  release(connection: Connection): void {
    this.workspace.release(connection);
  }
}
