import { type Codec, loadValue } from '../codec/codec.ts';
import type { Connection } from '../room/connection.ts';
import type { Creations } from '../room/creations.ts';
import type { Session } from '../room/session.ts';
import { generationOf, PROVISIONAL_SLOT, slotOf } from '../wire/net-id.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import { Denial, deny } from './denial.ts';

const UNKNOWN = new Denial('unknownEntity', 'you have not been shown that entity');
const NOT_OWNER = new Denial('notOwner', 'you do not own that entity');
const STALE = new Denial('staleEpoch', 'that entity has changed hands since you sent this');

/** The steps of the gate that ask whether a client may name an entity. They change nothing, and refuse with a `Denial`. */
export class EntityChecks {
  private readonly store: EntityStore;
  private readonly creations: Creations;

  constructor(store: EntityStore, creations: Creations) {
    this.store = store;
    this.creations = creations;
  }

  /** One answer for hidden, deleted and made-up ids alike, so that asking reveals nothing. */
  shown(connection: Connection, netId: number): AnyHandle {
    return this.find(connection, netId) ?? deny(UNKNOWN.code, UNKNOWN.message);
  }

  /** The entity if the client owns it in this epoch, or else the reason. It returns that, as a batch may have thousands. */
  held(connection: Connection, netId: number, epoch: number): AnyHandle | Denial {
    const entity = this.find(connection, netId);
    return entity ? (this.whyNotOwned(connection.session, slotOf(entity.netId), epoch) ?? entity) : UNKNOWN;
  }

  /** Returns its slot. */
  owned(session: Session, entity: AnyHandle | null, epoch: number): number {
    const slot = entity ? slotOf(entity.netId) : 0;
    const denial = this.whyNotOwned(session, slot, epoch);
    if (denial) throw denial;
    return slot;
  }

  whyNotOwned(session: Session, slot: number, epoch: number): Denial | undefined {
    if (slot === 0 || this.store.ownerSlotOf(slot) !== session.slot) return NOT_OWNER;
    return this.store.epochAt(slot) === epoch ? undefined : STALE;
  }

  /** A client's stored value as a game's value, with each entity in it checked. One that it lacks may be read as null. */
  load(connection: Connection, codec: Codec, stored: unknown, unknown: 'refused' | 'null' = 'refused'): unknown {
    if (!codec.is.load) return stored;
    return loadValue(codec, stored, (netId, shape) => {
      const entity = unknown === 'null' ? this.find(connection, netId) : this.shown(connection, netId);
      return !shape || !entity || entity.is(shape) ? entity : deny('invalid', `that entity is not a ${shape}`);
    });
  }

  private find(connection: Connection, netId: number): AnyHandle | undefined {
    const { store } = this;
    const { session } = connection;
    const created = slotOf(netId) === PROVISIONAL_SLOT && this.creations.slotFor(session, generationOf(netId));
    if (created && (store.ownerSlotOf(created) === session.slot || connection.shows(store.netIdAt(created))))
      return store.handleAt(created);
    const entity = store.entityOf(netId);
    return entity && connection.shows(netId) ? entity : undefined;
  }
}
