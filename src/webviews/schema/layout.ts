import { Graph, layout } from '@dagrejs/dagre';
import type { Column, Relationship, Schema, Table } from '../../protocol/schema';

/** In pixels, as the stylesheet has them. */
const CARD = { width: 230, head: 28, row: 20 };
const MOST_ROWS = 12;
const MARGIN = 16;

interface Point {
  x: number;
  y: number;
}

export interface Card extends Point {
  table: Table;
  width: number;
  height: number;
  /** Of a wide table, those that relate it to others and the first of the rest. */
  columns: Column[];
}

export interface Line {
  relationship: Relationship;
  keys: string[];
  /** From a column on the many side, at its card's right edge, to the key on the other. */
  points: Point[];
}

/** Places tables so that each refers to those on its right. */
export function arrange({ tables, relationships = [] }: Schema): {
  cards: Card[];
  lines: Line[];
  width: number;
  height: number;
} {
  const placeOf = (name: string): number => tables.findIndex((table) => table.name === name);
  const links = relationships
    .map((relationship) => {
      const [from, to] = [placeOf(relationship.from), placeOf(relationship.to)];
      return { relationship, from, to, keys: relationship.keys ?? tables[to]?.key ?? [] };
    })
    .filter(({ from, to }) => from >= 0 && to >= 0);
  const cards = tables.map((table, index): Card => {
    const related = links.flatMap(({ relationship, from, to, keys }) => [
      ...(from === index ? relationship.columns : []),
      ...(to === index ? keys : []),
    ]);
    const needed = table.columns.filter(({ name }) => related.includes(name) || table.key?.includes(name));
    const fits = table.columns.length <= MOST_ROWS;
    const shown = [...new Set([...needed, ...table.columns])].slice(
      0,
      Math.max(needed.length, MOST_ROWS - Number(!fits)),
    );
    const columns = table.columns.filter((column) => shown.includes(column));
    const rows = columns.length + Number(columns.length < table.columns.length);
    return { table, columns, x: 0, y: 0, width: CARD.width, height: CARD.head + rows * CARD.row + 4 };
  });

  const isRelated = (index: number): boolean =>
    links.some(({ from, to }) => from !== to && (from === index || to === index));
  const graph = new Graph({ multigraph: true }).setGraph({
    rankdir: 'LR',
    nodesep: MARGIN,
    ranksep: 80,
    marginx: MARGIN,
    marginy: MARGIN,
  });
  for (const [index, { width, height }] of cards.entries())
    if (isRelated(index)) graph.setNode(`${index}`, { width, height });
  for (const [index, { from, to }] of links.entries())
    if (from !== to) graph.setEdge(`${from}`, `${to}`, {}, `${index}`);
  layout(graph);
  let right = 0;
  for (const [index, card] of cards.entries()) {
    if (!isRelated(index)) continue;
    const { x, y } = graph.node(`${index}`) as Point;
    Object.assign(card, { x: x - card.width / 2, y: y - card.height / 2 });
    right = Math.max(right, card.x + card.width + MARGIN);
  }
  // Tables that stand alone fill rows of their own, where dagre would make one tall column of them.
  const bottom = (placed: Card[]): number => Math.max(0, ...placed.map(({ y, height }) => y + height)) + MARGIN;
  const placed = cards.filter((_, index) => isRelated(index));
  let [x, y] = [right + MARGIN, MARGIN];
  for (const card of cards.filter((_, index) => !isRelated(index))) {
    if (x + card.width > Math.max(right, 4 * (CARD.width + 2 * MARGIN))) [x, y] = [MARGIN, bottom(placed)];
    placed.push(Object.assign(card, { x, y }));
    x += card.width + 2 * MARGIN;
  }

  const port = (card: Card, column: string | undefined, onRight: boolean): Point => ({
    x: card.x + (onRight ? card.width : 0),
    y: card.y + CARD.head + (card.columns.findIndex(({ name }) => name === column) + 0.5) * CARD.row,
  });
  const lines = links.map(({ relationship, from, to, keys }, index): Line => {
    const [many, one] = [cards[from], cards[to]] as [Card, Card];
    const start = port(many, relationship.columns[0], many.x <= one.x);
    const end = port(one, keys[0], many.x >= one.x);
    if (from === to) return { relationship, keys, points: [start, { x: start.x + 26, y: (start.y + end.y) / 2 }, end] };
    // Dagre's way round the cards that lie between: a point for each gap and each rank.
    const { points } = graph.edge(`${from}`, `${to}`, `${index}`) as { points: Point[] };
    const half = Math.sign(end.x - start.x) * (CARD.width / 2);
    const detour = points.slice(2, -2).flatMap(({ x, y }, at) =>
      at % 2
        ? []
        : [
            { x: x - half, y },
            { x: x + half, y },
          ],
    );
    return { relationship, keys, points: [start, ...detour, end] };
  });
  const height = Math.max(bottom(cards), ...lines.flatMap(({ points }) => points.map(({ y }) => y + MARGIN)));
  return { cards, lines, width: Math.max(...cards.map(({ x, width }) => x + width)) + 2 * MARGIN, height };
}
