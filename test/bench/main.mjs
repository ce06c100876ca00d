import { cpus, totalmem } from 'node:os';
import { join } from 'node:path';
import { alibaba } from './alibaba.mjs';
import { awkward } from './awkward.mjs';
import { charts } from './charts.mjs';
import { completion, startup } from './editing.mjs';
import { explorer } from './explorer.mjs';
import { againstPeers, atRealSize } from './export.mjs';
import { lisa, lisaWithHardware } from './inputs.mjs';
import { lookup } from './lookup.mjs';
import { warm } from './measure.mjs';
import { parquetEditor } from './parquet-editor.mjs';
import { sparkLog } from './spark-log.mjs';
import { sacct } from './sacct.mjs';
import { prometheus } from './prometheus.mjs';
import { rerun } from './rerun.mjs';
import { study } from './study.mjs';
import { summary } from './summary.mjs';
import { tenfoldCharts } from './tenfold/charts.mjs';
import { tenfoldFormats } from './tenfold/formats.mjs';
import { tenfoldGrids } from './tenfold/grids.mjs';
import { tenfoldNotebooks } from './tenfold/notebooks.mjs';
import { tenfoldSchemas } from './tenfold/schemas.mjs';
import { tenfoldSites } from './tenfold/sites.mjs';

/** These need 11 GB of disk. Polars would need more memory than 24 GB to export 20 days. */
const USUAL = {
  async export() {
    await againstPeers(5, 'by-node', ['duckdb', 'polars']);
    await againstPeers(20, 'by-node', ['duckdb'], 2);
    await againstPeers(20, 'by-time', ['duckdb'], 1.2);
  },
  async summary() {
    await summary(5);
    await summary(40, 1);
  },
  awkward: () => awkward(),
  alibaba: () => alibaba(50e6),
  prometheus,
  completion,
  startup,
  'spark-log': sparkLog,
  sacct: () => sacct(),
  async rerun() {
    const trace = await lisaWithHardware(20);
    await warm(trace);
    rerun(trace);
  },
  explorer: () => explorer(lisa(20), 0.3),
  'tenfold-sites': tenfoldSites,
  'tenfold-formats': tenfoldFormats,
  'tenfold-schemas': tenfoldSchemas,
  'tenfold-charts': tenfoldCharts,
  'tenfold-grids': tenfoldGrids,
  'tenfold-notebooks': tenfoldNotebooks,
};

/** These run only by name. All but the first need a trace of the real size, which takes 16 GB. */
const NAMED = {
  spark: () => againstPeers(5, 'by-node', ['spark']),
  'export-131': atRealSize,
  'summary-131': () => summary(131),
  'lookup-131': () => lookup(131),
  'charts-131': () => charts(lisa(131)),
  'explorer-131': () => explorer(lisa(131), 1),
  'parquet-131': () => parquetEditor(join(lisa(131), 'prom_table_cleaned.parquet')),
  async 'study-131'() {
    const trace = await lisaWithHardware(131);
    await warm(trace);
    study(trace);
  },
};

const all = { ...USUAL, ...NAMED };
const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(USUAL);
const unknown = names.find((name) => !Object.hasOwn(all, name));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Choose from: ${Object.keys(all).join(', ')}.`);

console.log(`${cpus().length} x ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}`);
for (const name of names) await all[name]();
