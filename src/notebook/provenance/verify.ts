import { z } from 'zod';
import { counted } from '../../protocol/counted';
import type { Digest } from './digest';
import { RECORD_TAG, type RunRecord } from './record';
import { agree } from './summary';

const texts = z.array(z.string());
const summary = z.object({ hash: z.string(), sums: z.array(z.number()), count: z.number() });
const SHAPE = z.object({
  time: z.string(),
  versions: z.record(z.string(), z.string()),
  given: z.object({ param: texts, set: texts, 'every-row': z.boolean().optional() }),
  parameters: z.record(z.string(), z.unknown()),
  inputs: z.array(z.object({ path: z.string(), fingerprint: z.string() })),
  cells: z.array(
    z.object({
      source: z.string(),
      outputs: z.array(summary.extend({ kind: z.string(), isHead: z.boolean().optional(), whole: summary.optional() })),
    }),
  ),
});

/** Reads a record from its own file or from an HTML report. Gives nothing for any other text. */
export function parseRecord(text: string): RunRecord | undefined {
  try {
    return SHAPE.parse(JSON.parse(text.split(RECORD_TAG)[1]?.split('</script>')[0] ?? text));
  } catch {
    return undefined;
  }
}

/** How the outputs of a cell differ from those in a record. */
export function difference(then: Digest[] | undefined, now: Digest[]): string | undefined {
  if (!then) return 'is not in the record';
  if (then.length !== now.length)
    return `differs from the record: it shows ${counted(now.length, 'output')}, not ${then.length}`;
  for (const [at, digest] of then.entries()) {
    const [was, is] = digest.whole ? [digest.whole, now[at]?.whole] : [digest, now[at]];
    if (is && agree(was, is)) continue;
    const where = was.hash === is?.hash ? 'the numbers of ' : '';
    return `differs from the record in ${where}output ${at + 1} (${now[at]?.kind})`;
  }
  return undefined;
}

/** What else has changed between two runs, which may be why they differ. */
export function causes(then: RunRecord, now: RunRecord): string[] {
  const changed = (a: Record<string, unknown>, b: Record<string, unknown>): string[] =>
    Object.keys(b).filter((name) => JSON.stringify(a[name]) !== JSON.stringify(b[name]));
  const files = ({ inputs }: RunRecord): Record<string, string> =>
    Object.fromEntries(inputs.map(({ path, fingerprint }) => [path, fingerprint]));
  const edited = now.cells.some(({ source }, index) => source !== then.cells[index]?.source);
  return [
    ...(edited ? ['the notebook'] : []),
    ...changed(then.parameters, now.parameters).map((name) => `the parameter ${name}`),
    ...changed(then.versions, now.versions).map((name) => `the version of ${name}`),
    ...changed(files(then), files(now)).slice(0, 5),
  ];
}
