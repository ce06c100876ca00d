import { fieldOf } from '../../../charts/fieldName';
import { aboutColumn, aboutTable, distinct, suggestColumn, suggestTables } from '../about';
import type { Known } from '../known';
import { completeSql, CURSOR } from '../sql/complete';
import { sqlSubject } from '../sql/subject';
import type { Subject, Suggestion, Suggestions } from '../types';
import { fitted, spotAt, typingAt, type Spot } from '../yamlCursor';
import { fieldsAt } from './data';
import { keysAt, valuesAt } from './grammar';

/** The keys whose values are fields. */
const TAKES_FIELD = /^(field|groupby|fold|flatten|pivot|density|quantile|regression|loess|on|impute|lookup|repeat)$/;

const DATA_KEYS: Suggestion[] = Object.entries({
  table: 'A table or view of this notebook.',
  query: "One SELECT statement, with the notebook's parameters.",
  values: 'Rows written in the spec.',
}).map(([label, help]) => ({ label, kind: 'option', continues: label === 'table', about: { paragraphs: [help] } }));

export function completeChart(text: string, offset: number, known: Known, isJson: boolean): Suggestions | undefined {
  const spot = typingAt(text, offset);
  if (!spot) return undefined;
  if (isData(spot, 'query')) {
    const found = completeSql(sqlOnly(text, spot), offset, known);
    const escaped = (item: Suggestion): Suggestion =>
      text[spot.start - 1] === '"' ? { ...item, insert: item.insert?.replaceAll('"', '\\"') } : item;
    return found && { ...found, items: found.items.map(escaped) };
  }
  const [, typed] = /\bdatum\.(\w*)$/.exec(text.slice(spot.start, offset)) ?? [];
  if (typed !== undefined) {
    const fields = fieldsAt(spot, known).filter(({ name }) => /^\w+$/.test(name));
    return { start: offset - typed.length, end: offset, items: distinct(fields.map((field) => suggestColumn(field))) };
  }
  return { start: spot.start, end: spot.end, items: fitted(distinct(candidates(spot, known)), spot, isJson) };
}

export function chartSubject(text: string, offset: number, known: Known): Subject | undefined {
  const spot = spotAt(text, offset);
  if (!spot) return undefined;
  const { start, end } = spot;
  if (isData(spot, 'query')) return sqlSubject(sqlOnly(text, spot), offset, known);
  const table = isData(spot, 'table') && known.find(spot.text);
  if (table) return { start, end, about: aboutTable(table), origin: table.origin };
  const field = takesField(spot) && fieldsAt(spot, known).find(({ name }) => name === spot.text);
  const about = field ? aboutColumn(field) : spot.isKey && keysOf(spot).find(({ label }) => label === spot.text)?.about;
  return about ? { start, end, about } : undefined;
}

function candidates(spot: Spot, known: Known): Suggestion[] {
  if (spot.isKey) return keysOf(spot);
  if (isData(spot, 'table')) return suggestTables(known.tables.values());
  if (!takesField(spot)) return [...valuesAt(spot.path), ...(spot.isItem ? keysOf(spot) : [])];
  return fieldsAt(spot, known)
    .filter(({ name }) => !name.includes(CURSOR))
    .map((field) => ({ ...suggestColumn(field), insert: fieldOf(field.name) }));
}

function keysOf({ path }: Spot): Suggestion[] {
  return path.at(-1) === 'data' ? DATA_KEYS : keysAt(path);
}

function isData({ path, isKey }: Spot, key: string): boolean {
  return !isKey && path.at(-2) === 'data' && path.at(-1) === key;
}

function takesField({ path, isKey }: Spot): boolean {
  return !isKey && TAKES_FIELD.test(path.findLast((key) => typeof key === 'string') ?? '');
}

/** A cell's text with all but a query blanked, so that offsets stay the same. */
function sqlOnly(text: string, { start, end }: Spot): string {
  const blank = (part: string): string => ' '.repeat(part.length);
  return ' '.repeat(start) + text.slice(start, end).replace(/^[|>][+\d-]*|\\n|\\(?=")/g, blank);
}
