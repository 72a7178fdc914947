import { writeUnreliableNote } from '../../protocol/notes.ts';
import { RecordWriter, STATE_PACKET } from '../../protocol/records.ts';
import type { DatagramSocket } from '../../room/connection.ts';
import type { RoomModel } from '../../room/model.ts';
import { ticksAfter } from '../../wire/ticks.ts';
import { copyBytes } from '../../wire/writer.ts';
import { NONE, type TickBuffer } from '../encode/tick-buffer.ts';
import type { CatchUp } from './catch-up.ts';
import { DatagramPacker } from './datagram-packer.ts';
import type { Snapshots } from './snapshots.ts';
import type { Viewer } from './viewer.ts';

type Parts = Pick<RoomModel, 'layout' | 'limits' | 'time' | 'stats' | 'viewSettings'> & {
  readonly records: TickBuffer;
  readonly unreliable: TickBuffer;
  readonly snapshots: Snapshots;
  readonly catchUp: CatchUp;
};

const HEADER_BYTES = 2;
/** A frame holds the tick's low byte, so after a longer silence it needs the whole tick. */
const LONGEST_SILENCE = 255;
/** What cannot wait may overdraw a budget, but not so far that the rest falls silent for longer than this. */
const LONGEST_DEBT_SECONDS = 2;

const totalBytes = (entries: readonly Uint8Array[]): number => entries.reduce((sum, { length }) => sum + length, 0);

/** Builds and sends each viewer's frame: notes, records, then its messages. */
export class Frames {
  private readonly parts: Parts;
  private readonly records: TickBuffer;
  private readonly packer: DatagramPacker;
  private readonly head = new RecordWriter();
  private readonly tail = new RecordWriter();
  private readonly frameBytes: number;
  private readonly roomBudget: number;
  /** Clients extrapolate, and so get a frame on every tick. */
  private readonly beats: boolean;
  private tick = 0;
  private dilation = 1;
  /** The last frame that held only records, and its chain. The next viewer with the same pieces gets the same bytes. */
  private shared: Uint8Array | null = null;
  private sharedChain = NONE;

  constructor(parts: Parts, bytesPerSecond: number) {
    const { limits, layout } = parts;
    this.parts = parts;
    this.records = parts.records;
    this.packer = new DatagramPacker(parts.unreliable);
    this.frameBytes = Math.min(limits.frameBytes, limits.queuedBytes / 2);
    this.roomBudget = bytesPerSecond;
    this.beats = layout.hasMotion;
  }

  sendAll(viewers: readonly Viewer[]): void {
    const { records, unreliable, time, stats } = this.parts;
    const { head, tail } = this;
    const tick = (this.tick = time.tick | 0);
    const samePace = this.dilation === time.dilation;
    this.dilation = time.dilation;
    this.shared = null;
    stats.slowClients = 0;
    let bytes = 0;
    for (let i = 0; i < viewers.length; i++) {
      const viewer = viewers[i];
      const { number } = viewer;
      const buffered = viewer.socket.buffered();
      const size = records.sizeFor(number);
      head.at = tail.at = 0;
      const fits = buffered === 0 && size <= this.frameBytes && unreliable.sizeFor(number) === 0;
      if (!(fits && samePace && viewer.isRoutine) || ticksAfter(tick, viewer.lastTick) > LONGEST_SILENCE)
        bytes += this.compose(viewer, buffered);
      else if (size > 0 || this.beats) bytes += this.transmit(viewer);
      records.forget(number);
    }
    stats.bytesSent.websocket += bytes;
  }

  /** Anything but a routine frame. Returns the bytes that went on the WebSocket. */
  private compose(viewer: Viewer, buffered: number): number {
    const { records, unreliable, catchUp } = this.parts;
    const { connection } = viewer;
    const isLast = connection.state === 'closing';
    const backedUp = connection.isOpen && this.checkSocket(viewer, buffered);
    const messages = connection.takeUnreliable();
    let sent = 0;
    if (!connection.hasEnded) {
      const allowance = isLast ? this.lastAllowance(viewer, buffered) : this.allowance(viewer);
      this.fitState(viewer, backedUp, allowance);
      const rewindTo = records.at;
      if (viewer.backlog && !backedUp) catchUp.write(viewer, viewer.backlog, allowance - totalBytes(messages));
      let inDatagrams = 0;
      if (connection.datagramsWork && !isLast) inDatagrams = this.sendDatagrams(viewer, messages);
      else if (!backedUp) this.writeUnreliable(viewer, messages);
      if (!backedUp) sent = this.sendReliable(viewer, isLast);
      records.rewind(rewindTo);
      viewer.budget?.spend(inDatagrams + sent, LONGEST_DEBT_SECONDS);
    }
    unreliable.forget(viewer.number);
    return sent;
  }

  /** Returns true if the socket is backed up, and expels its client if that has gone too far. */
  private checkSocket(viewer: Viewer, buffered: number): boolean {
    const { limits, time, stats } = this.parts;
    const { connection } = viewer;
    const backedUp = connection.isBackedUp(buffered);
    const forMs = viewer.timeBackedUp(backedUp, time.now);
    if (backedUp) stats.slowClients++;
    if (buffered + connection.queuedBytes > limits.queuedBytes) connection.expel('queuedBytes');
    else if (forMs > limits.stallTime * 1000) connection.expel('stalled');
    return backedUp;
  }

  /** The bytes of state that the viewer may be sent. */
  private allowance(viewer: Viewer): number {
    const { viewSettings, time } = this.parts;
    if (viewer.view.changed) {
      const { bytesPerSecond = this.roomBudget } = viewSettings.of(viewer.view.session);
      viewer.setBudget(bytesPerSecond, time.seconds / time.dilation, time.now);
    }
    return Math.min(this.frameBytes, viewer.budget?.available(time.now) ?? Infinity);
  }

  /** Nothing can wait for a later frame, so only the socket's own limit holds. */
  private lastAllowance({ connection }: Viewer, buffered: number): number {
    return (this.parts.limits.queuedBytes - buffered - connection.queuedBytes) / 2;
  }

  /** Completes the viewer's pieces, or drops them if they are too much for it. */
  private fitState(viewer: Viewer, backedUp: boolean, allowance: number): void {
    const { records, unreliable, snapshots, catchUp } = this.parts;
    const { number } = viewer;
    if (viewer.state !== 'behind') {
      const complete = !backedUp && snapshots.give(viewer, allowance);
      const size = records.sizeFor(number) + unreliable.sizeFor(number);
      if (!complete || (size > 0 && size > allowance)) viewer.fallBehind(catchUp.begin(viewer));
      else if (viewer.state === 'joining') viewer.start();
    }
    if (!viewer.backlog) return;
    records.forget(number);
    // Datagrams do not wait for the socket, so only a budget holds them back.
    if (viewer.budget || !viewer.connection.datagramsWork) unreliable.forget(number);
  }

  private sendDatagrams({ number, socket }: Viewer, messages: readonly Uint8Array[]): number {
    const { unreliable, stats } = this.parts;
    if (unreliable.sizeFor(number) + messages.length === 0) return 0;
    const sent = this.packer.send(socket.datagrams as DatagramSocket, number, messages, this.tick);
    stats.bytesSent.datagram += sent;
    return sent;
  }

  /** With no datagram channel, the entries go in the frame's tail. */
  private writeUnreliable({ number }: Viewer, messages: readonly Uint8Array[]): void {
    const { unreliable } = this.parts;
    const { tail } = this;
    const size = unreliable.sizeFor(number) + totalBytes(messages);
    if (size === 0) return;
    writeUnreliableNote(tail, size).reserve(size);
    tail.at = unreliable.copyFor(number, tail.bytes, tail.at);
    for (const message of messages) tail.raw(message);
  }

  private sendReliable(viewer: Viewer, isLast: boolean): number {
    const { notes, backlog, connection } = viewer;
    const oldestUnsent = backlog?.oldestWaiting ?? Infinity;
    notes.writeSynced(this.tail, oldestUnsent);
    connection.writeDue(this.tail, isLast ? Infinity : oldestUnsent);
    if (backlog?.waiting.size === 0) viewer.catchUp();
    const news = this.records.sizeFor(viewer.number) + this.tail.at > 0;
    if (!news && !notes.areDue && !viewer.awaitsTick && !this.beats) return 0;
    notes.writeHead(this.head, ticksAfter(this.tick, viewer.lastTick) > LONGEST_SILENCE);
    return this.transmit(viewer);
  }

  private transmit(viewer: Viewer): number {
    const { head, tail, records, tick } = this;
    const { number } = viewer;
    if (records.namesTexts(number)) viewer.notes.writeTexts(head, records);
    const plain = head.at + tail.at === 0;
    let frame = plain && records.haveSamePieces(records.firstItem(number), this.sharedChain) ? this.shared : null;
    if (frame === null) {
      // Sockets keep what they are given, so a frame is always new memory.
      frame = Buffer.allocUnsafe(HEADER_BYTES + head.at + records.sizeFor(number) + tail.at);
      frame[0] = STATE_PACKET;
      frame[1] = tick;
      const end = records.copyFor(number, frame, copyBytes(head.bytes, 0, head.at, frame, HEADER_BYTES));
      copyBytes(tail.bytes, 0, tail.at, frame, end);
      if (plain) {
        this.shared = frame;
        this.sharedChain = records.firstItem(number);
      }
    }
    viewer.send(frame, tick);
    return frame.length;
  }
}
