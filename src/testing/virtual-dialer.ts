import { type AuthContext, connectClientToRoom, createAuthContext, type Room } from '@colyseus/core';
import {
  type ClientLog,
  type Dialer,
  JoinError,
  type Socket,
  type SocketEvents,
} from '../../client-sdk/connection/dialer.ts';
import { isRefusal } from '../../client-sdk/connection/matchmaker.ts';
import { registerRelay, socketOf } from '../../client-sdk/connection/sdk-socket.ts';
import { internalsOf } from '../colyseus/internals.ts';
import { PROTOCOL_NAME } from '../protocol/control.ts';
import type { Link } from './link.ts';
import { VirtualSocket } from './virtual-socket.ts';

export interface VirtualJoin {
  readonly room: Room;
  readonly link: Link;
  readonly sessionId: string;
  readonly options: object;
  readonly token: string | undefined;
  readonly datagrams: boolean;
  readonly log: ClientLog;
  connected(socket: VirtualSocket): void;
  waitFor<Value>(hook: Promise<Value>): Promise<Value>;
  awaiting(promise: Promise<unknown>): void;
}

/** What Colyseus's matchmaker does before a socket opens. Returns the id of the session. */
async function reserve(
  { room, sessionId, options, token }: VirtualJoin,
  context: AuthContext,
  resumeToken?: string,
): Promise<string> {
  if (resumeToken)
    return (
      room.checkReconnectionToken(resumeToken) ??
      Promise.reject(new JoinError(524, 'reconnection token invalid or expired'))
    );
  const auth = await (room.constructor as typeof Room).onAuth(token as string, options, context);
  if (!auth) throw new JoinError(525, 'onAuth failed');
  const seated =
    !room.locked && (await internalsOf(room)._reserveSeat(sessionId, options, auth === true ? undefined : auth));
  if (!seated) throw new JoinError(522, 'the room is locked or full');
  return sessionId;
}

async function dial(join: VirtualJoin, events: SocketEvents, reconnectionToken?: string): Promise<Socket> {
  const { room, link } = join;
  if (link.time.now() < link.offlineUntil) throw new Error('the network is down');
  const resumeToken = reconnectionToken?.split(':')[1];
  const context = createAuthContext({ headers: {}, token: join.token, remoteAddress: '127.0.0.1' });
  try {
    const socket = new VirtualSocket(
      link,
      await join.waitFor(reserve(join, context, resumeToken)),
      room.roomName,
      room.roomId,
    );
    link.attach(socket);
    join.connected(socket);
    const { sdkRoom } = socket;
    const opened = new Promise<Socket>((resolve, reject) => {
      const signals = sdkRoom as unknown as { onJoin: { once(run: () => void): void } };
      signals.onJoin.once(() => {
        const joined = socketOf(sdkRoom, events);
        // The SDK sets the token just after this signal.
        queueMicrotask(() => resolve({ ...joined, reconnectionToken: sdkRoom.reconnectionToken }));
      });
      sdkRoom.onLeave((code, reason) => reject(new JoinError(code, reason || 'the socket closed')));
      const asked = { reconnectionToken: resumeToken ?? PROTOCOL_NAME };
      // A closed socket carries no error, and its client does not wait for the room's hook to end.
      join.waitFor(connectClientToRoom(room, socket.client, context, asked)).catch((e) => socket.isOpen && reject(e));
    });
    return await opened;
  } catch (error) {
    const { code = 526, message } = error as JoinError;
    throw resumeToken === undefined || isRefusal(code, true) ? new JoinError(code, message) : new Error(message);
  }
}

export function virtualDialer(join: VirtualJoin): Dialer {
  const { link, log, awaiting } = join;
  registerRelay();
  return {
    log,
    awaiting,
    now: link.time.now,
    after: link.time.after,
    dial: (events, reconnectionToken) => dial(join, events, reconnectionToken),
    openChannel: join.datagrams ? (events) => link.openClientEnd(events) : undefined,
  };
}
