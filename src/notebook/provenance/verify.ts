import { z } from 'zod';
import { counted } from '../../protocol/counted';
import { RECORD_TAG, type RunRecord } from './record';
import { agree } from './summary';

const texts = z.array(z.string());
const summary = z.object({ hash: z.string(), sums: z.array(z.number()), count: z.number() });
const SHAPE = z.object({
  time: z.string(),
  versions: z.record(z.string(), z.string()),
  given: z.object({ param: texts, set: texts }),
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

/** How the cell at `index`, among those that are not prose, differs between two runs. */
export function difference(then: RunRecord, now: RunRecord, index: number): string | undefined {
  const [old, cell] = [then.cells[index], now.cells[index]];
  if (!old || !cell) return 'is not in the record';
  if (old.outputs.length !== cell.outputs.length)
    return `differs from the record: it shows ${counted(cell.outputs.length, 'output')}, not ${old.outputs.length}`;
  for (const [at, digest] of old.outputs.entries()) {
    const [was, is] = digest.whole ? [digest.whole, cell.outputs[at]?.whole] : [digest, cell.outputs[at]];
    if (is && agree(was, is)) continue;
    const where = was.hash === is?.hash ? 'the numbers of ' : '';
    return `differs from the record in ${where}output ${at + 1} (${cell.outputs[at]?.kind})`;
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
