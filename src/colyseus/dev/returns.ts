import { type Room, ServerError } from '@colyseus/core';
import { TICKET_OPTION } from '../../protocol/reentry.ts';
import { listingOf } from '../matchmaker-internals.ts';
import { hashOf, type Snapshot } from './shelf.ts';

// Leads a client that comes back after an edit to the room that it was in, whatever else matchmaking would choose.

interface Awaiting {
  readonly room: Room;
  readonly snapshot: Snapshot | undefined;
  readonly isOpen: boolean;
  awaits(key: string): boolean;
}

export const awaiting = new Set<Awaiting>();

/** A client shows its ticket. A page that has reloaded shows the token that it could not resume with, after the room's id. */
export function keyIn(options: unknown): string | undefined {
  const shown: unknown = (options as Record<string, unknown> | null | undefined)?.[TICKET_OPTION];
  return typeof shown === 'string' ? hashOf(shown.split(':')[1] ?? shown) : undefined;
}

/** What matchmaking filters by, if a room is waiting for this client. It finds that room also locked or private. */
export function filterForReturn(roomName: string, options: object): object | undefined {
  const key = awaiting.size > 0 ? keyIn(options) : undefined;
  const found = key && [...awaiting].find((each) => each.room.roomName === roomName && each.awaits(key));
  if (!found) return undefined;
  if (!found.isOpen) throw new ServerError(503, 'the room is coming back');
  const listing = listingOf(found.room);
  return { roomId: found.room.roomId, locked: listing.locked, private: listing.private };
}
