import { type AuthContext, connectClientToRoom, createAuthContext, ErrorCode, type Room } from '@colyseus/core';
import {
  type ClientLog,
  type Dialer,
  isRefusal,
  JoinError,
  type Socket,
  type SocketEvents,
  type Way,
} from '../../client-sdk/connection/dialer.ts';
import type { Introducer } from '../../client-sdk/connection/introducer.ts';
import type { RoomSocket } from '../../client-sdk/connection/room-socket.ts';
import { internalsOf } from '../colyseus/internals.ts';
import { listingOf } from '../colyseus/matchmaker-internals.ts';
import { refusalToOpen, statusOf } from '../colyseus/persistence.ts';
import { namesWorld } from '../colyseus/worlds.ts';
import { optionsFor } from '../protocol/reentry.ts';
import { StorageError } from '../storage/database.ts';
import type { HostedRoom } from './hosted-room.ts';
import type { Link } from './link.ts';
import type { Scheduler } from './scheduler.ts';
import type { VirtualMatchmaker } from './virtual-matchmaker.ts';
import { Unreachable } from './virtual-process.ts';

export interface VirtualJoin {
  readonly matchmaker: VirtualMatchmaker;
  readonly scheduler: Scheduler;
  readonly hosted: HostedRoom;
  readonly link: Link;
  nextSessionId(): string;
  random(): number;
  readonly options: object;
  readonly introducer: Introducer;
  readonly token: string | undefined;
  readonly datagrams: boolean;
  readonly log: ClientLog;
}

/** What Colyseus's matchmaker does before a socket opens. Returns the id of the session. */
async function reserve(room: Room, sessionId: string, options: object, context: AuthContext): Promise<string> {
  const auth = await (room.constructor as typeof Room).onAuth(context.token as string, options, context);
  if (!auth) throw new JoinError(ErrorCode.AUTH_FAILED, 'onAuth failed');
  const seated =
    !room.locked && (await internalsOf(room)._reserveSeat(sessionId, options, auth === true ? undefined : auth));
  if (seated) return sessionId;
  // A server would make a second room, and that would find the world held.
  if (namesWorld(listingOf(room))) throw refusalToOpen('world', 'held');
  throw new JoinError(ErrorCode.MATCHMAKE_INVALID_ROOM_ID, 'the room is locked or full');
}

async function findHeld(room: Room, token: string): Promise<string> {
  const sessionId = room.checkReconnectionToken(token);
  if (sessionId) return sessionId;
  throw new JoinError(ErrorCode.MATCHMAKE_EXPIRED, 'reconnection token invalid or expired');
}

async function roomFor({ link, matchmaker, hosted, options }: VirtualJoin, way: Way | undefined): Promise<HostedRoom> {
  if (way === undefined) return hosted;
  if (typeof way === 'object' && 'ticket' in way) return matchmaker.findOrCreate(way.room, optionsFor(way, options));
  const roomId = typeof way === 'string' ? way.split(':')[0] : way.roomId;
  const found = matchmaker.byId(roomId);
  if (found && !found.hasEnded && (await matchmaker.answers(found))) return found;
  if (link.time.now() < matchmaker.downUntil) throw new Unreachable('the server is down');
  throw new JoinError(ErrorCode.MATCHMAKE_INVALID_ROOM_ID, `room "${roomId}" has been disposed.`);
}

async function connect(join: VirtualJoin, events: SocketEvents, way: Way | undefined): Promise<Socket> {
  const { link, scheduler, introducer } = join;
  const hosted = await roomFor(join, way);
  const { room, process } = hosted;
  const ask = <Value>(work: () => Promise<Value>): Promise<Value> =>
    process.ask(() => scheduler.waitFor(process.ask(work)));
  const context = createAuthContext({ headers: {}, token: join.token, remoteAddress: '127.0.0.1' });
  const open = (sessionId: string, reconnectionToken: string): Promise<RoomSocket> => {
    const socket = hosted.openSocket(link, sessionId);
    const { client, clientEnd } = socket;
    // A closed socket carries no error, and its client does not wait for the room's hook to end.
    ask(() => connectClientToRoom(room, client, context, { reconnectionToken })).catch(
      (error) => socket.isOpen && clientEnd.fail(error),
    );
    return clientEnd.joined;
  };
  if (typeof way === 'string') {
    const [, token] = way.split(':');
    return (await open(await ask(() => findHeld(room, token)), token)).attach(events);
  }
  const seat = async (): Promise<string> => {
    if (way && !('ticket' in way)) return way.sessionId;
    const options = way ? { ...optionsFor(way, join.options), ...introducer.options } : join.options;
    return ask(() => reserve(room, join.nextSessionId(), options, context));
  };
  const entered = await introducer.enter(
    async () => open(await seat(), introducer.token),
    ({ sessionId }) => open(sessionId, introducer.token),
  );
  return entered.attach(events);
}

/** What a client makes of an error on its way in. */
export function asClientSees(error: unknown, resuming = false): Error {
  const { code = ErrorCode.APPLICATION_ERROR, message } = error as JoinError;
  if (error instanceof StorageError) return new JoinError(statusOf(error.code), message);
  const isAnswer = !(error instanceof Unreachable) && (!resuming || isRefusal(code, true));
  return isAnswer ? new JoinError(code, message) : new Error(message);
}

export function virtualDialer(join: VirtualJoin): Dialer {
  const { link, log, scheduler, matchmaker } = join;
  const handlerIsRunning = (): boolean =>
    matchmaker.running.some(({ binding }) => binding.engine.gate.hasCallsInFlight);
  return {
    log,
    random: join.random,
    awaiting: (promise) => void scheduler.serve(promise, handlerIsRunning),
    now: link.time.now,
    after: link.time.after,
    async dial(events, way) {
      if (link.time.now() < link.offlineUntil) throw new Error('the network is down');
      return connect(join, events, way).catch((error) => Promise.reject(asClientSees(error, typeof way === 'string')));
    },
    openChannel: join.datagrams ? (events) => link.openClientEnd(events) : undefined,
  };
}
