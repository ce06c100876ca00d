import { existsSync, mkdirSync, mkdtempSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dataFolder } from '../inputs.mjs';
import { duck } from '../measure.mjs';

export const sql = (text) => `\`\`\`sql cell\n${text}\n\`\`\`\n`;
export const step = (value) => `\`\`\`yaml step\n${JSON.stringify(value)}\n\`\`\`\n`;
export const times = (count, item) => Array.from({ length: count }, (_, index) => item(index));

/** 0 + 1 + ... + (count - 1). */
export const sumBelow = (count) => (count * (count - 1)) / 2;

/**
 * A notebook with this many cells of code. After a parameter, each group of five makes a table from the last one,
 * makes a view of it, and queries them. Only the last cell reads the parameter.
 */
export function study(cells) {
  const groups = cells / 5;
  const group = (n) => [
    `## Part ${n}\n\nWhat the next cells show, in a sentence or two of prose.\n`,
    sql(`CREATE TABLE t${n} AS SELECT id, kind, amount + 1 AS amount FROM ${n ? `t${n - 1}` : SEED}`),
    sql(`CREATE VIEW v${n} AS\nSELECT kind, count(*) AS items, sum(amount) AS total FROM t${n} GROUP BY kind`),
    sql(`FROM v${n} ORDER BY kind`),
    sql(`SELECT id, kind, amount, amount / total AS share\nFROM t${n} JOIN v${n} USING (kind)\nORDER BY id`),
    n < groups - 1 ? sql(`SELECT max(amount) FROM t${n}`) : sql(`SELECT $scale * sum(total) AS answer FROM v${n}`),
  ];
  return { text: [step({ params: { scale: 1 } }), ...times(groups, group).flat()].join('\n'), ...factsOf(groups) };
}

const SEED = '(SELECT range AS id, range % 7 AS kind, range AS amount FROM range(1000))';
const factsOf = (groups) => ({ tables: 2 * groups, answer: sumBelow(1000) + 1000 * groups });

/** Writes a notebook in a new folder below `parent`, and gives its path. */
export function saved(parent, ...cells) {
  const path = join(mkdtempSync(join(parent, 'n-')), 'n.hpcnb');
  writeFileSync(path, cells.join('\n'));
  return path;
}

/** A trace of 100 nodes with a sample a minute. Jobs of an hour fill them, so that each sample joins once. */
export async function fullTrace(samples) {
  const folder = join(dataFolder, `full-trace-${samples}`);
  if (existsSync(folder)) return folder;
  const draft = `${folder}.draft`;
  mkdirSync(draft, { recursive: true });
  const at = (minutes) => `TIMESTAMP '2024-01-01' + to_minutes(${minutes})`;
  await duck(`
    COPY (SELECT 'n' || range % 100 AS node, ${at('range // 100')} AS time, (range % 400)::DOUBLE AS power
      FROM range(${samples}) ORDER BY node, time) TO '${draft}/power.parquet';
    COPY (SELECT range AS job_id, 'n' || range % 100 AS nodes, ${at('range // 100 * 60')} AS start,
      ${at('range // 100 * 60 + 60')} AS "end" FROM range(${Math.ceil(samples / 6000) * 100})) TO '${draft}/jobs.csv'`);
  renameSync(draft, folder);
  return folder;
}
