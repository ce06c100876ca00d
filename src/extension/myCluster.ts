import { readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { fillIn, interview, type Questions } from '../notebook/myCluster/interview';
import { isUrl } from '../traces/prometheus/options';
import { exportCommand } from '../traces/sacct/fields';
import { choosePaths, pathFrom } from './dialogs';
import { copyOut } from './notebook/commands';
import { NOTEBOOK_TYPE } from './notebook/languages';
import { limitSettings } from './settings';
import { stoppable } from './stoppable';

const TITLE = 'Analyse my cluster';
const DAY = 86_400_000;

/** Copies the command that exports the last four weeks. */
export async function copySacctCommand(): Promise<void> {
  const start = new Date(Date.now() - 28 * DAY).toISOString().slice(0, 10);
  const line = `${exportCommand().replace('FROM -E TO', `${start} -E now`)} > jobs.txt`;
  await vscode.env.clipboard.writeText(line);
  void vscode.window.showInformationMessage(`Copied. Run it on a login node, then analyse jobs.txt: ${line}`);
}

/** Takes the user's files, asks what they do not say, and writes and runs a notebook about them. */
export async function analyseMyCluster(extension: vscode.Uri): Promise<void> {
  if (!vscode.workspace.isTrusted) throw new Error('Trust this workspace first, since the analysis runs a notebook.');
  const template = join(extension.fsPath, 'notebooks', 'my-cluster.hpcnb');
  try {
    const paths = await firstPaths();
    const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? dirname(paths[0] ?? '.');
    const answers = await answered(
      stoppable(TITLE, (task) => interview(paths, QUESTIONS, { folder, limits: limitSettings(), task })),
    );
    const target = await answered(copyOut(template, '.hpcnb'));
    const trace = answers.trace.map((path) => pathFrom(dirname(target), path));
    await writeFile(target, fillIn(await readFile(template, 'utf8'), { ...answers, trace }));
    await vscode.commands.executeCommand('vscode.openWith', vscode.Uri.file(target), NOTEBOOK_TYPE);
    await vscode.commands.executeCommand('notebook.execute');
  } catch (error) {
    if (!(error instanceof vscode.CancellationError)) throw error;
  }
}

async function firstPaths(): Promise<string[]> {
  return choose('Where are your job log and telemetry?', [
    { label: 'Choose files', description: 'a job log, and any telemetry', value: () => pickPaths('files') },
    { label: 'Choose a folder', value: () => pickPaths('folders') },
    NO_LOG_YET,
    { label: 'Try it on the demo trace', description: 'synthetic', value: () => Promise.resolve(['demo:surf-lisa']) },
  ]).then((act) => act());
}

const NO_LOG_YET = {
  label: 'Copy the sacct command',
  description: 'if you have no job log yet',
  value: (): Promise<never> => copySacctCommand().then(() => Promise.reject(new vscode.CancellationError())),
};

const QUESTIONS: Questions = {
  async missing(side) {
    const files = { label: 'Choose files', value: () => pickPaths('files') };
    const act = await (side === 'jobs'
      ? choose('These files hold no jobs. Where is the job log?', [files, NO_LOG_YET])
      : choose('These files hold no telemetry. Where is it?', [
          files,
          { label: 'On a Prometheus server', value: async () => [await askUrl()] },
          {
            label: 'Go on without',
            description: 'no energy, and use only as Slurm recorded it',
            value: () => Promise.resolve([]),
          },
        ]));
    return act();
  },

  timezone() {
    const zones = new Set([
      Intl.DateTimeFormat().resolvedOptions().timeZone,
      'UTC',
      ...Intl.supportedValuesOf('timeZone'),
    ]);
    return choose(
      'Some times name no zone. Which are they in?',
      [...zones].map((zone) => ({ label: zone, value: zone })),
    );
  },

  role: (meaning, candidates) =>
    choose(`Which metric is ${meaning}?`, [
      ...candidates.map((value) => ({
        label: `${value.metric} in ${value.unit}`,
        description: `from ${value.low.toLocaleString()} to ${value.high.toLocaleString()}`,
        value,
      })),
      { label: 'None of these', value: undefined },
    ]),

  async number(meaning) {
    const read = (text: string): number => Number(text.replace(',', '.'));
    const validateInput = (text: string): string => (read(text) >= 0 ? '' : 'Type a number, such as 0.25.');
    const prompt = `${meaning} Leave it empty if you do not know.`;
    const text = await answered(
      vscode.window.showInputBox({ title: TITLE, prompt, validateInput, ignoreFocusOut: true }),
    );
    return text.trim() ? read(text) : undefined;
  },
};

function askUrl(): Promise<string> {
  const validateInput = (text: string): string => {
    if (!isUrl(text) || !URL.canParse(text)) return 'Type a URL, such as http://localhost:9090.';
    return /[@?#]/.test(text)
      ? 'Leave out any password or query. Give credentials to "hpcnb: Set Prometheus Credentials".'
      : '';
  };
  return answered(
    vscode.window.showInputBox({ title: TITLE, prompt: "The server's URL", validateInput, ignoreFocusOut: true }),
  );
}

function pickPaths(kind: 'files' | 'folders'): Promise<string[]> {
  return answered(choosePaths(kind, { openLabel: 'Analyse' }));
}

async function choose<T>(placeHolder: string, items: (vscode.QuickPickItem & { value: T })[]): Promise<T> {
  return (await answered(vscode.window.showQuickPick(items, { title: TITLE, placeHolder, ignoreFocusOut: true })))
    .value;
}

async function answered<T>(question: Thenable<T | undefined>): Promise<T> {
  const answer = await question;
  if (answer === undefined) throw new vscode.CancellationError();
  return answer;
}
