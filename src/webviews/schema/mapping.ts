import { SIDES, type Schema, type Side, type SideName, type Table } from '../../protocol/schema';
import { element } from '../dom';
import { freeName, put, renameRelation } from './changes';
import type { Context } from './context';
import { control, form } from './fields';
import { action } from './patch';

/** The trace's own settings, each side of the common model, and the views that they can draw on. */
export function mappingPane(context: Context): HTMLElement[] {
  const { schema, forms, change } = context;
  const addView = (schema: Schema): void => {
    const name = freeName('new_view', [...schema.tables, ...(schema.views ?? [])]);
    (schema.views ??= []).push({ name, sql: `FROM "${schema.tables[context.table]?.name.replaceAll('"', '""')}"` });
  };
  return [
    form(forms.schema, 'the trace', schema, (key, value) => change((schema) => put(schema, key, value))),
    ...SIDES.map((side) => sideSection(context, side)),
    ...(schema.views ?? []).map((view, index) => {
      const set = (key: string, value: unknown): void =>
        change((schema) => {
          const own = schema.views?.[index];
          if (own && key === 'name') renameRelation(schema, own, value);
          else put(own, key, value);
        });
      return section(
        `View ${view.name}`,
        [
          action('Preview', () => context.preview({ kind: 'view', name: view.name })),
          action('Remove', () => context.remove(({ views }) => views?.splice(index, 1))),
        ],
        form(forms.view, `view ${index + 1}`, view, set, (key) => ({ isQuery: key === 'sql' })),
      );
    }),
    element(
      'div',
      { class: 'hp-actions' },
      action('Add view', () => change(addView)),
    ),
  ];
}

function sideSection({ schema, forms, change, preview }: Context, name: SideName): HTMLElement {
  const side = schema.model?.[name];
  const relations = [...schema.tables, ...(schema.views ?? [])].map((each) => each.name);
  if (!side) {
    // A field that must be there starts as the column of its name, or as NULL.
    const start = (from: unknown): void =>
      change((schema) => {
        const { columns = [] } = schema.tables.find((table) => table.name === from) ?? ({} as Partial<Table>);
        const fields = forms[name].flatMap(({ key, required }) => {
          const column = columns.find((each) => each.name.toLowerCase() === key)?.name;
          return key !== 'from' && (column || required) ? [[key, column ?? 'NULL']] : [];
        });
        (schema.model ??= {})[name] = { from, ...Object.fromEntries(fields) } as Side;
      });
    const chooser = control({ key: 'from', kind: 'choice', required: false }, `Map ${name} from`, undefined, start, {
      options: relations,
    });
    return section(name, [element('span', { class: 'hp-quiet' }, 'Not mapped. Take from'), chooser]);
  }
  const columns = schema.tables.find((table) => table.name === side.from)?.columns.map((column) => column.name);
  return section(
    name,
    [
      action('Preview', () => preview({ kind: 'model', name }), { 'aria-label': `Preview ${name}` }),
      action('Remove', () => change(({ model }) => put(model, name, undefined)), {
        'aria-label': `Remove the mapping of ${name}`,
      }),
    ],
    form(
      forms[name],
      name,
      side,
      (key, value) => change(({ model }) => put(model?.[name], key, value)),
      (key) =>
        key === 'from' ? { options: relations, isQuery: !relations.includes(side.from) } : { options: columns },
    ),
  );
}

function section(title: string, tools: HTMLElement[], body?: HTMLElement): HTMLElement {
  return element('section', {}, element('div', { class: 'hp-actions' }, element('h2', {}, title), ...tools), body);
}
