import { DATAGRAM_BYTES, DATAGRAM_HEADER_BYTES, DatagramKind } from '../../protocol/datagrams.ts';
import { NONE, type Stream } from '../encode/stream.ts';
import type { Link } from './connection.ts';

/** Entries are copied together in runs of at most this, so that three runs fill a datagram. */
export const LONGEST_RUN_OF_ENTRIES = Math.floor((DATAGRAM_BYTES - DATAGRAM_HEADER_BYTES) / 3);

/** Packs a viewer's unreliable entries into datagrams, cutting only between pieces. */
export class DatagramPacker {
  private readonly bytes = Buffer.alloc(DATAGRAM_BYTES);
  private at = DATAGRAM_HEADER_BYTES;
  private number = 0;
  private sent = 0;

  /** Returns the bytes sent. */
  send(channel: NonNullable<Link['datagrams']>, streams: readonly Stream[], viewer: number, tick: number): number {
    this.number = this.sent = 0;
    this.bytes[0] = DatagramKind.state;
    this.bytes.writeInt32LE(tick | 0, 1);
    for (const stream of streams) {
      for (let link = stream.firstLink(viewer); link !== NONE; link = stream.nextLink(link)) {
        if (this.at + stream.sizeAt(link) > DATAGRAM_BYTES) this.emit(channel);
        this.at = stream.copyAt(link, this.bytes, this.at);
      }
    }
    this.emit(channel);
    return this.sent;
  }

  private emit(channel: NonNullable<Link['datagrams']>): void {
    this.bytes.writeUInt16LE(this.number++ & 0xffff, 5);
    const datagram = Buffer.allocUnsafe(this.at);
    this.bytes.copy(datagram, 0, 0, this.at);
    this.sent += this.at;
    this.at = DATAGRAM_HEADER_BYTES;
    channel.send(datagram);
  }
}
