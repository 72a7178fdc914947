import type { Members } from '../src/codec/codec.ts';
import { DeclarationError } from '../src/codec/errors.ts';
import { typed } from '../src/codec/typed.ts';
import type { InCatalog } from '../src/shape/advice.ts';
import type { Game } from '../src/shape/catalog.ts';
import type { Archetype, FieldToken, Shape } from '../src/shape/shapes.ts';
import { guarded, type Listeners, type Unsubscribe, unsubscribeAll } from '../src/world/listeners.ts';
import type { Query } from '../src/world/query.ts';
import type { AnyEntity, Entity, EntityWithAll, Settable, Values } from './handles.ts';
import { LastingQuery } from './lasting-query.ts';
import type { Creations } from './outbox/creations.ts';
import type { Parts } from './parts.ts';
import { type ChangeListener, type ChangeOptions, listenWithPrevious } from './previous.ts';
import { nameOf } from './replica/handle.ts';
import type { Replica } from './replica/replica.ts';
import { type Handle, type LeaveReason, liveRow, type Row, rowOf, type Table } from './replica/row.ts';
import type { Subscriptions } from './subscriptions.ts';

/** On the wire an empty name is the widest scope, which a name that is missing by mistake must not become. */
export function scopeName(name: unknown, where: string): string {
  if (typeof name === 'string' && name !== '') return name;
  throw new TypeError(`${where} takes a name, not ${name === '' ? 'an empty one' : name}`);
}

/** The entities that a client can see, and those that it keeps for itself. */
export class ClientWorld<G extends Game = Game> {
  readonly #subscriptions: Subscriptions<Parts>;
  #createHandlers: readonly { readonly shape: string; readonly fill: (values: Members) => void }[] = [];

  /** @internal */
  constructor(subscriptions: Subscriptions<Parts>) {
    this.#subscriptions = subscriptions;
  }

  /** The entity with this net id, if it is in view. */
  get(netId: number): AnyEntity<G> | undefined {
    return typed(this.#replica.entityOf(netId) ?? undefined);
  }

  /** The entities that have all of these shapes. With none, every entity. */
  query<const Shapes extends readonly [Shape, ...Shape[]] | readonly string[]>(
    ...shapes: Shapes
  ): Query<EntityWithAll<G, Shapes>> {
    const names = shapes.map(nameOf);
    for (const shape of shapes) this.#tablesWith(shape);
    return typed(new LastingQuery(() => this.#replica.tables, names));
  }

  lookup<Token extends FieldToken>(
    field: Token,
    value: Settable<G, Token['~value']>,
  ): Entity<G, Token['shape']> | undefined {
    for (const holders of this.#holdersOf(field, value)) for (const entity of holders) return typed(entity);
    return undefined;
  }

  lookupAll<Token extends FieldToken>(field: Token, value: Settable<G, Token['~value']>): Entity<G, Token['shape']>[] {
    return typed(this.#holdersOf(field, value).flatMap((holders) => [...holders]));
  }

  /** Runs for each entity that is in view now, and for each that comes into view later. */
  onEnter<Of extends Shape | string>(shape: Of, listener: (entity: Entity<G, Of>) => void): Unsubscribe {
    const present = [...this.query(nameOf(shape))];
    const unsubscribe = this.#listen(shape, (table) => table.onEnter, listener);
    for (const entity of present) if (entity.exists) guarded(this.#replica.report, () => listener(typed(entity)));
    return unsubscribe;
  }

  /** Runs with the names of the fields that changed. A motion field changes when a new segment starts. */
  onChange<Of extends Shape | string, Name extends keyof Entity<G, Of> = never>(
    shape: Of,
    listener: ChangeListener<Entity<G, Of>, NoInfer<Name>>,
    options?: ChangeOptions<Name>,
  ): Unsubscribe {
    const observed = (table: Table): Table['onChange'] => {
      table.observe();
      return table.onChange;
    };
    return listenWithPrevious(
      typed(listener),
      typed(options),
      (keep) => this.onEnter(shape as string, keep),
      (run) => this.#listen(shape, observed, run),
    );
  }

  /** Runs when an entity changes hands. A new owner already has all of its values. */
  onTransfer<Of extends Shape | string>(shape: Of, listener: (entity: Entity<G, Of>) => void): Unsubscribe {
    return this.#listen(shape, (table) => table.onTransfer, listener);
  }

  /** The listener can still read the entity's fields. */
  onLeave<Of extends Shape | string>(
    shape: Of,
    listener: (entity: Entity<G, Of>, reason: LeaveReason) => void,
  ): Unsubscribe {
    return this.#listen(shape, (table) => table.onLeave, listener);
  }

  /** A create handler: it fills in the first values of each entity with this shape that this client creates. */
  onCreate<Of extends Shape>(shape: Of, fill: (values: Values<G, Of>) => void): Unsubscribe {
    this.#tablesWith(shape);
    const handler = { shape: shape.name, fill: typed<(values: Members) => void>(fill) };
    this.#createHandlers = [...this.#createHandlers, handler];
    return () => {
      this.#createHandlers = this.#createHandlers.filter((other) => other !== handler);
    };
  }

  /** Makes an entity that can be used at once. If the room refuses a replicated one, it leaves as `refused`. */
  create<Of extends Archetype>(
    archetype: InCatalog<G, Of>,
    values?: Values<G, Of>,
    options?: { cell?: string },
  ): Entity<G, Of>;
  create(archetype: Archetype, values?: object, options: { cell?: string } = {}): unknown {
    const table = this.#tablesWith(archetype).find(({ name }) => name === archetype.name);
    if (!table) throw new TypeError(`${archetype.name} is not an archetype`);
    const cell = 'cell' in options ? scopeName(options.cell, 'The option "cell"') : '';
    const draft: Members = { ...values };
    for (const { shape, fill } of this.#createHandlers) if (table.shapes.has(shape)) fill(draft);
    return this.#creations.create(table, draft, cell).handle;
  }

  /** Settles when the room has accepted an entity that this client created, or rejects with its refusal. */
  confirmed(entity: AnyEntity<G>): Promise<void> {
    return this.#creations.answerFor(rowOf(entity) as Row) ?? Promise.resolve();
  }

  /** Deletes a local entity at once, or asks the room to delete an owned one of a kind that clients may create. */
  async delete(entity: AnyEntity<G>): Promise<void> {
    await this.#creations.delete(liveRow(entity));
  }

  get #replica(): Replica {
    return this.#subscriptions.target.replica;
  }

  get #creations(): Creations {
    return this.#subscriptions.target.outbox.creations;
  }

  /** By table. */
  #holdersOf(field: FieldToken, value: unknown): Iterable<Handle>[] {
    if (!field.definition.indexed)
      throw new DeclarationError('badOption', `${field.shape.name}.${field.name}`, 'lookup needs indexed()');
    // A smoothed view stands for its entity.
    const key = rowOf(value)?.handle ?? value;
    return this.#tablesWith(field.shape).map((table) => {
      const name = table.fieldOf.get(field)?.name ?? (table.model?.memberOf.get(field)?.name as string);
      return key === undefined ? [] : table.find(name, key);
    });
  }

  #tablesWith(shape: Shape | string): Table[] {
    const name = nameOf(shape);
    const tables = this.#replica.tables.filter((table) => table.shapes.has(name));
    const declared = tables.length > 0 || this.#subscriptions.target.game?.model.declarations.has(shape as Shape);
    if (!declared) throw new DeclarationError('notInCatalog', name, 'add it to catalog({ … })');
    return tables;
  }

  /** A listener hears nothing of an entity that an earlier listener has deleted. */
  #listen<Rest extends unknown[]>(
    shape: Shape | string,
    listenersOf: (table: Table) => Listeners<[Handle, ...Rest]>,
    listener: (entity: never, ...rest: Rest) => void,
  ): Unsubscribe {
    const run = (entity: Handle, ...rest: Rest): unknown => entity.exists && listener(typed(entity), ...rest);
    return this.#subscriptions.add(() =>
      unsubscribeAll(this.#tablesWith(shape).map((table) => listenersOf(table).add(run))),
    );
  }
}
