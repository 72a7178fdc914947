import { type Codec, loadValue } from '../codec/codec.ts';
import type { Connection } from '../room/connection.ts';
import type { Creations } from '../room/creations.ts';
import type { Session } from '../room/session.ts';
import { generationOf, PROVISIONAL_SLOT, slotOf } from '../wire/net-id.ts';
import type { AnyHandle } from '../world/handle.ts';
import type { EntityStore } from '../world/store.ts';
import { deny } from './denial.ts';

/** The steps of the gate that ask whether a client may name an entity. Each throws a `Denial`, and changes nothing. */
export class EntityChecks {
  private readonly store: EntityStore;
  private readonly creations: Creations;

  constructor(store: EntityStore, creations: Creations) {
    this.store = store;
    this.creations = creations;
  }

  /** One answer for hidden, deleted and made-up ids alike, so that asking reveals nothing. */
  shown(connection: Connection, netId: number): AnyHandle {
    const { store } = this;
    const { session } = connection;
    const created = slotOf(netId) === PROVISIONAL_SLOT && this.creations.slotFor(session, generationOf(netId));
    if (created && (store.ownerSlotOf(created) === session.slot || connection.shows(store.netIdAt(created))))
      return store.handleAt(created);
    const entity = store.entityOf(netId);
    return entity && connection.shows(netId) ? entity : deny('unknownEntity', 'you have not been shown that entity');
  }

  /** Returns its slot. */
  owned(session: Session, entity: AnyHandle | null, epoch: number): number {
    const { store } = this;
    const slot = entity ? slotOf(entity.netId) : 0;
    if (slot === 0 || store.ownerSlotOf(slot) !== session.slot) deny('notOwner', 'you do not own that entity');
    if (store.epochAt(slot) !== epoch) deny('staleEpoch', 'that entity has changed hands since you sent this');
    return slot;
  }

  /** A client's stored value as a game's value, with each entity in it checked. */
  load(connection: Connection, codec: Codec, stored: unknown): unknown {
    if (!codec.is.load) return stored;
    return loadValue(codec, stored, (netId, shape) => {
      const entity = this.shown(connection, netId);
      return !shape || entity.is(shape) ? entity : deny('invalid', `that entity is not a ${shape}`);
    });
  }
}
