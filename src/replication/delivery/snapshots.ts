import type { Ownership } from '../../room/ownership.ts';
import type { Encoders } from '../encode/encoders.ts';
import { HELD, NONE, type TickBuffer } from '../encode/tick-buffer.ts';
import type { Bucket } from '../interest/buckets.ts';
import type { Published } from './published.ts';
import type { Viewer } from './viewer.ts';

interface Parts {
  readonly ownership: Ownership;
  readonly records: TickBuffer;
  readonly encoders: Encoders;
  readonly published: Published;
}

/** No enter record is shorter, which tells a view that is too large before it is encoded. */
const SHORTEST_ENTER = 3;

/** Gives viewers what comes into their view. A bucket's enter records are encoded once a tick, for all who enter it. */
export class Snapshots {
  private readonly parts: Parts;
  /** By bucket id: pieces, each followed by the slot of the player who is left out of it. */
  private readonly byBucket: (number[] | null)[] = [];
  private readonly taken: number[] = [];

  constructor(parts: Parts) {
    this.parts = parts;
  }

  /** Returns false, having given nothing, if they are sure to be more than `allowance` bytes. */
  give(viewer: Viewer, allowance: number): boolean {
    const { entering } = viewer.view;
    let count = 0;
    for (const { members } of entering) count += members.length;
    if (count > 0 && count * SHORTEST_ENTER > allowance) return false;
    if (viewer.state === 'joining') this.giveOwned(viewer);
    for (const bucket of entering) if (bucket.members.length > 0) this.giveMembers(bucket, viewer);
    return true;
  }

  endTick(): void {
    while (this.taken.length > 0) this.byBucket[this.taken.pop() as number] = null;
  }

  private giveOwned({ view, address }: Viewer): void {
    const { ownership, records, encoders, published } = this.parts;
    for (const slot of ownership.ownedBy(view.session))
      if (published.bucketOf(slot)) encoders.writeEnter(records.to(address), slot, true);
    records.seal();
  }

  private giveMembers(bucket: Bucket, viewer: Viewer): void {
    const { records } = this.parts;
    while (this.byBucket.length <= bucket.id) this.byBucket.push(null);
    const pieces = (this.byBucket[bucket.id] ??= this.take(bucket));
    for (let i = 0; i < pieces.length; i += 2)
      if (pieces[i + 1] !== viewer.slot) records.give(pieces[i], viewer.number);
  }

  private take(bucket: Bucket): number[] {
    const { records, encoders, published } = this.parts;
    const pieces: number[] = [];
    const close = (owner: number): void => {
      const piece = records.collect();
      if (piece !== NONE) pieces.push(piece, owner);
    };
    records.to(HELD);
    for (const slot of bucket.members) {
      const owner = published.ownerOf(slot);
      if (owner !== 0) close(0);
      encoders.writeEnter(records, slot, false);
      if (owner !== 0) close(owner);
    }
    close(0);
    this.taken.push(bucket.id);
    return pieces;
  }
}
