import { clone, isEqual } from 'es-toolkit';
import type { Column } from '../../engine/runner';
import type { Session } from '../session';
import { checkCells } from './check';
import { Known, type Facts } from './known';
import { readLive, type Live } from './live';
import type { Sketch } from './sketch';
import { completeSql } from './sql/complete';
import { callAt, sqlSubject, type Call } from './sql/subject';
import { completeStep, stepSubject } from './steps/complete';
import type { DraftCell, KnownTable, Problem, Subject, Suggestions } from './types';

/** An offset in one of a notebook's cells. */
export interface Cursor {
  cells: DraftCell[];
  cell: number;
  offset: number;
}

/**
 * Editing help for one notebook. It answers from what it has learnt before and never waits for DuckDB, so that a
 * running cell cannot hold it up.
 */
export class Assistant {
  private facts: Facts = { described: new Map() };
  /** What was last known above the cursor. Typing changes none of it. */
  private above: { cells: DraftCell[]; facts: Facts; known: Known } | undefined;
  /** Counts the readings of the session, so that an old one never replaces a newer. */
  private readings = 0;

  /** Without a `folder`, no file names are suggested. */
  async complete(cursor: Cursor, folder?: string): Promise<Suggestions | undefined> {
    const { kind, text, offset, known } = this.at(cursor);
    if (kind === 'sql cell') return completeSql(text, offset, known);
    if (kind === 'yaml step') return completeStep(text, offset, known, folder);
    return (await import('./chart/complete')).completeChart(text, offset, known, kind === 'json chart');
  }

  async subject(cursor: Cursor): Promise<Subject | undefined> {
    const { kind, text, offset, known } = this.at(cursor);
    if (kind === 'sql cell') return sqlSubject(text, offset, known);
    if (kind === 'yaml step') return stepSubject(text, offset, known);
    return (await import('./chart/complete')).chartSubject(text, offset, known);
  }

  call(cursor: Cursor): Call | undefined {
    const { text, offset, known } = this.at(cursor);
    return callAt(text, offset, known);
  }

  /** The session's tables, each with the cell that defines it and what its columns inherit. */
  tables(cells: DraftCell[]): KnownTable[] {
    const known = Known.after(cells, { ...this.facts, described: new Map() });
    return (this.facts.live?.tables ?? []).map((table) => {
      const { origin, columns = [] } = known.find(table.name) ?? {};
      const inherited = new Map(columns.map((column) => [column.name, column]));
      return {
        ...table,
        origin,
        columns: table.columns.map((each) => ({ ...each, ...inherited.get(each.name), type: each.type })),
      };
    });
  }

  /** Lets DuckDB's own functions be suggested. */
  learnFunctions({ functions }: Sketch): void {
    if (this.facts.builtIn !== functions) this.facts = { ...this.facts, builtIn: functions };
  }

  /** The problems of each cell. Charts are left out unless asked for, since Vega is slow to load. */
  async check(sketch: Sketch, cells: DraftCell[], signal: AbortSignal, withCharts = true): Promise<Problem[][]> {
    const facts = { ...this.facts, described: new Map<string, Column[]>() };
    const problems = await sketch.use(signal, (draft) => checkCells(draft, cells, facts, withCharts));
    if (!isEqual(facts.described, this.facts.described)) this.facts = { ...this.facts, described: facts.described };
    return problems;
  }

  /**
   * Learns what a session holds, calling `onChange` each time. The next cell may be running already, so a connection
   * of its own reads first. Temporary tables show only on the session's connection, once that is free.
   */
  async follow(session: Session | undefined, onChange: () => void): Promise<void> {
    const reading = ++this.readings;
    const learn = (live: Live | undefined): void => {
      if (reading !== this.readings) return;
      this.facts = { ...this.facts, live };
      onChange();
    };
    if (!session) return learn(undefined);
    const { connection, workspace } = session;
    const shared = await connection.database.aside({}, (db) => readLive(db, workspace.trace));
    const temporary = this.facts.live?.tables.filter(({ isTemporary }) => isTemporary) ?? [];
    learn({ ...shared, tables: [...shared.tables, ...temporary] });
    await connection.use({}, async (db) => {
      if (reading === this.readings) learn(await connection.deferred.bypass(() => readLive(db, workspace.trace)));
    });
  }

  private at({ cells, cell, offset }: Cursor): DraftCell & { offset: number; known: Known } {
    const above = cells.slice(0, cell);
    const here = cells[cell] ?? { kind: 'markdown', text: '' };
    if (this.above?.facts !== this.facts || !isEqual(this.above.cells, above))
      this.above = { cells: above.map(clone), facts: this.facts, known: Known.after(above, this.facts) };
    const known = this.above.known.copy();
    known.enter(cell, here);
    return { ...here, offset, known };
  }
}
