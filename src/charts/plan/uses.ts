import { readBy } from '../columns';
import { objectsIn, stringsIn } from '../json';
import {
  groupsIn,
  marksIn,
  splitsPaths,
  type Dataset,
  type Domain,
  type Group,
  type Mark,
  type PlacedMark,
  type VegaSpec,
} from '../vega';

/** What reads a data set, apart from other data sets. */
interface Uses {
  /** In a facet, their `series` include the facet's fields. */
  marks: PlacedMark[];
  domains: Domain[];
  /** Whether anything else does, which may need every row and column. */
  other: boolean;
}

export function usesOf(spec: VegaSpec, name: string): Uses {
  /** A cell's data set of the same name hides the spec's, and can be its part of a hoisted one. */
  const reads = (scope: Group, data: string | undefined): boolean =>
    ((scope === spec ? undefined : scope.data?.find((local) => local.name === data)?.source) ?? data) === name;
  const groups = [...groupsIn(spec)] as Mark[];
  const isCells = ({ from }: Mark): boolean =>
    from?.data === name || (from?.facet?.data === name && !splitsPaths(from.facet));
  return {
    marks: [...marksIn(spec)]
      .filter(({ scope, from }) => reads(scope, from.data))
      .map((placed) => ({ ...placed, series: [...placed.series, ...cellKeys(placed.scope)] })),
    domains: groups.flatMap((group) =>
      (group.scales ?? []).flatMap(({ domain }) =>
        [...objectsIn(domain)].some((part) => reads(group, part.data as string))
          ? { ...domain, groupby: cellKeys(group) }
          : [],
      ),
    ),
    other:
      groups.some(isCells) ||
      [...objectsIn(spec)].some((part) => part.type === 'lookup' && part.from === name) ||
      stringsIn(spec).some((text) => text.replaceAll("'", '"').includes(`data("${name}")`)),
  };
}

function cellKeys(scope: Group): string[] {
  return (scope as Mark).from?.facet?.groupby ?? [];
}

export function isUsed({ marks, domains, other }: Uses): boolean {
  return other || marks.length > 0 || domains.length > 0;
}

export function childrenOf(spec: VegaSpec, name: string): Dataset[] {
  return spec.data.filter(({ source }) => source === name);
}

/** Tells which columns of a data set's input are still needed, by its transforms or by anything after them. */
export function neededBy(spec: VegaSpec, dataset: Dataset): (column: string) => boolean {
  const transforms = dataset.transform ?? [];
  const summary = transforms.findIndex(({ type }) => type === 'aggregate');
  if (summary >= 0) return readBy(transforms.slice(0, summary + 1));
  const { marks, domains, other } = usesOf(spec, dataset.name);
  if (other) return () => true;
  // A selection can read fields that nothing draws.
  const selections = [...groupsIn(spec)].flatMap(({ signals = [] }) =>
    signals.filter(({ name }) => /_fields$/.test(name)),
  );
  const tests = [
    readBy([transforms, domains, marks.map(({ mark, series }) => [mark.encode, mark.sort, series, selections])]),
    ...childrenOf(spec, dataset.name).map((child) => neededBy(spec, child)),
  ];
  return (column) => tests.some((test) => test(column));
}
