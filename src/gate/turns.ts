import { PacketKind } from '../protocol/client-packets.ts';
import type { MessageLayout } from '../protocol/layout.ts';
import { LEAST_CHARGE } from '../protocol/stream.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import { ByteReader } from '../wire/reader.ts';
import type { Handlers } from './handlers.ts';
import { LONGEST_WAIT_SECONDS } from './input-queue.ts';
import type { InputStream } from './input-stream.ts';
import type { SharedPhysics } from './shared-physics.ts';
import { isInStream } from './streams.ts';

export type TurnsParts = Pick<RoomModel, 'limits' | 'time'> & {
  readonly handlers: Handlers;
  /** Takes a packet through the gate. `tick` is the one on which it came. */
  deliver(connection: Connection, bytes: Uint8Array, tick: number): void;
};

interface Held {
  readonly bytes: Uint8Array;
  readonly tick: number;
  /** Its message's index if it is a command, or -1. */
  readonly command: number;
}

const MESSAGES: readonly number[] = [PacketKind.command, PacketKind.call, PacketKind.request];
const chargeOf = (length: number): number => Math.max(length, LEAST_CHARGE);

function commandIn(bytes: Uint8Array): number {
  try {
    return bytes[0] === PacketKind.command ? new ByteReader(bytes, 1).varUInt() : -1;
  } catch {
    return -1;
  }
}

/**
 * Runs one connection's inputs and messages in the order in which they came. Inputs wait for their steps' time, so a
 * message is held behind them, and the rest of its stream behind it. A held packet is unread and not yet counted as
 * taken, so if it never runs, its client finds that out as for one that was lost on the way.
 */
export class Turns {
  readonly connection: Connection;
  readonly streams: readonly InputStream[];
  private readonly parts: TurnsParts;
  private readonly held: Held[] = [];
  private heldBytes = 0;
  /** How many packets have been held and let go. */
  private released = 0;

  constructor(parts: TurnsParts, connection: Connection, streams: readonly InputStream[]) {
    this.parts = parts;
    this.connection = connection;
    this.streams = streams;
  }

  get heldCount(): number {
    return this.held.length;
  }

  /** The turn of an input that comes now. */
  get turn(): number {
    return this.released + this.held.length;
  }

  /** Keeps the packet that starts at `at` and returns true, if something must run before it. */
  holdsBack(bytes: Uint8Array, at: number): boolean {
    const { held } = this;
    const { limits, time } = this.parts;
    const waits = held.length > 0 ? isInStream(bytes[at]) : MESSAGES.includes(bytes[at]) && this.firstTurn() < Infinity;
    if (!waits) return false;
    const charge = chargeOf(bytes.length - at);
    // Held packets have passed no limit yet. A client that floods loses its order, and meets the limits at once.
    if (this.heldBytes + charge > Math.max(limits.bytesPerSecond, limits.messageBytes)) {
      while (held.length > 0) this.releaseOne();
      return !this.connection.isOpen;
    }
    const copy = new Uint8Array(bytes.subarray(at));
    held.push({ bytes: copy, tick: time.tick, command: commandIn(copy) });
    this.heldBytes += charge;
    return true;
  }

  beginTick(): void {
    for (const stream of this.streams) stream.beginTick();
    this.release();
  }

  /** Runs this stream's next step, and the messages around it. False if none is due, or another kind must go first. */
  step(stream: InputStream): boolean {
    const { connection } = this;
    const { queue, idling } = stream;
    if (queue.due > 0) {
      if (queue.turnAt(0) > this.released || !connection.isOpen) return false;
      this.parts.handlers.runWaitingOf(connection, this.isToCome);
      // A handler may have ended the connection.
      if (queue.due > 0 && connection.isOpen) stream.runInput();
      this.release();
      return true;
    }
    if (idling.due <= 0 || connection.session.isOver) return false;
    stream.runIdle();
    return true;
  }

  /** Runs one step of each input of this physics, and whatever must go before it. */
  stepFor(physics: SharedPhysics): void {
    for (const stream of this.streams) {
      if (stream.physics !== physics) continue;
      while (!this.step(stream) && stream.queue.due > 0 && this.streams.some((other) => this.step(other)));
    }
  }

  runDue(): void {
    for (let stepped = true; stepped; ) {
      stepped = false;
      for (const stream of this.streams) if (this.step(stream)) stepped = true;
    }
  }

  /** Its client is going, so what it has sent cannot wait for its time. */
  runHeld(): void {
    if (this.held.length === 0) return;
    for (const { queue } of this.streams) queue.rush(this.turn);
    this.release();
    this.runDue();
  }

  close(): void {
    this.held.length = this.heldBytes = 0;
    for (const { queue } of this.streams) queue.clear();
  }

  /** Lets go the packets that no input is ahead of, and those that inputs of several kinds have held for too long. */
  private release(): void {
    const { held } = this;
    const { tick, seconds } = this.parts.time;
    while (
      held.length > 0 &&
      (this.firstTurn() > this.released || (tick - held[0].tick - 2) * seconds > LONGEST_WAIT_SECONDS)
    )
      this.releaseOne();
  }

  private releaseOne(): void {
    if (!this.connection.isOpen) this.close();
    const next = this.held.shift();
    if (!next) return;
    this.heldBytes -= chargeOf(next.bytes.length);
    this.released++;
    this.parts.deliver(this.connection, next.bytes, next.tick);
  }

  private firstTurn(): number {
    let first = Infinity;
    for (const { queue } of this.streams) first = Math.min(first, queue.turnAt(0));
    return first;
  }

  /** Whether such a command is held, and will be let go on this tick. */
  private readonly isToCome = ({ index }: MessageLayout): boolean => {
    const reached = Math.min(...this.streams.map(({ queue }) => queue.turnAt(queue.due))) - this.released;
    return this.held.some(({ command }, i) => i < reached && command === index);
  };
}
