import { verdict, type CheckReport, type Finding } from '../protocol/check';
import { counted } from '../protocol/counted';
import { loadOptions } from '../notebook/steps/options';
import { checkTrace } from '../traces/schema/check/check';
import { UsageError, type Invocation } from './invocation';
import { print, settingsOf, tell, withSession } from './shell';
import { alignedLines, printable } from './tableText';

export async function main(invocation: Invocation): Promise<void> {
  if (invocation.operands.length === 0) throw new UsageError('hpcnb check needs the files or folders to check.');
  const options = loadOptions(invocation.operands, settingsOf(invocation, ['load']).load);
  await withSession(invocation, async (session, db) => {
    const report = await checkTrace(db, await session.workspace.loadRequest(db, options));
    for (const note of report.notes) tell(note);
    await print(reportText(report));
    if (report.findings.length > 0) process.exitCode = 1;
  });
}

function reportText(report: CheckReport): string {
  const tables = report.tables.map(({ name, format, rows }) =>
    printable(`${name} (${format}): ${counted(rows, 'row')}`),
  );
  const paragraphs = [tables, ...report.findings.map(findingLines), [verdict(report)]];
  return `${paragraphs.flatMap((lines) => lines.join('\n') || []).join('\n\n')}\n`;
}

function findingLines({ table, kind, message, examples }: Finding): string[] {
  const rows = examples ? alignedLines([examples.columns, ...examples.rows]) : [];
  return [...`${table}, ${kind}: ${message}`.split('\n').map(printable), ...rows.map((line) => `  ${line}`)];
}
