import { isEqual, union } from 'es-toolkit';
import { columnOf, datum } from '../columns';
import { objectsIn } from '../json';
import { groupsIn, splitsPaths, type Dataset, type Facet, type Mark, type Transform, type VegaSpec } from '../vega';
import { childrenOf, usesOf } from './uses';

const ROW_WISE = ['filter', 'formula', 'timeunit', 'bin', 'fold', 'identifier'];
const GROUP_WISE = ['aggregate', 'joinaggregate', 'window', 'stack', 'quantile'];

/** The group that draws each plot of a facet. */
type Cell = Mark & { from: { facet: Facet } };

/**
 * Vega computes a facet's data sets once for each cell, from that cell's rows. This computes them once for all
 * cells, grouped by the facet's fields, where DuckDB can take over. The cells that it gives then need `dealRows`.
 */
export function hoistFacets(spec: VegaSpec): Cell[] {
  const stacked = spec.data.filter((dataset) => areaStack(dataset).length > 0);
  const cells = ([...groupsIn(spec)] as Mark[])
    .filter(isCell)
    .filter(
      ({ from, data = [], marks = [] }) => named(spec, from.facet.data) && data.every(canHoist) && !marks.some(isCell),
    );
  const hoisted = cells.flatMap((cell) => hoist(spec, cell));

  // A stack is thinned for the marks that draw it, so the scales must read the same rows.
  for (const original of stacked) {
    const same = hoisted.find((dataset) => isEqual(areaStack(dataset), areaStack(original)));
    const { marks, other } = usesOf(spec, original.name);
    if (!same || other || marks.length > 0) continue;
    original.transform?.splice(-areaStack(original).length);
    moveDomains(spec, original.name, same.name);
  }
  return cells;
}

function isCell(group: Mark): group is Cell {
  return !!group.from?.facet && !splitsPaths(group.from.facet);
}

function hoist(spec: VegaSpec, cell: Cell): Dataset[] {
  const { facet } = cell.from;
  const { groupby } = facet;
  const all: Dataset[] = [{ name: facet.name, transform: areaStack(named(spec, facet.data)) }, ...(cell.data ?? [])];
  const nameOf = (name: string): string => `${cell.name}_all_${name}`;
  const hoisted = all.map(({ name, source, transform = [] }) => ({
    name: nameOf(name),
    source: all.some((dataset) => dataset.name === source) ? nameOf(source as string) : (source ?? facet.data),
    transform: transform.map((step) =>
      ROW_WISE.includes(step.type) ? step : { ...step, groupby: union(step.groupby ?? [], groupby) },
    ),
  }));
  const read = JSON.stringify([cell.marks, cell.scales]);
  cell.data = all
    .filter(({ name }) => read.includes(`"data":"${name}"`))
    .map(({ name }) => ({ name, source: nameOf(name) }));

  // The cells come from one row each, which holds what the facet sorts or sizes them by.
  const { ops, fields, as } = facet.aggregate ?? {};
  const keys = `${cell.name}_keys`;
  spec.data.push(...hoisted, {
    name: keys,
    source: facet.data,
    transform: [{ type: 'aggregate', groupby, ops, fields, as }],
  });
  Object.assign(facet, { name: `${cell.name}_own`, data: keys });
  if (as) facet.aggregate = { ...facet.aggregate, ops: as.map(() => 'max'), fields: as };
  return hoisted;
}

/** Has the facet deal the rows of all its hoisted data sets to the cells, in one pass. */
export function dealRows(spec: VegaSpec, cell: Cell, thinned: Set<string>): void {
  const { facet } = cell.from;
  // A time is a number from DuckDB and a Date from Vega.
  const asNumbers = facet.groupby.map(columnOf).map((as) => ({
    type: 'formula',
    as,
    expr: `isDate(${datum(as)}) ? +${datum(as)} : ${datum(as)}`,
  }));
  const marked = (source: string, part: number): string => {
    const name = `${source}_marked`;
    const mark = { type: 'formula', as: 'hpcnb_part', expr: String(part) };
    spec.data.push({ name, source, transform: [...asNumbers, mark] });
    return name;
  };
  const parts = (cell.data ?? []).map((local, part) => {
    const source = local.source as string;
    local.source = facet.name;
    local.transform = [
      { type: 'filter', expr: `datum.hpcnb_part === ${part}` },
      ...takeAreaStack(spec, source, thinned.has(source)),
    ];
    return marked(source, part);
  });
  const source = [marked(facet.data, -1), ...parts];
  facet.data = `${cell.name}_parts`;
  spec.data.push({ name: facet.data, source });
}

/**
 * Vega gives every layer a 0 at each instant that any cell has, which cuts a cell's areas wherever only other cells
 * have a sample. So this gives the steps for each cell to do by itself. A count is truly 0 there, unless thinned.
 */
function takeAreaStack(spec: VegaSpec, name: string, isThinned: boolean): Transform[] {
  const dataset = named(spec, name);
  const steps = areaStack(dataset);
  if (!steps[0] || (steps[0].field === '__count' && !isThinned)) return [];
  dataset?.transform?.splice(-steps.length);
  const stacked = `${name}_stacked`;
  for (const child of childrenOf(spec, name)) child.source = stacked;
  spec.data.splice(spec.data.indexOf(dataset as Dataset) + 1, 0, {
    name: stacked,
    source: name,
    transform: steps.slice(1),
  });
  moveDomains(spec, name, stacked);
  return steps;
}

/** The transforms from where areas are filled with zeros and stacked. */
function areaStack(dataset: Dataset | undefined): Transform[] {
  const steps = dataset?.transform ?? [];
  const start = steps.findIndex(({ type }, index) => type === 'impute' && steps[index + 1]?.type === 'stack');
  return start < 0 ? [] : steps.slice(start);
}

export function hasAreaStack(spec: VegaSpec): boolean {
  return spec.data.some((dataset) => areaStack(dataset).length > 0);
}

function canHoist(dataset: Dataset): boolean {
  const [impute] = areaStack(dataset);
  // A signal, such as that of a bin, belongs to one cell.
  return (dataset.transform ?? []).every(
    (step) => step === impute || (!('signal' in step) && [...ROW_WISE, ...GROUP_WISE].includes(step.type)),
  );
}

function moveDomains({ scales }: VegaSpec, from: string, to: string): void {
  for (const part of objectsIn(scales)) if (part.data === from) part.data = to;
}

function named({ data }: VegaSpec, name: string): Dataset | undefined {
  return data.find((dataset) => dataset.name === name);
}
