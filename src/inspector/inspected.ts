import type { Binding } from '../colyseus/binding.ts';
import type { Engine } from '../engine/engine.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import { Incidents } from './incidents.ts';

/** A room, as the inspector reads it. */
export class Inspected {
  readonly binding: Binding;
  readonly engine: Engine;
  readonly model: RoomModel;
  readonly incidents: Incidents;

  constructor(binding: Binding) {
    this.binding = binding;
    this.engine = binding.engine;
    this.model = binding.engine.model;
    this.incidents = new Incidents(this.model.time, (sessionId) => binding.seats.get(sessionId)?.session);
    this.model.reporter.witness = this.incidents;
  }

  /** Whether the player's client has been shown the entity and still has it. */
  sees(session: Session | undefined, netId: number): boolean {
    return !!session && !!this.engine.connections.of(session)?.shows(netId);
  }

  sessionWith(netId: number | undefined): Session | undefined {
    const { store, sessions } = this.model;
    const player = netId === undefined ? null : store.entityOf(netId);
    return player ? sessions.at(store.slotOf(player)) : undefined;
  }
}
