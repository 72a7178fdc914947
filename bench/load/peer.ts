import type { Room } from '@colyseus/core';
import type { Setup, Unit } from './rules.ts';
import type { Scenario } from './scenario.ts';

/** A library's room for the scenario. */
export interface LoadRoom extends Room {
  readonly scenario: Scenario<unknown>;
  readonly datagramBytes: number;
  /** Every unit and character, as of the last tick. */
  truth(): Unit[];
  /** Has a mark follow this tick's state to every bot. */
  mark(): void;
}

export interface BotEvents {
  /** A client that takes no bytes for a while is spared those ticks, and gets the mark with a later one's state. */
  marked(ticksLate: number): void;
  /** The connection ended or broke, and the bot had not asked for that. */
  dropped(reason: string): void;
}

/** A library's client, joined to its room. */
export interface Bot {
  readonly sessionId: string;
  readonly onDatagrams: boolean;
  steer(yaw: number): void;
  /** All that its replica holds. */
  view(): Unit[];
  leave(): Promise<unknown>;
}

export type RoomMaker = (setup: Setup) => new () => LoadRoom;
export type BotMaker = (setup: Setup, address: string, roomId: string) => (events: BotEvents) => Promise<Bot>;
