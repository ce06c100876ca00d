import { Document, isMap, visit } from 'yaml';
import { fieldOf } from '../../../charts/fieldName';
import { splitStatements } from '../../../engine/statements';
import type { TableOutput } from '../../../protocol/table';
import { pageColumns } from '../../../protocol/tableRows';
import type { Cell } from '../../file/cells';
import { unquoted } from '../../sql/tokens';

interface Field {
  field: string;
  name: string;
  role: 'time' | 'measure' | 'category';
  /** How many values the first rows have. */
  values: number;
}

type Spec = Record<string, unknown>;

/** More series than this have no colours of their own. */
const MOST_COLOURS = 10;
const MOST_BARS = 40;
const MOST_POINTS = 5000;
const IDENTIFIER = /(^|_)id$/i;

/** A chart cell for the result of a query, chosen by the kinds of its columns and by its first rows. */
export function chartFor(query: string, output: TableOutput): Cell {
  const cells = pageColumns(output.head);
  const fields = output.columns.flatMap(({ name, kind, type }, index): Field | [] => {
    const values = new Set(cells[index]?.filter((cell) => cell !== null)).size;
    if (kind === 'nested' || (values === 0 && cells[index]?.length)) return [];
    const isMeasure = (kind === 'number' || type === 'INTERVAL') && !IDENTIFIER.test(name);
    const role = /^(TIMESTAMP|DATE)/.test(type) ? 'time' : isMeasure ? 'measure' : 'category';
    return { field: fieldOf(name), name, role, values };
  });
  const seen = cells[0]?.length ?? 0;
  const document = new Document({ data: dataOf(query), ...design(fields, seen, output.rowCount ?? Infinity) });
  visit(document, {
    Map(_, node, ancestors) {
      // Each channel and each step on a line of its own.
      node.flow = ancestors.filter(isMap).length > 1 || node.has('table');
    },
  });
  return { kind: 'yaml chart', text: document.toString({ lineWidth: 0 }).trimEnd() };
}

function dataOf(query: string): Spec {
  const tokens = splitStatements(query)[0]?.tokens ?? [];
  const last = tokens.at(-1);
  const lead = tokens.slice(0, -1).map(({ text }) => text);
  const isTable = last?.kind === 'name' && !last.text.includes('.') && /^(SELECT \* )?FROM$/i.test(lead.join(' '));
  return isTable ? { table: unquoted(last) } : { query };
}

function design(fields: Field[], seen: number, rows: number): Spec {
  const having = (role: Field['role']): Field[] => fields.filter((field) => field.role === role);
  const [[time], measures] = [having('time'), having('measure')];
  const labels = having('category').filter(({ name }) => !IDENTIFIER.test(name));
  const key = having('category').find(({ values }) => values === seen);
  const isWhole = rows <= seen;
  // Of a whole table, such as the samples, power is what most people came for.
  const measure = measures.find(({ name }) => /power|energy/i.test(name)) ?? measures[0];
  const amount = (field: Field | undefined, isOnePerMark: boolean): Spec =>
    field
      ? { field: field.field, ...(isOnePerMark ? { type: 'quantitative' } : { aggregate: 'mean' }) }
      : { aggregate: 'count' };
  const colour = (field: Field | undefined): Spec => (field ? { color: { field: field.field, type: 'nominal' } } : {});
  const series = (others: Field[]): Field | undefined =>
    others.find(({ values }) => values > 1 && values <= MOST_COLOURS && values < seen);

  if (time) {
    const by = series(labels);
    const x = { field: time.field, type: 'temporal' };
    if (!measure)
      return {
        mark: 'bar',
        encoding: { x: { ...x, timeUnit: 'yearmonthdate' }, y: amount(undefined, false), ...colour(by) },
      };
    return { mark: 'line', encoding: { x, y: amount(measure, isWhole && time.values === seen), ...colour(by) } };
  }
  const [label = measures.length < 2 && isWhole ? key : undefined, ...otherLabels] = labels;
  if (label && (measures.length < 2 || label.values <= MOST_BARS)) {
    const by = label.values < seen ? series(otherLabels) : undefined;
    const y = { field: label.field, type: 'nominal', sort: '-x' };
    const x = amount(measure, isWhole && label.values === seen);
    return { mark: 'bar', encoding: { y, x, ...colour(by), ...(by && { yOffset: { field: by.field } }) } };
  }
  const [first, second] = measures;
  if (first && second) {
    if (rows <= MOST_POINTS) return { mark: 'point', encoding: { x: amount(first, true), y: amount(second, true) } };
    const [x, y] = [first, second].map(({ field }) => ({ field, bin: { maxbins: 40 } }));
    return { mark: 'rect', encoding: { x, y, color: { aggregate: 'count' } } };
  }
  if (first)
    return { mark: 'bar', encoding: { x: { field: first.field, bin: { maxbins: 40 } }, y: { aggregate: 'count' } } };
  throw new Error('This result has no numbers, times or categories to chart. Select some, and run the cell again.');
}
