import { isDeepStrictEqual } from 'node:util';
import { type Client, ErrorCode, isDevMode, RoomInternalState, ServerError } from '@colyseus/core';
import type { Engine } from '../../engine/engine.ts';
import { Reloader } from '../../engine/reload/reloader.ts';
import { idsIn, withSessionId } from '../../engine/reload/states.ts';
import { PROTOCOL_NAME } from '../../protocol/control.ts';
import { DEV_REENTRY_SECONDS, MOVING } from '../../protocol/reentry.ts';
import type { Session } from '../../room/session.ts';
import { withoutIntroduction } from '../admission.ts';
import type { Environment } from '../environment.ts';
import type { GameRoom } from '../game-room.ts';
import { internalsOf } from '../internals.ts';
import { listingOf } from '../matchmaker-internals.ts';
import type { Seat } from '../seat.ts';
import type { Seats } from '../seats.ts';
import type { TickLoop } from '../tick-loop.ts';
import { fitColyseusDevMode } from './colyseus-dev-mode.ts';
import { CreationOptions } from './creation-options.ts';
import { run } from './mode.ts';
import { awaiting, keyIn } from './returns.ts';
import { RoomFields } from './room-fields.ts';
import { discard, hashOf, type KeptPlayer, type Snapshot, shelve, shelved } from './shelf.ts';

interface Parts {
  readonly room: GameRoom;
  readonly engine: Engine;
  readonly environment: Environment;
  readonly seats: Seats;
  readonly loop: TickLoop;
}

type Options = Record<string, unknown>;

/** How long the game stands still for players who were connected. */
const PAUSE_MS = 3000;
/** How long a room that is left empty waits for them. A browser slows the timers of a hidden tab to one a minute. */
const EMPTY_SECONDS = 75;

const keysOf = ({ reentry, knownToken, client }: Seat): string[] =>
  [reentry?.ticket, knownToken, client.reconnectionToken].flatMap((shown) => (shown ? hashOf(shown) : []));

/** Keeps one room across an edit: shelves it as its process or its class goes, and takes up what was shelved. */
export class DevRoom {
  readonly room: GameRoom;
  private readonly parts: Parts;
  private readonly reloader: Reloader;
  private readonly fields: RoomFields;
  private hooks: Pick<GameRoom, 'onCacheRoom' | 'onRestoreRoom'> = {};
  private options: CreationOptions | undefined;
  private isMadeAtStart = false;
  snapshot: Snapshot | undefined;
  private isWorldBack = false;
  /** With the seat that each has come back to, if any. */
  private readonly players = new Map<KeptPlayer, Seat | undefined>();
  private cancelPause: (() => void) | undefined;

  constructor(parts: Parts) {
    this.room = parts.room;
    this.parts = parts;
    this.reloader = new Reloader(parts.engine);
    this.fields = new RoomFields(parts.room, this.reloader.identities);
  }

  get isOpen(): boolean {
    return internalsOf(this.room)._internalState === RoomInternalState.CREATED;
  }

  /** Before the client hooks take the game's `onJoin`. */
  install(): void {
    const { room } = this;
    const { onJoin, onCacheRoom, onRestoreRoom, checkReconnectionToken } = room;
    this.hooks = { onCacheRoom, onRestoreRoom };
    room.onCacheRoom = room.onRestoreRoom = undefined;
    room.onJoin = (client, ...rest) => this.join(client, () => onJoin?.call(room, client, ...rest));
    // The room has its former id. A client that was offline at the edit must hear that it is another, and re-enter.
    room.checkReconnectionToken = (token) => {
      if (this.awaits(hashOf(String(token))))
        throw new ServerError(ErrorCode.MATCHMAKE_INVALID_ROOM_ID, 'the room has been reloaded');
      return checkReconnectionToken.call(room, token);
    };
  }

  /** Before the world is opened. Returns the options to make the room with. */
  open(given: unknown): CreationOptions {
    const { room, engine } = this.parts;
    const own = { ...(withoutIntroduction(given) as Options) };
    const byServer = !Object.hasOwn(given ?? {}, PROTOCOL_NAME);
    const options = new CreationOptions(room, own);
    const key = keyIn(given);
    const taken = new Set([...awaiting].map((each) => each.snapshot?.roomId));
    const candidates = shelved().filter(({ name, roomId }) => name === room.roomName && !taken.has(roomId));
    const snapshot =
      candidates.find(({ roomId }) => roomId === room.roomId) ??
      candidates.find(({ players }) => key && players.some(({ keys }) => keys.includes(key))) ??
      candidates.find((each) => byServer && each.isMadeAtStart && isDeepStrictEqual(each.options, options.needed));
    this.snapshot = snapshot;
    this.isMadeAtStart = snapshot?.isMadeAtStart ?? (byServer && !run.hasHadClients);
    // A client that has to make the room again has only its own options.
    this.options = snapshot && !byServer ? new CreationOptions(room, { ...own, ...snapshot.options }) : options;
    if (snapshot) {
      engine.resumeAt(snapshot.world.tick);
      for (const player of snapshot.players) this.players.set(player, undefined);
      awaiting.add(this);
    }
    return this.options;
  }

  /** After the game's `onCreate`. */
  async restore(): Promise<void> {
    const { room, environment, loop, engine } = this.parts;
    const { snapshot, reloader } = this;
    reloader.endCreation();
    if (isDevMode) fitColyseusDevMode(room, () => void this.suspend());
    if (!snapshot) return;
    const { world, players, listing } = snapshot;
    if (players.length > 0) internalsOf(room).resetAutoDisposeTimeout(EMPTY_SECONDS);
    try {
      reloader.restoreWorld(
        world,
        players.map(({ part }) => part),
        this.fields.named,
      );
    } catch (error) {
      const reason = (error as Error)?.message;
      engine.model.log.warn({ reason }, 'the world from before the edit does not fit the new code, and starts afresh');
      return;
    }
    this.isWorldBack = reloader.awaitsPlayers = true;
    this.fields.expect(snapshot.fields);
    this.fields.settle(idsIn(world));
    if (listing.metadata !== undefined) await room.setMetadata(listing.metadata, false);
    await room.setPrivate(listing.private, false);
    if (listing.locked) await room.lock();
    // The edit may have added both hooks, and the second then counts on what the first has never returned.
    if (snapshot.cache || !this.hooks.onCacheRoom) await this.hooks.onRestoreRoom?.call(room, snapshot.cache?.value);
    loop.paused = true;
    this.cancelPause = environment.after(PAUSE_MS, () => this.playOn());
    this.playOnIfAllAreBack();
  }

  /** The room has been made. Until now, a fault in the edited code has left its snapshot for the next try. */
  opened(): void {
    if (this.snapshot) discard(this.snapshot);
  }

  awaits(key: string): boolean {
    return this.absent.some(({ keys }) => keys.includes(key));
  }

  /** Shelves the room and closes it, for its clients to come back. */
  async suspend(): Promise<void> {
    if (!this.isOpen) return;
    try {
      shelve(this.capture());
    } catch (err) {
      this.parts.engine.model.log.error({ err }, 'the room could not be kept across the edit');
    }
    this.close();
    await this.room.disconnect(MOVING);
  }

  close(): void {
    this.playOn();
    awaiting.delete(this);
  }

  /** A client that has not said hello may not know its new session, and may come again as from its old one. */
  private get absent(): KeptPlayer[] {
    return [...this.players].flatMap(([player, seat]) => (seat?.knownToken === undefined ? player : []));
  }

  private capture(): Snapshot {
    const { room, seats } = this.parts;
    const { reloader, isMadeAtStart } = this;
    const isPlaying = (seat: Seat | undefined): boolean => !!seat && !seat.session.isOver && !seat.kicked;
    const absent = this.isWorldBack ? this.absent.filter((player) => !isPlaying(this.players.get(player))) : [];
    const fields = this.fields.capture();
    const cache = this.askForCache();
    const { world, players } = reloader.capture(absent.map(({ part }) => part));
    const present = [...seats].filter(isPlaying).flatMap((seat): KeptPlayer | [] => {
      const before = this.absent.find((player) => this.players.get(player) === seat);
      const part = players.get(seat.session);
      if (!part || seat.session.state === 'joining') return before ?? [];
      return { keys: [...(before?.keys ?? []), ...keysOf(seat)], wasConnected: seat.session.state === 'playing', part };
    });
    const { private: isPrivate = false, metadata } = listingOf(room);
    return {
      name: room.roomName,
      roomId: room.roomId,
      options: this.options?.needed ?? {},
      isMadeAtStart,
      listing: { locked: internalsOf(room)._lockedExplicitly, private: isPrivate, metadata },
      world,
      // A pause for those who did not come last time would be for nothing.
      players: [
        ...present,
        ...absent.map((player) => ({ ...player, wasConnected: player.wasConnected && !!this.cancelPause })),
      ],
      fields,
      cache,
    };
  }

  /** It is the code from before the edit, so no fix can reach it, and its fault must not cost the world. */
  private askForCache(): Snapshot['cache'] {
    const { onCacheRoom } = this.hooks;
    try {
      // Through JSON, as Colyseus hands it back.
      return onCacheRoom && JSON.parse(JSON.stringify({ value: onCacheRoom.call(this.room) }));
    } catch (err) {
      this.parts.engine.model.log.error({ err }, 'onCacheRoom failed, and the room is kept without what it adds');
      return undefined;
    }
  }

  private join(client: Client, onJoin: () => unknown): void | Promise<void> {
    const seat = this.parts.seats.get(client.sessionId) as Seat;
    const { session } = seat;
    const key = keyIn(internalsOf(this.room)._reservedSeats[client.sessionId]?.[0]);
    const player = this.absent.find(({ keys, part }) =>
      session.account === null ? part.account === null && keys.includes(key ?? '') : part.account === session.account,
    );
    const finish = (): void => {
      if (session.isOver) return;
      this.reloader.endJoin(session);
      if (player) this.welcomeBack(player, seat);
    };
    run.hasHadClients = true;
    this.reloader.awaitsPlayers &&= this.absent.length > 0;
    const isReturning = player !== undefined && this.isWorldBack;
    const fail = (error: unknown): never => {
      // Colyseus would close the room if it is empty, and the world would go before the fault could be mended.
      if (isReturning) internalsOf(this.room).resetAutoDisposeTimeout(DEV_REENTRY_SECONDS);
      throw error;
    };
    try {
      const hook = isReturning ? () => this.fields.unchangedBy(onJoin) : onJoin;
      const result = this.reloader.join(session, isReturning, hook);
      return result instanceof Promise ? result.then(finish, fail) : finish();
    } catch (error) {
      return fail(error);
    }
  }

  private welcomeBack(player: KeptPlayer, seat: Seat): void {
    this.players.set(player, seat);
    player.keys.push(...keysOf(seat));
    if (this.isWorldBack) this.restorePlayer(seat.session, player);
    this.playOnIfAllAreBack();
  }

  private restorePlayer(session: Session, { part }: KeptPlayer): void {
    const { reloader } = this;
    const { sessionId } = session;
    try {
      reloader.restorePlayer(session, part);
    } catch (error) {
      const details = { sessionId, reason: (error as Error)?.message };
      this.parts.engine.model.log.warn(
        details,
        'a player from before the edit does not fit the new code, and starts afresh',
      );
    }
    for (const [other, seat] of this.players)
      if (!seat) other.part = withSessionId(other.part, part.sessionId, sessionId);
    this.fields.rename(part.sessionId, sessionId);
    this.fields.settle(idsIn(part));
  }

  private playOnIfAllAreBack(): void {
    if ([...this.players].every(([{ wasConnected }, seat]) => seat || !wasConnected)) this.playOn();
  }

  private playOn(): void {
    if (!this.cancelPause) return;
    this.cancelPause();
    this.cancelPause = undefined;
    this.parts.loop.paused = false;
  }
}
