import { sortBy, uniqBy } from 'es-toolkit';
import { counted } from '../../protocol/counted';
import { quoted } from './sql/words';
import type { About, KnownColumn, KnownTable, Suggestion } from './types';

const LISTED_COLUMNS = 24;

export function typeAndUnit({ type, unit }: KnownColumn): string {
  return [type, unit && `(${unit})`].filter(Boolean).join(' ');
}

export function aboutColumn({ name, type, unit, meaning }: KnownColumn, table?: string): About {
  return {
    code: `${table ? `${table}.` : ''}${quoted(name)} ${type ?? ''}`.trim(),
    paragraphs: [meaning, unit && `Unit: ${unit}`],
  };
}

export function aboutTable({ name, columns, meaning, certain }: KnownTable): About {
  const lines = columns.slice(0, LISTED_COLUMNS).map((column) => `${quoted(column.name)} ${column.type ?? ''}`.trim());
  if (columns.length > lines.length) lines.push(`-- and ${counted(columns.length - lines.length, 'other column')}`);
  return {
    code: lines.length > 0 ? `${name} (\n  ${lines.join(',\n  ')}\n)` : name,
    paragraphs: [meaning, certain ? undefined : 'It may have other columns once its cell has run.'],
  };
}

export function suggestColumn(column: KnownColumn, table?: string): Suggestion {
  const about = aboutColumn(column, table);
  return { label: column.name, kind: 'column', detail: typeAndUnit(column), source: table, about };
}

export function suggestTables(tables: Iterable<KnownTable>): Suggestion[] {
  return sortBy([...tables], [({ guessed }) => !!guessed]).map((table) => ({
    label: table.name,
    kind: 'table',
    source: table.meaning,
    about: aboutTable(table),
  }));
}

/** The first of each label. */
export function distinct(items: Suggestion[]): Suggestion[] {
  return uniqBy(items, ({ kind, label }) => kind + label);
}
