import { typed } from '../../src/codec/typed.ts';
import type { AnyFields, MessageKind, MessageOfKind } from '../../src/shape/advice.ts';
import type { Game } from '../../src/shape/catalog.ts';
import type { Message } from '../../src/shape/messages.ts';
import type { Shape } from '../../src/shape/shapes.ts';
import { guarded, type Listeners, type Unsubscribe, unsubscribeAll } from '../../src/world/listeners.ts';
import type { Query } from '../../src/world/query.ts';
import type { AnyEntity, Entity, EntityWithAll } from '../handles.ts';
import { LastingQuery } from '../lasting-query.ts';
import type { Parts } from '../parts.ts';
import { type Incoming, parsed } from '../payloads.ts';
import { type ChangeListener, type ChangeOptions, listenWithPrevious } from '../previous.ts';
import { nameOf } from '../replica/handle.ts';
import type { LeaveReason } from '../replica/row.ts';
import type { Subscriptions } from '../subscriptions.ts';
import type { ClientWorld } from '../world.ts';
import type { DrawnTable, View } from './figure.ts';
import type { Scene } from './scene.ts';

/** Joins each drawn entity to an object of the game's. */
export interface Binding<Drawn, Made> {
  create(entity: Drawn): Made;
  /** Runs on every frame: see `room.update`. */
  update?(object: Made, entity: Drawn): void;
  /** Runs as the entity leaves, and for all that remain when the binding is ended. */
  destroy?(object: Made, entity: Drawn): void;
}

/** The world as it was at the render time. Its entities are those that `room.smooth` gives. */
export class DrawnWorld<G extends Game = Game> {
  readonly #subscriptions: Subscriptions<Parts>;
  readonly #world: ClientWorld<G>;

  /** @internal */
  constructor(subscriptions: Subscriptions<Parts>, world: ClientWorld<G>) {
    this.#subscriptions = subscriptions;
    this.#world = world;
  }

  /** The entity with this net id, if it is drawn. */
  get(netId: number): AnyEntity<G> | undefined {
    return typed(this.#scene.entityOf(netId) ?? undefined);
  }

  /** The drawn entities that have all of these shapes. With none, every one. */
  query<const Shapes extends readonly [Shape, ...Shape[]] | readonly string[]>(
    ...shapes: Shapes
  ): Query<EntityWithAll<G, Shapes>> {
    // It throws for a shape that is not in the catalog.
    this.#world.query(...(shapes as string[]));
    return typed(new LastingQuery(() => this.#scene.tables, shapes.map(nameOf)));
  }

  /** Runs for each entity that is drawn now, and for each later one when the render time reaches it. */
  onEnter<Of extends Shape | string>(shape: Of, listener: (entity: Entity<G, Of>) => void): Unsubscribe {
    const present = [...this.query(shape as string)];
    const unsubscribe = this.#listen(shape, (table) => table.onEnter, listener);
    for (const entity of present) if (entity.exists) this.#guarded(() => listener(typed(entity)));
    return unsubscribe;
  }

  /** Runs with the names of the fields that changed, when the render time reaches the tick of their new values. */
  onChange<Of extends Shape | string, Name extends keyof Entity<G, Of> = never>(
    shape: Of,
    listener: ChangeListener<Entity<G, Of>, NoInfer<Name>>,
    options?: ChangeOptions<Name>,
  ): Unsubscribe {
    return listenWithPrevious(
      typed(listener),
      typed(options),
      (keep) => this.onEnter(shape as string, keep),
      (run) => this.#listen(shape, (table) => table.onChange, run),
    );
  }

  /** The listener can still read the entity's fields. */
  onLeave<Of extends Shape | string>(
    shape: Of,
    listener: (entity: Entity<G, Of>, reason: LeaveReason) => void,
  ): Unsubscribe {
    return this.#listen(shape, (table) => table.onLeave, listener);
  }

  /** Runs when the render time reaches the event's tick: after that tick's enters and changes, and before its leaves. */
  on<Declared = AnyFields, Kind extends MessageKind = 'event'>(
    event: MessageOfKind<'event', Kind, Declared, unknown, string>,
    listener: (payload: Incoming<G, Declared>) => void,
  ): Unsubscribe;
  on(event: Message | string, listener: (payload: never) => void): Unsubscribe {
    const { name } = this.#subscriptions.target.outbox.messages.layoutOf(event, 'event');
    const hear = (heard: string, payload: unknown): unknown =>
      heard === name && listener(typed(parsed((event as Message).payload, payload)));
    return this.#subscriptions.add(({ timeline }) => {
      timeline.advance();
      return timeline.onEvent.add(hear);
    });
  }

  /** Keeps one object, of any engine, for each drawn entity that has this shape. */
  bind<Of extends Shape | string, Made>(shape: Of, binding: Binding<Entity<G, Of>, Made>): Unsubscribe;
  bind(shape: Shape | string, binding: Binding<never, unknown>): Unsubscribe {
    const objects = new Map<never, unknown>();
    const destroy = (entity: never): void => {
      const object = objects.get(entity);
      if (objects.delete(entity)) this.#guarded(() => binding.destroy?.(object, entity));
    };
    const update = (object: unknown, entity: never): unknown => binding.update?.(object, entity);
    let isBound = true;
    const stops = [
      this.onLeave(shape as string, (entity) => destroy(typed(entity))),
      this.#subscriptions.add(({ timeline, replica }) =>
        timeline.onFrame.add(() =>
          objects.forEach((object, entity) => void guarded(replica.report, update, object, entity)),
        ),
      ),
      this.onEnter(shape as string, (entity) => {
        objects.set(typed(entity), binding.create(typed(entity)));
        // `create` itself may have deleted the entity, or ended the binding.
        if (!entity.exists || !isBound) destroy(typed(entity));
      }),
    ];
    return () => {
      isBound = false;
      for (const stop of stops) stop();
      for (const entity of objects.keys()) destroy(entity);
    };
  }

  get #scene(): Scene {
    return this.#subscriptions.target.timeline.advance();
  }

  #guarded(run: () => unknown): void {
    guarded(this.#subscriptions.target.replica.report, run);
  }

  /** A listener hears nothing of an entity that an earlier listener has deleted. */
  #listen<Rest extends unknown[]>(
    shape: Shape | string,
    listenersOf: (table: DrawnTable) => Listeners<[View, ...Rest]>,
    listener: (entity: never, ...rest: Rest) => void,
  ): Unsubscribe {
    const run = (entity: View, ...rest: Rest): unknown => entity.exists && listener(typed(entity), ...rest);
    this.query(shape as string);
    return this.#subscriptions.add(() =>
      unsubscribeAll(
        this.#scene.tables.flatMap((table) => (table.shapes.has(nameOf(shape)) ? listenersOf(table).add(run) : [])),
      ),
    );
  }
}
