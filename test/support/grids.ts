export { ParquetViewer } from '../../src/notebook/parquet/viewer';
export { previewRows } from '../../src/protocol/tableRows';
