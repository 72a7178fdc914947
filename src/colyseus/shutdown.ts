import { CloseCode, Room } from '@colyseus/core';
import { logger } from './logger.ts';
import { bindingOf } from './room.ts';

/** Tells a room and its clients that their process stops within this time. A saved world does not wait, and moves on. */
export async function beginShutdown(room: Room, seconds: number): Promise<void> {
  const binding = bindingOf(room);
  const moves = binding?.reentries.arePossible;
  if (!moves) binding?.announceDrain(seconds);
  // Colyseus would call this hook only once Redis has answered, and its default closes the room at once.
  const { onBeforeShutdown } = room;
  room.onBeforeShutdown = () => {};
  try {
    if (onBeforeShutdown !== Room.prototype.onBeforeShutdown) await onBeforeShutdown.call(room);
  } catch (err) {
    const log = binding?.log ?? logger.child({ room: room.roomName, roomId: room.roomId });
    log.error({ err }, 'onBeforeShutdown failed');
  }
  if (moves) await room.disconnect(CloseCode.SERVER_SHUTDOWN);
}
