import { DeclarationError, ValueError } from '../src/codec/errors.ts';
import type { FieldValue } from '../src/protocol/client-packets.ts';
import type { FieldLayout } from '../src/protocol/layout.ts';
import type { Game } from '../src/shape/catalog.ts';
import type { Archetype, FieldToken, Shape } from '../src/shape/shapes.ts';
import { PROVISIONAL_SLOT } from '../src/wire/net-id.ts';
import type { Collection } from '../src/world/collections.ts';
import { guarded, type Unsubscribe, unsubscribeAll } from '../src/world/listeners.ts';
import { type Query, RosterQuery } from '../src/world/query.ts';
import { ValueIndex } from '../src/world/value-index.ts';
import type { Core } from './core.ts';
import type { AnyEntity, Entity, EntityWithAll, Settable, Values } from './handles.ts';
import type { Copy, Kind, LeaveReason } from './replica/copy.ts';
import { liveCopy, nameOf } from './replica/handle.ts';
import { indexKey, type Replica } from './replica/replica.ts';

/** An entity as a client with no shapes compiled in gets it. Its fields are there by name. */
export type DynamicEntity = AnyEntity<Game> & {
  readonly [field: string]: unknown;
  is(shape: string): boolean;
  override(field: string, value: unknown): boolean;
};

type Draft = Record<string, unknown>;

/** The entities that a client can see, and those that it keeps for itself. */
export class ClientWorld<G extends Game = Game> {
  readonly #core: Core;
  readonly #replica: Replica;
  readonly #confirmations = new WeakMap<Copy, Promise<void>>();
  #createHandlers: readonly { readonly shape: string; readonly fill: (values: Draft) => void }[] = [];

  /** @internal */
  constructor(core: Core) {
    this.#core = core;
    this.#replica = core.replica;
  }

  /** The entity with this net id, if it is in view. */
  get(netId: number): AnyEntity<G> | undefined {
    return (this.#replica.entityOf(netId) ?? undefined) as never;
  }

  /** The entities that have all of these shapes. With none, every entity. */
  query<const Shapes extends readonly [Shape, ...Shape[]]>(...shapes: Shapes): Query<EntityWithAll<G, Shapes>>;
  query(...shapes: string[]): Query<DynamicEntity>;
  query(...shapes: (Shape | string)[]): Query<unknown> {
    const having = shapes.map((shape) => this.#kindsWith(shape));
    const kinds = this.#replica.kinds.filter((kind) => having.every((each) => each.includes(kind)));
    return new RosterQuery(kinds.map((kind) => kind.roster));
  }

  lookup<Token extends FieldToken>(
    field: Token,
    value: Settable<G, Token['~value']>,
  ): Entity<G, Token['shape']> | undefined {
    return this.lookupAll(field, value)[0];
  }

  lookupAll<Token extends FieldToken>(field: Token, value: Settable<G, Token['~value']>): Entity<G, Token['shape']>[] {
    if (!field.definition.indexed)
      throw new DeclarationError('badOption', `${field.shape.name}.${field.name}`, 'lookup needs indexed()');
    return this.#kindsWith(field.shape).flatMap((kind) => {
      const name = kind.fieldOf.get(field)?.name ?? (kind.model?.memberOf.get(field)?.name as string);
      if (!kind.indexes.has(name)) {
        kind.indexes.set(name, new ValueIndex());
        kind.observed = true;
        for (const handle of kind.roster.entries) if (handle) this.#replica.reindex(handle.$copy);
      }
      return [...(kind.indexes.get(name)?.find(indexKey(value)) ?? [])];
    }) as never;
  }

  /** Runs for each entity that is in view now, and for each that comes into view later. */
  onEnter<Of extends Shape>(shape: Of, listener: (entity: Entity<G, Of>) => void): Unsubscribe;
  onEnter(shape: string, listener: (entity: DynamicEntity) => void): Unsubscribe;
  onEnter(shape: Shape | string, listener: (entity: never) => void): Unsubscribe {
    const present = [...this.query(nameOf(shape))];
    const unsubscribe = this.#listen(shape, (kind) => kind.onEnter.add(listener as never));
    for (const entity of present) if (entity.exists) guarded(this.#replica.host.report, listener, entity as never);
    return unsubscribe;
  }

  /** Runs with the names of the fields that changed. A motion field changes when a new segment starts. */
  onChange<Of extends Shape>(
    shape: Of,
    listener: (entity: Entity<G, Of>, fields: readonly string[]) => void,
  ): Unsubscribe;
  onChange(shape: string, listener: (entity: DynamicEntity, fields: readonly string[]) => void): Unsubscribe;
  onChange(shape: Shape | string, listener: (entity: never, fields: readonly string[]) => void): Unsubscribe {
    return this.#listen(shape, (kind) => {
      kind.observed = true;
      return kind.onChange.add(listener as never);
    });
  }

  /** Runs when an entity changes hands. A new owner already has all of its values. */
  onTransfer<Of extends Shape>(shape: Of, listener: (entity: Entity<G, Of>) => void): Unsubscribe;
  onTransfer(shape: string, listener: (entity: DynamicEntity) => void): Unsubscribe;
  onTransfer(shape: Shape | string, listener: (entity: never) => void): Unsubscribe {
    return this.#listen(shape, (kind) => kind.onTransfer.add(listener as never));
  }

  /** The listener can still read the entity's fields. */
  onLeave<Of extends Shape>(shape: Of, listener: (entity: Entity<G, Of>, reason: LeaveReason) => void): Unsubscribe;
  onLeave(shape: string, listener: (entity: DynamicEntity, reason: LeaveReason) => void): Unsubscribe;
  onLeave(shape: Shape | string, listener: (entity: never, reason: LeaveReason) => void): Unsubscribe {
    return this.#listen(shape, (kind) => kind.onLeave.add(listener as never));
  }

  /** A create handler: it fills in the first values of each entity with this shape that this client creates. */
  onCreate<Of extends Shape>(shape: Of, fill: (values: Values<G, Of>) => void): Unsubscribe {
    this.#kindsWith(shape);
    const handler = { shape: shape.name, fill: fill as never };
    this.#createHandlers = [...this.#createHandlers, handler];
    return () => {
      this.#createHandlers = this.#createHandlers.filter((other) => other !== handler);
    };
  }

  /** Makes an entity that can be used at once. If the room refuses a replicated one, it leaves as `refused`. */
  create<Of extends Archetype>(archetype: Of, values?: Values<G, Of>, options: { cell?: string } = {}): Entity<G, Of> {
    const replica = this.#replica;
    const kind = this.#kindsWith(archetype).find(({ name }) => name === archetype.name);
    if (!kind) throw new TypeError(`${archetype.name} is not an archetype`);
    const draft: Draft = { ...values };
    for (const { shape, fill } of this.#createHandlers) if (kind.shapes.has(shape)) fill(draft);
    const copy = replica.allocate(kind);
    copy.mine = true;
    copy.ownerId = this.#core.welcome.player;
    try {
      const sent = this.#fill(copy, draft);
      if (kind.layout) this.#ask(copy, sent, options.cell ?? '');
    } catch (error) {
      replica.release(copy);
      throw error;
    }
    replica.list(copy);
    kind.onEnter.call(replica.host.report, copy.handle);
    return copy.handle as never;
  }

  /** Settles when the room has accepted an entity that this client created, or rejects with its refusal. */
  confirmed(entity: AnyEntity<G>): Promise<void> {
    return this.#confirmations.get((entity as unknown as { $copy: Copy }).$copy) ?? Promise.resolve();
  }

  /** Deletes a local entity at once, or asks the room to delete an owned one of a kind that clients may create. */
  async delete(entity: AnyEntity<G>): Promise<void> {
    const copy = liveCopy(entity);
    if (!copy.kind.layout) this.#replica.remove(copy, 'deleted');
    else await this.#core.request({ type: 'delete', entity: entity.netId, epoch: copy.epoch });
  }

  #fill(copy: Copy, draft: Draft): FieldValue[] {
    const { layout, model, name } = copy.kind;
    const sent = (layout?.fields ?? []).flatMap((field): FieldValue[] => {
      const given = draft[field.name];
      const { derived, propagates, shape } = field.description;
      if (given !== undefined && (derived || propagates === 'serverAuthoritative')) {
        throw new DeclarationError('clientAssignment', `${shape}.${field.name}`, 'only the server gives it a value');
      }
      const stored = this.#firstValue(
        copy,
        field,
        given ?? (derived ? undefined : model?.wire[field.index].source?.definition.initial),
      );
      return given === undefined ? [] : [[field, stored]];
    });
    for (const [key, value] of Object.entries(draft)) {
      if (value === undefined || layout?.fields.some((field) => field.name === key)) continue;
      if (!model?.members.some((member) => member.name === key && !member.replicated))
        throw new ValueError(`${name} has no field "${key}" here`);
      copy.handle[key] = value;
    }
    return sent;
  }

  #firstValue(copy: Copy, field: FieldLayout, value: unknown): unknown {
    if (field.kind === 'collection') {
      const collection = copy.objects[field.at] as Collection;
      collection.$fill((value ?? []) as Iterable<unknown>);
      collection.$edits = null;
      return collection;
    }
    const { is } = field.codec;
    const where = `${field.description.shape}.${field.name}`;
    const stored =
      value === undefined
        ? is.initial
        : is.store(typeof value === 'bigint' ? Number(value) : value, where, this.#replica.context);
    (copy.overrides ??= new Map()).set(field, stored);
    return stored;
  }

  #ask(copy: Copy, values: FieldValue[], cell: string): void {
    const replica = this.#replica;
    const call = this.#core.calls.nextNumber();
    copy.slot = PROVISIONAL_SLOT;
    copy.generation = call;
    // The epoch that the room gives to what a client creates, so that it can be named in a message at once.
    copy.epoch = 1;
    const answered = this.#core.request(
      { type: 'create', archetype: copy.kind.layout as never, cell, values },
      call,
      (refusal) => {
        // Still provisional after a yes: the room deleted it, or gave it to someone else, straight away.
        if (copy.slot === PROVISIONAL_SLOT) replica.remove(copy, refusal ? 'refused' : 'deleted');
        if (refusal) this.#core.onRefusal.call(replica.host.report, refusal, copy.kind.name);
      },
    );
    replica.provisional.set(call, copy);
    this.#core.outbox.unconfirmed.noteSent(copy, copy.kind.layout?.fields ?? []);
    // The refusal is also reported to listeners, so nobody has to await this.
    answered.catch(() => {});
    this.#confirmations.set(copy, answered);
  }

  #kindsWith(shape: Shape | string): Kind[] {
    const name = nameOf(shape);
    const kinds = this.#replica.kinds.filter((kind) => kind.shapes.has(name));
    const declared = kinds.length > 0 || this.#core.game?.model.declarations.has(shape as Shape);
    if (!declared) throw new DeclarationError('notInCatalog', name, 'add it to catalog({ … })');
    return kinds;
  }

  #listen(shape: Shape | string, add: (kind: Kind) => Unsubscribe): Unsubscribe {
    return unsubscribeAll(this.#kindsWith(shape).map(add));
  }
}
