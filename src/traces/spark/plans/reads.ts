import type { PlanNode } from './nodes';
import { entriesOf, type Plan } from './plan';

interface Read {
  nodeID: number;
  format: string;
  location: string;
  pushedFilters: string;
  schema: string;
}

const UNKNOWN = 'unknown';

/** The text after `key: ` in a description, up to the next field. */
const field = (description: string, key: string): string | undefined =>
  description.split(`${key}: `)[1]?.split(', ')[0];

const columnsOf = (schema: string): string => schema.replace(/^struct</, '').replace(/>$/, '');

/** The data that a query reads. */
export function planReads(root: Plan, nodes: PlanNode[]): Read[] {
  return [...fileReads(root, nodes), ...nodes.flatMap((node) => describedRead(node) ?? [])];
}

/** Scans of the first data source API, which say what they read in their metadata. */
function fileReads(root: Plan, nodes: PlanNode[]): Read[] {
  const scans = nodes
    .filter(({ nodeName }) => /^(Native)?Scan(?! JDBC)/.test(nodeName))
    // Spark shortens long descriptions, and ends them with dots.
    .map(({ nodeID, description }) => ({ nodeID, schema: field(description, 'ReadSchema')?.replace(/\.\.\..*/s, '') }));
  return entriesOf(root).flatMap(({ metadata }) => {
    const {
      ReadSchema,
      Format: format = UNKNOWN,
      Location: location = UNKNOWN,
      PushedFilters: pushedFilters = UNKNOWN,
    } = metadata;
    if (ReadSchema === undefined) return [];
    const schema = columnsOf(ReadSchema);
    const scan = scans.find((each) => each.schema !== undefined && schema.includes(columnsOf(each.schema)));
    return scan ? { nodeID: scan.nodeID, format, location, pushedFilters, schema } : [];
  });
}

/** Scans of the second API, and of GPUs, JDBC and Hive, which say it only in their description. */
function describedRead({ nodeID, nodeName, description }: PlanNode): Read | undefined {
  const listed = (key: string): string =>
    field(description, key)
      ?.replace(/^[^[]*\[/, '')
      .replaceAll(']', '') ?? UNKNOWN;
  const read = {
    nodeID,
    pushedFilters: listed('PushedFilters'),
    schema: columnsOf(field(description, 'ReadSchema') ?? ''),
  };
  const relation = /JDBCRelation\((.*)\)/s.exec(nodeName)?.[1];
  if (relation !== undefined) return { ...read, format: 'JDBC', location: relation };
  const table = /^Scan hive (\S+)/i.exec(nodeName)?.[1];
  const serde = /\.(Parquet|Orc|Avro)\w*Ser[dD]e\b/.exec(description)?.[1] ?? 'Text';
  if (table) return { ...read, format: `Hive${serde}`, location: table };
  if (!/^BatchScan( |$)|GpuScan|GpuBatchScan/.test(nodeName)) return undefined;
  const format = field(description, 'Format') ?? UNKNOWN;
  return { ...read, format: nodeName.startsWith('Gpu') ? `${format}(GPU)` : format, location: listed('Location') };
}
