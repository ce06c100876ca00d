/** The parts of a compiled Vega spec that the passes read and change. */
export interface VegaSpec extends Group {
  data: Dataset[];
  signals: Signal[];
  width?: number;
}

export interface Group {
  data?: Dataset[];
  signals?: Signal[];
  scales?: Scale[];
  axes?: { scale: string; format?: unknown; tickCount?: { signal?: string } }[];
  marks?: Mark[];
}

export interface Signal {
  name: string;
  value?: unknown;
  update?: string;
}

export interface Dataset {
  name: string;
  source?: string | string[];
  transform?: Transform[];
}

export interface Transform {
  type: string;
  groupby?: string[];
  [parameter: string]: unknown;
}

/** The parallel lists in which `aggregate`, `joinaggregate` and `window` name their results. */
export interface Measures {
  ops: string[];
  fields: (string | null)[];
  as: string[];
}

export interface Scale {
  name: string;
  type: string;
  domain?: Domain;
  domainRaw?: { signal: string };
  exponent?: number;
  constant?: number;
}

export interface Domain {
  data?: string;
  field?: string;
  fields?: (string | Domain)[];
  sort?: boolean | { op?: string; field?: string; order?: string };
}

export interface Mark extends Group {
  type: string;
  name: string;
  style?: string[];
  clip?: unknown;
  sort?: { field: string | string[] };
  from?: { data?: string; facet?: Facet };
  encode?: { update?: Record<string, Encoding | Encoding[] | undefined> };
}

export interface Facet {
  name: string;
  data: string;
  groupby: string[];
  aggregate?: Partial<Measures> & { cross?: boolean };
}

interface Encoding {
  scale?: string;
  field?: unknown;
  signal?: string;
  value?: unknown;
}

/** A part of a parsed expression. */
export type Node =
  | { type: 'Literal'; value: unknown; raw: string }
  | { type: 'Identifier'; name: string }
  | { type: 'MemberExpression'; object: Node; property: Node; computed: boolean }
  | { type: 'UnaryExpression'; operator: string; argument: Node }
  | { type: 'BinaryExpression' | 'LogicalExpression'; operator: string; left: Node; right: Node }
  | { type: 'ConditionalExpression'; test: Node; consequent: Node; alternate: Node }
  | { type: 'CallExpression'; callee: { name: string }; arguments: Node[] }
  | { type: 'ArrayExpression'; elements: Node[] }
  | { type: 'ObjectExpression'; properties: { key: Node; value: Node }[] };

/** A mark that draws rows, with the groups around it. */
export interface PlacedMark {
  mark: Mark;
  /** The object whose `data` names the mark's rows: its own `from`, or the facet that splits them into lines. */
  from: { data: string };
  /** The fields that split the rows into lines. */
  series: string[];
  /** The spec or group in which `from.data` is read. */
  scope: Group;
}

/** Whether a facet splits rows into lines or areas, and not into plots. */
export function splitsPaths({ name }: Facet): boolean {
  return name.startsWith('faceted_path_');
}

export function* marksIn(scope: Group): Generator<PlacedMark> {
  for (const mark of scope.marks ?? []) {
    const facet = mark.from?.facet;
    if (facet && splitsPaths(facet)) {
      for (const path of mark.marks ?? []) yield { mark: path, from: facet, series: facet.groupby, scope };
    } else if (mark.type === 'group') yield* marksIn(mark);
    else if (mark.from?.data) yield { mark, from: mark.from as { data: string }, series: [], scope };
  }
}

export function* groupsIn(scope: Group): Generator<Group> {
  yield scope;
  for (const mark of scope.marks ?? []) if (mark.type === 'group') yield* groupsIn(mark);
}

/** How a channel is set for valid values: the last of its rules. */
export function encodingOf(mark: Mark, channel: string): Encoding {
  return [mark.encode?.update?.[channel] ?? {}].flat().at(-1) ?? {};
}

/** The marks that join their rows into one shape. */
export const PATHS = ['line', 'area', 'trail'];

export function scaleOf(spec: VegaSpec, name: string | undefined): Scale | undefined {
  return [...groupsIn(spec)].flatMap((group) => group.scales ?? []).find((scale) => scale.name === name);
}

/** The spec's signals, with the one that Vega makes of its `width`. */
export function signalsWithWidth({ width, signals }: VegaSpec): Signal[] {
  return [{ name: 'width', value: width }, ...signals];
}
