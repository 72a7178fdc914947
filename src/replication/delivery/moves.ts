import { grown } from '../../wire/growth.ts';

const SLOT = 0;
const BUCKET = 1;
const PLACE = 2;
const OWNER = 3;
const MOVED_AT = 4;
const MOVE_INTS = 5;

/** This tick's moves, transfers and deletions: each one's slot, and all that `Published` said of it before. */
export class Moves {
  private length = 0;
  private ints = new Int32Array(0);

  get count(): number {
    return this.length;
  }

  add(slot: number, bucket: number, place: number, owner: number, movedAt: number): void {
    const at = this.length++ * MOVE_INTS;
    if (at === this.ints.length) this.ints = grown(this.ints, (this.length * 2 + 16) * MOVE_INTS);
    const { ints } = this;
    ints[at + SLOT] = slot;
    ints[at + BUCKET] = bucket;
    ints[at + PLACE] = place;
    ints[at + OWNER] = owner;
    ints[at + MOVED_AT] = movedAt;
  }

  slotAt(move: number): number {
    return this.ints[move * MOVE_INTS + SLOT];
  }

  bucketAt(move: number): number {
    return this.ints[move * MOVE_INTS + BUCKET];
  }

  placeAt(move: number): number {
    return this.ints[move * MOVE_INTS + PLACE];
  }

  ownerAt(move: number): number {
    return this.ints[move * MOVE_INTS + OWNER];
  }

  /** The low 32 bits of the tick of its move before this one. */
  lastMovedAt(move: number): number {
    return this.ints[move * MOVE_INTS + MOVED_AT];
  }

  clear(): void {
    this.length = 0;
  }
}
