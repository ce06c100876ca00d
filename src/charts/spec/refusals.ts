import { isObject, objectsIn, type Json } from '../json';

const BINDING_KEYS = ['input', 'name', 'options', 'labels', 'min', 'max', 'step', 'debounce', 'placeholder', 'legend'];
const CONTROLS = ['checkbox', 'radio', 'select', 'range', 'text', 'search', 'number', 'date', 'color'];

/** Refuses whatever would let a spec reach beyond its notebook's data or its own picture. */
export function refuseOutsideAccess(spec: Json): void {
  for (const part of objectsIn(spec)) {
    const { cursor, bind, mark } = part;
    const isImage = (isObject(mark) ? mark.type : mark) === 'image';
    // CSS takes a URL for a cursor.
    const isOwnCursor = cursor !== undefined && !(typeof cursor === 'string' && /^[a-z-]+$/.test(cursor));
    if ('url' in part || 'href' in part || isImage || isOwnCursor) {
      throw new Error(
        "A chart cannot load or link to a URL or file. Read a file in a query: data: {query: FROM 'a.csv'}.",
      );
    }
    // Vega sets any other key as an attribute of the control.
    for (const control of [...objectsIn(bind)].filter((item) => 'input' in item || 'element' in item)) {
      if (!CONTROLS.includes(control.input as string) || Object.keys(control).some((k) => !BINDING_KEYS.includes(k))) {
        throw new Error(`A control's input is one of ${CONTROLS.join(', ')}; its keys are ${BINDING_KEYS.join(', ')}.`);
      }
    }
  }
}

const VIEW_KEYS = `$schema align autosize background bounds center columns concat config data datasets description
  encoding facet hconcat height layer mark name padding params projection repeat resolve spacing spec title transform
  usermeta vconcat view width`.split(/\s+/);
const CHANNEL_KEYS =
  `aggregate align axis bandPosition bin bounds center columns condition datum field format formatType
  header impute legend scale sort spacing stack timeUnit title type value`.split(/\s+/);
const MARKS =
  'arc area bar boxplot circle errorband errorbar geoshape line point rect rule square text tick trail'.split(' ');
const PARTS = ['mark', 'layer', 'concat', 'hconcat', 'vconcat', 'spec'];

/** Refuses the mistakes in one view that Vega-Lite would pass over, or report in its own terms. */
export function refuseMistakes(view: unknown): asserts view is Json {
  if (!isObject(view)) throw new Error('A chart is a Vega-Lite spec: a mapping with data, mark and encoding.');
  refuseUnknown(Object.keys(view), VIEW_KEYS, 'key of a chart');
  if (!PARTS.some((key) => key in view)) throw new Error('The chart has no mark. Add one, such as mark: line.');
  if ('mark' in view) refuseUnknown([String(isObject(view.mark) ? view.mark.type : view.mark)], MARKS, 'mark');
  for (const [channel, definitions] of Object.entries(view.encoding ?? {})) {
    for (const definition of [definitions as unknown].flat().filter((item) => item !== null)) {
      if (!isObject(definition)) throw new Error(`The encoding ${channel} must be a mapping, such as {field: NAME}.`);
      refuseUnknown(Object.keys(definition), CHANNEL_KEYS, `key of the encoding ${channel}`);
    }
  }
}

function refuseUnknown(names: string[], known: string[], what: string): void {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`"${unknown}" is not a ${what}. Use one of: ${known.join(', ')}.`);
}
