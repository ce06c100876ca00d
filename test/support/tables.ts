import { PAGE_ROWS, PLAIN_VIEW } from '../../src/protocol/table';
import { previewRows } from '../../src/protocol/tableRows';

/** Asks `handlers` about `output` as a grid would. */
export function gridOf(handlers, output) {
  const columns = [...output.columns.keys()];
  const ask = (name, body = {}, signal = new AbortController().signal) =>
    handlers[name]({ id: output.id, columns, ...body, view: { ...PLAIN_VIEW, ...body.view } }, signal);
  const page = async (start, view) => {
    const head = await ask('tablePage', { start, view });
    return { ...head, rows: previewRows({ head }) };
  };
  /** Every row, starting over when the version changes. */
  const rows = async (view) => {
    let all = [];
    for (let version; ;) {
      const next = await page(all.length, view);
      const stale = all.length > 0 && next.version !== version;
      version = next.version;
      all = stale ? [] : all.concat(next.rows);
      if (!stale && next.rows.length < PAGE_ROWS) return all;
    }
  };
  return { output, ask, page, rows };
}
