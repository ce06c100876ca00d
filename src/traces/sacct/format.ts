import { identifier, literal } from '../../engine/sql';
import { tableByTable, type Table, type TraceFormat } from '../format';
import { findColumn } from '../input/cells';
import { isJobTable, mapJobTable } from '../plain/jobs';

/** Other schedulers have points in the ids of jobs, as in `12.pbs01`. */
const STEP = String.raw`\.(batch|extern|interactive|TBD|\d+)(\+\d+)?$`;

/** The output of `sacct -P` or `sacct -p`. */
export const sacct: TraceFormat = {
  name: 'sacct',
  unquotedWith: '|',
  // The same columns saved by a spreadsheet still have steps among their rows.
  recognises: (header) => isJobTable(header) && header.some((name) => /^JobID(Raw)?$/i.test(name)),

  load: tableByTable(
    async (db, table) => {
      const column = (names: string): string | undefined => findColumn(table.types.keys(), names);
      const id = column('JobID JobIDRaw') ?? '';
      // pandas makes ids into floats, whose point marks no step.
      const isStep =
        table.types.get(id) === 'VARCHAR' ? `regexp_matches(${identifier(id)}, ${literal(STEP)})` : 'false';
      const jobs: Table = { ...table, relation: `(FROM ${table.relation} WHERE ${isStep} IS NOT TRUE)` };
      const { steps } = await db.row<{ steps: number }>(
        `SELECT count(*) FILTER (${isStep}) AS steps FROM ${table.relation}`,
      );

      const source = await mapJobTable(db, jobs);
      const tres = column('AllocTRES');
      if (tres) source.fields.gpus = gpus(identifier(tres));
      const [raw, clock] = ['ElapsedRaw', 'Elapsed'].map(column);
      return {
        ...source,
        table,
        uniqueIds: true,
        elapsed: raw ? `try_cast(${identifier(raw)} AS BIGINT)` : clock && seconds(identifier(clock)),
        notes:
          steps > 0 ? [`${steps.toLocaleString('en')} rows are job steps, not jobs; they are in the table sacct.`] : [],
      };
    },
    () => 'sacct',
  ),
};

/** Typed entries, such as `gres/gpu:a100=2`, repeat the untyped total where there is one. */
function gpus(tres: string): string {
  return String.raw`CASE WHEN ${tres} IS NOT NULL THEN coalesce(
    try_cast(regexp_extract(${tres}, '(?:^|,)gres/gpu=(\d+)', 1) AS BIGINT),
    list_sum(regexp_extract_all(${tres}, '(?:^|,)gres/gpu:[^=,]+=(\d+)', 1)::BIGINT[]), 0) END`;
}

/** `[D-]HH:MM:SS`. */
export function seconds(duration: string): string {
  return String.raw`try_cast('0' || regexp_extract(${duration}, '^(\d+)-', 1) AS BIGINT) * 86400
    + epoch(try_cast(regexp_extract(${duration}, '\d+:\d\d:\d\d$') AS INTERVAL))`;
}
