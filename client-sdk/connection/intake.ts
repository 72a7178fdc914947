import { ASK, FRAME_HEADER_BYTES, isPart, PART_HEADER_BYTES, PartMark } from '../../src/protocol/flow.ts';
import { ByteWriter } from '../../src/wire/writer.ts';

/** Frames as they arrive: it counts their bytes for the server, and joins those that come in parts. */
export class Intake {
  /** The low 32 bits of the count. */
  received = 0;
  private parts: ByteWriter | undefined;
  private readonly acknowledge: (received: number) => void;

  constructor(acknowledge: (received: number) => void) {
    this.acknowledge = acknowledge;
  }

  /** For a new connection. */
  restart(): void {
    this.received = 0;
    this.parts = undefined;
  }

  /** Takes a frame or a part. Returns the frame once it is whole. */
  take(packet: Uint8Array): Uint8Array | undefined {
    const inParts = isPart(packet);
    this.received = (this.received + packet.length) >>> 0;
    if (inParts || packet[FRAME_HEADER_BYTES] === ASK) this.acknowledge(this.received);
    if (!inParts) return packet;
    const parts = (this.parts ?? new ByteWriter()).raw(packet, PART_HEADER_BYTES);
    this.parts = packet[1] === PartMark.more ? parts : undefined;
    return this.parts ? undefined : parts.take();
  }
}
