import { isPair, visit } from 'yaml';
import { Chart } from '../../../charts/chart';
import { isObject, objectsIn } from '../../../charts/json';
import type { Span } from '../../../engine/errors';
import { splitStatements } from '../../../engine/statements';
import { parseYaml, yamlDocument } from '../../file/yaml';
import { sqlOfData } from '../../flow/partEffects';
import type { Known } from '../known';
import type { Draft } from '../sketch';
import { checkStatement } from '../sql/check';
import type { Problem } from '../types';

/** A run tells Vega-Lite which fields are numbers and times. Without that, only its unknown words count. */
const MAY_NEED_TYPES = /not valid Vega-Lite: (?!Invalid (aggregation|time unit)|.*is not a valid)/;

/** Compiles a chart as a run would, over empty tables. */
export async function checkChart(draft: Draft, text: string, known: Known, isGuarded: boolean): Promise<Problem[]> {
  const { value } = parseYaml(text);
  if (value === null) return [];
  const problems: Problem[] = [];
  let hasTypes = true;
  for (const owner of [...objectsIn(value)]) {
    const { data } = owner;
    const [statement, ...others] = splitStatements(sqlOfData(data) ?? '');
    if (!statement || others.length > 0 || !isObject(data)) continue;
    // Only a query may be tried: any other statement is for the chart to refuse.
    if (/^(CREATE|INSERT|UPDATE|DELETE)\b/i.test(statement.text)) continue;
    const { problem, columns } = await checkStatement(draft, statement, known, isGuarded);
    if (problem)
      problems.push({ ...problem, ...placeInData(text, String(data.table ?? data.query), problem, !data.table) });
    // Without rows, any field passes.
    if (columns && !isGuarded) continue;
    owner.data = { values: [] };
    hasTypes = false;
  }
  try {
    await Chart.compile(draft.db, value, { resolveSql: (sql) => sql, unitOf: () => undefined, elapsed: () => false });
  } catch (error) {
    draft.db.task.signal.throwIfAborted();
    const { message } = error as Error;
    if (hasTypes || !MAY_NEED_TYPES.test(message)) problems.push({ ...placeOf(message, text), message });
  }
  return problems;
}

/** The keys and values of some YAML. */
function scalarsIn(text: string): (Span & { value: string; key: string })[] {
  const scalars: ReturnType<typeof scalarsIn> = [];
  visit(yamlDocument(text), {
    Scalar(role, { value, range }, ancestors) {
      const pair = ancestors.at(-1);
      const key = role === 'value' && isPair(pair) ? String(pair.key) : '';
      if (range) scalars.push({ start: range[0], end: range[1], value: String(value), key });
    },
  });
  return scalars;
}

/** YAML folds and indents a query, so a place in it is found again by its text. */
function placeInData(text: string, sql: string, { start, end }: Span, isQuery: boolean): Span {
  const scalar = scalarsIn(text).find(({ key, value }) => /^(table|query)$/.test(key) && value === sql);
  if (!scalar || !isQuery) return { start: scalar?.start ?? 0, end: scalar?.end ?? text.length };
  const word = sql.slice(start, end);
  const earlier = sql.slice(0, start).split(word).length;
  const parts = text.slice(scalar.start, scalar.end).split(word);
  if (parts.length <= earlier) return { start: scalar.start, end: scalar.end };
  const at = scalar.start + parts.slice(0, earlier).join(word).length;
  return { start: at, end: at + word.length };
}

/** A chart's errors have no place, but they name what is wrong. Failing that, the first key is marked. */
function placeOf(message: string, text: string): Span {
  const scalars = scalarsIn(text);
  const names = [...message.matchAll(/"(.+?)"|(?:The encoding|Vega-Lite:) ([\w-]+?)(?:-encoding)? /g)].map(
    (match) => match[1] ?? match[2],
  );
  if (/\bURL\b/.test(message)) names.push('url', 'href', 'image');
  const found =
    names.flatMap((name) => scalars.filter(({ value }) => value === name)).at(0) ??
    names.flatMap((name) => scalars.filter(({ value }) => value.includes(`datum.${name}`))).at(0) ??
    scalars[0];
  return { start: found?.start ?? 0, end: found?.end ?? text.length };
}
