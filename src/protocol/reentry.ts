// A session ends with its room. These let a client go on in another.

/** The join option that carries a `Reentry`'s ticket. The game never sees it. */
export const TICKET_OPTION = 'shapewire:ticket';

/** The close code of a room that has let go of its world, for another to take up. */
export const MOVING = 4410;

/** The close code of a room that has handed a player to another, and what its `onLeave` is given. */
export const TRAVELLED = 4411;

/** A client gives up once it has not been connected for this long. */
export const REENTRY_SECONDS = 90;
/** The same for a server that is being edited, which is down for as long as its code has a fault. */
export const DEV_REENTRY_SECONDS = 3600;

/** How to find a room's world again, once the room is gone. */
export interface Reentry {
  /** The name to `joinOrCreate`. */
  readonly room: string;
  /** Those that name the world. They replace the client's own. */
  readonly options: Readonly<Record<string, unknown>>;
  /** Options whose absence names the world. */
  readonly without: readonly string[];
  /** Says which session this one follows. */
  readonly ticket: string;
  /** The server restarts at each edit, and has few clients, so they try often and for long. */
  readonly dev?: boolean;
}

/** A seat that Colyseus has reserved. */
export interface ReservedSeat {
  readonly name: string;
  readonly roomId: string;
  readonly sessionId: string;
  readonly processId: string;
  readonly publicAddress?: string;
}

export function optionsFor({ options, without, ticket }: Reentry, own: object = {}): Record<string, unknown> {
  const kept = Object.entries(own).filter(([key]) => !without.includes(key));
  return { ...Object.fromEntries(kept), ...options, [TICKET_OPTION]: ticket };
}
