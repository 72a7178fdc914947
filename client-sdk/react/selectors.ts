import { useEffect, useRef, useSyncExternalStore } from 'react';
import { typed } from '../../src/codec/typed.ts';
import type { Game } from '../../src/shape/catalog.ts';
import type { Shape } from '../../src/shape/shapes.ts';
import type { Status } from '../connection/session.ts';
import type { Entity, EntityWithAll } from '../handles.ts';
import type { ClientRoom } from '../room.ts';
import { changesOf } from './changes.ts';
import { type Fields, fieldsOf, type Snapshot, snapshot } from './snapshot.ts';

type Shapes = Shape | readonly [Shape, ...Shape[]];
type Found<G extends Game, Of> = Of extends Shape ? Entity<G, Of> : EntityWithAll<G, Of>;

const neverChanges = () => (): void => {};

/** A snapshot of what `read` returns. It runs on each render and after each change of the room. */
function useSnapshot<G extends Game>(room: ClientRoom<G> | undefined, read: () => unknown): unknown {
  const changes = room && changesOf(typed(room));
  const shown = useRef<unknown>(undefined);
  let value = shown.current;
  let seen: unknown = null;
  const current = (): unknown => {
    // React asks several times for one answer. A selector that makes a new function each time must not get a loop.
    if (seen !== changes?.version) value = snapshot(read(), value);
    seen = changes?.version;
    return value;
  };
  const result = useSyncExternalStore(changes?.subscribe ?? neverChanges, current, current);
  useEffect(() => {
    shown.current = result;
  });
  return result;
}

/** Anything of a room: `useRoom(room, ({ player }) => player.gold)`. */
export function useRoom<G extends Game, Value>(
  room: ClientRoom<G>,
  select: (room: ClientRoom<G>) => Value,
): Snapshot<Value>;
export function useRoom<G extends Game, Value>(
  room: ClientRoom<G> | undefined,
  select: (room: ClientRoom<G>) => Value,
): Snapshot<Value> | undefined;
export function useRoom(room: ClientRoom | undefined, select: (room: ClientRoom) => unknown): unknown {
  return useSnapshot(room, () => room && select(room));
}

/** `connecting` while there is no room. */
export function useStatus<G extends Game>(room: ClientRoom<G> | undefined): Status {
  return useRoom(room, ({ status }) => status) ?? 'connecting';
}

/** The entities that have a shape, or all of several; or what `select` makes of them. With no room there are none. */
export function useQuery<G extends Game, const Of extends Shapes>(
  room: ClientRoom<G> | undefined,
  shapes: Of,
): readonly Found<G, Of>[];
export function useQuery<G extends Game, const Of extends Shapes, Value>(
  room: ClientRoom<G> | undefined,
  shapes: Of,
  select: (entities: Found<G, Of>[]) => Value,
): Snapshot<Value>;
export function useQuery(room: ClientRoom | undefined, shapes: Shapes, select?: (entities: never) => unknown): unknown {
  return useSnapshot(room, () => {
    const entities = room ? [...room.world.query(...typed<[Shape]>([shapes].flat()))] : [];
    return select ? select(typed(entities)) : entities;
  });
}

/** An entity's fields, or what `select` makes of it. Undefined once it has left, and `select` then no longer runs. */
export function useEntity<G extends Game, Of extends { readonly exists: boolean }>(
  room: ClientRoom<G> | undefined,
  entity: Of | null | undefined,
): Fields<Of> | undefined;
export function useEntity<G extends Game, Of extends { readonly exists: boolean }, Value>(
  room: ClientRoom<G> | undefined,
  entity: Of | null | undefined,
  select: (entity: Of) => Value,
): Snapshot<Value> | undefined;
export function useEntity(
  room: ClientRoom | undefined,
  entity: { readonly exists: boolean } | null | undefined,
  select: (entity: never) => unknown = fieldsOf,
): unknown {
  return useSnapshot(room, () => (room && entity?.exists ? select(typed(entity)) : undefined));
}
