import schema from 'vega-lite/vega-lite-schema.json';
import type { Suggestion } from '../types';

/** The parts of JSON Schema that say what can be written where. */
interface Rule {
  $ref?: string;
  anyOf?: Rule[];
  properties?: Record<string, Rule>;
  items?: Rule | Rule[];
  enum?: (string | number | boolean | null)[];
  const?: string | number | boolean;
  type?: string | string[];
  description?: string;
}

const { definitions, ...root } = schema as Rule & { definitions: Record<string, Rule> };

/** What a chart cell refuses, since it reaches outside the notebook. */
const REFUSED = ['url', 'href', 'image', '$schema'];
/** Most charts need these, so they lead. */
const USUAL = 'data mark encoding transform title x y color field type aggregate timeUnit bin tooltip'.split(' ');

/** Every alternative of a rule. */
function alternatives(rule: Rule, seen = new Set<Rule>()): Rule[] {
  if (seen.has(rule)) return [];
  seen.add(rule);
  const target = rule.$ref && definitions[decodeURIComponent(rule.$ref.replace('#/definitions/', ''))];
  return [rule, ...[...(target ? [target] : []), ...(rule.anyOf ?? [])].flatMap((each) => alternatives(each, seen))];
}

function rulesAt(path: (string | number)[]): Rule[] {
  return path.reduce((rules, key) => {
    const inner = rules.flatMap((rule) => (typeof key === 'number' ? rule.items : rule.properties?.[key]) ?? []);
    return alternatives({ anyOf: inner });
  }, alternatives(root));
}

/** The keys that Vega-Lite allows in the map at a path. */
export function keysAt(path: (string | number)[]): Suggestion[] {
  const rank = (label: string): number => USUAL.indexOf(label) + 1 || USUAL.length + 1;
  return rulesAt(path)
    .flatMap(({ properties = {} }) => Object.entries(properties))
    .filter(([label]) => !REFUSED.includes(label))
    .sort(([a], [b]) => rank(a) - rank(b))
    .map(([label, rule]) => ({
      label,
      kind: 'option',
      about: { paragraphs: [summary(rule.description)] },
      continues: label === 'field' || alternatives(rule).some((each) => each.enum ?? each.const),
    }));
}

export function valuesAt(path: (string | number)[]): Suggestion[] {
  return rulesAt(path)
    .flatMap((rule) => rule.enum ?? rule.const ?? ([rule.type].flat().includes('boolean') ? [true, false] : []))
    .filter((value) => !REFUSED.includes(value as string))
    .map((value) => ({ label: String(value), kind: typeof value === 'string' ? 'value' : 'keyword' }));
}

/** The first paragraph of Markdown, as plain text. */
function summary(description = ''): string {
  return (description.split('\n\n')[0] ?? '').replace(/\[([^\]]*)\]\([^)]*\)/g, '$1').replace(/`|\*\*|__/g, '');
}
