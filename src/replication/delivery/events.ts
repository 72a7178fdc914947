import { loadValue, type Vector2, type Vector3, writeValue } from '../../codec/codec.ts';
import { DeclarationError } from '../../codec/errors.ts';
import { checkOutgoing } from '../../gate/handlers.ts';
import { Entry, MOST_ENTRY_BYTES } from '../../protocol/datagrams.ts';
import { Note, noteByte } from '../../protocol/records.ts';
import type { AnyEntity, Scope as GameScope, PlayerOf } from '../../room/handles.ts';
import type { Realm } from '../../room/realm.ts';
import type { Scope } from '../../room/scopes.ts';
import type { Letter, Session } from '../../room/session.ts';
import { demandInCatalog, type Game } from '../../shape/catalog.ts';
import type { Message } from '../../shape/messages.ts';
import { ByteWriter } from '../../wire/writer.ts';
import { type Grid, squaredDistance } from '../../world/grid.ts';
import { EVERYWHERE, SHOWN_OWNER } from '../interest/buckets.ts';
import type { Connection } from './connection.ts';
import type { Router } from './router.ts';

/** Who gets an event. */
export type Route<G extends Game = Game> =
  | 'everyone'
  | { readonly player: PlayerOf<G> }
  | { readonly ownerOf: AnyEntity<G> }
  | { readonly seeing: AnyEntity<G>; readonly except?: PlayerOf<G> }
  /** Players whose view is centred within `radius` of the point: by default their own radius, and in any area. */
  | {
      readonly near: Vector2 | Vector3;
      readonly radius?: number;
      readonly scope?: GameScope<G> | null;
      readonly except?: PlayerOf<G>;
    }
  /** Null is the whole room. */
  | { readonly scope: GameScope<G> | null; readonly except?: PlayerOf<G> };

interface Queued {
  readonly letter: Letter;
  readonly unreliable: boolean;
  readonly except: Session | undefined;
  /** Asked once the tick's moves are known. */
  readonly audience: () => Iterable<Session>;
}

/** Those who are there now: a game may tell an area that its round is over, and then delete it. */
function these(sessions: Iterable<Session>): Queued['audience'] {
  const audience = [...sessions];
  return () => audience;
}

/** Encodes each event once, and posts it after the tick's state. */
export class Events {
  private readonly realm: Realm;
  private readonly router: Router;
  private readonly connections: ReadonlyMap<Session, Connection>;
  private readonly writer = new ByteWriter();
  private queue: Queued[] = [];

  constructor(realm: Realm, router: Router, connections: ReadonlyMap<Session, Connection>) {
    this.realm = realm;
    this.router = router;
    this.connections = connections;
  }

  emit(event: Message, payload: unknown, route: Route): void {
    const { game, layout, store } = this.realm;
    demandInCatalog(game, event);
    if (event.kind !== 'event') throw new TypeError(`${event.name} is not an event`);
    const { fields, index, description } =
      layout.messages[game.model.messages.findIndex(({ message }) => message === event)];
    const stored = fields.is.store(checkOutgoing(event.payload, payload, event.name), event.name, store.context);
    const about: number[] = [];
    loadValue(fields, stored, (netId) => about.push(netId));
    const audience = this.audienceFor(route);
    if (typeof route === 'object' && 'seeing' in route) about.push(route.seeing.netId);
    const except =
      typeof route === 'object' && 'except' in route && route.except ? this.realm.sessionOf(route.except) : undefined;

    writeValue(this.writer.u8(0).varUInt(index), fields, stored, store.context);
    const bytes = this.writer.take();
    const unreliable = description.unreliable && bytes.length <= MOST_ENTRY_BYTES;
    bytes[0] = unreliable ? Entry.event : noteByte(Note.event);
    this.queue.push({ letter: { bytes, about, afterTick: -1 }, unreliable, except, audience });
  }

  post(): void {
    const { queue } = this;
    if (queue.length === 0) return;
    this.queue = [];
    for (const { letter, unreliable, except, audience } of queue) {
      for (const session of audience()) {
        const connection = session === except ? undefined : this.connections.get(session);
        const viewer = connection?.viewer;
        // A client that is behind may lack the entity, which only reliable mail can wait for.
        const behind = letter.about.length > 0 && (!viewer || viewer.backlog !== null || viewer.fresh);
        if (!unreliable) connection?.post(letter);
        else if (behind) connection?.post({ ...letter, bytes: letter.bytes.with(0, noteByte(Note.event)) });
        else connection?.postLoose(letter.bytes);
        // The client holds such an event back until it has this tick's frame.
        if (viewer && unreliable && letter.about.length > 0) viewer.awaitsTick = true;
      }
    }
  }

  private audienceFor(route: Route): Queued['audience'] {
    const { store, scopes, sessions } = this.realm;
    if (route === 'everyone') return these(sessions.values());
    if (typeof route === 'object' && route !== null) {
      if ('seeing' in route) return this.seeing(store.slotOf(route.seeing));
      if ('near' in route) return this.near(route.near, route.radius, scopes.seenThrough(scopes.resolve(route.scope)));
      if ('player' in route || 'ownerOf' in route) {
        const session =
          'player' in route ? this.realm.sessionOf(route.player) : this.realm.ownerAt(store.slotOf(route.ownerOf));
        return these(session ? [session] : []);
      }
      // An undefined scope is a lookup that failed, and must not turn into everyone.
      if (route.scope !== undefined) {
        const scope = scopes.seenThrough(scopes.resolve(route.scope));
        return these(scope === scopes.world ? sessions.values() : scope.$sessions);
      }
    }
    throw new TypeError(`A route is 'everyone', or has one of player, ownerOf, seeing, near and scope`);
  }

  /** An entity that is deleted on this tick is seen by those who are told of that. */
  private seeing(slot: number): Queued['audience'] {
    const { buckets, store } = this.router;
    const last = buckets.of(slot);
    return () => {
      const bucket = buckets.of(slot) ?? last;
      if (!bucket) return [];
      const viewers = store.isLive(slot) ? [...bucket.watchers, ...bucket.joining] : bucket.watchers;
      const owner = this.realm.sessions.get(buckets.get(slot, SHOWN_OWNER));
      return new Set([...viewers.map(({ session }) => session), ...(owner ? [owner] : [])]);
    };
  }

  private near(point: Vector2, radius: number | undefined, scope: Scope): Queued['audience'] {
    const { buckets } = this.router;
    const grid = this.router.grid as Grid;
    if (!grid) throw new DeclarationError('missingGrid', 'emit()', 'a `near` route needs a room with a `viewRadius`');
    if (radius !== undefined && !(radius >= 0)) throw new RangeError(`A radius is at least 0, not ${radius}`);
    const at = new Float64Array(3);
    grid.readPoint(point, at);
    return () => {
      // Whoever has the point within their own radius watches its cell.
      const cell = buckets.existingLayer(scope.$id, 0)?.buckets.get(radius === undefined ? grid.keyAt(at) : EVERYWHERE);
      return [...(cell?.watchers ?? []), ...(cell?.joining ?? [])]
        .filter((viewer) => viewer.hasCentre && squaredDistance(viewer.centre, at) <= (radius ?? viewer.radius) ** 2)
        .map(({ session }) => session);
    };
  }
}
