import type { Runner } from '../../engine/runner';
import type { Input } from '../format';
import { byteLinesOf, decoded } from '../input/lines';
import { scratchCopy } from '../input/tidy';
import { SEPARATOR, splitLines, type Records } from './delimited';
import { exportCommand, isFreeText, STATES } from './fields';
import { RULER, ruledColumns, type Column } from './ruler';

/** The start of a name still says something. The start of a number or a list would mislead. */
const isName = (field: string): boolean =>
  isFreeText(field) || /^(User|Group|Account|Partition|QOS|Cluster)$/i.test(field);

/** sacct's default layout. DuckDB counts characters, not bytes, so the rows are cut up here. */
export async function readFixedWidth(db: Runner, { path, header }: Input): Promise<Records> {
  const rows = new FixedRows(path, header);
  async function* content(): AsyncGenerator<string> {
    for await (const lines of byteLinesOf(db, path)) yield lines.map((line) => rows.add(line)).join('');
  }
  const query = splitLines(await scratchCopy(db, path, 'delimited', content()), header, SEPARATOR);
  const counts = [...rows.cut].map(([field, count]) => `${count.toLocaleString('en')} of ${field}`);
  const note =
    `sacct cut values short: ${counts.join(', ')}. Names keep their "+"; the others are NULL, and a job with no NodeList ` +
    `joins no samples. Export them whole with: ${exportCommand(header)}`;
  return { query, notes: counts.length > 0 ? [note] : [] };
}

/** Turns ruled lines into delimited ones. */
export class FixedRows {
  /** How many values of each field were cut short. */
  readonly cut = new Map<string, number>();
  private columns: Column[] | undefined;
  private heading = '';
  private number = 0;
  /** The ids of the latest job, whose steps follow it. */
  private readonly job = new Map<string, string>();

  constructor(
    private readonly path: string,
    private readonly header: string[],
  ) {}

  add(line: string): string {
    this.number++;
    if (!this.columns) {
      if (RULER.test(line)) this.columns = ruledColumns(this.heading, line);
      else this.heading = line;
      return '';
    }
    if (!line.trim() || line === this.heading || RULER.test(line)) return '';
    const last = this.columns.at(-1)?.to;
    if (line.includes(SEPARATOR) || line.slice(last).trim() || this.columns.some(({ to }) => (line[to] ?? ' ') !== ' '))
      throw this.refusal('does not line up with the dashes under the header');

    const cells = this.columns.map(({ field, from, to }) => {
      const text = line.slice(from, to).replace(/^ +| +$/g, '');
      return { field: field.toLowerCase(), text, isCut: text.length === to - from && text.endsWith('+') };
    });
    const isStep = this.placeIds(cells);
    const values = cells.map(({ field, text, isCut }, index) => {
      if (!isCut) return decoded(text);
      const states =
        field === 'state'
          ? STATES.filter((state) => `${state} by `.startsWith(text.slice(0, -1).replace(/\d+$/, '')))
          : [];
      if (states.length === 1) return states[0];
      const name = this.header[index] ?? '';
      if (!isStep || /^(MaxRSS|TRESUsageInTot)$/i.test(name)) this.cut.set(name, (this.cut.get(name) ?? 0) + 1);
      // The cut may have gone through a character.
      const kept = text.replace(/([\xC2-\xF4]|[\xE0-\xF4][\x80-\xBF]|[\xF0-\xF4][\x80-\xBF]{2})\+$/, '+');
      return isName(field) || field === 'jobid' ? decoded(kept) : '';
    });
    return `${values.join(SEPARATOR)}\n`;
  }

  /** Mends ids that were cut short, and says whether the row is a step. `16325776_10+` can be a job or a step. */
  private placeIds(cells: { field: string; text: string; isCut: boolean }[]): boolean {
    const ids = cells.filter(({ field }) => field.startsWith('jobid'));
    const whole = ids.find(({ isCut }) => !isCut);
    const owners = cells.filter(({ field }) => field === 'user' || field === 'partition');
    const name = cells.find(({ field }) => field === 'jobname')?.text ?? '';
    const looksLikeStep = owners.length > 0 ? owners.every(({ text }) => !text) : /^(batch|extern)$/.test(name);
    const isStep = ids.some(({ text }) => /^[^[]*\./.test(text)) || (!whole && looksLikeStep);

    for (const id of ids) {
      const job = this.job.get(id.field);
      if (id.isCut && isStep) {
        const [base, suffix] = id.text.split('.');
        if (suffix === undefined && !job?.startsWith(id.text.slice(0, -1)) && !whole)
          throw this.refusal(`has the id ${id.text}, which sacct cut short`);
        const step = /^(batch|extern|interactive)$/.test(name) ? name : this.number;
        Object.assign(id, { text: `${suffix === undefined ? job : base}.${step}`, isCut: false });
      } else if (id.isCut && !id.text.includes('[')) {
        if (!whole) throw this.refusal(`has the id ${id.text}, which sacct cut short`);
        this.cut.set('JobID', (this.cut.get('JobID') ?? 0) + 1);
        Object.assign(id, { text: whole.text, isCut: false });
      }
      if (!isStep) this.job.set(id.field, id.text);
    }
    return isStep;
  }

  private refusal(cause: string): Error {
    return new Error(
      `In ${this.path}, line ${this.number} ${cause}. Export it whole with: ${exportCommand(this.header)}`,
    );
  }
}
