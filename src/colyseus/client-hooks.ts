import { type Client, ClientState, CloseCode, Deferred, ErrorCode, Room, ServerError } from '@colyseus/core';
import { MOVING, TRAVELLED } from '../protocol/reentry.ts';
import type { RoomModel } from '../room/model.ts';
import { type Admission, withoutIntroduction } from './admission.ts';
import type { Environment } from './environment.ts';
import type { GameRoom } from './game-room.ts';
import { endedHold } from './holds.ts';
import type { Persistence } from './persistence.ts';
import type { Reentries } from './reentries.ts';
import type { Seat } from './seat.ts';
import type { Seats } from './seats.ts';
import type { TravelHooks, WelcomeSteps } from './travel/parts.ts';
import type { Travel } from './travel/travel.ts';

type Parts = Pick<RoomModel, 'limits' | 'log' | 'reporter' | 'undo'> & {
  readonly room: GameRoom;
  readonly environment: Environment;
  readonly seats: Seats;
  readonly persistence: Persistence;
  readonly reentries: Reentries;
  readonly admission: Admission;
  travel(): Travel;
};

type GameHooks = Pick<GameRoom, 'onJoin' | 'onDrop' | 'onReconnect' | 'onLeave'>;

/** How long a closing room waits for an `onJoin`, or for the `onLeave` of a player who had dropped. */
const CLOSING_MS = 10_000;

/** Runs a game's hooks for its clients, each at its place in a player's life. None of them has to call `super`. */
export class ClientHooks implements TravelHooks {
  private readonly parts: Parts;
  private hooks: GameHooks = {};
  /** Colyseus and a closing room may both ask for one client's `onLeave`. */
  private readonly leaves = new WeakMap<Client, Promise<void>>();
  private readonly overdue = new Deferred<false>();
  private readonly awaited = new Set<() => void>();
  private cancelDeadline: (() => void) | undefined;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  get isOpen(): boolean {
    return !this.cancelDeadline;
  }

  isLeaving(client: Client): boolean {
    return this.leaves.has(client);
  }

  /** Takes the game's hooks from its room, and puts these in their place. */
  install(): void {
    const { room, limits, admission } = this.parts;
    const { onAuth, onJoin, onDrop, onReconnect, onLeave } = room;
    this.hooks = { onJoin, onDrop, onReconnect, onLeave };
    if (onAuth !== Room.prototype.onAuth) {
      room.onAuth = (client, options, context) => {
        admission.demandAdmitted(client);
        return onAuth.call(room, client, withoutIntroduction(options), context);
      };
    }
    room.onJoin = (client, options) => this.join(client, options);
    // With no `onDrop`, Colyseus calls `onLeave` at once, and a game may hold the seat from there.
    if (onDrop || limits.reconnectionGrace > 0) room.onDrop = (client, code) => this.drop(client, code);
    room.onReconnect = (client) => this.reconnect(client);
    room.onLeave = (client, code) => this.leave(client, code);
  }

  /** From now on nobody joins, and hooks that are under way have `CLOSING_MS` to finish. */
  beginClosing(): void {
    const { environment, log } = this.parts;
    this.cancelDeadline ??= environment.after(CLOSING_MS, () => {
      if (this.hasPlayers) log.warn({}, 'the room is closing, and an onJoin or an onLeave has not finished');
      this.overdue.resolve(false);
      for (const giveUp of this.awaited) giveUp();
    });
  }

  /** Sees out the players who are left. Colyseus does not wait for those who had dropped. */
  async finishClosing(): Promise<void> {
    const { seats } = this.parts;
    this.beginClosing();
    for (const seat of seats) seat.disconnect();
    const leaves = [...seats].map(({ client }) => this.leave(client, CloseCode.NORMAL_CLOSURE));
    await Promise.race([Promise.allSettled(leaves), this.overdue.promise]);
    this.cancelDeadline?.();
  }

  private get hasPlayers(): boolean {
    return [...this.parts.seats].length > 0;
  }

  /** A client may try again for a world that moves. */
  private closing(): ServerError {
    return new ServerError(this.parts.reentries.isMoving ? MOVING : ErrorCode.MATCHMAKE_EXPIRED, 'the room is closing');
  }

  private async join(client: Client, options: Record<string, unknown> | undefined): Promise<void> {
    const { seats, admission, persistence, reentries, travel } = this.parts;
    if (!this.isOpen) throw this.closing();
    admission.demandAdmitted(client);
    const entry = { options: withoutIntroduction(options), introduction: admission.introductionOf(client) };
    travel().keepSignIn(client);
    const reception = travel().receptionOf(client);
    if (reception) return reception.admit(client, entry, () => this.rolesOf(client, options));
    const ticket = reentries.admit(options);
    const roles = this.rolesOf(client, options);
    const seat = persistence.hasAccounts
      ? await persistence.seat(
          client,
          await persistence.accountNameOf(client, entry.options as object),
          roles,
          ticket,
          () => this.isOpen,
        )
      : seats.add(client, roles);
    if (!seat && client.state !== ClientState.LEAVING) throw this.closing();
    if (!seat) return;
    // `rolesOf`, or a listener that heard of the player, has kicked it before it had a seat.
    if (client.state === ClientState.LEAVING) return seats.remove(seat);
    seat.entry = { ...entry, arrival: travel().arrivalOf(client) };
    await this.welcome(seat);
  }

  async welcome(seat: Seat, steps?: WelcomeSteps): Promise<void> {
    const { room, undo, travel } = this.parts;
    const { client, session, entry } = seat;
    const onJoin = (): unknown => {
      steps?.before();
      return this.hooks.onJoin?.call(room, client, entry.options, client.auth);
    };
    // An account or a traveller lives on after a failed join, so a hook that fails at once must leave no mark on them.
    await seat.join(session.account === null && !steps ? onJoin : () => undo.attempt(onJoin, () => true));
    if (session.isOver) return;
    steps?.after?.();
    travel().visas.seated(seat);
  }

  private rolesOf(client: Client, options: unknown): readonly string[] {
    const roles = this.parts.room.rolesOf(client, { ...(withoutIntroduction(options) as object) });
    if (Array.isArray(roles) && roles.every((role) => typeof role === 'string')) return roles;
    throw new TypeError('rolesOf() must return a list of strings');
  }

  private async drop(client: Client, code: number | undefined): Promise<void> {
    const { seats } = this.parts;
    const seat = seats.get(client.sessionId);
    if (!seat) return;
    if (seat.lastFrame) await seat.lastFrame;
    seat.disconnect();
    if (seat.kicked || seat.hasSetOut || seat.session.state === 'joining') return;
    const hook = this.runOnDrop(client, code);
    seat.grantGrace(client, code);
    await hook;
  }

  /** Colyseus would log nothing of what it throws. */
  private async runOnDrop(client: Client, code: number | undefined): Promise<void> {
    const { room, reporter } = this.parts;
    try {
      await this.hooks.onDrop?.call(room, client, code);
    } catch (error) {
      if (!endedHold(error)) reporter.reportWith(error, { sessionId: client.sessionId });
    }
  }

  private async reconnect(client: Client): Promise<void> {
    const { room, seats, travel } = this.parts;
    const absence = travel().absenceOf(client);
    if (absence) return absence.bringBack(client);
    const seat = seats.get(client.sessionId);
    if (!seat || seat.kicked) throw new Error('the session is over');
    await seat.reconnect(client, () => this.hooks.onReconnect?.call(room, client));
  }

  async leave(client: Client, code: number | undefined): Promise<void> {
    const { seats } = this.parts;
    const seat = seats.get(client.sessionId);
    if (seat && !this.leaves.has(client)) this.leaves.set(client, this.seeOut(seat, client, code));
    await this.leaves.get(client);
  }

  private async seeOut(seat: Seat, client: Client, code: number | undefined): Promise<void> {
    const { room, seats, reporter, undo } = this.parts;
    // A kick stands if its handler fails, so what `onLeave` does must not be part of that handler.
    if (seat.lastFrame || undo.isAttempting) await seat.lastFrame;
    seat.disconnect();
    const joined = seat.session.state !== 'joining' || (await this.outcomeOfJoin(seat));
    // A client chooses the code that it closes with, and must not pass for a traveller.
    const told = seat.hasSetOut ? TRAVELLED : code === TRAVELLED ? CloseCode.ABNORMAL_CLOSURE : code;
    try {
      // Awaited either way, so that no player is deleted under the game's code that kicked them.
      await this.unlessOverdue(joined && !seat.session.isOver && this.hooks.onLeave?.call(room, client, told));
    } catch (error) {
      reporter.reportWith(error, { sessionId: client.sessionId });
    }
    // The game's hook may have held the seat open itself, and the player come back.
    if (client.state !== ClientState.RECONNECTED) seats.remove(seat);
  }

  /** Colyseus would wait for ever, and all that time a room that saves would keep its world and accounts from others. */
  private unlessOverdue(hook: unknown): unknown {
    if (!(hook instanceof Promise) || !this.parts.persistence.isSaving) return hook;
    return new Promise<void>((resolve, reject) => {
      this.awaited.add(resolve);
      hook.then(resolve, reject).finally(() => this.awaited.delete(resolve));
    });
  }

  private outcomeOfJoin(seat: Seat): Promise<boolean> {
    return Promise.race([seat.joined, this.overdue.promise]);
  }
}
