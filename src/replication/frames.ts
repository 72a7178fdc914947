import type { Realm } from '../authority/realm.ts';
import { placeOf } from '../authority/scopes.ts';
import { writeClock, writeLooseNote, writePlace, writeTextId } from '../protocol/notes.ts';
import { Note, noteByte, Op, STATE_PACKET } from '../protocol/records.ts';
import { slotOf } from '../wire/net-id.ts';
import { copyBytes } from '../wire/writer.ts';
import { Block, Reusable } from './block.ts';
import { CatchUp } from './catch-up.ts';
import { DatagramPacker } from './datagram-packer.ts';
import { copyBlocks, sizeOf } from './pieces.ts';
import type { Router } from './router.ts';
import type { Viewer } from './viewer.ts';

const HEADER_BYTES = 2;
/** A frame holds the tick's low byte, so after a longer silence it needs the whole tick. */
const LONGEST_SILENCE = 255;
/** A socket with more than this waiting is backed up. */
const BACKED_UP_BYTES = 64 * 1024;
/** What cannot wait may overdraw a budget, but not so far that the rest falls silent for longer than this. */
const LONGEST_DEBT_SECONDS = 2;
/** No enter record is shorter, which tells a view that is too large before it is encoded. */
const SHORTEST_ENTER = 3;

/** Builds and sends each viewer's frame: notes, its own records, the shared blocks, then its mail. */
export class Frames {
  dilation = 1;
  private readonly realm: Realm;
  private readonly router: Router;
  private readonly catchUp: CatchUp;
  private readonly packer = new DatagramPacker();
  private readonly head = new Block();
  private readonly tail = new Block();
  private readonly backedUpBytes: number;
  private readonly frameBytes: number;
  private readonly beats: boolean;
  /** The last frame that held only shared blocks. The next viewer with the same blocks is sent the same bytes. */
  private shared: Uint8Array | null = null;
  private readonly sharedBlocks = new Reusable<Block>();

  constructor(realm: Realm, router: Router) {
    this.realm = realm;
    this.router = router;
    this.catchUp = new CatchUp(router);
    this.backedUpBytes = Math.min(BACKED_UP_BYTES, realm.limits.queuedBytes / 4);
    this.frameBytes = Math.min(realm.limits.frameBytes, realm.limits.queuedBytes / 2);
    this.beats = realm.layout.hasMotion;
  }

  sendAll(viewers: readonly Viewer[]): void {
    this.shared = null;
    this.realm.stats.slowClients = 0;
    let bytes = 0;
    for (let i = 0; i < viewers.length; i++) {
      const viewer = viewers[i];
      if (viewer.connection.closed) continue;
      const buffered = viewer.connection.link.buffered();
      bytes += buffered === 0 && this.isRoutine(viewer) ? this.sendRoutine(viewer) : this.sendAny(viewer, buffered);
      viewer.clearPieces();
    }
    this.realm.stats.bytesSent.websocket += bytes;
  }

  /** It keeps up, has no budget, and needs nothing but records. */
  private isRoutine(viewer: Viewer): boolean {
    if (viewer.hasNotes || viewer.backlog !== null || viewer.budget !== null || viewer.awaitsTick) return false;
    if (viewer.connection.mailBytes + viewer.letters.at + viewer.loose.at + viewer.looseBlocks.count > 0) return false;
    return (
      viewer.entering.length + viewer.dropped.length === 0 &&
      this.realm.store.context.tick - viewer.lastTick <= LONGEST_SILENCE
    );
  }

  private sendRoutine(viewer: Viewer): number {
    const size = viewer.own.at + sizeOf(viewer, viewer.blocks);
    if (size > this.frameBytes) return this.sendAny(viewer, 0);
    if (size === 0 && !this.beats) return 0;
    this.head.at = this.tail.at = 0;
    this.defineTexts(viewer);
    return this.transmit(viewer, size);
  }

  private sendAny(viewer: Viewer, buffered: number): number {
    const { connection } = viewer;
    const { tick } = this.realm.store.context;
    const stalled = this.checkSocket(viewer, buffered);
    if (connection.closed) return 0;
    this.fitState(viewer, stalled);

    const { head, tail } = this;
    head.clear();
    tail.clear();
    const looseSize = viewer.loose.at + viewer.letters.at + sizeOf(viewer, viewer.looseBlocks);
    let spent = 0;
    if (looseSize > 0 && connection.datagramsWork) {
      spent = this.packer.send(viewer, tick);
      this.realm.stats.bytesSent.datagram += spent;
    } else if (looseSize > 0 && !stalled) {
      writeLooseNote(tail, looseSize).raw(viewer.loose.bytes, 0, viewer.loose.at).reserve(looseSize);
      tail.at = copyBlocks(viewer, viewer.looseBlocks, tail.bytes, tail.at);
      tail.raw(viewer.letters.bytes, 0, viewer.letters.at);
    }
    viewer.letters.clear();

    let sent = 0;
    if (!stalled) {
      const size = viewer.own.at + sizeOf(viewer, viewer.blocks);
      this.writeMail(viewer);
      if (size + tail.at > 0 || viewer.hasNotes || viewer.awaitsTick || this.beats) {
        this.writeNotes(viewer);
        this.defineTexts(viewer);
        sent = this.transmit(viewer, size);
      }
      if (viewer.backlog?.waiting.size === 0) viewer.backlog = null;
    }
    viewer.budget?.spend(spent + sent, LONGEST_DEBT_SECONDS);
    return sent;
  }

  /** Returns true if the socket is backed up, and closes it if that has gone too far. */
  private checkSocket({ connection }: Viewer, buffered: number): boolean {
    const { limits, now, stats } = this.realm;
    const stalled = buffered > this.backedUpBytes;
    if (!stalled) connection.stalledSince = -1;
    else if (connection.stalledSince < 0) connection.stalledSince = now;
    if (stalled) stats.slowClients++;
    if (buffered + connection.mailBytes > limits.queuedBytes) connection.close('queuedBytes');
    else if (stalled && now - connection.stalledSince > limits.stallTime * 1000) connection.close('stalled');
    return stalled;
  }

  /** Completes the viewer's pieces, or replaces them with as much current state as it can take. */
  private fitState(viewer: Viewer, stalled: boolean): void {
    const allowance = Math.min(this.frameBytes, viewer.budget?.available(this.realm.now) ?? Infinity);
    if (!viewer.backlog && (stalled || !this.addNewcomers(viewer, allowance)))
      viewer.backlog = this.catchUp.begin(viewer);
    viewer.entering.length = viewer.dropped.length = 0;
    if (viewer.fresh) this.router.viewers.set(viewer.slot, viewer);
    viewer.fresh = false;
    if (!viewer.backlog) return;
    viewer.own.clear();
    viewer.blocks.count = 0;
    // Datagrams do not wait for the socket, so only a budget holds them back.
    if (viewer.budget || !viewer.connection.datagramsWork) {
      viewer.loose.clear();
      viewer.looseBlocks.count = 0;
    }
    if (!stalled) this.catchUp.write(viewer, viewer.backlog, allowance - viewer.letters.at);
  }

  /** Adds what comes into view. Returns false if the frame would be larger than the allowance. */
  private addNewcomers(viewer: Viewer, allowance: number): boolean {
    const { router } = this;
    let count = 0;
    for (const bucket of viewer.entering) count += bucket.members.length;
    if (count > 0 && count * SHORTEST_ENTER > allowance) return false;
    if (viewer.fresh) {
      for (const slot of viewer.session.owned.keys())
        if (router.buckets.of(slot)) router.writeEnter(viewer.own, slot, true);
    }
    for (const bucket of viewer.entering) {
      if (bucket.members.length === 0) continue;
      const snapshot = router.snapshotOf(bucket);
      const { items, count: marks } = snapshot.marks;
      viewer.blocks.push(snapshot);
      for (let i = 0; i < marks; i += 3)
        if (items[i] === viewer.slot) viewer.skip(snapshot, items[i + 1], items[i + 2]);
    }
    const size = viewer.own.at + sizeOf(viewer, viewer.blocks) + viewer.loose.at + sizeOf(viewer, viewer.looseBlocks);
    return size === 0 || size <= allowance;
  }

  private writeMail(viewer: Viewer): void {
    const { connection, backlog } = viewer;
    const oldestWaiting = backlog?.oldestWaiting ?? Infinity;
    if (!viewer.synced && oldestWaiting > viewer.startedAt) {
      this.tail.u8(noteByte(Note.synced));
      viewer.synced = true;
    }
    if (connection.mail.length === 0) return;
    connection.mail = connection.mail.filter(({ bytes, afterTick }) => {
      if (afterTick >= oldestWaiting) return true;
      this.tail.raw(bytes);
      connection.mailBytes -= bytes.length;
      return false;
    });
  }

  private writeNotes(viewer: Viewer): void {
    const { head } = this;
    const { store } = this.realm;
    const { tick } = store.context;
    if (tick - viewer.lastTick > LONGEST_SILENCE || viewer.lastDilation !== this.dilation)
      writeClock(head, tick, this.dilation);
    viewer.lastDilation = this.dilation;
    viewer.awaitsTick = false;
    if (!viewer.hasNotes) return;
    viewer.hasNotes = false;
    const place = placeOf(viewer.session);
    if (JSON.stringify(place) !== viewer.lastPlace) writePlace(head, place);
    viewer.lastPlace = JSON.stringify(place);
    for (const netId of viewer.resumedFrom) if (!store.entityOf(netId)) head.op(slotOf(netId), Op.delete);
    viewer.resumedFrom = [];
  }

  private defineTexts(viewer: Viewer): void {
    // Tables come and go with their scopes, so a client that stays long starts its list again.
    if (viewer.texts.size > this.realm.limits.internedTexts) {
      viewer.texts.clear();
      this.head.u8(noteByte(Note.forgetTexts));
    }
    if (viewer.own.texts.count > 0) this.defineTextsOf(viewer, viewer.own);
    for (let i = 0; i < viewer.blocks.count; i++) {
      if (viewer.blocks.items[i].texts.count > 0) this.defineTextsOf(viewer, viewer.blocks.items[i]);
    }
  }

  private defineTextsOf(viewer: Viewer, { texts }: Block): void {
    for (let i = 0; i < texts.count; i++) {
      const { key, table, index, text } = texts.items[i];
      if (viewer.texts.has(key)) continue;
      viewer.texts.add(key);
      writeTextId(this.head.u8(noteByte(Note.text)), table, index);
      this.head.text(text);
    }
  }

  private transmit(viewer: Viewer, stateSize: number): number {
    const { head, tail } = this;
    const { own, blocks } = viewer;
    const { tick } = this.realm.store.context;
    const shareable = head.at + tail.at + own.at + viewer.skippedBlocks.count === 0;
    let frame = shareable && this.hasSharedBlocks(viewer) ? this.shared : null;
    if (frame === null) {
      // Sockets keep what they are given, so a frame is always new memory.
      frame = Buffer.allocUnsafe(HEADER_BYTES + head.at + stateSize + tail.at);
      frame[0] = STATE_PACKET;
      frame[1] = tick;
      let at = copyBytes(head.bytes, 0, head.at, frame, HEADER_BYTES);
      at = copyBytes(own.bytes, 0, own.at, frame, at);
      copyBytes(tail.bytes, 0, tail.at, frame, copyBlocks(viewer, blocks, frame, at));
      if (shareable) {
        this.shared = frame;
        this.sharedBlocks.count = 0;
        for (let i = 0; i < blocks.count; i++) this.sharedBlocks.push(blocks.items[i]);
      }
    }
    viewer.lastTick = tick;
    viewer.connection.link.send(frame);
    return frame.length;
  }

  private hasSharedBlocks({ blocks }: Viewer): boolean {
    if (blocks.count !== this.sharedBlocks.count) return false;
    for (let i = 0; i < blocks.count; i++) if (blocks.items[i] !== this.sharedBlocks.items[i]) return false;
    return true;
  }
}
