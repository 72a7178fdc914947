import { Op } from '../../protocol/records.ts';
import type { Limits } from '../../room/limits.ts';
import type { Teleports } from '../../room/teleports.ts';
import { writeNetId } from '../../wire/net-id.ts';
import type { LastReader } from '../../world/changes.ts';
import { invariant } from '../../world/invariant.ts';
import { LISTED, type Rows } from '../../world/rows.ts';
import type { EntityStore } from '../../world/store.ts';
import type { Journal } from '../catch-up/journal.ts';
import type { Encoders } from '../encode/encoders.ts';
import type { Parents } from '../encode/parents.ts';
import type { ChangeSink } from '../encode/sink.ts';
import { HELD, NONE, type TickBuffer } from '../encode/tick-buffer.ts';
import type { Bucket } from '../interest/buckets.ts';
import type { Placement } from '../interest/placement.ts';
import type { View } from '../interest/view.ts';
import type { PastSight } from './past-sight.ts';
import type { Published } from './published.ts';
import type { TeamFields } from './team-fields.ts';
import type { Viewer } from './viewer.ts';
import type { Viewers } from './viewers.ts';

interface Parts {
  readonly store: EntityStore;
  readonly limits: Limits;
  readonly records: TickBuffer;
  readonly unreliable: TickBuffer;
  readonly encoders: Encoders;
  readonly parents: Parents;
  readonly teleports: Teleports;
  readonly past: PastSight | undefined;
  readonly placement: Placement;
  readonly published: Published;
  readonly viewers: Viewers;
  readonly teamFields: TeamFields;
}

// Marks on a viewer while an entity moves: it had the entity and was in step, or it needs nothing more.
const HAD = 1;
const SERVED = 2;
const SHORTEST_LEAVE = 2;

/** Reads the world's changes, and addresses their records to the buckets, owners and single viewers that get them. */
export class Router implements LastReader, ChangeSink {
  readonly records: TickBuffer;
  readonly unreliable: TickBuffer;
  readonly teamFields: TeamFields;
  journal: Journal | null = null;
  private readonly store: EntityStore;
  private readonly limits: Limits;
  private readonly encoders: Encoders;
  private readonly parents: Parents;
  private readonly teleports: Teleports;
  private readonly past: PastSight | undefined;
  private readonly placement: Placement;
  private readonly published: Published;
  private readonly viewers: Viewers;
  /** By viewer: scratch for comparing two lists of watchers. */
  private readonly marks: number[] = [0];
  /** Those that `carry` has listed, until their rows are read. */
  private readonly carried = new Set<number>();

  constructor(parts: Parts) {
    const { store, limits, records, unreliable, encoders, parents, placement, published, viewers } = parts;
    this.teamFields = parts.teamFields;
    this.store = store;
    this.limits = limits;
    this.records = records;
    this.unreliable = unreliable;
    this.encoders = encoders;
    this.parents = parents;
    this.teleports = parts.teleports;
    this.past = parts.past;
    this.placement = placement;
    this.published = published;
    this.viewers = viewers;
  }

  /** Makes room for a viewer's number. */
  admit(number: number): void {
    this.marks[number] = 0;
    this.records.admit(number);
    this.unreliable.admit(number);
  }

  /** For a view that has changed: takes from its viewer what it has dropped. It must come before the tick's changes. */
  writeLeaves(view: View): void {
    const viewer = this.viewers.at(view.session.slot);
    viewer?.wake();
    if (viewer?.state !== 'inStep') return;
    let count = 0;
    for (const { size } of view.dropped) count += size;
    if (count * SHORTEST_LEAVE > this.limits.frameBytes) {
      viewer.overflow();
      return;
    }
    for (const { members } of view.dropped) {
      for (const slot of members)
        if (slot !== 0 && this.published.ownerOf(slot) !== viewer.slot)
          this.records.to(viewer.address).op(slot, Op.leave);
    }
  }

  /** Has a child follow its root to another tile. Unlike the flag `PLACED`, this is no news to the other readers. */
  carry(slot: number): void {
    const { store } = this;
    const bucket = this.published.bucketOf(slot);
    if (!bucket?.layer) return;
    this.carried.add(slot);
    this.encoders.setRoute(slot, HELD, bucket);
    store.tableAt(slot).flag(store.rowAt(slot), LISTED);
  }

  readDeleted(slots: readonly number[], retired: readonly number[]): void {
    for (let i = 0; i < retired.length; i++) this.end(retired[i]);
    for (let i = 0; i < slots.length; i++) this.remove(slots[i]);
  }

  drain(rows: Rows): boolean {
    return this.encoders.drain(rows, this);
  }

  arrive(slot: number): void {
    const { published, records, encoders } = this;
    const to = this.placement.bucketFor(slot, null);
    this.past?.noteMove(slot, null);
    published.insert(slot, to, encoders.tick);
    published.noteOwner(slot, encoders.tick);
    this.teamFields.noteOwner(slot);
    this.parents.update(slot);
    this.setRoute(slot, to);
    this.journal?.noteArrival(slot);
    const owner = this.ownerOf(slot);
    if (owner) encoders.writeEnter(records.to(owner.address), slot, true);
    if (to.watchers.length === 0) return;
    encoders.writeEnter(records.to(owner ? HELD : to.id), slot, false);
    if (owner) records.share(records.collect(), to.id, owner.number);
  }

  reroute(slot: number, transferred: boolean): number {
    const { published, records, encoders, parents, carried } = this;
    const from = published.bucketOf(slot) as Bucket;
    if (carried.size > 0 && carried.delete(slot)) this.setRoute(slot, from);
    const to = this.placement.bucketFor(slot, from);
    const hasNewParent = parents.update(slot);
    const isTeleported = encoders.isTeleported(slot);
    if (!transferred && !hasNewParent && !isTeleported && from === to) return this.shareOwned(slot);
    const formerOwner = this.ownerOf(slot);
    this.past?.noteMove(slot, from);
    published.noteMove(slot, from, encoders.tick);
    if (transferred) {
      published.noteOwner(slot, encoders.tick);
      this.teamFields.noteOwner(slot);
      writeNetId(records.to(HELD).op(slot, Op.owner), this.store.ownerOf(slot)?.netId ?? 0);
    }
    if (hasNewParent) {
      encoders.noteChange(slot);
      parents.write(records.to(HELD), slot);
    }
    if (isTeleported) {
      encoders.noteChange(slot);
      this.teleports.writeNote(records.to(HELD), slot, -Infinity);
    }
    const owner = transferred ? this.ownerOf(slot) : formerOwner;
    this.move(slot, records.collect(), from, to, formerOwner?.number ?? NONE, owner?.number ?? NONE);
    published.noteOwnerNews(slot, encoders.tick);
    this.setRoute(slot, to);
    this.journal?.noteArrival(slot);
    if (transferred && owner) encoders.writeEnter(records.to(owner.address), slot, true);
    else if (hasNewParent && owner) parents.write(records.to(owner.address), slot);
    if (isTeleported && owner && !transferred) this.teleports.writeNote(records.to(owner.address), slot, -Infinity);
    return transferred || !owner ? HELD : owner.address;
  }

  shareOwned(slot: number): number {
    const { published, records, carried } = this;
    if (carried.size > 0 && carried.has(slot)) return this.reroute(slot, false);
    const owner = this.ownerOf(slot);
    const changes = records.collect();
    if (changes !== NONE) records.share(changes, (published.bucketOf(slot) as Bucket).id, owner?.number ?? NONE);
    published.noteOwnerNews(slot, this.encoders.tick);
    return owner ? owner.address : HELD;
  }

  shareUnreliable(slot: number): void {
    const { unreliable } = this;
    const bucket = this.published.bucketOf(slot) as Bucket;
    this.teleports.writeEntry(unreliable, slot);
    unreliable.share(unreliable.collect(), bucket.id, this.ownerOf(slot)?.number ?? NONE);
  }

  sealUnreliable(slot: number): void {
    this.teleports.writeEntry(this.unreliable, slot);
    this.unreliable.seal();
  }

  verify(): void {
    const { store, published, placement, encoders, parents } = this;
    invariant(this.carried.size === 0, 'each child has followed its root');
    for (const slot of store.liveSlots()) {
      const table = store.tableAt(slot);
      // A game's code may have run since the tick was published.
      if (!table.plan.model.description || table.flagsAt(store.rowAt(slot)) !== 0) continue;
      const bucket = published.bucketOf(slot);
      invariant(bucket && bucket === placement.bucketFor(slot, bucket), 'an entity at rest is in its bucket');
      invariant(published.ownerOf(slot) === store.ownerSlotOf(slot), 'clients were told each owner');
      invariant(parents.toldOf(slot) === parents.netIdFor(slot), 'clients were told each parent');
      invariant(encoders.routeOf(slot) === this.routeFor(slot, bucket), "a row's route is its bucket");
    }
  }

  /** An owner is left out of the shared record, so an owned row's records are always held. */
  private routeFor(slot: number, bucket: Bucket): number {
    return this.store.ownerSlotOf(slot) === 0 ? bucket.id : HELD;
  }

  private setRoute(slot: number, bucket: Bucket): void {
    this.encoders.setRoute(slot, this.routeFor(slot, bucket), bucket);
  }

  /** Sends a deleted entity's last move, so that it is drawn to its end, to those who could have seen it there. */
  private end(slot: number): void {
    const { records, encoders } = this;
    const from = this.published.bucketOf(slot);
    // Its rule has not been asked about this tick, and a child's place in the grid went with its parent.
    if (!from?.layer || this.parents.toldOf(slot) !== 0) return;
    const to = this.placement.bucketAfterMove(slot, from);
    const owner = this.ownerOf(slot)?.number ?? NONE;
    const isShared = owner === NONE && to === from;
    const fitsOwner = encoders.writeEnd(records.to(isShared ? from.id : HELD), slot);
    const piece = isShared ? NONE : records.collect();
    if (piece === NONE) return;
    if (owner !== NONE && fitsOwner) records.give(piece, owner);
    if (to === from) records.share(piece, from.id, owner);
    else if (to) this.giveToWatchersOfBoth(piece, from, to, owner);
  }

  private giveToWatchersOfBoth(piece: number, from: Bucket, to: Bucket, except: number): void {
    const { records, marks } = this;
    const before = from.watchers;
    const after = to.watchers;
    for (let i = 0; i < after.length; i++) marks[after[i]] = 0;
    for (let i = 0; i < before.length; i++) marks[before[i]] = HAD;
    for (let i = 0; i < after.length; i++)
      if (marks[after[i]] === HAD && after[i] !== except) records.give(piece, after[i]);
  }

  private remove(slot: number): void {
    const { published, records } = this;
    const from = published.bucketOf(slot);
    if (from === null) return;
    const owner = this.ownerOf(slot);
    published.noteMove(slot, from, this.encoders.tick);
    published.extract(slot, from);
    this.parents.remove(slot);
    this.teleports.forget(slot);
    if (owner) records.to(owner.address).op(slot, Op.delete);
    records.to(owner ? HELD : from.id).op(slot, Op.delete);
    if (owner) records.share(records.collect(), from.id, owner.number);
  }

  /** Sorts the watchers of two buckets into those who keep the entity, those who gain it and those who lose it. */
  private move(slot: number, changes: number, from: Bucket, to: Bucket, formerOwner: number, owner: number): void {
    const { records, marks } = this;
    const before = from.watchers;
    const after = to.watchers;
    let enter = NONE;
    let leave = NONE;
    for (let i = 0; i < after.length; i++) marks[after[i]] = 0;
    for (let i = 0; i < before.length; i++) marks[before[i]] = HAD;
    marks[formerOwner] = 0;
    for (let i = 0; i < after.length; i++) {
      const viewer = after[i];
      // A former owner was not in step with the shared records, so it starts again like a newcomer.
      const inStep = marks[viewer] === HAD;
      marks[viewer] = SERVED;
      if (viewer === owner) continue;
      if (!inStep) {
        enter ||= this.encoders.writeEnter(records, slot, false).collect();
        this.teamFields.noteNewcomer(slot, viewer);
      }
      if (!inStep || changes !== NONE) records.give(inStep ? changes : enter, viewer);
    }
    for (let i = -1; i < before.length; i++) {
      const viewer = i < 0 ? formerOwner : before[i];
      if (viewer === NONE || viewer === owner || marks[viewer] === SERVED) continue;
      marks[viewer] = SERVED;
      records.give((leave ||= records.op(slot, Op.leave).collect()), viewer);
    }
    if (from === to) return;
    this.published.extract(slot, from);
    this.published.insert(slot, to, this.encoders.tick);
  }

  /** The viewer of the owner that clients know of. One that is joining gets all that it owns with its first frame. */
  private ownerOf(slot: number): Viewer | undefined {
    const owner = this.published.ownerOf(slot);
    const viewer = owner === 0 ? undefined : this.viewers.at(owner);
    return viewer?.state === 'joining' ? undefined : viewer;
  }
}
