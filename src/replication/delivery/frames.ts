import { writeUnreliableNote } from '../../protocol/notes.ts';
import type { RoomModel } from '../../room/model.ts';
import type { DatagramSocket } from '../../room/socket.ts';
import { ticksAfter } from '../../wire/ticks.ts';
import type { Backlog } from '../catch-up/backlog.ts';
import type { CatchUp } from '../catch-up/catch-up.ts';
import type { Halts } from '../catch-up/halts.ts';
import type { PageRecords } from '../catch-up/page-records.ts';
import type { Snapshots } from '../catch-up/snapshots.ts';
import type { TickBuffer } from '../encode/tick-buffer.ts';
import { type Allowance, Allowances } from './allowance.ts';
import { DatagramPacker } from './datagram-packer.ts';
import { FrameWriter } from './frame-writer.ts';
import type { Viewer } from './viewer.ts';

type Parts = Pick<RoomModel, 'layout' | 'limits' | 'time' | 'stats' | 'viewSettings'> & {
  readonly records: TickBuffer;
  readonly unreliable: TickBuffer;
  readonly pageRecords: PageRecords;
  readonly snapshots: Snapshots;
  readonly catchUp: CatchUp;
  readonly halts: Halts;
};

/** A frame holds the tick's low byte, so after a longer silence it needs the whole tick. */
const LONGEST_SILENCE = 255;
/** What cannot wait may overdraw a budget, but not so far that the rest falls silent for longer than this. */
const LONGEST_DEBT_SECONDS = 2;

const totalBytes = (entries: readonly Uint8Array[]): number => entries.reduce((sum, { length }) => sum + length, 0);

/** The last entries that fit, and never none. An input's acknowledgement is among the last. */
function lastWithin(entries: readonly Uint8Array[], bytes: number): readonly Uint8Array[] {
  let first = entries.length - 1;
  for (let left = bytes - (entries[first]?.length ?? 0); first > 0 && left >= entries[first - 1].length; first--)
    left -= entries[first - 1].length;
  return first > 0 ? entries.slice(first) : entries;
}

/** Decides what goes into each viewer's frame: notes, records, then its messages. */
export class Frames {
  private readonly parts: Parts;
  private readonly allowances: Allowances;
  private readonly writer: FrameWriter;
  private readonly packer: DatagramPacker;
  /** Clients extrapolate, and so get a frame on every tick. */
  private readonly beats: boolean;
  private tick = 0;
  private dilation = 1;
  /** Where the last tick's work ran out, so that those who then had to wait go first. */
  private first = 0;

  constructor(parts: Parts, bytesPerSecond: number) {
    this.parts = parts;
    this.allowances = new Allowances(parts, bytesPerSecond);
    this.writer = new FrameWriter(parts.records);
    this.packer = new DatagramPacker(parts.unreliable);
    this.beats = parts.layout.hasMotion;
  }

  sendAll(viewers: readonly Viewer[]): void {
    const { records, unreliable, pageRecords, time, stats } = this.parts;
    const { frameBytes } = this.allowances;
    const { length } = viewers;
    const tick = (this.tick = time.tick | 0);
    const samePace = this.dilation === time.dilation;
    const noneUnreliable = unreliable.at === 0;
    const first = this.first < length ? this.first : 0;
    let next = 0;
    this.dilation = time.dilation;
    this.writer.beginTick(tick);
    stats.slowClients = 0;
    for (let i = first; i < first + length; i++) {
      const viewer = viewers[i < length ? i : i - length];
      const { number } = viewer;
      const size = records.sizeFor(number);
      const fits =
        size <= frameBytes && (noneUnreliable || unreliable.sizeFor(number) === 0) && viewer.downlink.isClearFor(size);
      if (!(fits && samePace && viewer.isRoutine) || ticksAfter(tick, viewer.lastTick) > LONGEST_SILENCE) {
        this.compose(viewer);
        if (next === 0 && pageRecords.isSpent) next = i + 1;
      } else if (size > 0 || this.beats) {
        this.writer.sendRoutine(viewer);
      }
      records.forget(number);
    }
    this.writer.flush();
    this.first = next < length ? next : next - length;
  }

  /** Anything but a routine frame. */
  private compose(viewer: Viewer): void {
    const { records, unreliable } = this.parts;
    const { connection, number } = viewer;
    const entries = connection.takeUnreliable();
    const demand = records.sizeFor(number) + unreliable.sizeFor(number);
    if (connection.isOpen) this.checkLink(viewer, demand);
    if (!connection.hasEnded) {
      const allowance = this.allowances.of(viewer, demand, totalBytes(entries));
      const { isLast, isBlocked } = allowance;
      if (isLast) viewer.downlink.sendParts(true);
      const messages = this.fitState(viewer, allowance);
      let sent = 0;
      const hasChannel = connection.datagramsWork && !isLast;
      if (viewer.backlog) this.haltSegments(viewer, viewer.backlog, allowance);
      if (!hasChannel && !isBlocked) this.writeUnreliable(viewer, lastWithin(entries, allowance.unreliable));
      if (!isBlocked) sent = this.sendReliable(viewer, messages, isLast);
      // They say when the last frame was, so they follow this tick's.
      if (hasChannel) sent += this.sendDatagrams(viewer, entries);
      if (isLast) viewer.downlink.sendParts(true);
      viewer.budget?.spend(sent, LONGEST_DEBT_SECONDS);
      viewer.review();
    }
    unreliable.forget(number);
  }

  /** Goes on with a frame that is in parts, counts a slow client, and expels one that is past hope. */
  private checkLink({ connection, downlink, state }: Viewer, demand: number): void {
    const { limits, time, stats } = this.parts;
    downlink.sendParts(false);
    if (
      downlink.isSlow &&
      (state === 'behind' || downlink.available < demand + connection.messages.bytes || downlink.isInParts)
    )
      stats.slowClients++;
    if (connection.socket.buffered() > limits.queuedBytes) connection.expel('queuedBytes');
    else if (downlink.timeStuck(demand) > limits.stallTime * 1000) connection.expel('stalled');
    else if (connection.messages.isHopeless(time.running)) connection.expel('queuedBytes');
  }

  /** Completes the viewer's records, or puts others in their place. Returns how many of its messages may follow. */
  private fitState(viewer: Viewer, allowance: Allowance): number {
    const { records, unreliable, catchUp } = this.parts;
    const { number, connection } = viewer;
    const messages = connection.messages.countWithin(allowance.messages);
    if (viewer.state !== 'behind' && !this.keepsUp(viewer, allowance)) viewer.fallBehind(catchUp.begin(viewer));
    else if (viewer.state === 'joining') viewer.start();
    const { backlog } = viewer;
    if (!backlog) return messages;
    records.forget(number);
    // Datagrams do not wait for the socket, so only a budget holds them back.
    if (viewer.budget || !connection.datagramsWork || allowance.isLast) unreliable.forget(number);
    if (allowance.isBlocked) {
      catchUp.skip(viewer, backlog);
      return 0;
    }
    const ready = catchUp.serve(viewer, backlog, allowance, messages);
    return allowance.isLast ? messages : ready;
  }

  private haltSegments(viewer: Viewer, backlog: Backlog, { isBlocked, state }: Allowance): void {
    const { halts } = this.parts;
    halts.review(viewer, backlog);
    if (!isBlocked) halts.write(this.writer.tail, viewer, backlog, state);
  }

  private keepsUp(viewer: Viewer, allowance: Allowance): boolean {
    const { records, unreliable, snapshots } = this.parts;
    const { number, view, connection, budget } = viewer;
    if (viewer.hasOverflowed || (view.changed && (allowance.isBlocked || !snapshots.give(viewer, allowance))))
      return false;
    const needsNoFrame = connection.datagramsWork && !budget && !allowance.isLast;
    const size = records.sizeFor(number) + (needsNoFrame ? 0 : unreliable.sizeFor(number));
    return size === 0 || (size <= allowance.state && !allowance.isBlocked);
  }

  private sendDatagrams(viewer: Viewer, entries: readonly Uint8Array[]): number {
    const { number, connection } = viewer;
    const { unreliable, stats } = this.parts;
    if (unreliable.sizeFor(number) + entries.length === 0) return 0;
    const sent = this.packer.send(connection.socket.datagrams as DatagramSocket, viewer, entries, this.tick);
    stats.bytesSent.datagram += sent;
    return sent;
  }

  /** With no datagram channel, the entries go in the frame's tail. */
  private writeUnreliable({ number }: Viewer, entries: readonly Uint8Array[]): void {
    const { unreliable } = this.parts;
    const { tail } = this.writer;
    const size = unreliable.sizeFor(number) + totalBytes(entries);
    if (size === 0) return;
    writeUnreliableNote(tail, size).reserve(size);
    tail.at = unreliable.copyFor(number, tail.bytes, tail.at);
    for (const entry of entries) tail.raw(entry);
  }

  private sendReliable(viewer: Viewer, messages: number, isLast: boolean): number {
    const { records, catchUp } = this.parts;
    const { head, tail } = this.writer;
    const { notes, backlog, connection } = viewer;
    notes.writeSynced(tail, backlog?.oldestWaiting ?? Infinity);
    if (messages > 0)
      connection.messages.write(
        tail,
        messages,
        (handled) => !!backlog && !isLast && catchUp.lacksWrites(backlog, handled),
      );
    if (backlog?.oldestWaiting === Infinity) viewer.catchUp();
    const news = records.sizeFor(viewer.number) + tail.at > 0;
    if (!news && !notes.areDue && !viewer.awaitsTick && !this.beats) return 0;
    notes.writeHead(head, ticksAfter(this.tick, viewer.lastTick) > LONGEST_SILENCE);
    return this.writer.send(viewer);
  }
}
