import { ASK, FRAME_HEADER_BYTES } from '../../protocol/flow.ts';
import { RecordWriter, STATE_PACKET } from '../../protocol/records.ts';
import type { Downlink } from '../../room/downlink.ts';
import { copyBytes } from '../../wire/writer.ts';
import { NONE, type TickBuffer } from '../encode/tick-buffer.ts';
import type { Viewer } from './viewer.ts';

/** A write to a socket leaves the caches cold, so routine frames are built in runs of this many, and then written. */
const RUN = 128;

/** Puts a frame together from its head, the viewer's records and its tail, and sends it. */
export class FrameWriter {
  readonly head = new RecordWriter();
  readonly tail = new RecordWriter();
  private readonly records: TickBuffer;
  private tick = 0;
  // The last frame that held only records, and its chain: one that does not ask, and one that does. The next viewer
  // with the same pieces gets the same bytes.
  private readonly shared: (Uint8Array | null)[] = [null, null];
  private readonly sharedChains = [NONE, NONE];
  private readonly heldLinks: (Downlink | null)[] = [];
  private readonly heldFrames: (Uint8Array | null)[] = [];
  private held = 0;

  constructor(records: TickBuffer) {
    this.records = records;
  }

  beginTick(tick: number): void {
    this.tick = tick;
    this.shared[0] = this.shared[1] = null;
  }

  /** For a viewer whose link is clear, and whose frame is its records alone. It goes by the next `flush`. */
  sendRoutine(viewer: Viewer): void {
    if (this.records.namesTexts(viewer.number)) {
      this.send(viewer);
      return;
    }
    viewer.lastTick = this.tick;
    this.heldLinks[this.held] = viewer.downlink;
    this.heldFrames[this.held] = this.plainFrame(viewer.number, false);
    if (++this.held === RUN) this.flush();
  }

  flush(): void {
    const { heldLinks, heldFrames, held } = this;
    this.held = 0;
    for (let i = 0; i < held; i++) {
      (heldLinks[i] as Downlink).send(heldFrames[i] as Uint8Array, false);
      heldLinks[i] = heldFrames[i] = null;
    }
  }

  /** Returns the frame's size, and leaves the head and the tail empty. */
  send(viewer: Viewer): number {
    const { head, tail, records } = this;
    const { number, downlink } = viewer;
    if (records.namesTexts(number)) viewer.notes.writeTexts(head, records);
    const size = head.at + records.sizeFor(number) + tail.at;
    const inParts = downlink.mustCut(size);
    const asks = !inParts && downlink.wantsAck(size);
    const frame = head.at + tail.at === 0 ? this.plainFrame(number, asks) : this.build(number, asks);
    head.at = tail.at = 0;
    viewer.lastTick = this.tick;
    viewer.stopAwaitingTick();
    if (inParts) downlink.sendInParts(frame);
    else downlink.send(frame, asks);
    return frame.length;
  }

  private plainFrame(viewer: number, asks: boolean): Uint8Array {
    const { records, shared, sharedChains } = this;
    const kind = asks ? 1 : 0;
    const chain = records.firstItem(viewer);
    const last = shared[kind];
    if (last !== null && records.haveSamePieces(chain, sharedChains[kind])) return last;
    sharedChains[kind] = chain;
    return (shared[kind] = this.build(viewer, asks));
  }

  private build(viewer: number, asks: boolean): Uint8Array {
    const { head, tail, records } = this;
    const start = asks ? FRAME_HEADER_BYTES + 1 : FRAME_HEADER_BYTES;
    // Sockets keep what they are given, so a frame is always new memory.
    const frame = Buffer.allocUnsafe(start + head.at + records.sizeFor(viewer) + tail.at);
    frame[0] = STATE_PACKET;
    frame[1] = this.tick;
    if (asks) frame[FRAME_HEADER_BYTES] = ASK;
    if (head.at > 0) copyBytes(head.bytes, 0, head.at, frame, start);
    const end = records.copyFor(viewer, frame, start + head.at);
    if (tail.at > 0) copyBytes(tail.bytes, 0, tail.at, frame, end);
    return frame;
  }
}
