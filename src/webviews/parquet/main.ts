import { Client, type Message } from '../../protocol/channel';
import type { ParquetApi } from '../../protocol/parquet';
import { Editor } from './editor';

declare function acquireVsCodeApi(): { postMessage(message: Message): void };

const host = acquireVsCodeApi();
const client = new Client<ParquetApi>((message) => host.postMessage(message));
addEventListener('message', (event: MessageEvent<Message>) => client.receive(event.data));
void new Editor(document.body, client.ask).load();
