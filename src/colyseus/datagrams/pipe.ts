import type { Duplex } from 'node:stream';
import { ByteReader } from '../../wire/reader.ts';
import { ByteWriter } from '../../wire/writer.ts';
import type { UdpPlace } from './udp-place.ts';

// A batch is its length and the time at which it was written, as `u32`s, and then items. An item is a kind byte, a
// channel's number, and a count: of the bytes that follow, or for `taken` of the charge that it gives back.

const Item = { datagram: 0, taken: 1, notice: 2 } as const;
const HEADER_BYTES = 8;

/** What the server asks of the WebRTC process. */
export type Order = { type: 'open'; offer: string; place: UdpPlace } | { type: 'close' };
/** What that process says. Whether it has `started` is about no channel. */
export type Report =
  | { type: 'started'; error?: string }
  | { type: 'answer'; sdp: string }
  | { type: 'refused'; error: string }
  | { type: 'closed' };

/** What each datagram counts for on top of its bytes, so that at most a thousand empty ones are on their way. */
const DATAGRAM_CHARGE = 164;
const MOST_CHARGE = 160 * 1024;
const CHARGE_WORTH_TELLING = MOST_CHARGE / 8;

/** Milliseconds on a clock that all of a machine's processes share. It wraps. */
const machineTime = (): number => Number(BigInt.asIntN(32, process.hrtime.bigint() / 1_000_000n));

/** One client's channel, as one end of the pipe knows it. */
export class PipedChannel {
  readonly receive: (bytes: Uint8Array) => void;
  /** The charge for what this end has sent, and does not know to have been read. */
  owed = 0;
  /** The charge for what it has read, and not yet told of. */
  taken = 0;
  readonly number: number;

  constructor(number: number, receive: (bytes: Uint8Array) => void) {
    this.number = number;
    this.receive = receive;
  }
}

export interface PipeEnd<Heard> {
  hear(number: number, notice: Heard): void;
  /** Calls `flush` once whatever else is about to be sent has been. */
  gather(flush: () => void): void;
  /** Datagrams that have been on their way for longer are dropped. */
  readonly staleMs: number;
}

/**
 * Either end of the stream between a server and its WebRTC process. Each channel may have only so much on its way,
 * wherever that waits, so a flood loses its own datagrams and nobody else's. Notices are never dropped.
 */
export class Pipe<Told, Heard> {
  readonly channels = new Map<number, PipedChannel>();
  private readonly stream: Duplex;
  private readonly end: PipeEnd<Heard>;
  private readonly batch = new ByteWriter();
  /** The start of a batch that has not all arrived. */
  private unread: Buffer[] = [];
  private unreadBytes = 0;
  private awaitedBytes = HEADER_BYTES;

  constructor(stream: Duplex, end: PipeEnd<Heard>) {
    this.stream = stream;
    this.end = end;
    stream.on('data', (chunk: Buffer) => this.read(chunk));
  }

  tell(number: number, notice: Told): void {
    this.begin(Item.notice, number).text(JSON.stringify(notice));
  }

  send(channel: PipedChannel, bytes: Uint8Array): void {
    if (channel.owed >= MOST_CHARGE) return;
    channel.owed += bytes.length + DATAGRAM_CHARGE;
    this.begin(Item.datagram, channel.number).varUInt(bytes.length).raw(bytes);
  }

  readonly flush = (): void => {
    const { batch, stream } = this;
    if (batch.at === 0) return;
    const bytes = Buffer.from(batch.bytes.subarray(0, batch.at));
    batch.at = 0;
    bytes.writeUInt32LE(bytes.length, 0);
    bytes.writeInt32LE(machineTime(), 4);
    if (stream.writable) stream.write(bytes);
  };

  private begin(kind: number, number: number): ByteWriter {
    const { batch } = this;
    if (batch.at === 0) {
      batch.at = HEADER_BYTES;
      this.end.gather(this.flush);
    }
    return batch.u8(kind).varUInt(number);
  }

  private read(chunk: Buffer): void {
    this.unread.push(chunk);
    this.unreadBytes += chunk.length;
    while (this.unreadBytes >= this.awaitedBytes) {
      const bytes = this.unread.length === 1 ? this.unread[0] : Buffer.concat(this.unread);
      const length = bytes.readUInt32LE(0);
      const isWhole = length <= bytes.length;
      this.unreadBytes = isWhole ? bytes.length - length : bytes.length;
      this.unread = this.unreadBytes > 0 ? [bytes.subarray(-this.unreadBytes)] : [];
      this.awaitedBytes = isWhole ? HEADER_BYTES : length;
      if (isWhole) this.readBatch(bytes.subarray(0, length));
    }
  }

  private readBatch(bytes: Buffer): void {
    const isFresh = ((machineTime() - bytes.readInt32LE(4)) | 0) <= this.end.staleMs;
    const reader = new ByteReader(bytes, HEADER_BYTES);
    while (reader.remaining > 0) {
      const kind = reader.u8();
      const number = reader.varUInt();
      const count = reader.varUInt();
      const channel = this.channels.get(number);
      const start = reader.at;
      if (kind !== Item.taken) reader.at += count;
      if (kind === Item.notice) this.end.hear(number, JSON.parse(bytes.toString('utf8', start, reader.at)));
      else if (!channel) continue;
      else if (kind === Item.taken) channel.owed -= count;
      else {
        this.noteTaken(channel, count);
        if (isFresh) channel.receive(bytes.subarray(start, reader.at));
      }
    }
  }

  private noteTaken(channel: PipedChannel, bytes: number): void {
    channel.taken += bytes + DATAGRAM_CHARGE;
    if (channel.taken < CHARGE_WORTH_TELLING) return;
    this.begin(Item.taken, channel.number).varUInt(channel.taken);
    channel.taken = 0;
  }
}
