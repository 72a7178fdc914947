import { writePart } from '../protocol/flow.ts';
import type { Limits } from './limits.ts';
import { type Flight, SendWindow } from './send-window.ts';
import type { Socket } from './socket.ts';
import type { RoomStats } from './stats.ts';
import type { RoomTime } from './time.ts';

export interface DownlinkSetting {
  readonly limits: Limits;
  readonly time: RoomTime;
  readonly stats: RoomStats;
}

/** A frame that asked to be acknowledged. */
interface Ask extends Flight {
  /** The count of bytes at its end. */
  readonly through: number;
  readonly at: number;
}

/** Pings acknowledge a trickle. A client that is sent more is asked, at most this often unless its window is tight. */
const ASK_BYTES = 2048;
const ASK_GAP_MS = 250;
/** A link that had next to nothing on it at its last acknowledgement goes unasked for twice as many bytes. */
const NEARLY_EMPTY_BYTES = 512;
/** Once an acknowledgement is this much later than a full window's, the link is taken to be down. */
const OVERDUE_MS = 350;
const MOST_CLEAR_BYTES = 2 ** 30;
const PART_BYTES = 8 * 1024;
/** A socket with more than this waiting is backed up. */
const BACKED_UP_BYTES = 64 * 1024;

/**
 * The way to one client. The socket shows neither the kernel's buffer nor a proxy's, so what may be sent follows from
 * what the client has acknowledged.
 */
export class Downlink {
  private readonly socket: Socket;
  private readonly time: RoomTime;
  private readonly bytesSent: RoomStats['bytesSent'];
  private sent = 0;
  // A routine frame reads only these two: the bytes that may go with no ask, and until when that holds.
  private clearBytes = 0;
  private clearUntil = 0;

  // `sent` may reach the first before a frame has to ask, and the second before one asks once `askAt` has come.
  private halfFull = 0;
  private worthAsking = 0;
  private askBytes = ASK_BYTES;
  private askAt = 0;
  private overdueAt = Infinity;
  /** What is left of a frame that goes in parts. */
  private rest: Uint8Array | null = null;

  private acknowledged = 0;
  private acknowledgedAt = 0;
  private readonly asks: Ask[] = [];
  private acksOwed = 0;
  private stuckSince = Infinity;
  private withheld = 0;
  private readonly partBytes: number;
  private readonly backedUpBytes: number;
  private readonly window: SendWindow;
  private readonly setting: DownlinkSetting;

  constructor(socket: Socket, setting: DownlinkSetting) {
    this.socket = socket;
    this.time = setting.time;
    this.bytesSent = setting.stats.bytesSent;
    this.setting = setting;
    this.partBytes = Math.min(PART_BYTES, Math.ceil(setting.limits.queuedBytes / 4));
    this.backedUpBytes = Math.min(BACKED_UP_BYTES, setting.limits.queuedBytes / 4);
    this.window = new SendWindow(socket.firstWindow);
    this.setThresholds();
  }

  /** The bytes that may be sent now. */
  get available(): number {
    if (this.rest !== null || this.isBackedUp()) return 0;
    return this.roomInWindow;
  }

  /** What is sure to be available once the client has answered all that it was asked. */
  get capacity(): number {
    return this.window.bytes / 2;
  }

  /** Bytes are waiting somewhere on the way. A link that is only long is not slow. */
  get isSlow(): boolean {
    const { asks, window, time } = this;
    return this.isBackedUp() || window.isCongested(asks.length > 0 ? time.running - asks[0].at : 0);
  }

  /** The bytes a second that it carries, as far as that is known. */
  get rate(): number {
    return this.isSlow ? this.window.rate : Infinity;
  }

  /** Some of a frame has yet to be sent. */
  get isInParts(): boolean {
    return this.rest !== null;
  }

  isBackedUp(): boolean {
    return this.socket.buffered() > this.backedUpBytes;
  }

  /** Whether it takes so many bytes with room to spare, and with no need to ask. */
  isClearFor(bytes: number): boolean {
    return bytes < this.clearBytes && this.time.running < this.clearUntil && this.socket.buffered() === 0;
  }

  /** Works out again for how much and how long it is clear. */
  review(): void {
    const { sent, halfFull, askAt } = this;
    const mayAsk = this.time.running >= askAt;
    const clearTo = this.rest === null ? Math.min(halfFull, mayAsk ? this.worthAsking : Infinity) : sent;
    // Small whole numbers are kept in the object itself.
    this.clearBytes = Math.min(clearTo - sent, MOST_CLEAR_BYTES) | 0;
    this.clearUntil = Math.min(this.overdueAt, mayAsk ? Infinity : askAt);
  }

  /** Whether a frame of this size should ask to be acknowledged. */
  wantsAck(bytes: number): boolean {
    const through = this.sent + bytes;
    return through >= this.halfFull || (through >= this.worthAsking && this.time.running >= this.askAt);
  }

  /** A frame of this size goes in parts, so that the client is seen to make progress and the socket holds little. */
  mustCut(bytes: number): boolean {
    return (
      bytes > this.partBytes && bytes > Math.min(this.available, this.setting.limits.queuedBytes / 2) + this.partBytes
    );
  }

  send(packet: Uint8Array, asks: boolean): void {
    this.sent += packet.length;
    this.clearBytes -= packet.length;
    this.bytesSent.websocket += packet.length;
    if (asks) this.noteAsk();
    this.socket.send(packet);
  }

  sendInParts(frame: Uint8Array): void {
    this.rest = frame;
    this.sendParts(false);
  }

  /** Goes on with a frame that is in parts. `regardless` is for when nothing can be sent later. */
  sendParts(regardless: boolean): void {
    while (this.rest !== null && (regardless || (this.roomInWindow > 0 && !this.isBackedUp()))) {
      const { rest } = this;
      const size = Math.min(this.partBytes, this.capacity);
      this.rest = rest.length > size ? rest.subarray(size) : null;
      this.send(writePart(rest.subarray(0, size), this.rest === null), true);
    }
  }

  /** The handshake took so long, with nothing ahead of it. */
  measureRoundTrip(ms: number): void {
    this.window.measureRoundTrip(ms);
  }

  /** Returns true, once for each time that the client was asked. */
  expectsAck(): boolean {
    return this.acksOwed > 0 && this.acksOwed-- > 0;
  }

  /** `received` is the low 32 bits of the client's count. One that claims too much only lets itself fall behind. */
  acknowledge(received: number): void {
    const { asks, window, time } = this;
    const progress = Math.min((received - this.acknowledged) | 0, this.sent - this.acknowledged);
    if (progress <= 0) return;
    this.acknowledged += progress;
    this.acknowledgedAt = time.running;
    this.askBytes = this.sent - this.acknowledged <= NEARLY_EMPTY_BYTES ? 2 * ASK_BYTES : ASK_BYTES;
    this.noteReading();
    let answered: Ask | undefined;
    while (asks.length > 0 && asks[0].through <= this.acknowledged) answered = asks.shift();
    if (answered) window.sample(answered, time.running - answered.at, time.running);
    else if (this.acknowledged === this.sent) window.noteEmpty();
    this.setThresholds();
    this.socket.progressed?.();
    this.sendParts(false);
  }

  /** The transport has heard that the socket is being read, though the client's script may be paused. */
  noteReading(): void {
    this.stuckSince = Infinity;
    this.withheld = 0;
  }

  /**
   * For how many milliseconds the client has taken nothing, with as much waiting for it as backs up a socket. It is
   * asked on each tick that is not clear, with the bytes of that tick's state.
   */
  timeStuck(demand: number): number {
    const { running } = this.time;
    if (this.available > 0) this.noteReading();
    else this.withheld += demand;
    const waiting = this.sent - this.acknowledged + (this.rest?.length ?? 0) + this.withheld;
    if (!this.isBackedUp() && (this.available > 0 || waiting <= this.backedUpBytes)) return 0;
    this.stuckSince = Math.min(this.stuckSince, running);
    return running - this.stuckSince;
  }

  private get roomInWindow(): number {
    if (this.time.running > this.overdueAt || (this.window.wantsProbe && this.asks.length > 0)) return 0;
    const room = this.window.bytes - (this.sent - this.acknowledged);
    // With no answer to wait for, holding back would wait for ever.
    return this.asks.length === 0 ? Math.max(room, this.capacity) : room;
  }

  private noteAsk(): void {
    const { sent, asks, time, window } = this;
    if (window.bytes === Infinity) return;
    const isProbe = window.wantsProbe && asks.length === 0;
    const headStartMs = asks.length > 0 ? time.running - Math.max(this.acknowledgedAt, asks[0].at) : 0;
    if (isProbe) window.noteProbeSent();
    asks.push({ through: sent, inFlight: sent - this.acknowledged, headStartMs, at: time.running, isProbe });
    this.acksOwed++;
    this.askAt = time.running + ASK_GAP_MS;
    this.setThresholds();
  }

  private setThresholds(): void {
    const { asks, window, acknowledged } = this;
    this.halfFull = acknowledged + (window.wantsProbe ? 0 : this.capacity);
    this.worthAsking = window.bytes === Infinity ? Infinity : (asks.at(-1)?.through ?? acknowledged) + this.askBytes;
    this.overdueAt = asks.length > 0 ? asks[0].at + window.targetMs + OVERDUE_MS : Infinity;
    this.review();
  }
}
