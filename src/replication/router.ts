import { BY_RULE, OWNER_ALONE } from '../authority/audiences.ts';
import type { Realm } from '../authority/realm.ts';
import type { RoomStats } from '../authority/stats.ts';
import type { CodecContext } from '../codec/codec.ts';
import { Holder, Op } from '../protocol/records.ts';
import { slotOf, writeNetId } from '../wire/net-id.ts';
import { DETOUR, DIRTY, ROUTE, SLOT } from '../world/columns.ts';
import type { Grid } from '../world/grid.ts';
import { AUDIENCE, type EntityStore, EPOCH, SCOPE } from '../world/store.ts';
import type { Table } from '../world/table.ts';
import { Block, BlockPool, Reusable } from './block.ts';
import {
  type Bucket,
  Buckets,
  CELL_SLACK,
  EVERYWHERE,
  MOVED_AT,
  OWNER_NEWS_AT,
  SHOWN_EPOCH,
  SHOWN_OWNER,
  TRANSFERRED_AT,
} from './buckets.ts';
import type { CompiledGame } from './compile.ts';
import type { EncoderCode } from './encoder-source.ts';
import type { TextTable } from './texts.ts';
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

/** Takes what the compiled encoders write to the buckets, owners and single viewers that should get it. */
export class Router {
  /** The low 32 bits of the tick, as rows keep it. */
  tick = 0;
  seconds = 0;
  readonly stats: RoomStats;
  readonly store: EntityStore;
  readonly buckets: Buckets;
  /** Undefined where distance hides nothing. */
  readonly grid: Grid | undefined;
  /** By table. */
  readonly encoders: readonly (Encoder | undefined)[];
  /** By the slot of the player. A viewer is listed from its first frame on. */
  readonly viewers = new Map<number, Viewer>();
  /** By slot: the bucket of each entity that has a rule. */
  readonly ruled = new Map<number, Bucket>();
  /** This tick's arrivals, moves, transfers and deletions: each one's slot, and its bucket and owner before. */
  readonly moves = {
    slots: new Reusable<number>(),
    from: new Reusable<Bucket | null>(),
    owners: new Reusable<number>(),
  };
  /** A context in which text goes inline. */
  readonly plain: CodecContext;
  /** The records of a row that is on a detour. */
  readonly scratch = new Block();
  private readonly realm: Realm;
  private readonly pool = new BlockPool();
  private readonly touched = new Reusable<Bucket>();
  private readonly entry = new Block();
  /** Takes records that nobody is there to see. */
  private readonly sink = new Block();
  private readonly point = new Float64Array(3);
  private readonly interner: CodecContext;
  private textsOf: TextTable | null = null;
  private stamp = 0;

  constructor(realm: Realm, { archetypes, grid, settings }: CompiledGame) {
    this.realm = realm;
    this.stats = realm.stats;
    this.store = realm.store;
    this.grid = settings.viewRadius ? grid : undefined;
    this.buckets = new Buckets(realm.limits.internedTexts, grid?.side ?? 1);
    this.encoders = archetypes.map(({ wire }, index) => {
      if (!wire) return undefined;
      const { layout, source, code } = wire;
      const tally = new Float64Array(layout.fields.length);
      return { table: realm.store.tables[index], index: layout.index, cellAt: source.cellAt, tally, code, bytes: 0 };
    });
    this.plain = realm.store.context;
    this.interner = {
      ...this.plain,
      writeInterned: (block, text) => this.textsOf?.write(block as Block, text) ?? false,
    };
  }

  begin(seconds: number): void {
    this.tick = this.plain.tick | 0;
    this.interner.tick = this.plain.tick;
    this.seconds = seconds;
  }

  /** Encodes every change once, and hands each bucket's blocks to its watchers. */
  encode(): void {
    const { tables } = this.store;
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
    for (let i = 0; i < this.touched.count; i++) {
      const { watchers, block, loose } = this.touched.items[i];
      if (block) for (let w = 0; w < watchers.length; w++) watchers[w].blocks.push(block);
      if (loose) for (let w = 0; w < watchers.length; w++) watchers[w].looseBlocks.push(loose);
    }
  }

  end(): void {
    const { touched, moves } = this;
    for (let i = 0; i < touched.count; i++) {
      const bucket = touched.items[i];
      bucket.block = bucket.loose = bucket.snapshot = null;
    }
    touched.count = moves.slots.count = moves.from.count = moves.owners.count = 0;
    this.pool.releaseAll();
    this.buckets.sweep();
  }

  // The compiled encoders call the methods from here to `endLoose`.

  blockFor(route: number): Block {
    return route === DETOUR ? this.scratch : this.blockOf(this.buckets.byId[route] as Bucket);
  }

  /** The context for a row's public values, whose texts are numbered among those of its audience. */
  interning(ints: Int32Array, row: number): CodecContext {
    const slot = ints[row + SLOT];
    const team = this.store.get(slot, AUDIENCE);
    this.textsOf = team < 0 ? null : this.buckets.layer(this.scopeOf(slot), team).texts;
    return this.interner;
  }

  isOwned(ints: Int32Array, row: number): boolean {
    return this.store.ownerSlotOf(ints[row + SLOT]) !== 0;
  }

  arrive(slot: number): void {
    const { buckets } = this;
    const to = this.bucketFor(slot, null);
    buckets.insert(slot, to);
    this.noteMove(slot, null, 0);
    this.noteOwner(slot);
    this.settleIn(slot, to);
    const owner = this.ownerOf(slot);
    if (owner) this.writeEnter(owner.own, slot, true);
    if (to.watchers.length === 0) return;
    if (owner) this.share(to, this.writeEnter(this.entry.clear(), slot, false), owner);
    else this.writeEnter(this.blockOf(to), slot, false);
  }

  remove(slot: number): void {
    const { buckets } = this;
    const from = buckets.of(slot) as Bucket;
    const owner = this.ownerOf(slot);
    this.noteMove(slot, from, buckets.get(slot, SHOWN_OWNER));
    buckets.extract(slot, from);
    owner?.own.op(slot, Op.delete);
    if (owner) this.share(from, this.entry.clear().op(slot, Op.delete), owner);
    else this.blockOf(from).op(slot, Op.delete);
  }

  /** Routes the records in `scratch`. Returns the owner's viewer if it, too, is to get the row's changes. */
  detour(slot: number): Viewer | null {
    const { buckets, scratch } = this;
    const from = buckets.of(slot) as Bucket;
    const to = this.bucketFor(slot, from);
    const formerOwner = this.ownerOf(slot);
    const transferred = buckets.get(slot, SHOWN_EPOCH) !== this.store.get(slot, EPOCH);
    if (transferred || from !== to) this.noteMove(slot, from, buckets.get(slot, SHOWN_OWNER));
    if (transferred) {
      this.noteOwner(slot);
      writeNetId(scratch.op(slot, Op.owner), this.store.ownerOf(slot)?.netId ?? 0);
    }
    const owner = this.ownerOf(slot);
    if (transferred || from !== to) this.move(slot, from, to, formerOwner, owner);
    else if (scratch.at > 0) this.share(to, scratch, owner);
    scratch.clear();
    buckets.set(slot, OWNER_NEWS_AT, this.tick);
    this.settleIn(slot, to);
    if (transferred && owner) this.writeEnter(owner.own, slot, true);
    return transferred ? null : owner;
  }

  looseFor(slot: number): Block {
    const bucket = this.buckets.of(slot) as Bucket;
    if (bucket.watchers.length === 0) return this.sink.clear();
    bucket.loose ??= this.takeBlock(bucket);
    return bucket.loose;
  }

  endLoose(block: Block, start: number, slot: number): void {
    block.cut();
    this.ownerOf(slot)?.skip(block, start, block.at);
  }

  /** All of a bucket's members as enter records, encoded once for all who enter it on this tick. */
  snapshotOf(bucket: Bucket): Block {
    if (bucket.snapshot) return bucket.snapshot;
    const block = this.takeBlock(bucket);
    for (const slot of bucket.members) {
      const owner = this.buckets.get(slot, SHOWN_OWNER);
      const start = block.at;
      if (owner !== 0) block.detach();
      this.writeEnter(block, slot, false);
      if (owner === 0) continue;
      block.detach();
      for (const mark of [owner, start, block.at]) block.marks.push(mark);
    }
    return (bucket.snapshot = block);
  }

  writeEnter(to: Block, slot: number, asOwner: boolean): Block {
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

  writeRefresh(to: Block, slot: number, asOwner: boolean, since: number): void {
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

  /** The id of the scope whose players see the entity. */
  scopeOf(slot: number): number {
    const { scopes } = this.realm;
    return this.store.get(slot, SCOPE) === 0 ? 0 : scopes.seenThrough(scopes.at(slot)).$id;
  }

  /** The key of the entity's cell. It keeps the cell of `current` while it is within the slack. */
  cellOf(slot: number, current: Bucket | null): number {
    const { grid, point, store } = this;
    const table = store.tableAt(slot);
    if (!grid || !table.plan.position) return EVERYWHERE;
    grid.readRow(table, store.rowAt(slot), point);
    if (!current || current.key === EVERYWHERE) return grid.keyAt(point);
    const stays = this.isNearCell(0, current.a) && this.isNearCell(1, current.b) && this.isNearCell(2, current.c);
    return stays ? current.key : grid.keyAt(point);
  }

  private isNearCell(axis: number, cell: number): boolean {
    const { min, cellSize } = this.grid as Grid;
    return Math.abs((this.point[axis] - min) / cellSize - cell - 0.5) <= 0.5 + CELL_SLACK;
  }

  private encoderAt(slot: number): Encoder {
    return this.encoders[this.store.tableAt(slot).index] as Encoder;
  }

  private bucketFor(slot: number, current: Bucket | null): Bucket {
    const { buckets } = this;
    const audience = this.store.get(slot, AUDIENCE);
    if (audience === OWNER_ALONE) return buckets.hidden;
    if (audience === BY_RULE) return this.ruled.get(slot) ?? buckets.hidden;
    return buckets.cell(buckets.layer(this.scopeOf(slot), audience), this.cellOf(slot, current));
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

  /** Sorts the watchers of two buckets into those who keep the entity, those who gain it and those who lose it. */
  private move(slot: number, from: Bucket, to: Bucket, formerOwner: Viewer | null, owner: Viewer | null): void {
    const had = ++this.stamp;
    const has = ++this.stamp;
    const entry = this.entry.clear();
    for (const viewer of from.watchers) viewer.stamp = had;
    for (const viewer of to.watchers) {
      // A former owner was not in step with the shared records, so it starts again like a newcomer.
      const inStep = viewer.stamp === had && viewer !== formerOwner;
      viewer.stamp = has;
      if (viewer === owner) continue;
      if (!inStep && entry.at === 0) this.writeEnter(entry, slot, false);
      viewer.own.append(inStep ? this.scratch : entry);
    }
    for (const viewer of from.watchers) {
      if (viewer.stamp === had && viewer !== owner && viewer !== formerOwner) viewer.own.op(slot, Op.leave);
    }
    if (formerOwner && formerOwner !== owner && formerOwner.stamp !== has) formerOwner.own.op(slot, Op.leave);
    if (from === to) return;
    this.buckets.extract(slot, from);
    this.buckets.insert(slot, to);
  }

  private share(bucket: Bucket, records: Block, owner: Viewer | null): void {
    if (bucket.watchers.length === 0) return;
    const block = this.blockOf(bucket);
    const start = block.at;
    block.append(records);
    owner?.skip(block, start, block.at);
  }

  private noteMove(slot: number, from: Bucket | null, owner: number): void {
    this.buckets.set(slot, MOVED_AT, this.tick);
    this.moves.slots.push(slot);
    this.moves.from.push(from);
    this.moves.owners.push(owner);
  }

  private noteOwner(slot: number): void {
    const { buckets, store } = this;
    buckets.set(slot, SHOWN_OWNER, store.ownerSlotOf(slot));
    buckets.set(slot, SHOWN_EPOCH, store.get(slot, EPOCH));
    buckets.set(slot, TRANSFERRED_AT, this.tick);
    buckets.set(slot, OWNER_NEWS_AT, this.tick);
  }

  /** The viewer of the owner that clients know of. */
  private ownerOf(slot: number): Viewer | null {
    const owner = this.buckets.get(slot, SHOWN_OWNER);
    return owner === 0 ? null : (this.viewers.get(owner) ?? null);
  }

  private blockOf(bucket: Bucket): Block {
    if (bucket.watchers.length === 0) return this.sink.clear();
    bucket.block ??= this.takeBlock(bucket);
    return bucket.block;
  }

  private takeBlock(bucket: Bucket): Block {
    if (!bucket.block && !bucket.loose && !bucket.snapshot) this.touched.push(bucket);
    return this.pool.take();
  }
}
