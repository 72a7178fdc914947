import { type Client, ClientState, ServerError } from '@colyseus/core';
import { DeclarationError } from '../codec/errors.ts';
import type { Engine } from '../engine/engine.ts';
import { MOVING } from '../protocol/reentry.ts';
import { CLOSE_CODES } from '../protocol/refusal.ts';
import { labelOf, StorageError } from '../storage/database.ts';
import { SessionOver } from '../storage/endings.ts';
import { nameFrom } from '../storage/names.ts';
import type { OpenAccount } from '../storage/open-account.ts';
import type { Ticket } from '../storage/ticket.ts';
import type { Environment } from './environment.ts';
import type { GameRoom } from './game-room.ts';
import { refusalToReturn } from './reentries.ts';
import type { Seat } from './seat.ts';
import type { Seats } from './seats.ts';
import { isOpenElsewhere, listWorld, type WorldRoomClass, worldOf } from './worlds.ts';

interface Parts {
  readonly room: GameRoom;
  readonly engine: Engine;
  readonly environment: Environment;
  readonly seats: Seats;
}

/** How long the hooks of a player who has signed in elsewhere may keep their account from the newer sign-in. */
const EVICTION_MS = 5000;
const LAST_FRAME_MS = 2000;
/** 503 for a failure that may pass, so that a client tries again. */
export const statusOf = (code: string): number => (['unavailable', 'held', 'fenced'].includes(code) ? 503 : 500);

/** What a client is told. The cause may quote what is stored, or name a file, so only the log has it. */
export function refusalToOpen(kind: string, code: string): ServerError {
  const why =
    code === 'held' ? 'is open in another room, which is full, locked or not yet gone' : 'could not be opened';
  return new ServerError(statusOf(code), `The ${kind} ${why} [${code}]`);
}

/** Asks a game which world and which account, and has them loaded. */
export class Persistence {
  private readonly parts: Parts;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  get isSaving(): boolean {
    return this.parts.engine.saving !== undefined;
  }

  get hasAccounts(): boolean {
    const { room, engine } = this.parts;
    return engine.saving !== undefined && room.accountOf !== undefined;
  }

  /** Before the game's `onCreate`. */
  async open(options: unknown): Promise<void> {
    const { room, engine, environment } = this.parts;
    const klass = room.constructor as WorldRoomClass;
    const { saves } = engine.compiled;
    const demand = (hook: string, what: string): never => {
      const advice = `the catalog saves ${what}, so give the room ${hook}, which returns a name, or null to store nothing`;
      throw new DeclarationError('badOption', klass.name || 'The room', advice);
    };
    if (saves?.worlds && !klass.worldOf) demand('a static worldOf(options)', 'archetypes');
    if (saves?.accounts && !room.accountOf) demand('accountOf(client, options)', "players' mixins");
    const name = worldOf(klass, options);
    if (klass.worldOf) listWorld(room, name);
    // With no world and no accounts, the room has no use for a database.
    if (!saves || (name === null && !room.accountOf)) return;
    try {
      if (name !== null && !environment.isSimulated && (await isOpenElsewhere(name)))
        throw new StorageError('held', `The ${labelOf({ kind: 'world', name })} is open in another room`);
      await engine.startSaving(environment).open(name);
    } catch (error) {
      throw environment.isSimulated ? this.logged(error, 'world') : this.refusal(error, 'world');
    }
  }

  /** After it. */
  async start(): Promise<void> {
    await this.parts.engine.saving?.start().catch((error) => Promise.reject(this.refusal(error, 'world')));
  }

  /** Null for a guest. */
  async accountNameOf(client: Client, options: object): Promise<string | null> {
    const given = this.hasAccounts ? await this.parts.room.accountOf?.(client, { ...options }) : null;
    return given === null ? null : nameFrom(given, 'accountOf() gives null or a name, which');
  }

  /** Seats a client, with their account loaded if they have one. Undefined if they have gone meanwhile. */
  async seat(
    client: Client,
    name: string | null,
    roles: readonly string[],
    ticket: Ticket | undefined,
    isOpen: () => boolean,
  ): Promise<Seat | undefined> {
    const { engine, seats } = this.parts;
    const isWaiting = (): boolean => client.state !== ClientState.LEAVING && isOpen();
    if (!isWaiting()) return undefined;
    if (name === null || !engine.saving) return seats.add(client, roles);
    let account: OpenAccount | undefined;
    try {
      account = await engine.saving.signIn(name, { ticket, isWaiting, evict: (same) => this.evict(client, same) });
      account.admit(ticket);
      if (isWaiting()) return seats.add(client, roles, account);
      account.release();
      return undefined;
    } catch (error) {
      account?.release();
      if (!isWaiting()) return undefined;
      throw error instanceof SessionOver ? refusalToReturn(error) : this.refusal(error, 'account');
    }
  }

  /** A client's tries may arrive in any order, so one that loses to another of its own is told to try again. */
  evict({ sessionId }: Client, isSameClient: boolean): void {
    const { room, environment, seats } = this.parts;
    const seat = seats.get(sessionId);
    if (isSameClient) room.kickClient(sessionId, MOVING, 'shutdown');
    else room.kickClient(sessionId, CLOSE_CODES.signedInElsewhere, 'signedInElsewhere');
    if (!seat) return;
    // Their `onLeave` starts only after their last frame, which may be waiting for a commit.
    environment.after(LAST_FRAME_MS, () => {
      seat.disconnect();
      environment.after(EVICTION_MS - LAST_FRAME_MS, () => seats.remove(seat));
    });
  }

  private logged(error: unknown, kind: string): unknown {
    const { log } = this.parts.engine.model;
    const isHeld = error instanceof StorageError && error.code === 'held';
    log[isHeld ? 'warn' : 'error']({ err: error }, `the ${kind} could not be opened`);
    return error;
  }

  private refusal(error: unknown, kind: string): ServerError {
    this.logged(error, kind);
    return refusalToOpen(kind, error instanceof StorageError ? error.code : 'failed');
  }
}
