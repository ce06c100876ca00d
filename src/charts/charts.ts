import type { Connection } from '../engine/connection';
import type { Runner } from '../engine/runner';
import type { Handlers } from '../protocol/channel';
import type { ChartApi, ChartOutput } from '../protocol/chart';
import type { Chart } from './chart';

export interface ChartContext {
  /** Makes a query's relative paths start at the notebook. */
  resolveSql(sql: string): string;
  unitOf(column: string): string | undefined;
  /** Whether the loaded trace has no calendar. */
  elapsed(): boolean;
  /** Asks the user where to save a file. */
  saveFile?(name: string, bytes: Uint8Array): Promise<void>;
}

/** The charts of one connection, kept so that their views can ask for more detail. */
export class Charts {
  private readonly refinable = new Map<string, Chart>();

  constructor(
    private readonly connection: Connection,
    private readonly context: ChartContext,
  ) {}

  /** Turns a Vega-Lite spec over tables and queries into what a view draws. */
  async prepare(db: Runner, spec: unknown): Promise<ChartOutput> {
    // Vega is too heavy to load at activation.
    const { Chart } = await import('./chart');
    const chart = await Chart.compile(db, spec, this.context);
    try {
      const output = await chart.draw(db);
      if (output.refinable) this.refinable.set(chart.id, chart);
      return output;
    } finally {
      if (!this.refinable.has(chart.id)) chart.release(this.connection);
    }
  }

  release(id: string): void {
    this.refinable.get(id)?.release(this.connection);
    this.refinable.delete(id);
  }

  readonly handlers: Handlers<ChartApi> = {
    chartZoom: async ({ id, range }, signal) => {
      const chart = this.refinable.get(id);
      if (!chart) throw new Error('The rows of this chart are gone. Run its cell again to see more detail.');
      if (!(range.every(Number.isFinite) && range[0] < range[1])) throw new Error('That is not a range of time.');
      return this.connection.use({ signal }, (db) => chart.draw(db, range));
    },
    chartSave: async ({ format, base64 }) => {
      if (!this.context.saveFile) throw new Error('Charts cannot be saved from here.');
      await this.context.saveFile(format === 'png' ? 'chart.png' : 'chart.svg', Buffer.from(base64, 'base64'));
      return null;
    },
  };
}
