import type { Vector2 } from '../codec/codec.ts';
import type { CloseReason } from '../protocol/refusal.ts';
import { slotOf } from '../wire/net-id.ts';
import type { AnyHandle } from '../world/handle.ts';
import { type RateLimit, RefusalMeter } from './rate.ts';
import type { Scope } from './scopes.ts';

/** Reliable bytes that follow the state in a frame. Many clients may share one. */
export interface Letter {
  readonly bytes: Uint8Array;
  /** Net ids of entities that must arrive first. */
  readonly about: readonly number[];
  /** All that was written up to this tick must arrive first. Or -1. */
  readonly afterTick: number;
}

export const NO_ENTITIES: readonly number[] = [];

/** A player's live connection, as far as authority needs it. */
export interface Peer {
  /** Whether the client has been shown this entity and still has it. */
  shows(netId: number): boolean;
  post(letter: Letter): void;
  /** An entry of a datagram. */
  postLoose(entry: Uint8Array): void;
  close(reason: CloseReason): void;
}

export interface ViewSettings {
  centre: AnyHandle | Vector2 | null;
  radius: number | undefined;
  bytesPerSecond: number | undefined;
}

/** What is remembered of an owner's writes to one entity, for one epoch: the last one's sequence number, by field. */
export type Holding = number[];

export const SPECTATOR = 'spectator';

/** A player. It outlives a dropped connection, and so do its rate limits. */
export class Session {
  readonly sessionId: string;
  readonly roles: readonly string[];
  readonly player: AnyHandle;
  readonly slot: number;
  character: AnyHandle | null = null;
  peer: Peer | null = null;
  /** Its client has said hello, on this connection or an earlier one. */
  greeted = false;
  left = false;
  /** The Colyseus client, which the core only passes on to handlers. */
  client: unknown;
  callsInFlight = 0;
  /** The tick of its last hello. */
  connectedAt = 0;
  /** The last tick on which everything that it may write was sent back to it. */
  correctedAt = -1;

  /** By slot. */
  readonly owned = new Map<number, Holding | null>();
  /** Entities that its client created, by slot, each with the number that the client gave it. */
  readonly created = new Map<number, number>();
  /** The slots of those that this connection created, by their numbers. */
  readonly createdByNumber = new Map<number, number>();

  area: Scope | null = null;
  readonly cells = new Set<Scope>();
  personalScope: Scope | null = null;
  team = 0;
  readonly view: ViewSettings = { centre: null, radius: undefined, bytesPerSecond: undefined };
  /** Counts changes to its scopes, their masters, its team and its view. */
  outlook = 0;

  /** By message index, or by name for the engine's own limits. */
  readonly rates = new Map<number | string, RateLimit>();
  readonly refusals = new RefusalMeter();
  /** What its last connection had been shown, so that the next can be told what was deleted meanwhile. */
  lastShown: readonly number[] = [];

  constructor(sessionId: string, roles: readonly string[], player: AnyHandle) {
    this.sessionId = sessionId;
    this.roles = Object.freeze([...roles]);
    this.player = player;
    this.slot = slotOf(player.netId);
  }

  forgetCreated(slot: number): void {
    this.createdByNumber.delete(this.created.get(slot) as number);
    this.created.delete(slot);
  }

  get isSpectator(): boolean {
    return this.roles.includes(SPECTATOR);
  }
}
