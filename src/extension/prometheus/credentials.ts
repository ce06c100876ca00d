import * as vscode from 'vscode';
import type { Credentials, CredentialStore } from '../../traces/prometheus/credentials';
import { serverAddress } from '../../traces/prometheus/options';

/** Secret storage cannot be listed, so the origins that it holds are kept beside it. */
const ORIGINS = 'prometheus.origins';
const keyOf = (origin: string): string => `prometheus ${origin}`;

export function storedCredentials({ secrets }: vscode.ExtensionContext): CredentialStore {
  return async (origin) => {
    const text = await secrets.get(keyOf(origin));
    return text === undefined ? undefined : (JSON.parse(text) as Credentials);
  };
}

export async function setCredentials({ secrets, globalState }: vscode.ExtensionContext): Promise<void> {
  const address = await vscode.window.showInputBox({
    title: 'Set Prometheus Credentials',
    prompt: 'The address of the server. The credentials are sent to this scheme, host and port only.',
    placeHolder: 'https://prometheus.example.org:9090',
    ignoreFocusOut: true,
    validateInput: problemWith,
  });
  if (address === undefined) return;
  const { origin } = new URL(serverAddress(address.trim()));
  const credentials = await askFor(origin);
  if (!credentials) return;
  await globalState.update(ORIGINS, [...new Set([...globalState.get(ORIGINS, []), origin])]);
  await secrets.store(keyOf(origin), JSON.stringify(credentials));
  void vscode.window.showInformationMessage(`The credentials for ${origin} are in VS Code's secret storage.`);
}

export async function forgetCredentials({ secrets, globalState }: vscode.ExtensionContext): Promise<void> {
  const origins = globalState.get<string[]>(ORIGINS, []);
  if (origins.length === 0) return void vscode.window.showInformationMessage('No Prometheus credentials are stored.');
  const origin = await vscode.window.showQuickPick(origins, { title: 'Forget Prometheus Credentials' });
  if (!origin) return;
  await secrets.delete(keyOf(origin));
  await globalState.update(
    ORIGINS,
    origins.filter((each) => each !== origin),
  );
  void vscode.window.showInformationMessage(`The credentials for ${origin} are forgotten.`);
}

function problemWith(address: string): string | undefined {
  try {
    return void serverAddress(address.trim());
  } catch (error) {
    return (error as Error).message;
  }
}

async function askFor(origin: string): Promise<Credentials | undefined> {
  const common = { title: `Credentials for ${origin}`, ignoreFocusOut: true };
  const ask = (prompt: string, password: boolean): Thenable<string | undefined> =>
    vscode.window.showInputBox({ ...common, prompt, password });
  const kind = await vscode.window.showQuickPick(['Bearer token', 'User and password'], common);
  if (!kind) return undefined;
  if (kind === 'Bearer token') {
    const token = (await ask('The token', true))?.trim();
    return token ? { token } : undefined;
  }
  const user = await ask('The user', false);
  const password = user && (await ask('The password', true));
  return user && password !== undefined ? { user, password } : undefined;
}
