import type { Column, Field, Schema, Table } from '../../protocol/schema';
import { element } from '../dom';
import { freeName, put, removeColumn, removeTable, renameColumn, renameRelation } from './changes';
import type { Context } from './context';
import { control, form } from './fields';
import { action } from './patch';

/** The other fields show on request. */
const IN_ROW = ['name', 'type', 'unit', 'role', 'invalid', 'min', 'max', 'meaning'];

/** The chosen table, with a row for each of its columns. */
export function columnsPane(context: Context): HTMLElement[] {
  const { schema, forms, change, remove, select } = context;
  const tableIn = (schema: Schema): Table => schema.tables[context.table] as Table;
  const table = tableIn(schema);
  const addTable = (): void => {
    const name = freeName('new_table', schema.tables);
    change(({ tables }) => tables.push({ name, columns: [{ name: 'id', type: 'BIGINT' }] }));
    select({ kind: 'table', name });
  };
  const chooser = schema.tables.map(({ name }) =>
    action(name, () => select({ kind: 'table', name }), { 'aria-pressed': name === table.name }),
  );
  const inRow = IN_ROW.flatMap((key) => forms.column.filter((field) => field.key === key));
  const heads = inRow.map(({ key, help }) => element('th', { class: `hp-${key}-column`, title: help }, key));
  const addColumn = ({ columns }: Table): unknown =>
    columns.push({ name: freeName('new_column', columns), type: 'VARCHAR' });
  return [
    element(
      'div',
      { class: 'hp-actions', role: 'group', 'aria-label': 'Tables' },
      ...chooser,
      action('Add table', addTable, { class: 'hp-apart' }),
      action('Remove table', () => remove((schema) => removeTable(schema, tableIn(schema)))),
    ),
    form(forms.table, 'the table', table, (key, value) =>
      change((schema) =>
        key === 'name' ? renameRelation(schema, tableIn(schema), value) : put(tableIn(schema), key, value),
      ),
    ),
    element(
      'table',
      { class: 'hp-entries' },
      element('thead', {}, element('tr', {}, ...heads, element('td', { class: 'hp-buttons' }))),
      element('tbody', {}, ...table.columns.flatMap((column, index) => columnRows(context, inRow, column, index))),
    ),
    element(
      'div',
      { class: 'hp-actions' },
      action('Add column', () => change((schema) => addColumn(tableIn(schema)))),
    ),
  ];
}

function columnRows(context: Context, inRow: Field[], column: Column, index: number): HTMLElement[] {
  const { forms, change, remove, expanded, redraw } = context;
  const placeIn = (schema: Schema): [Table, Column] => {
    const table = schema.tables[context.table] as Table;
    return [table, table.columns[index] as Column];
  };
  const set = (key: string, value: unknown): void =>
    change((schema) => {
      const [table, column] = placeIn(schema);
      if (key === 'name') return renameColumn(schema, table, column, value);
      put(column, key, key === 'type' ? (value as string | undefined)?.toUpperCase() : value);
    });
  const further = forms.column.filter((field) => !inRow.includes(field));
  const given = further.filter(({ key }) => key in column).map(({ key }) => key);
  const id = `${context.table}.${index}`;
  const toggle = (): void => {
    if (!expanded.delete(id)) expanded.add(id);
    redraw();
  };
  const cells = inRow.map((field) =>
    element(
      'td',
      {},
      control(field, `${field.key} of ${column.name}`, column[field.key], (value) => set(field.key, value)),
    ),
  );
  const buttons = element(
    'td',
    { class: 'hp-buttons' },
    further.length > 0 &&
      action(given.length > 0 ? `More (${given.length})` : 'More', toggle, {
        'aria-label': `More on ${column.name}`,
        'aria-expanded': expanded.has(id),
        title: given.join(', ') || undefined,
      }),
    action('×', () => remove((schema) => removeColumn(schema, ...placeIn(schema))), {
      'aria-label': `Remove ${column.name}`,
      title: 'Remove',
    }),
  );
  const row = element('tr', {}, ...cells, buttons);
  if (!expanded.has(id)) return [row];
  const details = form(further, column.name, column, set, (key) => ({ isQuery: key === 'sql' }));
  return [row, element('tr', { class: 'hp-further' }, element('td', { colspan: cells.length + 1 }, details))];
}
