import { Client, type Api, type Ask, type Message } from '../protocol/channel';

declare function acquireVsCodeApi(): { postMessage(message: Message): void };

/** The way from an editor's page to the extension. */
export function connect<T extends Api<T>>(): Ask<T> {
  const host = acquireVsCodeApi();
  const client = new Client<T>((message) => host.postMessage(message));
  addEventListener('message', (event: MessageEvent<Message>) => client.receive(event.data));
  return client.ask;
}
