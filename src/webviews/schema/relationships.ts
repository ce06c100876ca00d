import type { Relationship, Table } from '../../protocol/schema';
import { element } from '../dom';
import { addRelationship, put } from './changes';
import type { Context } from './context';
import { control } from './fields';
import { action } from './patch';

export function relationshipsPane({ schema, forms, table, change, remove }: Context): HTMLElement[] {
  const tableOf = (name: string): Table | undefined => schema.tables.find((each) => each.name === name);
  const fields = forms.relationship;
  const row = (relationship: Relationship, index: number): HTMLElement => {
    const cells = fields.map((field) => {
      const { key } = field;
      const isTable = key === 'from' || key === 'to';
      const owner = { columns: relationship.from, keys: relationship.to }[key];
      const options = (isTable ? schema.tables : tableOf(owner ?? '')?.columns)?.map(({ name }) => name);
      const placeholder = key === 'keys' ? tableOf(relationship.to)?.key?.join(', ') : undefined;
      const set = (value: unknown): void => change(({ relationships }) => put(relationships?.[index], key, value));
      const label = `${key} of relationship ${index + 1}`;
      return element(
        'td',
        {},
        control(isTable ? { ...field, kind: 'choice' } : field, label, relationship[key], set, {
          options,
          placeholder,
        }),
      );
    });
    const cross = action('×', () => remove(({ relationships }) => relationships?.splice(index, 1)), {
      'aria-label': `Remove relationship ${index + 1}`,
      title: 'Remove',
    });
    return element('tr', {}, ...cells, element('td', { class: 'hp-buttons' }, cross));
  };
  const heads = fields.map(({ key, help }) => element('th', { title: help }, key));
  const add = (): void => change((schema) => addRelationship(schema, schema.tables[table] as Table));
  return [
    element(
      'p',
      { class: 'hp-quiet' },
      'Each row of “from” refers, by its columns, to one row of “to”. The check counts those that do not.',
    ),
    element(
      'table',
      { class: 'hp-entries' },
      element('thead', {}, element('tr', {}, ...heads, element('td', { class: 'hp-buttons' }))),
      element('tbody', {}, ...(schema.relationships ?? []).map(row)),
    ),
    element('div', { class: 'hp-actions' }, action('Add relationship', add)),
  ];
}
