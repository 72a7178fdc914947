import type { Client } from '@colyseus/core';
import type { Engine } from '../../engine/engine.ts';
import type { Porter } from '../../room/images/luggage.ts';
import type { Ticket } from '../../storage/ticket.ts';
import type { Environment } from '../environment.ts';
import type { GameRoom } from '../game-room.ts';
import type { Persistence } from '../persistence.ts';
import type { Reentries } from '../reentries.ts';
import type { Seat } from '../seat.ts';
import type { Seats } from '../seats.ts';

/** What a journey needs of the game's hooks. */
export interface TravelHooks {
  readonly isOpen: boolean;
  isLeaving(client: Client): boolean;
  /** Runs `onLeave`, and deletes the player. */
  leave(client: Client, code: number): Promise<void>;
  /** Runs `onJoin` between two steps of the caller's. If it fails at once, the first is undone with it. */
  welcome(seat: Seat, steps: WelcomeSteps): Promise<void>;
}

export interface WelcomeSteps {
  before(): void;
  after?(): void;
}

export interface TravelParts {
  readonly room: GameRoom;
  readonly engine: Engine;
  readonly environment: Environment;
  readonly seats: Seats;
  readonly persistence: Persistence;
  readonly reentries: Reentries;
  readonly porter: Porter;
  readonly hooks: TravelHooks;
}

/** A traveller goes on with the sign-in that they have, and so never ends a later one. */
export const ticketFor = (signIns: number): Ticket => ({ secret: '', closings: 0, signIns });
