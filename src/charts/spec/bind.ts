import { upperFirst } from 'es-toolkit';
import { SqlError } from '../../engine/errors';
import type { Column, Runner } from '../../engine/runner';
import { identifier } from '../../engine/sql';
import { splitStatements } from '../../engine/statements';
import type { ChartContext } from '../charts';
import { columnOf } from '../columns';
import { checkColumn, columnsAfter, type Columns } from './fields';
import { isObject, objectsIn, stringsIn, type Json } from '../json';
import { typeQuantities } from './quantities';
import { refuseMistakes, refuseOutsideAccess } from './refusals';
import { isTime } from '../sql/relation';
import { parseUtc } from './utc';

/** A table or query that a chart reads. */
export interface Source {
  /** The name of its data set in the spec. */
  name: string;
  from: string;
  columns: Column[];
}

/** What a view inherits from those around it. */
interface Scope {
  columns?: Columns;
  /** Has a column of text read as times in UTC. */
  readAsTime?: (column: string) => void;
  encoding: Json;
  repeated: string[];
  /** The outermost view that has layers. */
  layers?: Json;
}

const UNITLESS = ['count', 'valid', 'missing', 'distinct', 'variance', 'variancep', 'product', 'sum'];

/** Ties a Vega-Lite spec to the notebook: names its sources, checks its fields, and adds what the columns tell. */
export class Binder {
  readonly sources = new Map<string, Source>();
  private datasets: Json = {};
  private texts: string[] = [];

  constructor(
    private readonly db: Runner,
    private readonly context: ChartContext,
  ) {}

  async bind(input: unknown): Promise<Json> {
    // Through text, since YAML's aliases share objects.
    const spec: unknown = JSON.parse(JSON.stringify(input ?? null));
    refuseMistakes(spec);
    refuseOutsideAccess(spec);
    this.texts = stringsIn(spec);
    if (isObject(spec.datasets)) this.datasets = spec.datasets;
    await this.view(spec, { encoding: {}, repeated: [] });
    return spec;
  }

  private async view(view: unknown, outer: Scope): Promise<void> {
    refuseMistakes(view);
    const scope = { ...outer, ...(view.data ? await this.data(view) : {}) };
    // Every chart fits its output unless it has a width.
    for (const size of ['width', 'height']) if (view[size] === 'container') delete view[size];
    for (const transform of objectsAt(view.transform)) {
      if (isObject(transform.from)) await this.data(transform.from);
      readTimeBounds(transform.filter, scope.columns);
      scope.columns &&= columnsAfter(transform, scope.columns);
    }
    // The view's own zoom stands in for this, and brings more detail.
    if (Array.isArray(view.params) && hasTimeAxis(view, scope)) view.params = view.params.filter(this.isNotPlainZoom);
    scope.repeated = [...outer.repeated, ...stringsIn(view.repeat)];
    scope.encoding = { ...outer.encoding };
    for (const [channel, own] of Object.entries(isObject(view.encoding) ? view.encoding : {})) {
      const shared = outer.encoding[channel];
      const inherits = isObject(own) && isObject(shared) && !('value' in own || 'datum' in own);
      scope.encoding[channel] = inherits ? Object.assign(own, { ...shared, ...own }) : own;
    }
    if (view.layer) scope.layers ??= view;
    if (view.mark) typeQuantities(scope.layers ?? view, scope.encoding, scope.columns);
    for (const definition of objectsIn([view.facet, view.mark && scope.encoding])) this.field(definition, scope);
    if (view.mark && !scope.columns && !scope.readAsTime && view.data !== null) {
      throw new Error('The chart has no data. Add data: {table: NAME} or data: {query: SELECT ...}.');
    }
    const children = [view.layer, view.concat, view.hconcat, view.vconcat, view.spec].flat();
    for (const child of children) if (child !== undefined) await this.view(child, scope);
  }

  private readonly isNotPlainZoom = ({ name, bind }: Json): boolean =>
    bind !== 'scales' || this.texts.filter((text) => text.split(/\W/).includes(name as string)).length > 1;

  private async data(owner: Json): Promise<Pick<Scope, 'columns' | 'readAsTime'>> {
    const data = isObject(owner.data) ? owner.data : {};
    const values = data.values ?? this.datasets[data.name as string];
    if (values ?? data.sequence) return inline(values);
    const source = await this.source(data);
    owner.data = { name: source.name };
    return {
      columns: new Map(source.columns.map(({ name, type }) => [name, type])),
      readAsTime: (name) => {
        const text = source.columns.find((column) => column.name === name && column.type === 'VARCHAR');
        if (!text) return;
        source.from = `(SELECT * REPLACE (${identifier(name)}::TIMESTAMPTZ AS ${identifier(name)}) FROM ${source.from})`;
        text.type = 'TIMESTAMP';
      },
    };
  }

  private async source({ table, query }: Json): Promise<Source> {
    const sql = typeof table === 'string' ? `FROM ${table.split('.').map(identifier).join('.')}` : query;
    const [statement, ...others] = typeof sql === 'string' ? splitStatements(sql) : [];
    if (!statement || others.length || (table && query)) {
      throw new Error("A chart's data is {table: NAME}, {query: one SELECT statement} or {values: [...]}.");
    }
    const from = `(${this.context.resolveSql(statement.text)})`;
    const columns = await this.db.columns(`FROM ${from}`).catch((error: unknown) => {
      throw error instanceof SqlError ? new SqlError(error.kind, `In the chart's data: ${error.message}`) : error;
    });
    const source = this.sources.get(from) ?? { name: `hpcnb_source_${this.sources.size}`, from, columns };
    this.sources.set(from, source);
    return source;
  }

  private field(definition: Json, { columns, repeated, readAsTime }: Scope): void {
    const { field, aggregate, timeUnit, bin } = definition;
    if (isObject(field)) for (const name of repeated) checkColumn(name, columns);
    // A selection's field, which a scale's domain can name, belongs to another view.
    if (typeof field !== 'string' || 'param' in definition) return;
    checkColumn(field, columns);
    const name = columnOf(field);
    if ('op' in definition || 'order' in definition) return;
    if (definition.type === 'temporal' || timeUnit) readAsTime?.(name);
    const type = columns?.get(name) ?? '';
    if (isTime(type) && !timeUnit && (!aggregate || aggregate === 'min' || aggregate === 'max')) {
      // Either would show as a count of milliseconds.
      definition.type ??= 'temporal';
      if (!aggregate && !bin && (definition.type === 'ordinal' || definition.type === 'nominal')) {
        definition.timeUnit = type === 'DATE' ? 'yearmonthdate' : 'yearmonthdatehoursminutesseconds';
        if (!('title' in definition)) definition.title = name;
      }
    }
    const unit = this.context.unitOf(name);
    const hasUnit = unit && !isObject(aggregate) && !UNITLESS.includes(aggregate as string);
    // Vega-Lite's own title would keep the field's backslashes, and one before a quotation mark breaks its tooltip.
    if ((hasUnit || field.includes('\\')) && !('title' in definition)) {
      const of = typeof aggregate === 'string' ? `${upperFirst(aggregate)} of ` : '';
      definition.title = `${of}${name}${hasUnit ? ` (${unit})` : ''}`;
    }
  }
}

function objectsAt(value: unknown): Json[] {
  return [value].flat().filter(isObject);
}

function hasTimeAxis(view: Json, { columns, encoding }: Scope): boolean {
  const { x } = { ...encoding, ...(view.encoding as Json | undefined) };
  return isObject(x) && isTime(columns?.get(x.field as string) ?? '');
}

/** Vega-Lite would compare a time with the text of a bound, and so keep no row. */
function readTimeBounds(filter: unknown, columns: Columns | undefined): void {
  const read = (bound: unknown): unknown => (typeof bound === 'string' ? parseUtc(bound) : bound);
  for (const test of objectsIn(filter)) {
    if (test.timeUnit || !isTime(columns?.get(test.field as string) ?? '')) continue;
    for (const key of ['equal', 'lt', 'lte', 'gt', 'gte', 'range', 'oneOf'].filter((key) => key in test)) {
      test[key] = Array.isArray(test[key]) ? test[key].map(read) : read(test[key]);
    }
  }
}

function inline(values: unknown): Pick<Scope, 'columns' | 'readAsTime'> {
  const rows = Array.isArray(values) ? objectsAt(values) : [];
  return {
    columns: rows.length ? new Map(rows.flatMap(Object.keys).map((name) => [name, 'ANY'])) : undefined,
    readAsTime: (name) => {
      for (const row of rows) if (typeof row[name] === 'string') row[name] = parseUtc(row[name]);
    },
  };
}
