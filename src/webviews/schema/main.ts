import type { SchemaApi } from '../../protocol/schema';
import { connect } from '../host';
import { Editor } from './editor';

void new Editor(document.body, connect<SchemaApi>()).follow();
