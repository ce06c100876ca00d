import { isEqual, upperFirst } from 'es-toolkit';
import { FILTERS, type Choices, type ExplorerView } from '../../protocol/explorer';
import { metricText } from '../../protocol/explorerText';
import { button, element, onEnter } from '../dom';
import type { Sight } from './sight';

interface Controls {
  change(view: Partial<ExplorerView>): void;
  zoom(axis: keyof Sight, factor: number): void;
  reset(): void;
  insert(): void;
}

/** The controls above the map, and the function that sets them to a view. */
export function createToolbar(
  choices: Choices,
  first: ExplorerView,
  hasJobs: boolean,
  controls: Controls,
): { toolbar: HTMLElement; reflect: (view: ExplorerView) => void } {
  const colouring = select<string | null>(
    'Colour',
    [
      ...(hasJobs ? [['Job state', null] as const] : []),
      ...choices.metrics.map((each) => [metricText(each), each.name] as const),
    ],
    (metric) => controls.change({ metric }),
  );

  let { filters } = first;
  const filterFields = FILTERS.filter((name) => choices.filters[name].length > 0).map((name) => {
    // A step can start with several values at once.
    const lists = [
      [],
      ...(first.filters[name].length > 1 ? [first.filters[name]] : []),
      ...choices.filters[name].map((each) => [each]),
    ];
    const field = select<string[]>(
      upperFirst(name),
      lists.map((list) => [list.join(', ') || 'all', list]),
      (list) => controls.change({ filters: (filters = { ...filters, [name]: list }) }),
    );
    return { name, ...field };
  });

  const nodes = element('input', {
    type: 'text',
    placeholder: 'all',
    size: 10,
    title: 'A host list, such as n[1-8],gpu*',
  });
  onEnter(nodes, () => controls.change({ nodes: nodes.value.trim(), places: null }));

  const zoom = (axis: keyof Sight, name: string): HTMLElement =>
    element(
      'span',
      { class: 'hpcnb-explorer-zoom' },
      name,
      button('−', () => controls.zoom(axis, 3), { 'aria-label': `${name}: zoom out` }),
      button('+', () => controls.zoom(axis, 1 / 3), { 'aria-label': `${name}: zoom in` }),
    );

  const toolbar = element(
    'div',
    { class: 'hpcnb-explorer-toolbar' },
    element(
      'span',
      {},
      colouring.label,
      ...filterFields.map(({ label }) => label),
      element('label', {}, 'Nodes', nodes),
    ),
    element(
      'span',
      {},
      zoom('time', 'Time'),
      zoom('places', 'Rows'),
      button('Reset', () => controls.reset()),
      button('Insert as cells', () => controls.insert()),
    ),
  );
  const reflect = (view: ExplorerView): void => {
    filters = view.filters;
    colouring.set(view.metric);
    for (const { name, set } of filterFields) set(view.filters[name]);
    if (!nodes.matches(':focus')) nodes.value = view.nodes;
  };
  return { toolbar, reflect };
}

function select<Value>(
  name: string,
  options: (readonly [text: string, value: Value])[],
  choose: (value: Value) => void,
): { label: HTMLElement; set: (value: Value) => void } {
  const field = element('select', { 'aria-label': name }, ...options.map(([text]) => element('option', {}, text)));
  field.addEventListener('change', () => choose(options[field.selectedIndex]?.[1] as Value));
  return {
    label: element('label', {}, name, field),
    set: (value) => (field.selectedIndex = options.findIndex(([, each]) => isEqual(each, value))),
  };
}
