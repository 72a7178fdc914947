// The commonest deployment: many small matches. This is what both libraries' rooms and bots agree on.
import type { Room } from '@colyseus/core';
import type { Client } from '@colyseus/sdk';

export const SEATS = 8;
export const THINGS = 40;
export const TICK_RATE = 20;
export const COMMAND_RATE = 10;
export const ROOM_NAME = 'match';
export const GRID = { min: -128, max: 128, bits: 16 } as const;

/** One of a thing's coordinates, as of a room's time. Thing `n` has the axes `2n` and `2n + 1`. */
export const drift = (axis: number, seconds: number): number => 100 * Math.sin(seconds / 9 + axis);

/** What a room has done. */
export class Progress {
  seconds = 0;
  ticks = 0;
  commands = 0;
  /** Its things stand still, so that clients can be compared with it. */
  isFrozen = false;

  /** Returns whether things move on this tick. */
  tick(seconds: number): boolean {
    this.ticks++;
    if (!this.isFrozen) this.seconds += seconds;
    return !this.isFrozen;
  }
}

export type MatchRoom = Room & { readonly progress: Progress };

/** What a client has. */
export interface Sight {
  /** By axis. */
  readonly things: number[];
  /** Each player's `x`, in any order. */
  readonly players: number[];
}

export interface Bot {
  readonly roomId: string;
  steer(x: number): void;
  sight(): Sight;
}

export interface Side {
  readonly Match: new () => MatchRoom;
  /** Without an id it makes a room. */
  join(client: Client, roomId?: string): Promise<Bot>;
}
