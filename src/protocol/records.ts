import { ByteWriter } from '../wire/writer.ts';

// A state frame is its packet byte, the tick's low byte, then records. docs/wire-format.md has the whole layout.

/** Colyseus hands packets with these first bytes to the room's serializer. */
export const CONTROL_PACKET = 14;
export const STATE_PACKET = 15;

/** The low bits of a record's first byte say how it names its entity. */
export const SHORT_SLOT = 0b0;
export const LONG_SLOT = 0b01;
export const NEAR_SLOT = 0b011;
/** Up to 16 further entities, in the next slots, with the mask of the record before. */
export const RUN = 0b0111;
/** Not about an entity: the high bits are a `Note`. */
export const NOTE = 0b1111;

/** After the slot comes a varint: twice the mask of a change to section 0, or twice one of these, plus one. */
export const Op = { leave: 0, delete: 1, owner: 2, change: 3, set: 4, enter: 5 } as const;

/** An enter's op is `Op.enter + 3 · archetype + holder`. */
export const Holder = { server: 0, other: 1, viewer: 2 } as const;

export const Note = {
  clock: 0,
  text: 1,
  forgetTexts: 2,
  event: 3,
  reply: 4,
  refusedCall: 5,
  refused: 6,
  place: 7,
  synced: 8,
  unreliable: 9,
  ask: 10,
  parent: 11,
  team: 12,
  teleport: 13,
  control: 14,
  halt: 15,
} as const;

export const noteByte = (note: number): number => (note << 4) | NOTE;

const NO_SLOT = -64;
const LONGEST_HEAD = 8;

/** Writes records' heads, as briefly as the record before allows. */
export class RecordWriter extends ByteWriter {
  private lastSlot = NO_SLOT;
  private lastMask = 0;
  private runAt = -1;

  /** Starts a change to section 0, with room for `size` more bytes. */
  change(slot: number, mask: number, size: number): void {
    if (this.at + size + LONGEST_HEAD > this.bytes.length) this.reserve(size + LONGEST_HEAD);
    if (mask !== this.lastMask || slot !== this.lastSlot + 1) this.head(slot, mask << 1, mask);
    else if (this.runAt >= 0 && this.bytes[this.runAt] < 0xf0) this.bytes[this.runAt] += 0x10;
    else this.bytes[(this.runAt = this.at++)] = RUN;
    this.lastSlot = slot;
  }

  op(slot: number, op: number): this {
    this.reserve(LONGEST_HEAD);
    this.head(slot, (op << 1) | 1, 0);
    this.lastSlot = slot;
    return this;
  }

  /** Starts a `change` or a `set` of any section. */
  section(slot: number, op: number, section: number, mask: number): void {
    this.op(slot, op).varUInt(section).varUInt(mask);
  }

  /** Makes the next record stand alone, so that what came before it can be left out or replaced. */
  detach(): void {
    this.lastSlot = NO_SLOT;
    this.lastMask = 0;
  }

  private head(slot: number, code: number, mask: number): void {
    const { bytes } = this;
    const gap = slot - this.lastSlot - 1;
    let { at } = this;
    if (gap >= 0 && gap < 32) {
      bytes[at++] = (gap << 3) | NEAR_SLOT;
    } else if (slot < 0x8000) {
      bytes[at++] = (slot << 1) | SHORT_SLOT;
      bytes[at++] = slot >> 7;
    } else {
      bytes[at++] = (slot << 2) | LONG_SLOT;
      bytes[at++] = slot >> 6;
      bytes[at++] = slot >> 14;
    }
    for (; code > 127; code >>>= 7) bytes[at++] = code | 128;
    bytes[at++] = code;
    this.at = at;
    this.lastMask = mask;
    this.runAt = -1;
  }
}
