import type { Runner } from '../../engine/runner';
import type { Input, TraceFormat } from '../format';
import { Unpacker } from './archive';
import { openMember } from './chunks';
import { TEXT } from './names';
import type { Recognised } from './open';

/** Recognises an archive by the first of its files that a trace schema describes. */
export function recogniseArchive(
  db: Runner,
  path: string,
  formats: readonly TraceFormat[],
  formatOf: (input: Input) => Recognised | undefined,
): Promise<Recognised | undefined> {
  db.announce(`Looking into ${path}`);
  return Unpacker.use(path, db.task.signal, async (archive) => {
    for await (const member of archive.members()) {
      const opened = TEXT.test(member.path) ? await openMember(db, member, formats) : undefined;
      const found = opened && formatOf(opened.input);
      if (found) return { ...found, input: { path, files: [path], header: found.input.header, archive: true } };
    }
    return undefined;
  });
}
