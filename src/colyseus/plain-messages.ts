import { type Client, ClientState, Protocol, type Room } from '@colyseus/core';
import { deny } from '../gate/denial.ts';
import { internalsOf } from './internals.ts';
import { PackedMessage } from './msgpack.ts';

/** Colyseus's name for a handler of `onMessageBytes`. */
const BYTES_PREFIX = '_$b';

/** The acknowledgement of a join, and a leave. Each comes once, and no limit may hold it back. */
export function isJoinOrLeave(client: Client, bytes: Buffer): boolean {
  const joins = bytes[0] === Protocol.JOIN_ROOM && client.state === ClientState.JOINING;
  return bytes.length === 1 && (joins || bytes[0] === Protocol.LEAVE_ROOM);
}

/** Throws a `Denial` unless one of Colyseus's own messages is safe to decode, and the room has a handler for it. */
export function checkPlainMessage(room: Room, bytes: Buffer): void {
  const [code] = bytes;
  if (code === Protocol.PING) return;
  if (code !== Protocol.ROOM_DATA && code !== Protocol.ROOM_DATA_BYTES && code !== Protocol.ROOM_REQUEST)
    deny('malformed', 'a packet of an unknown kind');
  const message = new PackedMessage(bytes, 1);
  if (code === Protocol.ROOM_REQUEST) message.label();
  const type = (code === Protocol.ROOM_DATA_BYTES ? BYTES_PREFIX : '') + message.label();
  const { events } = internalsOf(room).onMessageEvents;
  // Colyseus itself answers a request that has no handler.
  if (code !== Protocol.ROOM_REQUEST && !events[type] && !events['*'])
    deny('unhandled', 'the room has no onMessage() for that type');
  if (code !== Protocol.ROOM_DATA_BYTES) message.checkPayload();
}
