import { type Query, type Roster, RosterQuery } from '../src/world/query.ts';
import { INSPECT } from '../src/world/showing.ts';
import type { Handle } from './replica/row.ts';

type Tables = readonly {
  readonly isSkipped: boolean;
  readonly shapes: ReadonlySet<string>;
  readonly roster: Roster<Handle>;
}[];

/** The entities that have all of some shapes, in whichever room the client is. */
export class LastingQuery implements Query<Handle> {
  readonly #source: () => Tables;
  readonly #shapes: readonly string[];
  #tables: Tables | undefined;
  #query!: Query<Handle>;

  constructor(source: () => Tables, shapes: readonly string[]) {
    this.#source = source;
    this.#shapes = shapes;
  }

  get count(): number {
    return this.#current.count;
  }

  first(): Handle | undefined {
    return this.#current.first();
  }

  [Symbol.iterator](): Iterator<Handle> {
    return this.#current[Symbol.iterator]();
  }

  [INSPECT](): Handle[] {
    return [...this];
  }

  get #current(): Query<Handle> {
    const all = this.#source();
    if (all === this.#tables) return this.#query;
    const tables = all.filter(
      ({ isSkipped, shapes }) => !isSkipped && this.#shapes.every((shape) => shapes.has(shape)),
    );
    this.#tables = all;
    return (this.#query = new RosterQuery(tables.map(({ roster }) => roster)));
  }
}
