import type { CodecContext } from '../../codec/codec.ts';
import { Holder, Op } from '../../protocol/records.ts';
import type { Realm } from '../../room/realm.ts';
import type { RoomStats } from '../../room/stats.ts';
import { slotOf, writeNetId } from '../../wire/net-id.ts';
import { DETOUR, DIRTY, ROUTE, SLOT } from '../../world/columns.ts';
import type { Grid } from '../../world/grid.ts';
import { AUDIENCE, type EntityStore, EPOCH } from '../../world/store.ts';
import type { Table } from '../../world/table.ts';
import type { CompiledGame } from '../compile.ts';
import type { EncoderCode } from '../encode/encoder-source.ts';
import { HELD, NONE, Stream } from '../encode/stream.ts';
import type { TextTable } from '../encode/texts.ts';
import { type Bucket, Buckets, MOVED_AT, OWNER_NEWS_AT, SHOWN_OWNER, TRANSFERRED_AT } from '../interest/buckets.ts';
import { Placement } from '../interest/placement.ts';
import { Reusable } from '../reusable.ts';
import { LONGEST_RUN_OF_ENTRIES } from './datagram-packer.ts';
import type { Viewer } from './viewer.ts';

/** One room's use of an archetype's compiled encoder. */
export interface Encoder {
  readonly table: Table;
  /** The archetype's number on the wire. */
  readonly index: number;
  readonly cellAt: number;
  readonly tally: Float64Array;
  code: EncoderCode;
  bytes: number;
}

// Marks on a viewer while an entity moves: it had the entity and was in step, or it needs nothing more.
const HAD = 1;
const SERVED = 2;

/** Takes what the compiled encoders write to the buckets, owners and single viewers that should get it. */
export class Router {
  /** The low 32 bits of the tick, as rows keep it. */
  tick = 0;
  seconds = 0;
  readonly stats: RoomStats;
  readonly store: EntityStore;
  readonly buckets: Buckets;
  readonly placement: Placement;
  /** Undefined where distance hides nothing. */
  readonly grid: Grid | undefined;
  /** By table. */
  readonly encoders: readonly (Encoder | undefined)[];
  /** By the slot of the player. A viewer is listed from its first frame on. */
  readonly viewers = new Map<number, Viewer>();
  /** This tick's moves, transfers and deletions: each one's slot, and its bucket and owner before. */
  readonly moves = {
    slots: new Reusable<number>(),
    from: new Reusable<Bucket>(),
    owners: new Reusable<number>(),
  };
  /** A context in which text goes inline. */
  readonly plain: CodecContext;
  /** This tick's reliable records, its datagram entries of state, and those that are sent even when state is not. */
  readonly records = new Stream(Infinity);
  readonly loose = new Stream(LONGEST_RUN_OF_ENTRIES);
  readonly letters = new Stream(LONGEST_RUN_OF_ENTRIES);
  private readonly realm: Realm;
  private readonly snapshots = new Reusable<Bucket>();
  /** By viewer: scratch for comparing two lists of watchers. */
  private readonly stamps: number[] = [0];
  private readonly freeNumbers: number[] = [];
  private readonly interner: CodecContext;
  private addsTexts = false;
  private textsOf: TextTable | null = null;

  constructor(realm: Realm, { archetypes, grid, settings }: CompiledGame) {
    this.realm = realm;
    this.stats = realm.stats;
    this.store = realm.store;
    this.grid = settings.viewRadius ? grid : undefined;
    this.buckets = new Buckets(realm.limits.internedTexts, grid?.side ?? 1);
    this.placement = new Placement(realm, this.buckets, this.grid);
    this.encoders = archetypes.map(({ wire }, index) => {
      if (!wire) return undefined;
      const { layout, source, code } = wire;
      const tally = new Float64Array(layout.fields.length);
      return { table: realm.store.tables[index], index: layout.index, cellAt: source.cellAt, tally, code, bytes: 0 };
    });
    this.plain = realm.store.context;
    this.interner = {
      ...this.plain,
      writeInterned: (stream, text) => this.textsOf?.write(stream as Stream, text, this.addsTexts) ?? false,
    };
  }

  begin(seconds: number): void {
    this.tick = this.plain.tick | 0;
    this.interner.tick = this.plain.tick;
    this.seconds = seconds;
  }

  /** Encodes every change once, and hands each bucket's pieces to its watchers. */
  encode(): void {
    const { tables, dead } = this.store;
    for (let i = 0; i < dead.length; i++) this.remove(dead[i]);
    for (let index = 0; index < tables.length; index++) {
      const table = tables[index];
      const encoder = this.encoders[index];
      if (table.dirtyCount === 0) continue;
      if (encoder) {
        const bytes = encoder.code.flush(table, this, encoder.tally);
        encoder.bytes += bytes;
      } else {
        while (table.dirtyCount > 0) table.ints[table.dirty[--table.dirtyCount] * table.plan.ints + DIRTY] = 0;
      }
    }
    this.records.distribute(this.buckets.watchersById);
    if (this.loose.at > 0) this.loose.distribute(this.buckets.watchersById);
  }

  end(): void {
    const { snapshots, moves } = this;
    while (snapshots.count > 0) snapshots.items[--snapshots.count].snapshot = null;
    moves.slots.count = moves.from.count = moves.owners.count = 0;
    this.records.reset();
    if (this.loose.at > 0) this.loose.reset();
    if (this.letters.at > 0) this.letters.reset();
    this.buckets.sweep();
  }

  /** A number for a new viewer. */
  enlist(): number {
    const number = this.freeNumbers.pop() ?? this.stamps.push(0) - 1;
    for (const stream of [this.records, this.loose, this.letters]) stream.admit(number);
    return number;
  }

  discharge(viewer: Viewer): void {
    this.viewers.delete(viewer.slot);
    this.freeNumbers.push(viewer.number);
  }

  // The compiled encoders call the methods from here to `shareLoose`.

  /** The context for a row's public values, whose texts are numbered among those of its audience. */
  interning(ints: Int32Array, row: number, ownersWrite: boolean): CodecContext {
    const slot = ints[row + SLOT];
    const team = this.store.get(slot, AUDIENCE);
    this.textsOf = team < 0 ? null : this.buckets.layer(this.placement.scopeOf(slot), team).texts;
    // What an owner may have written never takes a place in the table, so no client can fill it.
    this.addsTexts = !ownersWrite || this.store.get(slot, EPOCH) === 0;
    return this.interner;
  }

  isOwned(ints: Int32Array, row: number): boolean {
    return this.store.ownerSlotOf(ints[row + SLOT]) !== 0;
  }

  arrive(slot: number): void {
    const { buckets, records } = this;
    const to = this.placement.bucketFor(slot, null);
    buckets.insert(slot, to);
    buckets.set(slot, MOVED_AT, this.tick);
    this.noteOwner(slot);
    this.settleIn(slot, to);
    const owner = this.ownerOf(slot);
    if (owner) this.writeEnter(records.to(owner.address), slot, true);
    if (to.watcherNumbers.length === 0) return;
    this.writeEnter(records.to(owner ? HELD : to.id), slot, false);
    if (owner) records.share(records.collect(), to.id, owner.number);
  }

  /** Routes the row's held records. Returns its owner's address if the owner is to get its changes, or else `HELD`. */
  detour(slot: number, transferred: boolean): number {
    const { buckets, records } = this;
    const from = buckets.of(slot) as Bucket;
    const to = this.placement.bucketFor(slot, from);
    const formerOwner = this.ownerOf(slot);

    if (transferred || from !== to) this.noteMove(slot, from, buckets.get(slot, SHOWN_OWNER));
    if (transferred) {
      this.noteOwner(slot);
      writeNetId(records.to(HELD).op(slot, Op.owner), this.store.ownerOf(slot)?.netId ?? 0);
    }
    const owner = transferred ? this.ownerOf(slot) : formerOwner;
    const changes = records.collect();
    if (transferred || from !== to)
      this.move(slot, changes, from, to, formerOwner?.number ?? NONE, owner?.number ?? NONE);
    else if (changes !== NONE) records.share(changes, to.id, owner?.number ?? NONE);
    buckets.set(slot, OWNER_NEWS_AT, this.tick);
    this.settleIn(slot, to);
    if (transferred && owner) this.writeEnter(records.to(owner.address), slot, true);
    return transferred || !owner ? HELD : owner.address;
  }

  /** Routes the held datagram entry. */
  shareLoose(slot: number): void {
    this.loose.share(this.loose.collect(), (this.buckets.of(slot) as Bucket).id, this.ownerOf(slot)?.number ?? NONE);
  }

  /** Gives a viewer all of a bucket's members as enter records, which are encoded once for all who enter it. */
  giveMembers(bucket: Bucket, viewer: Viewer): void {
    const { records } = this;
    const snapshot = bucket.snapshot ?? this.snapshot(bucket);
    for (let i = 0; i < snapshot.length; i += 2)
      if (snapshot[i + 1] !== viewer.slot) records.give(snapshot[i], viewer.number);
  }

  writeEnter(to: Stream, slot: number, asOwner: boolean): Stream {
    const { store } = this;
    const encoder = this.encoderAt(slot);
    const owner = store.ownerSlotOf(slot);
    const start = to.at;
    const holder = asOwner ? Holder.viewer : owner === 0 ? Holder.server : Holder.other;
    to.op(slot, Op.enter + encoder.index * 3 + holder).varUInt(store.generationAt(slot));
    if (holder === Holder.other) writeNetId(to, store.netIdAt(owner));
    // The number that its creator gave it lets that client keep the handle that it has been using.
    if (asOwner) to.varUInt(store.get(slot, EPOCH)).varUInt(this.realm.ownerAt(slot)?.created.get(slot) ?? 0);
    encoder.code.enter(encoder.table, store.rowAt(slot), this, to, asOwner, encoder.tally);
    encoder.bytes += to.at - start;
    return to;
  }

  writeRefresh(to: Stream, slot: number, asOwner: boolean, since: number): void {
    const encoder = this.encoderAt(slot);
    const start = to.at;
    encoder.code.refresh(encoder.table, this.store.rowAt(slot), this, to, asOwner, since | 0, encoder.tally);
    encoder.bytes += to.at - start;
  }

  /** Whether the viewer owns the entity or watches its bucket, as of the last flush. */
  isInView(viewer: Viewer, netId: number): boolean {
    const slot = slotOf(netId);
    const bucket = this.store.entityOf(netId) && this.buckets.of(slot);
    return bucket !== null && (this.buckets.get(slot, SHOWN_OWNER) === viewer.slot || viewer.watched.has(bucket));
  }

  private encoderAt(slot: number): Encoder {
    return this.encoders[this.store.tableAt(slot).index] as Encoder;
  }

  /** Tells the row where its records go from now on. An owned row always takes the detour. */
  private settleIn(slot: number, bucket: Bucket): void {
    const { table, cellAt } = this.encoderAt(slot);
    const at = this.store.rowAt(slot) * table.plan.ints;
    table.ints[at + ROUTE] = this.store.ownerSlotOf(slot) === 0 ? bucket.id : DETOUR;
    if (cellAt < 0) return;
    table.ints[at + cellAt] = bucket.a;
    table.ints[at + cellAt + 1] = bucket.b;
    if (this.grid?.dimensions === 3) table.ints[at + cellAt + 2] = bucket.c;
  }

  private remove(slot: number): void {
    const { buckets, records } = this;
    const from = buckets.of(slot);
    if (from === null) return;
    const owner = this.ownerOf(slot);
    this.noteMove(slot, from, buckets.get(slot, SHOWN_OWNER));
    buckets.extract(slot, from);
    if (owner) records.to(owner.address).op(slot, Op.delete);
    records.to(owner ? HELD : from.id).op(slot, Op.delete);
    if (owner) records.share(records.collect(), from.id, owner.number);
  }

  private snapshot(bucket: Bucket): number[] {
    const { records, buckets } = this;
    const pieces: number[] = [];
    const close = (owner: number): void => {
      const piece = records.collect();
      if (piece !== NONE) pieces.push(piece, owner);
    };
    records.to(HELD);
    for (const slot of bucket.members) {
      const owner = buckets.get(slot, SHOWN_OWNER);
      if (owner !== 0) close(0);
      this.writeEnter(records, slot, false);
      if (owner !== 0) close(owner);
    }
    close(0);
    this.snapshots.push(bucket);
    return (bucket.snapshot = pieces);
  }

  /** Sorts the watchers of two buckets into those who keep the entity, those who gain it and those who lose it. */
  private move(slot: number, changes: number, from: Bucket, to: Bucket, formerOwner: number, owner: number): void {
    const { records, stamps } = this;

    const before = from.watcherNumbers;
    const after = to.watcherNumbers;
    let enter = NONE;
    let leave = NONE;
    for (let i = 0; i < after.length; i++) stamps[after[i]] = 0;
    for (let i = 0; i < before.length; i++) stamps[before[i]] = HAD;
    stamps[formerOwner] = 0;
    for (let i = 0; i < after.length; i++) {
      const viewer = after[i];
      // A former owner was not in step with the shared records, so it starts again like a newcomer.
      const inStep = stamps[viewer] === HAD;
      stamps[viewer] = SERVED;
      if (viewer === owner) continue;
      if (!inStep) enter ||= this.writeEnter(records, slot, false).collect();
      if (!inStep || changes !== NONE) records.give(inStep ? changes : enter, viewer);
    }
    for (let i = -1; i < before.length; i++) {
      const viewer = i < 0 ? formerOwner : before[i];
      if (viewer === NONE || viewer === owner || stamps[viewer] === SERVED) continue;
      stamps[viewer] = SERVED;
      records.give((leave ||= records.op(slot, Op.leave).collect()), viewer);
    }
    if (from === to) return;
    this.buckets.extract(slot, from);
    this.buckets.insert(slot, to);
  }

  private noteMove(slot: number, from: Bucket, owner: number): void {
    this.buckets.set(slot, MOVED_AT, this.tick);
    this.moves.slots.push(slot);
    this.moves.from.push(from);
    this.moves.owners.push(owner);
  }

  private noteOwner(slot: number): void {
    const { buckets, store } = this;
    buckets.set(slot, SHOWN_OWNER, store.ownerSlotOf(slot));

    buckets.set(slot, TRANSFERRED_AT, this.tick);
    buckets.set(slot, OWNER_NEWS_AT, this.tick);
  }

  /** The viewer of the owner that clients know of. */
  private ownerOf(slot: number): Viewer | null {
    const owner = this.buckets.get(slot, SHOWN_OWNER);
    return owner === 0 ? null : (this.viewers.get(owner) ?? null);
  }
}
