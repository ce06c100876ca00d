import { tableFromIPC } from 'apache-arrow';
import { Error as ErrorLevel, logger, parse, View, type Loader } from 'vega';
import { expressionInterpreter } from 'vega-interpreter';
import { SIGNALS, type ChartOutput, type TimeRange } from '../../protocol/chart';
import { showElapsed } from './elapsed';

/** How a chart is shown, apart from its data. */
export interface Look {
  /** The colour of text. */
  ink: string;
  zoom: TimeRange | null;
  /** The part of their largest value that the open widths get. */
  stretch: number;
}

/** Its rows are Arrow in base64, or objects, which Vega will mark as its own. */
type Drawable = Pick<ChartOutput, 'spec' | 'widths' | 'elapsed'> & { data: Record<string, string | object[]> };

const refuse = (): Promise<never> => Promise.reject(new Error('A chart cannot load a URL.'));
const loader: Loader = { load: refuse, sanitize: refuse, http: refuse, file: refuse };

/** A Vega view that has been laid out but not drawn. It evaluates no code and loads nothing. */
export async function createView(output: Drawable, look: Look): Promise<View> {
  const failures: unknown[] = [];
  const view = new View(parse(output.spec, undefined, { ast: true }), {
    expr: expressionInterpreter,
    loader,
    renderer: 'none',
    // Vega logs a failure and carries on, which would leave an empty chart.
    logger: logger(ErrorLevel, undefined, (_method, _level, [error]) => failures.push(error)),
  });
  if (output.elapsed) showElapsed(view);
  for (const [name, rows] of Object.entries(output.data))
    view.data(name, typeof rows === 'string' ? decodeRows(rows) : rows);
  await setLook(view, output, look).runAsync();
  if (failures.length) throw failures[0];
  return view;
}

export function setLook(view: View, output: Drawable, look: Look): View {
  for (const [signal, largest] of Object.entries(output.widths)) view.signal(signal, largest * look.stretch);
  return view.signal(SIGNALS.ink, look.ink).signal(SIGNALS.zoom, look.zoom).resize();
}

export function decodeRows(base64: string): object[] {
  const text = atob(base64);
  const table = tableFromIPC(new Uint8Array(text.length).map((_, i) => text.charCodeAt(i)));
  const columns = table.schema.fields.map(
    ({ name }, i) => [name, [...(table.getChildAt(i) ?? [])] as unknown[]] as const,
  );
  return Array.from({ length: table.numRows }, (_, row) =>
    Object.fromEntries(columns.map(([name, values]) => [name, values[row]])),
  );
}
