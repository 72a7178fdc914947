import { DATAGRAM_BYTES, DATAGRAM_HEADER_BYTES, DatagramKind } from '../protocol/datagrams.ts';
import { copyBytes } from '../wire/writer.ts';
import type { Block } from './block.ts';
import type { Link } from './connection.ts';
import type { Viewer } from './viewer.ts';

/** Packs a viewer's unreliable entries into datagrams, cutting only between entries. */
export class DatagramPacker {
  private readonly bytes = Buffer.alloc(DATAGRAM_BYTES);
  private at = DATAGRAM_HEADER_BYTES;
  private number = 0;
  private sent = 0;

  /** Returns the bytes sent. */
  send(viewer: Viewer, tick: number): number {
    const channel = viewer.connection.link.datagrams as NonNullable<Link['datagrams']>;
    this.number = this.sent = 0;
    this.bytes[0] = DatagramKind.state;
    this.bytes.writeInt32LE(tick | 0, 1);
    this.add(viewer, viewer.loose, channel);
    for (let i = 0; i < viewer.looseBlocks.count; i++) this.add(viewer, viewer.looseBlocks.items[i], channel);
    this.add(viewer, viewer.letters, channel);
    this.emit(channel);
    return this.sent;
  }

  private add(viewer: Viewer, block: Block, channel: NonNullable<Link['datagrams']>): void {
    const { skippedBlocks, skippedRanges } = viewer;
    let from = 0;
    for (let s = 0; s < skippedBlocks.count; s++) {
      if (skippedBlocks.items[s] !== block) continue;
      this.addRange(block, from, skippedRanges.items[s * 2], channel);
      from = skippedRanges.items[s * 2 + 1];
    }
    this.addRange(block, from, block.at, channel);
  }

  private addRange(block: Block, start: number, end: number, channel: NonNullable<Link['datagrams']>): void {
    for (let from = start, mark = 0; from < end; ) {
      let to = end;
      if (this.at + end - from > DATAGRAM_BYTES) {
        to = from;
        for (; this.at + block.marks.items[mark] - from <= DATAGRAM_BYTES; mark++)
          to = Math.max(to, block.marks.items[mark]);
      }
      this.at = copyBytes(block.bytes, from, to, this.bytes, this.at);
      from = to;
      if (to < end) this.emit(channel);
    }
  }

  private emit(channel: NonNullable<Link['datagrams']>): void {
    if (this.at === DATAGRAM_HEADER_BYTES) return;
    this.bytes.writeUInt16LE(this.number++ & 0xffff, 5);
    const datagram = Buffer.allocUnsafe(this.at);
    copyBytes(this.bytes, 0, this.at, datagram, 0);
    this.sent += this.at;
    this.at = DATAGRAM_HEADER_BYTES;
    channel.send(datagram);
  }
}
