import { DATAGRAM_BYTES, DATAGRAM_HEADER_BYTES, DatagramKind } from '../../protocol/datagrams.ts';
import type { DatagramSocket } from '../../room/socket.ts';
import { ticksAfter } from '../../wire/ticks.ts';
import { NONE, type TickBuffer } from '../encode/tick-buffer.ts';
import type { Viewer } from './viewer.ts';

/** Entries are copied together in runs of at most this, so that three runs fill a datagram. */
export const LONGEST_RUN_OF_ENTRIES = Math.floor((DATAGRAM_BYTES - DATAGRAM_HEADER_BYTES) / 3);

/** Its multiples are spread evenly between whole numbers, for any run of them. */
const GOLDEN_SHARE = (Math.sqrt(5) - 1) / 2;

/** Packs a viewer's unreliable entries into datagrams, cutting only between pieces. */
export class DatagramPacker {
  private readonly state: TickBuffer;
  private readonly bytes = Buffer.alloc(DATAGRAM_BYTES);
  private at = DATAGRAM_HEADER_BYTES;
  private readonly datagrams: Uint8Array[] = [];
  private sent = 0;

  constructor(state: TickBuffer) {
    this.state = state;
  }

  /** Sends the viewer's share of the state, and then the messages. Returns the bytes sent. */
  send(socket: DatagramSocket, viewer: Viewer, messages: readonly Uint8Array[], tick: number): number {
    const { state, bytes, datagrams } = this;
    this.sent = 0;
    bytes[0] = DatagramKind.state;
    bytes.writeInt32LE(tick | 0, 1);
    const sinceFrame = ticksAfter(tick, viewer.lastTick);
    bytes[6] = sinceFrame >= 0 && sinceFrame < 255 ? sinceFrame + 1 : 0;
    for (let item = state.firstItem(viewer.number); item !== NONE; item = state.nextItem(item)) {
      if (this.at + state.sizeAt(item) > DATAGRAM_BYTES) this.cut();
      this.at = state.copyAt(item, bytes, this.at);
    }
    for (const message of messages) {
      if (this.at + message.length > DATAGRAM_BYTES) this.cut();
      bytes.set(message, this.at);
      this.at += message.length;
    }
    this.cut();
    // A full queue drops the end of a burst, which must not be the same entities on every tick.
    const first = Math.floor((((tick >>> 0) * GOLDEN_SHARE) % 1) * datagrams.length);
    for (let i = 0; i < datagrams.length; i++) {
      const datagram = datagrams[(first + i) % datagrams.length];
      datagram[5] = viewer.datagrams;
      viewer.datagrams = (viewer.datagrams + 1) & 255;
      socket.send(datagram);
    }
    while (datagrams.length > 0) datagrams.pop();
    return this.sent;
  }

  private cut(): void {
    const datagram = Buffer.allocUnsafe(this.at);
    this.bytes.copy(datagram, 0, 0, this.at);
    this.sent += this.at;
    this.at = DATAGRAM_HEADER_BYTES;
    this.datagrams.push(datagram);
  }
}
