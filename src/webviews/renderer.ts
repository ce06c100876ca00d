import type { ActivationFunction } from 'vscode-notebook-renderer';
import { Client, type Message } from '../protocol/channel';
import type { Output, OutputApi } from '../protocol/outputs';
import { mountOutput } from './output';

export const activate: ActivationFunction = (context) => {
  const client = new Client<OutputApi>((message) => context.postMessage?.(message));
  context.onDidReceiveMessage?.((message: Message) => client.receive(message));
  const mounted = new Map<string, () => void>();

  const dispose = (id?: string): void => {
    for (const each of id === undefined ? [...mounted.keys()] : [id]) {
      mounted.get(each)?.();
      mounted.delete(each);
    }
  };
  return {
    renderOutputItem(item, element) {
      dispose(item.id);
      const isLive = context.postMessage && !(item.metadata as { restored?: boolean } | undefined)?.restored;
      mounted.set(item.id, mountOutput(element, item.json() as Output, isLive ? client.ask : undefined));
    },
    disposeOutputItem: dispose,
  };
};
