import type { ParquetApi } from '../../protocol/parquet';
import { connect } from '../host';
import { Editor } from './editor';

void new Editor(document.body, connect<ParquetApi>()).load();
