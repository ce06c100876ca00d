import type { Entry, Field } from '../../protocol/schema';
import { element } from '../dom';

export interface FieldOptions {
  /** Offered while typing, or for a choice its only options. */
  options?: string[] | undefined;
  /** Whether it holds SQL of several lines. */
  isQuery?: boolean;
  placeholder?: string | undefined;
}

/** A string as JSON writes it. */
const QUOTED = String.raw`"(\\["\\/bfnrt]|\\u[\da-fA-F]{4}|[^"\\\0-\x1f])*"`;

const isNumber = (text: string): boolean => text !== '' && String(Number(text)) === text;

/** A list as `a, b`, with quotation marks where an item would otherwise be misread. */
function listText(items: unknown[], kind: Field['kind']): string {
  const isPlain = (item: string): boolean =>
    /^(?!\s)[^,"\p{Cc}]+(?<!\s)$/u.test(item) && !(kind === 'values' && isNumber(item));
  return items.map((item) => (typeof item === 'string' && isPlain(item) ? item : JSON.stringify(item))).join(', ');
}

function readValue(text: string, kind: Field['kind']): unknown {
  if (text === '') return undefined;
  if (kind === 'boolean') return text === 'true';
  // Text that is no number goes on as it is, for the host to refuse.
  if (kind === 'number') return Number.isFinite(Number(text)) ? Number(text) : text;
  if (kind !== 'names' && kind !== 'values') return text;
  return (text.match(new RegExp(`${QUOTED}|[^,\\s][^,]*`, 'g')) ?? []).map((token): unknown => {
    const item = token.trim();
    if (new RegExp(`^${QUOTED}$`).test(item)) return JSON.parse(item) as string;
    return kind === 'values' && isNumber(item) ? Number(item) : item;
  });
}

/** The control for one value. Emptying it removes the key. */
export function control(
  field: Field,
  label: string,
  value: unknown,
  set: (value: unknown) => void,
  { options = field.options, isQuery, placeholder }: FieldOptions = {},
): HTMLElement {
  const { kind } = field;
  const text = Array.isArray(value) ? listText(value, kind) : String((value as string | undefined) ?? '');
  const isEmptyList = Array.isArray(value) && value.length === 0;
  const attributes = {
    'aria-label': label,
    title: field.help,
    spellcheck: false,
    placeholder: isEmptyList ? 'none' : placeholder,
  };
  let made: HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement;
  if (kind === 'choice' || kind === 'boolean') {
    const all = new Set([
      ...(field.required ? [] : ['']),
      ...(kind === 'boolean' ? ['true', 'false'] : (options ?? [])),
      text,
    ]);
    const items = [...all].map((each) =>
      element('option', { value: each, selected: each === text ? '' : undefined }, each),
    );
    made = element('select', attributes, ...items);
  } else if (isQuery || text.includes('\n')) {
    made = element(
      'textarea',
      { ...attributes, rows: Math.min(16, text.split('\n').length + Number(text.length > 80)) },
      text,
    );
  } else {
    made = element('input', { ...attributes, type: 'text', value: text });
  }
  made.onchange = ({ target }) => set(readValue((target as HTMLInputElement).value.trim(), kind));
  if (!options || !(made instanceof HTMLInputElement)) return made;
  const id = `options ${label}`;
  made.setAttribute('list', id);
  return element(
    'span',
    {},
    made,
    element('datalist', { id }, ...options.map((value) => element('option', { value }))),
  );
}

/** Fields with their names beside them. */
export function form(
  fields: Field[],
  owner: string,
  entry: Entry,
  set: (key: string, value: unknown) => void,
  optionsOf: (key: string) => FieldOptions = () => ({}),
): HTMLElement {
  const isLate = ({ key }: Field): number => Number(key === 'meaning' || key === 'others');
  const rows = fields
    .toSorted((a, b) => isLate(a) - isLate(b))
    .map((field) => {
      const { key, help } = field;
      const options = optionsOf(key);
      const isWide = options.isQuery || key === 'meaning';
      const input = control(field, `${key} of ${owner}`, entry[key], (value) => set(key, value), options);
      return element('label', { title: help, class: isWide ? 'hp-wide' : undefined }, element('span', {}, key), input);
    });
  return element('div', { class: 'hp-form' }, ...rows);
}
