/** Milliseconds since 1970 in UTC: the first and last instant shown. */
export type TimeRange = [number, number];

/** Signals of a chart's spec that the view sets. */
export const SIGNALS = { ink: 'hpcnb_ink', zoom: 'hpcnb_zoom' } as const;

/** A mark whose horizontal scale is calendar time. */
export interface TimeMark {
  mark: string;
  scale: string;
}

export interface ChartOutput {
  kind: 'chart';
  id: string;
  /** A Vega spec, compiled from the user's Vega-Lite, without the work that DuckDB has done. */
  spec: object;
  /** The rows of the spec's data sets, by name, as Arrow IPC in base64. */
  data: Record<string, string>;
  /** The signals that set widths which the user left open, each with its largest value. */
  widths: Record<string, number>;
  /** Whether times show as the time since the trace's start. */
  elapsed: boolean;
  timeMarks: TimeMark[];
  /** Whether `chartZoom` has more detail to give. */
  refinable: boolean;
  /** What a reader should know about how the rows were reduced. */
  notes: string[];
}

export interface ChartApi {
  /** The same chart, with its lines reduced for this part of the time axis. */
  chartZoom: { request: { id: string; range: TimeRange }; reply: ChartOutput };
  /** Offers a picture of the chart for saving. */
  chartSave: { request: { format: 'svg' | 'png'; base64: string }; reply: null };
}
