import { clone, mapValues, uniq } from 'es-toolkit';
import type { Column } from '../../engine/runner';
import { splitStatements, type Statement } from '../../engine/statements';
import type { Live } from './live';
import { expectedTables } from './schemas';
import { changeOf, makesMacro, makesTable, type Change } from '../sql/change';
import { queryIn } from './sql/query';
import { EXPAND_HOSTS, type KnownFunction } from './sql/functions';
import { isGroup, nest, splitAt, type Item } from './sql/nest';
import { renamed, resultOf, scopeAt, type Scope, type Surroundings } from './sql/scope';
import { Cursor } from '../sql/tokens';
import { lookUpIn, named, namesIn } from './sql/words';
import { stepsIn } from './steps/read';
import type { About, DraftCell, KnownTable, Place, Suggestion } from './types';

/** What has been learnt from DuckDB so far. Any of it can be missing. */
export interface Facts {
  live?: Live | undefined;
  builtIn?: KnownFunction[] | undefined;
  /** The columns of the tables that statements make, by the statement's text. */
  described: Map<string, Column[]>;
}

/** Statements after which no name or type can be judged. */
const CHANGES_BINDING = /^(USE|LOAD|IMPORT|ROLLBACK|ABORT|SET|PRAGMA\s+\w+(?=\s*=))\b/i;
const HARMLESS_SETTING =
  /^\w+\s+((GLOBAL|SESSION)\s+)?(VARIABLE|TIME ?ZONE|threads|memory_limit|temp_directory|default_(null_)?order|preserve_insertion_order)\b/i;

/** The names that exist at one point of a notebook: the session's, and those that the cells above would make. */
export class Known {
  readonly tables = new Map<string, KnownTable>();
  readonly functions: KnownFunction[];
  /** Names whose meaning only a run can tell. A statement with one of them is checked for its syntax alone. */
  readonly opaque = new Set(['memory', 'getvariable', 'query', 'query_table', 'pivot', 'pivot_wider']);
  /** Whether that holds for every statement. */
  isBlind = false;
  /** Whether a step that has not run may make tables of any name. */
  awaitsLoad = false;
  private readonly parameters = new Map<string, { name: string; about: About; origin: Place }>();
  private readonly macros = new Map<string, Place>();
  /** The names in each view's definition. */
  private readonly views = new Map<string, Set<string>>();
  private stepsRan = true;
  private cell = 0;
  private cellRan = false;

  constructor(private readonly facts: Facts) {
    const { live, builtIn = [] } = facts;
    const macros = live?.macros.filter(({ name }) => name !== EXPAND_HOSTS.name) ?? [];
    this.functions = [EXPAND_HOSTS, ...macros, ...builtIn];
    for (const { name } of macros) this.opaque.add(name.toLowerCase());
    for (const table of live?.tables ?? []) this.put(table);
    for (const table of expectedTables('')) if (!this.find(table.name)) this.put({ ...table, guessed: true });
  }

  /** What is known below some cells. */
  static after(cells: DraftCell[], facts: Facts): Known {
    const known = new Known(facts);
    for (const [index, cell] of cells.entries()) {
      known.enter(index, cell);
      if (cell.kind === 'yaml step') known.learnSteps(cell.text);
      if (cell.kind === 'sql cell') for (const statement of splitStatements(cell.text)) known.learn(statement);
    }
    return known;
  }

  /** One that can learn more, while this stays as it is. */
  copy(): Known {
    return Object.assign(clone(this), mapValues({ ...(this as object) }, clone));
  }

  enter(index: number, { ran = false }: DraftCell): void {
    this.cell = index;
    this.cellRan = ran;
  }

  find(name: string): KnownTable | undefined {
    return this.tables.get(name.toLowerCase().replace(/^(memory\.|temp\.)?(main\.)?/, ''));
  }

  /** The tables that a statement may read. A column with a table's name counts too. */
  mentionedBy(statement: Statement): KnownTable[] {
    return uniq(namesIn(statement).flatMap((name) => this.find(name) ?? []));
  }

  parameter(name: string): { about: About; origin: Place } | undefined {
    return this.parameters.get(name.toLowerCase());
  }

  suggestParameters(): Suggestion[] {
    return [...this.parameters.values()].map(({ name, about }) => ({ label: name, kind: 'parameter', about }));
  }

  macroOrigin(name: string): Place | undefined {
    return this.macros.get(name.toLowerCase());
  }

  /** Learns the cell's statements before an offset, and gives the scope there. */
  scopeIn(statements: Statement[], offset: number): Scope {
    const begun = statements.filter(({ start }) => start <= offset);
    for (const statement of begun.slice(0, -1)) this.learn(statement);
    return scopeAt(nest(begun.at(-1)?.tokens ?? []), offset, this.surroundings());
  }

  learnSteps(text: string): void {
    this.stepsRan &&= this.cellRan;
    for (const { name, span, entries } of stepsIn(text)) {
      if (name === 'load') this.learnLoad(text, { ...span, cell: this.cell });
      if (name !== 'params') continue;
      for (const { name, span, source } of entries) {
        const about = { code: `$${name}`, paragraphs: [`A parameter: ${source}`] };
        this.parameters.set(name.toLowerCase(), { name, about, origin: { ...span, cell: this.cell } });
      }
    }
  }

  learn(statement: Statement): void {
    if (CHANGES_BINDING.test(statement.text) && !HARMLESS_SETTING.test(statement.text)) this.isBlind = true;
    const [, variable] = /^SET\s+VARIABLE\s+"?(\w+)/i.exec(statement.text) ?? [];
    if (variable) this.opaque.add(variable.toLowerCase());
    const change = changeOf(statement.tokens);
    if (change && change.verb !== 'COMMENT') this.learnChange(statement, change);
  }

  private learnChange(statement: Statement, change: Change): void {
    const { verb, noun, path, start, end, rest } = change;
    const origin = { cell: this.cell, start, end };
    const name = path.join('.');
    const key = name.toLowerCase();
    const table = noun === 'TABLE' || noun === 'VIEW' ? this.find(key) : undefined;
    if (table) this.doubtViewsOf(key);
    if (makesTable(change)) {
      // The table that was there may stay, or come back when a temporary one goes.
      if (table?.origin && (change.isTemporary || change.isConditional)) this.opaque.add(key);
      if (noun === 'VIEW') this.views.set(key, new Set(namesIn(statement).filter((each) => each !== key)));
      this.put({ ...this.madeBy(statement, name, nest(rest)[0]), origin });
    } else if (verb === 'DROP') {
      if (table) this.tables.delete(table.name.toLowerCase());
    } else if (verb === 'ALTER') {
      const cursor = new Cursor(rest);
      const now = cursor.take('RENAME TO') ? (cursor.name()[0] ?? name) : name;
      if (table)
        this.put({ ...table, name: now, columns: this.liveIfRan(now)?.columns ?? table.columns, certain: false });
      // Its types may have changed too.
      this.opaque.add(now.toLowerCase());
    } else {
      this.opaque.add(key.replace(/.*\./, ''));
      if (!makesMacro(change)) return;
      const [list, , body] = nest(rest);
      const parameters = isGroup(list) ? splitAt(list.items, /^,$/).flatMap(([first]) => first?.text ?? []) : [];
      this.functions.unshift({ name, givesTable: /^TABLE$/i.test(body?.text ?? ''), forms: [parameters] });
      this.macros.set(key, origin);
    }
  }

  /** A view's columns change with those of what it reads. */
  private doubtViewsOf(table: string): void {
    for (const [view, names] of this.views) {
      if (!names.has(table)) continue;
      this.views.delete(view);
      this.opaque.add(view);
      this.doubtViewsOf(view);
    }
  }

  private learnLoad(text: string, origin: Place): void {
    const loaded = this.facts.live?.tables.filter(({ isLoaded }) => isLoaded) ?? [];
    const isCurrent = this.stepsRan && loaded.length > 0;
    this.awaitsLoad = !isCurrent;
    for (const [key, { guessed }] of this.tables) if (guessed) this.tables.delete(key);
    for (const table of loaded) this.put({ ...table, certain: isCurrent && table.certain, origin });
    if (isCurrent) return;
    for (const table of expectedTables(text)) if (!this.find(table.name)) this.put({ ...table, origin });
  }

  /** DuckDB's word on a table's columns if there is any, with the units and meanings that they inherit. */
  private madeBy(statement: Statement, name: string, list: Item | undefined): KnownTable {
    const query = queryIn(statement);
    const inferred = renamed(query ? resultOf(nest(query.tokens), this.surroundings()) : [], list);
    const described = this.facts.described.get(statement.text);
    const live = this.liveIfRan(name);
    const told = described ?? live?.columns ?? (inferred.length > 0 ? inferred : this.find(name)?.columns) ?? [];
    const [inInferred, inLive] = [lookUpIn(inferred), lookUpIn(live?.columns ?? [])];
    const columns = told.map((column) => {
      const [inherited, commented] = [inInferred(column.name), inLive(column.name)];
      return { ...column, unit: inherited?.unit, meaning: commented?.meaning ?? inherited?.meaning };
    });
    const isFixed = this.stepsRan && this.mentionedBy(statement).every(({ certain, guessed }) => certain || guessed);
    return { name, columns, meaning: live?.meaning, certain: !!described || (!!live && isFixed) };
  }

  private liveIfRan(name: string): KnownTable | undefined {
    return this.cellRan ? named(this.facts.live?.tables ?? [], name) : undefined;
  }

  private put(table: KnownTable): void {
    const name = table.name.replace(/^(memory\.|temp\.)?(main\.)?/i, '');
    this.tables.set(name.toLowerCase(), { ...table, name });
  }

  private surroundings(): Surroundings {
    return { cell: this.cell, find: (name) => this.find(name), ctes: [] };
  }
}
