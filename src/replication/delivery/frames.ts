import { writeClock, writePlace, writeTextId, writeUnreliableNote } from '../../protocol/notes.ts';
import { Note, noteByte, Op, RecordWriter, STATE_PACKET } from '../../protocol/records.ts';
import type { Realm } from '../../room/realm.ts';
import { placeOf } from '../../room/scopes.ts';
import { slotOf } from '../../wire/net-id.ts';
import { ticksAfter } from '../../wire/ticks.ts';
import { copyBytes } from '../../wire/writer.ts';
import { NONE, type Stream } from '../encode/stream.ts';
import { CatchUp } from './catch-up.ts';
import type { Link } from './connection.ts';
import { DatagramPacker } from './datagram-packer.ts';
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

/** Builds and sends each viewer's frame: notes, records, then its mail. */
export class Frames {
  dilation = 1;
  private readonly realm: Realm;
  private readonly router: Router;
  private readonly catchUp: CatchUp;
  private readonly packer = new DatagramPacker();
  private readonly head = new RecordWriter();
  private readonly tail = new RecordWriter();
  private readonly backedUpBytes: number;
  private readonly frameBytes: number;
  private readonly beats: boolean;
  private readonly unreliable: readonly Stream[];
  /** The last frame that held only records, and its chain. The next viewer with the same pieces gets the same bytes. */
  private shared: Uint8Array | null = null;
  private sharedChain = NONE;

  constructor(realm: Realm, router: Router) {
    this.realm = realm;
    this.router = router;
    this.catchUp = new CatchUp(router);
    this.backedUpBytes = Math.min(BACKED_UP_BYTES, realm.limits.queuedBytes / 4);
    this.frameBytes = Math.min(realm.limits.frameBytes, realm.limits.queuedBytes / 2);
    this.beats = realm.layout.hasMotion;
    this.unreliable = [router.loose, router.letters];
  }

  sendAll(viewers: readonly Viewer[]): void {
    const { records, loose, tick } = this.router;
    const { head, tail } = this;
    this.shared = null;
    this.realm.stats.slowClients = 0;
    let bytes = 0;
    for (let i = 0; i < viewers.length; i++) {
      const viewer = viewers[i];
      const { number } = viewer;
      const buffered = viewer.link.buffered();
      const size = records.sizeFor(number);
      head.at = tail.at = 0;
      const routine = !viewer.needsCare && buffered === 0 && size <= this.frameBytes && loose.sizeFor(number) === 0;
      if (!routine || ticksAfter(tick, viewer.lastTick) > LONGEST_SILENCE) bytes += this.sendWithCare(viewer, buffered);
      else if (size > 0 || this.beats) bytes += this.transmit(viewer);
      records.forget(number);
    }
    this.realm.stats.bytesSent.websocket += bytes;
  }

  private sendWithCare(viewer: Viewer, buffered: number): number {
    const { connection, number } = viewer;
    const { records, loose, letters } = this.router;
    const stalled = !connection.closed && this.checkSocket(viewer, buffered);
    let sent = 0;
    if (!connection.closed) {
      const allowance = this.fitState(viewer, stalled);
      const rewindTo = records.at;
      if (viewer.backlog && !stalled) this.catchUp.write(viewer, viewer.backlog, allowance);
      const inDatagrams = this.sendUnreliable(viewer, stalled);
      if (!stalled) sent = this.sendReliable(viewer);
      records.rewind(rewindTo);
      viewer.budget?.spend(inDatagrams + sent, LONGEST_DEBT_SECONDS);
      viewer.needsCare = stalled || viewer.backlog !== null || viewer.budget !== null || connection.mailBytes > 0;
    }
    loose.forget(number);
    letters.forget(number);
    return sent;
  }

  /** Returns the bytes that went in datagrams. With no channel the entries go in the frame's tail. */
  private sendUnreliable({ connection, number, link }: Viewer, stalled: boolean): number {
    const { loose, letters } = this.router;
    const size = loose.sizeFor(number) + letters.sizeFor(number);
    if (size === 0) return 0;
    if (connection.datagramsWork) {
      const sent = this.packer.send(
        link.datagrams as NonNullable<Link['datagrams']>,
        this.unreliable,
        number,
        this.router.tick,
      );
      this.realm.stats.bytesSent.datagram += sent;
      return sent;
    }
    if (stalled) return 0;
    const { tail } = this;
    writeUnreliableNote(tail, size).reserve(size);
    tail.at = letters.copyFor(number, tail.bytes, loose.copyFor(number, tail.bytes, tail.at));
    return 0;
  }

  private sendReliable(viewer: Viewer): number {
    this.writeMail(viewer);
    if (viewer.backlog?.waiting.size === 0) viewer.backlog = null;
    const news = this.router.records.sizeFor(viewer.number) + this.tail.at > 0;
    if (!news && !viewer.hasNotes && !viewer.awaitsTick && !this.beats) return 0;
    this.writeNotes(viewer);
    return this.transmit(viewer);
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

  /** Completes the viewer's pieces, or drops them if they are too much for it. Returns the bytes that it may be sent. */
  private fitState(viewer: Viewer, stalled: boolean): number {
    const { records, loose, letters, viewers } = this.router;
    const allowance = Math.min(this.frameBytes, viewer.budget?.available(this.realm.now) ?? Infinity);
    if (!viewer.backlog && (stalled || !this.addNewcomers(viewer, allowance)))
      viewer.backlog = this.catchUp.begin(viewer);
    while (viewer.entering.length > 0) viewer.entering.pop();
    while (viewer.dropped.length > 0) viewer.dropped.pop();
    if (viewer.fresh) viewers.set(viewer.slot, viewer);
    viewer.fresh = false;
    if (viewer.backlog) records.forget(viewer.number);
    // Datagrams do not wait for the socket, so only a budget holds them back.
    if (viewer.backlog && (viewer.budget || !viewer.connection.datagramsWork)) loose.forget(viewer.number);
    return allowance - letters.sizeFor(viewer.number);
  }

  /** Adds what comes into view. Returns false if the frame would be larger than the allowance. */
  private addNewcomers(viewer: Viewer, allowance: number): boolean {
    const { router } = this;
    const { records, loose, buckets } = router;
    let count = 0;
    for (const bucket of viewer.entering) count += bucket.members.length;
    if (count > 0 && count * SHORTEST_ENTER > allowance) return false;
    if (viewer.fresh) {
      for (const slot of viewer.session.owned.keys())
        if (buckets.of(slot)) router.writeEnter(records.to(viewer.address), slot, true);
      records.seal();
    }
    for (const bucket of viewer.entering) if (bucket.members.length > 0) router.giveMembers(bucket, viewer);
    const size = records.sizeFor(viewer.number) + loose.sizeFor(viewer.number);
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
    const lost = !viewer.hasClock || ticksAfter(tick, viewer.lastTick) > LONGEST_SILENCE;
    if (lost || viewer.lastDilation !== this.dilation) writeClock(head, tick, this.dilation);
    viewer.lastDilation = this.dilation;
    viewer.hasClock = true;
    viewer.awaitsTick = false;
    if (!viewer.hasNotes) return;
    viewer.hasNotes = false;
    const place = placeOf(viewer.session);
    const placeText = JSON.stringify(place);
    if (placeText !== viewer.lastPlace) writePlace(head, place);
    viewer.lastPlace = placeText;
    head.detach();
    for (const netId of viewer.resumedFrom) if (!store.entityOf(netId)) head.op(slotOf(netId), Op.delete);
    viewer.resumedFrom = [];
  }

  private defineTexts(viewer: Viewer): void {
    // Tables come and go with their scopes, so a client that stays long starts its list again.
    if (viewer.texts.size > this.realm.limits.internedTexts) {
      viewer.texts.clear();
      this.head.u8(noteByte(Note.forgetTexts));
    }
    const { records } = this.router;
    for (let link = records.firstLink(viewer.number); link !== NONE; link = records.nextLink(link)) {
      for (let i = records.textsFromAt(link); i < records.textsToAt(link); i++) {
        const { key, table, index, text } = records.texts.items[i];
        if (viewer.texts.has(key)) continue;
        viewer.texts.add(key);
        writeTextId(this.head.u8(noteByte(Note.text)), table, index);
        this.head.text(text);
      }
    }
  }

  private transmit(viewer: Viewer): number {
    const { head, tail } = this;
    const { records, tick } = this.router;
    const { number } = viewer;
    if (records.namesTexts(number)) this.defineTexts(viewer);
    const plain = head.at + tail.at === 0;
    let frame = plain && records.haveSamePieces(records.firstLink(number), this.sharedChain) ? this.shared : null;
    if (frame === null) {
      // Sockets keep what they are given, so a frame is always new memory.
      frame = Buffer.allocUnsafe(HEADER_BYTES + head.at + records.sizeFor(number) + tail.at);
      frame[0] = STATE_PACKET;
      frame[1] = tick;
      const end = records.copyFor(number, frame, copyBytes(head.bytes, 0, head.at, frame, HEADER_BYTES));
      copyBytes(tail.bytes, 0, tail.at, frame, end);
      if (plain) {
        this.shared = frame;
        this.sharedChain = records.firstLink(number);
      }
    }
    viewer.lastTick = tick;
    viewer.link.send(frame);
    return frame.length;
  }
}
