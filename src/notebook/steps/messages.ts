import { basename } from 'node:path';
import type { Exported } from '../../analysis/export/export';
import { counted, firstOf } from '../../protocol/counted';
import type { NoteOutput } from '../../protocol/outputs';
import type { LoadOptions, Trace } from '../../traces/load';
import { DEMOS } from '../workspace/demo';

const MOST_NAMED = 20;

export function loadNotes(options: LoadOptions, trace: Trace): NoteOutput[] {
  const left = trace.left.map((path) => basename(path));
  const texts = [
    ...options.paths
      .flatMap(({ path }) => DEMOS.get(path) ?? [])
      .map(({ shape }) => `This trace is synthetic: it has the shape of ${shape}, and none of its data.`),
    ...trace.notes,
    left.length > 0 && `Not loaded: ${firstOf(left, MOST_NAMED)}.`,
  ];
  return texts.flatMap((text) => (text ? { kind: 'note', text } : []));
}

export function exportNote({ rows, parts, bytes, resumed, path }: Exported & { path: string }): NoteOutput {
  const size = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format(bytes / 1e6);
  const earlier = resumed > 0 ? ` ${resumed} of them had been finished by an interrupted export.` : '';
  return {
    kind: 'note',
    text: `Wrote ${counted(rows, 'row')} (${size} MB) to ${path}, in ${counted(parts, 'part')}.${earlier}`,
  };
}
