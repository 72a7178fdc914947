import { PacketKind } from '../protocol/client-packets.ts';
import { LONGEST_REASON } from '../protocol/notes.ts';
import { type FinalReceipt, type PastRefusal, REPLAY_MARKS, type Receipt } from '../protocol/stream.ts';
import type { Connection } from '../room/connection.ts';
import type { Session } from '../room/session.ts';
import { ticksAfter } from '../wire/ticks.ts';
import { Denial } from './denial.ts';

const IN_STREAM: readonly number[] = [
  PacketKind.command,
  PacketKind.call,
  PacketKind.request,
  PacketKind.writes,
  PacketKind.replay,
];
export const isInStream = (kind: number): boolean => IN_STREAM.includes(kind);
const KEPT_REFUSALS = 256;

/**
 * `broken` skips everything. It lasts over a second drop, since the rest of that replay is still to come. `stalled`
 * follows a replay whose corrections have cost the player a new write, and skips only messages: skipping writes would
 * correct them too, and so on without end.
 */
type StreamState = 'live' | 'replaying' | 'broken' | 'stalled';

/** The server's end of one client's reliable stream: see protocol/stream.ts. */
export class InboundStream {
  /** The one that carries it now. */
  connection: Connection;
  private state: StreamState = 'live';
  /** The last tick on which a replayed write was corrected. */
  private correctedAt: number | undefined;
  private taken = 0;
  private refused = 0;
  /** How many refusals the last welcome counted. */
  private welcomed = 0;
  /** How many were made after its connection had ended, and so were never queued. */
  private unqueued = 0;
  private readonly refusals: PastRefusal[] = [];

  constructor(connection: Connection) {
    this.connection = connection;
  }

  get isReplaying(): boolean {
    return this.state === 'replaying' || this.state === 'broken';
  }

  get skipsWrites(): boolean {
    return this.state === 'broken';
  }

  get skipsMessages(): boolean {
    return this.state === 'broken' || this.state === 'stalled';
  }

  get receipt(): Receipt {
    return { taken: this.taken, refused: this.refused };
  }

  /** For a welcome: nothing says which refusals the last connection delivered. */
  get resumingReceipt(): FinalReceipt {
    return { ...this.receipt, refusals: this.refusals };
  }

  /** For a goodbye, which its client reads after all the refusals that have been sent. */
  get finalReceipt(): FinalReceipt {
    const unsent = this.connection.messages.all.filter(({ isCounted }) => isCounted).length + this.unqueued;
    return { ...this.receipt, refusals: unsent > 0 ? this.refusals.slice(-unsent) : [] };
  }

  resume(connection: Connection): void {
    this.connection = connection;
    this.welcomed = this.refused;
    this.unqueued = 0;
  }

  /**
   * Counts the packet that starts at `at` and returns true, if it is of the stream. This comes before any check, since
   * the client counts a packet that is refused too, and a mark that was refused would leave the two ends at odds.
   */
  take(bytes: Uint8Array, at: number): boolean {
    if (!isInStream(bytes[at])) return false;
    this.taken++;
    const mark = bytes[at] === PacketKind.replay && bytes.length === at + 2 && REPLAY_MARKS[bytes[at + 1]];
    if (mark === 'end') this.state = 'live';
    else if (mark === 'gap') this.breakReplay();
    else if (mark === 'begin') this.beginReplay();
    return true;
  }

  /** Something could not be delivered. Outside a replay that stops nothing, as the player hears of it at once. */
  breakReplay(): void {
    if (this.state === 'replaying') this.state = 'broken';
  }

  noteCorrection(tick: number): void {
    this.correctedAt = tick;
  }

  /** Whether a write was made before its client could have heard how the replay went. */
  isInWake(seenTick: number): boolean {
    return this.correctedAt !== undefined && ticksAfter(seenTick, this.correctedAt) < 0;
  }

  /** The client answers the refusal of an overwritten write with an `end`. */
  stall(): void {
    if (this.state === 'live') this.state = 'stalled';
  }

  /** After it has been given to the connection. */
  noteRefusal(subject: string, code: string, message: string): void {
    this.refused++;
    if (this.connection.hasEnded) this.unqueued++;
    const kept = this.refusals.push([subject, code.slice(0, LONGEST_REASON), message.slice(0, LONGEST_REASON)]);
    if (kept > KEPT_REFUSALS) this.refusals.shift();
  }

  /** The client has read its welcome, so the next need not repeat those refusals. */
  private beginReplay(): void {
    this.state = this.skipsMessages ? 'broken' : 'replaying';
    this.refusals.splice(0, this.refusals.length - (this.refused - this.welcomed));
  }
}

export const SKIPPED = new Denial('skipped', 'something that was sent before it could not be delivered');

/** A stream lasts for as long as its client keeps its replica. */
export class Streams {
  private readonly bySession = new WeakMap<Session, InboundStream>();

  /** Undefined before its hello. */
  of(connection: Connection): InboundStream | undefined {
    return connection.inbound as InboundStream | undefined;
  }

  connect(connection: Connection, resuming: boolean): { stream: InboundStream; isResumed: boolean } {
    const earlier = resuming ? this.bySession.get(connection.session) : undefined;
    const stream = earlier ?? new InboundStream(connection);
    earlier?.resume(connection);
    this.bySession.set(connection.session, stream);
    connection.inbound = stream;
    return { stream, isResumed: earlier !== undefined };
  }
}
