import type { Engine } from '../engine/engine.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';

/** What the inspector's tables read of a room. */
export interface Inspected extends Pick<RoomModel, 'store' | 'sessions' | 'scopes'> {
  /** Whether the player's client has been shown the entity and still has it. */
  sees(session: Session | undefined, netId: number): boolean;
}

export function inspected({ model: { store, sessions, scopes }, connections }: Engine): Inspected {
  return { store, sessions, scopes, sees: (session, netId) => !!session && !!connections.of(session)?.shows(netId) };
}
