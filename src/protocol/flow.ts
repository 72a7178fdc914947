import { CONTROL_PACKET, Note, noteByte } from './records.ts';

// A client counts the bytes of the frames and parts that it has received on a connection, and tells the server the low
// 32 bits: in each ping, and at once for a part or for a frame that asks.

/** A frame that asks has this note first, straight after its tick. */
export const ASK = noteByte(Note.ask);
export const FRAME_HEADER_BYTES = 2;

/** A frame that is too large for the link is cut into parts. Each is `CONTROL_PACKET`, one of these, and its bytes. */
export const PartMark = { more: 1, last: 2 } as const;
export const PART_HEADER_BYTES = 2;

export const isPart = (packet: Uint8Array): boolean =>
  packet[0] === CONTROL_PACKET && (packet[1] === PartMark.more || packet[1] === PartMark.last);

export function writePart(bytes: Uint8Array, isLast: boolean): Uint8Array {
  const part = new Uint8Array(PART_HEADER_BYTES + bytes.length);
  part[0] = CONTROL_PACKET;
  part[1] = isLast ? PartMark.last : PartMark.more;
  part.set(bytes, PART_HEADER_BYTES);
  return part;
}
