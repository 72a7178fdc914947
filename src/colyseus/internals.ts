import type { Client, Deferred } from '@colyseus/core';

/** The members that Colyseus keeps private and this package has to use. Check them when Colyseus is upgraded. */
export interface RoomInternals {
  /** Called by the matchmaker after the constructor, so after a subclass's field initializers, and before `onCreate`. */
  __init(): void;
  /** Gets every packet of every client. */
  _onMessage(client: Client, buffer: Buffer): void;
  _simulationInterval: unknown;
  _reconnections: Record<string, [sessionId: string, reconnection: Deferred<Client>] | undefined>;
  onMessageEvents: { events: Record<string, unknown[] | undefined> };
  _listing: object;
  _internalState: number;
  _reserveSeat(sessionId: string, options: unknown, auth: unknown): Promise<boolean>;
}

export const internalsOf = (room: object): RoomInternals => room as RoomInternals;
