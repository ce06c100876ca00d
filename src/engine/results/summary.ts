import { unsorted, type ColumnSummary, type TableApi, type TableColumn } from '../../protocol/table';
import { columnAt, refuseUnreadable, slot, type Relation, type Sample, type Table } from './table';
import { exactText, shownText } from './text';

const BINS = 16;
const LABEL_LENGTH = 100;

type Facts = Omit<ColumnSummary, 'bars' | 'sample'> & { low: number | null; high: number | null };

export function summarize(
  table: Table,
  { view, column, exact }: TableApi['tableSummary']['request'],
  signal: AbortSignal,
): Promise<ColumnSummary> {
  const read = async (rows: Sample): Promise<ColumnSummary> => {
    refuseUnreadable(table, [column]);
    return { ...(await describe(rows, columnAt(table.columns, column), slot(column))), sample: rows.description };
  };
  return exact ? table.whole(unsorted(view), [column], signal, read) : table.sample(view, column, signal, read);
}

async function describe(
  { db, sql }: Relation,
  { kind, type, elapsed }: TableColumn,
  name: string,
): Promise<ColumnSummary> {
  const seconds = type === 'TIMESTAMPTZ_NS' ? 'epoch(value::TIMESTAMPTZ)' : 'epoch(value)';
  const measure = kind === 'number' ? 'TRY_CAST(value AS DOUBLE)' : kind === 'time' ? seconds : 'NULL::DOUBLE';
  // Not every nested or special type can be ordered and grouped.
  const asText = kind === 'nested' || type.startsWith('GEOMETRY');
  const value = asText ? exactText(name, type) : name;
  const label = (of: string): string => shortened(shownText(of, { type: asText ? 'VARCHAR' : type, elapsed }));
  const values = `(SELECT value, CASE WHEN isfinite(${measure}) THEN ${measure} END AS x
    FROM (SELECT ${value} AS value FROM ${sql}))`;
  const inRange = type === 'FLOAT' || type === 'DOUBLE' ? 'FILTER (NOT isnan(value))' : '';
  const { low, high, ...facts } = await db.row<Facts>(
    `SELECT count(*) AS rows, count(*) - count(value) AS nulls, count(DISTINCT value) AS "distinct",
      ${label(`min(value) ${inRange}`)} AS min, ${label(`max(value) ${inRange}`)} AS max, min(x) AS low, max(x) AS high
    FROM ${values}`,
  );

  if (low === null || high === null || low === high || facts.distinct <= BINS) {
    const order = low === null ? 'count DESC, value' : 'value';
    const bars = await db.rows<ColumnSummary['bars'][number]>(
      `SELECT ${label('value')} AS label, count(*) AS count FROM ${values} WHERE value IS NOT NULL
      GROUP BY value ORDER BY ${order} LIMIT ${BINS}`,
    );
    return { ...facts, bars };
  }
  // Halved, so that the widest range of doubles does not overflow.
  const share = `(x / 2 - '${low / 2}'::DOUBLE) / '${high / 2 - low / 2 || 1}'::DOUBLE`;
  const bins = await db.rows<{ bin: number; first: string; last: string; count: number }>(
    `SELECT least(floor(${share} * ${BINS}), ${BINS - 1}) AS bin, count(*) AS count,
      ${label('min(value)')} AS first, ${label('max(value)')} AS last
    FROM ${values} WHERE x IS NOT NULL GROUP BY bin`,
  );
  const bars = Array.from({ length: BINS }, (_, index) => {
    const { first = '', last = '', count = 0 } = bins.find(({ bin }) => bin === index) ?? {};
    return { label: first === last ? first : `${first} to ${last}`, count };
  });
  return { ...facts, bars };
}

function shortened(text: string): string {
  return `left(${text}, ${LABEL_LENGTH}) || if(length(${text}) > ${LABEL_LENGTH}, '…', '')`;
}
