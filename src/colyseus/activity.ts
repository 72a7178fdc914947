import { type Client, Room } from '@colyseus/core';
import { PacketKind } from '../protocol/client-packets.ts';
import { internalsOf, type RoomInternals } from './internals.ts';

const colyseus = internalsOf(Room.prototype);

/** Colyseus counts a packet before it looks at its kind, and ignores one of this. */
const BLANK = Buffer.of(0);

/** These keep the connection going, and are sent also while the player does nothing. */
const UPKEEP: readonly number[] = [
  PacketKind.hello,
  PacketKind.ping,
  PacketKind.ack,
  PacketKind.channel,
  PacketKind.offer,
  PacketKind.mismatch,
];

export const isPlay = (kind: number): boolean => !UPKEEP.includes(kind);

/** Tells Colyseus of the packets and ticks that do not go through it, for its plugins, limits and test helpers. */
export class Activity {
  private readonly room: RoomInternals;
  /** A `waitForNextMessage` whose message has come, and is handled in the next tick. */
  private answered: RoomInternals['_waitingForMessage'];

  constructor(room: Room) {
    this.room = internalsOf(room);
  }

  /** For `IdleKickPlugin` and `maxMessagesPerSecond`, which may close the client. */
  heard(client: Client): void {
    const { room } = this;
    const waiting = room._waitingForMessage;
    if (waiting) room._waitingForMessage = undefined;
    colyseus._onMessage.call(room, client, BLANK);
    if (waiting) room._waitingForMessage = this.answered = waiting;
  }

  /** `stepped` says that this was the game's timestep, and not one of Colyseus's that the game set itself. */
  ticked(stepped: boolean): void {
    const { room, answered } = this;
    this.answered = undefined;
    if (answered) setTimeout(() => answered[1].resolve(), answered[0]);
    if (stepped && room._waitingForTimestep) for (const resolve of room._waitingForTimestep.splice(0)) resolve();
  }
}
