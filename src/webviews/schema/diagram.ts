import { SIDES, type Column, type Schema } from '../../protocol/schema';
import { element, setAttributes } from '../dom';
import type { Context } from './context';
import { arrange, type Card, type Line } from './layout';
import { action } from './patch';

function shape(
  tag: string,
  attributes: Parameters<typeof setAttributes>[1],
  ...children: (Node | string)[]
): SVGElement {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  setAttributes(made, attributes);
  made.append(...children);
  return made;
}

const layouts = new WeakMap<Schema, ReturnType<typeof arrange>>();

/** Tables as cards and relationships as lines, with a crow's foot on the many side. */
export function diagramPane(context: Context): Element[] {
  const layout = layouts.get(context.schema) ?? arrange(context.schema);
  layouts.set(context.schema, layout);
  const { cards, lines, width, height } = layout;
  const chosen = context.schema.tables[context.table]?.name;
  const drawn = [...lines.map((each) => line(each, chosen)), ...cards.map((each) => card(context, each, chosen))];
  return [shape('svg', { class: 'hp-diagram', width, height }, ...drawn)];
}

function line({ relationship: { from, columns, to }, keys, points }: Line, chosen: string | undefined): SVGElement {
  const [start, next] = points as [Line['points'][0], Line['points'][0]];
  const [before, end] = points.slice(-2) as [typeof start, typeof start];
  const [out, into] = [Math.sign(next.x - start.x) * 10, Math.sign(end.x - before.x) * 10];
  const bends = [{ ...start, x: start.x + out }, ...points.slice(1, -1), { ...end, x: end.x - into }];
  const curves = bends.slice(1).map(({ x, y }, index) => {
    const last = bends[index] ?? start;
    return `C${(last.x + x) / 2} ${last.y} ${(last.x + x) / 2} ${y} ${x} ${y}`;
  });
  const foot = `M${start.x} ${start.y - 5}l${out} 5l${-out} 5`;
  const bar = `M${end.x - into * 0.7} ${end.y - 5}v10`;
  const label = `${from} (${columns.join(', ')}) refers to ${to} (${keys.join(', ')})`;
  const d = `M${start.x} ${start.y}h${out}${curves.join('')}h${into}${foot}${bar}`;
  return shape(
    'path',
    { d, role: 'img', class: from === chosen || to === chosen ? 'hp-chosen' : undefined },
    shape('title', {}, label),
  );
}

function card({ schema, select }: Context, { table, columns, ...box }: Card, chosen: string | undefined): SVGElement {
  const { name } = table;
  const sides = SIDES.filter((side) => schema.model?.[side]?.from.toLowerCase() === name.toLowerCase());
  const open = (): void => select({ kind: 'table', name }, true);
  const head = action(element('b', {}, name), () => select({ kind: 'table', name }), {
    class: 'hp-card-head',
    'aria-pressed': name === chosen,
    title: [name, table.meaning as string | undefined].filter(Boolean).join(': '),
  });
  if (sides.length > 0) head.append(element('span', {}, `→ ${sides.join(', ')}`));
  const row = (column: Column): HTMLElement => {
    const isKey = table.key?.includes(column.name);
    const made = action(element('span', {}, column.name), open, {
      tabindex: -1,
      title: column.meaning as string | undefined,
    });
    if (isKey) made.append(element('i', {}, 'key'));
    made.append(element('small', {}, [column.unit as string | undefined, column.type].filter(Boolean).join(' · ')));
    return made;
  };
  const hidden = table.columns.length - columns.length;
  const more = hidden > 0 && action(element('small', {}, `and ${hidden} more`), open, { tabindex: -1 });
  const body = element(
    'div',
    { class: `hp-card${name === chosen ? ' hp-chosen' : ''}` },
    head,
    ...columns.map(row),
    more,
  );
  return shape('foreignObject', box, body);
}
