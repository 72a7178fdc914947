import type { Welcome } from '../src/protocol/control.ts';
import type { Place } from '../src/protocol/notes.ts';
import { ByteReader } from '../src/wire/reader.ts';
import { widenTick } from '../src/wire/ticks.ts';
import { Listeners } from '../src/world/listeners.ts';
import type { Timeline } from './drawn/timeline.ts';
import type { Guesses } from './making/guesses.ts';
import { Arrivals } from './netcode/arrivals.ts';
import type { TickClock } from './netcode/clock.ts';
import type { Outbox } from './outbox/outbox.ts';
import type { Predictors } from './prediction/predictors.ts';
import { FrameReader } from './replica/frame-reader.ts';
import type { FrameSink } from './replica/frame-sink.ts';
import type { Inbox } from './replica/inbox.ts';
import type { Replica } from './replica/replica.ts';

/** The parts that hear of what the server sends. */
export interface Recipients {
  readonly replica: Replica;
  readonly inbox: Inbox;
  readonly outbox: Outbox;
  readonly clock: TickClock;
  /** Undefined unless the game predicts spawns or effects. */
  readonly guesses: Guesses | undefined;
  readonly timeline: Timeline;
  /** Undefined for a game with no input. */
  readonly predictors: Predictors | undefined;
}

/** How many datagrams are remembered, to tell a duplicate. */
const REMEMBERED_DATAGRAMS = 256;

/** Reads frames and datagrams into the replica, and hands each message in them to the part that it is for. */
export class Receiver {
  place: Place = [];
  synced = false;
  readonly onPlace = new Listeners<[]>();
  readonly onSynced = new Listeners<[]>();
  readonly onTick = new Listeners<[number]>();
  private readonly to: Recipients;
  private readonly frames: FrameReader;
  private readonly datagramsSeen = new Set<number>();
  private placeChanged = false;
  private isFirstFrame = false;

  constructor(recipients: Recipients) {
    this.to = recipients;
    this.frames = new FrameReader(recipients.replica, this.sink(), recipients.outbox.writes);
  }

  beginConnection(welcome: Welcome): void {
    this.synced = false;
    this.isFirstFrame = true;
    this.to.replica.arrivals = new Arrivals();
    this.placeChanged = this.place.length > 0;
    this.place = [];
    this.frames.beginConnection(welcome.player);
  }

  /** The place in the last room is over, whatever this one's is. */
  follow(earlier: Receiver): void {
    this.placeChanged = earlier.place.length > 0;
  }

  readFrame(bytes: Uint8Array): void {
    const { replica, inbox, outbox, timeline } = this.to;
    const before = this.isFirstFrame ? -Infinity : replica.tick;
    outbox.beforeFrame();
    this.frames.readFrame(bytes);
    this.isFirstFrame = false;
    if (replica.early.length > 0) this.readEarly();
    this.sampleClock(replica.tick);
    if (timeline.isOn) timeline.afterFrame(before);
    outbox.writes.afterFrame();
    inbox.afterFrame(replica.tick);
    if (this.placeChanged) this.onPlace.call(replica.report);
    this.placeChanged = false;
    if (!this.onTick.isEmpty) this.onTick.call(replica.report, replica.tick);
  }

  /** The reader is past the byte that says what kind of datagram it is. */
  readDatagram(reader: ByteReader): void {
    const tickBits = reader.int(4);
    const number = reader.u8();
    const sinceFrame = reader.u8();
    const key = tickBits * 256 + number;
    const { replica, timeline } = this.to;
    const { datagramsSeen } = this;
    if (datagramsSeen.has(key)) return;
    replica.arrivals.note(widenTick(tickBits, replica.tick), number, sinceFrame);
    this.sampleClock(this.frames.readDatagram(reader, tickBits));
    if (timeline.isOn) timeline.afterPacket();
    if (datagramsSeen.add(key).size > REMEMBERED_DATAGRAMS)
      datagramsSeen.delete(datagramsSeen.values().next().value as number);
  }

  /** Those whose entities are still to come are kept again. */
  private readEarly(): void {
    for (const { tick, entry } of this.to.replica.early.splice(0))
      this.frames.readDatagram(new ByteReader(entry), tick >>> 0);
  }

  private sampleClock(tick: number): void {
    const { clock, replica } = this.to;
    const { parameters, hasMotion } = replica.layout;
    clock.sample(tick, (1000 * this.frames.dilation) / parameters.tickRate);
    // A game with motion has a frame on every tick, so there silence is a delay. Elsewhere it may be no news.
    const isOverdue = hasMotion || replica.arrivals.frameSent > replica.tick;
    clock.know(isOverdue ? replica.tick : replica.latestTick, isOverdue);
  }

  private sink(): FrameSink {
    const { replica, inbox, outbox, predictors, timeline } = this.to;
    const { calls } = outbox;
    return {
      event: (message, payload, tick) => {
        if (timeline.isOn) timeline.event(message, payload, tick);
        else if (inbox.isHolding) inbox.hold(() => timeline.event(message, payload, tick));
        inbox.event(replica, message, payload, tick);
      },
      made: (note, tick, event) => this.to.guesses?.hear(note, tick, event) === true,
      reply: (call, payload) => calls.resolve(call, payload),
      refusedCall: (call, refusal) => calls.reject(call, refusal),
      refused: (subject, refusal) => outbox.refused(subject, refusal),
      inputAck: (message, ack) => predictors?.acknowledge(message, ack),
      place: (place) => {
        this.place = place;
        this.placeChanged = true;
      },
      synced: () => {
        this.synced = true;
        outbox.synced();
        this.onSynced.call(replica.report);
      },
    };
  }
}
