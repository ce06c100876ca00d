import { PlacedError } from '../../engine/errors';
import { splitStatements } from '../../engine/statements';
import { needLines } from '../steps/needs';
import { Parameters } from '../steps/parameters';
import { Known, type Facts } from './known';
import type { Draft } from './sketch';
import { changeOf } from '../sql/change';
import { checkStatement } from './sql/check';
import { checkSteps } from './steps/check';
import type { DraftCell, Problem } from './types';

/**
 * The problems that a run from the top would meet, cell by cell. What cannot be known without running, such as the
 * columns of a file, is never a problem. Fills `facts.described` as it goes.
 */
export async function checkCells(
  draft: Draft,
  cells: DraftCell[],
  facts: Facts,
  withCharts: boolean,
): Promise<Problem[][]> {
  const known = new Known(facts);
  const parameters = new Parameters();

  const checkSql = async (text: string, isGuarded: boolean): Promise<Problem[]> => {
    const problems: Problem[] = [];
    for (const statement of splitStatements(text)) {
      const { problem, columns, defined } = await checkStatement(draft, statement, known, isGuarded);
      if (problem) problems.push(problem);
      if (columns) facts.described.set(statement.text, columns);
      else facts.described.delete(statement.text);
      known.learn(statement);
      const { verb, path = [] } = changeOf(statement.tokens) ?? {};
      if (defined) known.opaque.delete(path.join('.').toLowerCase());
      if (verb === 'DROP') await draft.drop(path.join('.'));
    }
    return problems;
  };

  const check = async ({ kind, text }: DraftCell): Promise<Problem[]> => {
    const isGuarded = needLines(text).length > 0;
    if (kind === 'sql cell') return checkSql(text, isGuarded);
    if (kind === 'yaml step') {
      known.learnSteps(text);
      return checkSteps(draft.db, text, parameters);
    }
    if (kind === 'markdown' || !withCharts) return [];
    return (await import('./chart/check')).checkChart(draft, text, known, isGuarded);
  };

  const found: Problem[][] = [];
  let allRan = true;
  for (const [index, cell] of cells.entries()) {
    known.enter(index, cell);
    const problems = await check(cell).catch((error: unknown) => {
      if (!(error instanceof PlacedError)) throw error;
      return [{ start: 0, end: cell.text.length, ...error.span, message: error.message }];
    });
    // A run is the better judge.
    allRan &&= cell.kind === 'markdown' || !!cell.ran;
    found.push(allRan ? [] : problems);
  }
  return found;
}
