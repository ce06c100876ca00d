import type { Runner } from '../../../engine/runner';
import { identifier } from '../../../engine/sql';
import { orphans } from '../check/keys';
import type { Rows } from '../check/rows';
import { plainName } from '../../input/cells';
import type { ColumnSchema, Relationship } from '../types';
import { namesId, namesNode, namesTime } from './words';

const MOST_CANDIDATES = 6;

const isLabel = ({ type }: ColumnSchema): boolean => /^VARCHAR$|INT(EGER)?$|,0\)$/.test(type);
const singular = (table: string): string => plainName(table).replace(/(s|info|meta|table)$/, '');

/** The first column or pair that is never NULL and never repeats. A measurement can be that by chance, so none is tried. */
export async function inferKey(db: Runner, { schema, relation }: Rows): Promise<string[] | undefined> {
  const labels = schema.columns
    .filter(isLabel)
    .filter(({ name }, at) => !namesTime(name) && (at === 0 || namesId(name) || namesNode(name)));
  const ids = labels.map(({ name }) => name).slice(0, MOST_CANDIDATES);
  const times = schema.columns.filter(({ name, type }) => type === 'TIMESTAMP' || namesTime(name));
  const instant = times.length === 1 ? times.map(({ name }) => name) : [];
  const candidates = [
    ...ids.filter(namesNode).flatMap((node) => (ids[0] === node ? instant.map((time) => [node, time]) : [])),
    // A later column that is unique where the first is not, such as a job's node, usually is so by chance.
    ...ids.filter((name, index) => index === 0 || (namesId(name) && !namesNode(name))).map((name) => [name]),
    ...[...ids, ...instant].flatMap((first, index, all) => all.slice(index + 1).map((second) => [first, second])),
    ...(ids.length === 0 ? instant.map((time) => [time]) : []),
  ];
  for (const key of candidates) {
    const cells = key.map(identifier);
    const { unique } = await db.row<{ unique: boolean }>(`
      SELECT count(*) > 0 AND count(*) = count(DISTINCT (${cells.join(', ')}))
        FILTER (${cells.map((cell) => `${cell} IS NOT NULL`).join(' AND ')}) AS "unique" FROM ${relation}`);
    if (unique) return key;
  }
  return undefined;
}

/** Columns whose values are mostly another table's keys. Numbers overlap by chance, so they need a fitting name too. */
export async function inferRelationships(db: Runner, tables: Rows[]): Promise<Relationship[]> {
  const found: (Relationship & { score: number })[] = [];
  for (const one of tables) {
    const { key = [], name: to } = one.schema;
    for (const many of tables.filter((each) => each !== one && key.length > 0)) {
      for (const { columns, least } of references(many, one, key)) {
        const { share } = await db.row<{ share: number | null }>(`
          SELECT 1 - (SELECT count(*) ${orphans(many, columns, one, key)}) / nullif(count(${identifier(columns[0] ?? '')}), 0) AS share
          FROM ${many.relation}`);
        // Where each table could refer to the other, the one that the key is named for holds it.
        const isHome = plainName(key[0] ?? '').startsWith(singular(to));
        if (share && share >= least) found.push({ from: many.schema.name, columns, to, score: share + Number(isHome) });
      }
    }
  }
  const kept: Relationship[] = [];
  for (const { from, columns, to } of found.sort((a, b) => b.score - a.score)) {
    const isKey = String(tables.find(({ schema }) => schema.name === from)?.schema.key) === String(columns);
    const clashes = (other: Relationship): boolean =>
      (other.from === from && String(other.columns) === String(columns)) || (isKey && other.to === from);
    if (!kept.some(clashes)) kept.push({ from, columns, to });
  }
  return kept;
}

function references(many: Rows, { schema: one }: Rows, key: string[]): { columns: string[]; least: number }[] {
  const { columns } = many.schema;
  const isAlike = (column: string, part: string): boolean =>
    (plainName(column) === plainName(part) && !/^(id|name|key)$/.test(plainName(part))) ||
    (namesNode(column) && (namesNode(part) || namesNode(singular(one.name)))) ||
    (key.length === 1 && [plainName(part), 'id', ''].some((end) => plainName(column) === singular(one.name) + end));
  const alike = key.map((part) => columns.filter(({ name }) => isAlike(name, part)).map(({ name }) => name));
  if (key.length > 1) {
    const first = alike.flatMap((names) => names.slice(0, 1));
    const isOwnKey = String(first.toSorted()) === String(many.schema.key?.toSorted());
    return first.length === key.length && !isOwnKey ? [{ columns: first, least: 0.5 }] : [];
  }
  const isText = one.columns.some(({ name, type }) => name === key[0] && type === 'VARCHAR');
  return columns.flatMap(({ name, type }) => {
    if (alike[0]?.includes(name)) return { columns: [name], least: 0.5 };
    return isText && type === 'VARCHAR' ? { columns: [name], least: 0.95 } : [];
  });
}
