import type { Ask } from '../../protocol/channel';
import type { ParquetApi, TraceFacts } from '../../protocol/parquet';
import type { Activity } from '../controls/activity';
import { counted } from '../../protocol/counted';
import { button, element, fill } from '../dom';

/** Says which trace a file is. Its extent and the offer of a join follow as they are found. */
export function traceLine(format: string, ask: Ask<ParquetApi>, activity: Activity, signal: AbortSignal): HTMLElement {
  const facts = element('span', { class: 'hp-quiet' }, 'Reading its time range…');
  const line = element('div', { class: 'hp-trace hp-actions' }, element('b', {}, format), facts);
  ask('parquetTrace', {}, signal).then(
    (found) => fill(facts, describe(found)),
    (error: Error) => fill(facts, error.message),
  );
  const join = (): unknown => activity.run('join', undefined, (stop) => ask('parquetJoin', {}, stop));
  ask('parquetPartner', {}, signal).then(
    ({ name }) => name && line.append(button(`Join with ${name}`, join)),
    // A folder that cannot be listed has nothing to offer.
    () => undefined,
  );
  return line;
}

function describe({ holds, from, to, nodes }: TraceFacts): string {
  const where = nodes === null ? [] : [counted(nodes, 'node')];
  const what = holds === 'nodes' ? where : [holds, ...where].join(' on ');
  return [what, from && `from ${from}`, to && `to ${to}`].filter(Boolean).join(' ');
}
