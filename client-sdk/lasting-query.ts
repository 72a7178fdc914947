import { type Query, RosterQuery } from '../src/world/query.ts';
import type { Replica } from './replica/replica.ts';
import type { Handle } from './replica/row.ts';

interface Source {
  readonly target: { readonly replica: Replica };
}

/** The entities that have all of some shapes, in whichever room the client is. */
export class LastingQuery implements Query<Handle> {
  readonly #source: Source;
  readonly #shapes: readonly string[];
  #replica: Replica | undefined;
  #query!: Query<Handle>;

  constructor(source: Source, shapes: readonly string[]) {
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

  get #current(): Query<Handle> {
    const { replica } = this.#source.target;
    if (replica === this.#replica) return this.#query;
    const tables = replica.tables.filter(
      ({ isSkipped, shapes }) => !isSkipped && this.#shapes.every((shape) => shapes.has(shape)),
    );
    this.#replica = replica;
    return (this.#query = new RosterQuery(tables.map(({ roster }) => roster)));
  }
}
