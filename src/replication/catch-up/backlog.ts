import type { RoomModel } from '../../room/model.ts';
import { slotOf } from '../../wire/net-id.ts';
import { pastTick } from '../../wire/ticks.ts';
import type { Published } from '../delivery/published.ts';
import type { Encoders } from '../encode/encoders.ts';
import type { View } from '../interest/view.ts';
import { HandlersWrites } from './handlers-writes.ts';
import { Lags } from './lags.ts';
import { NetIdQueue } from './net-id-queue.ts';
import { type Book, NEVER, type Page, type Pages } from './pages.ts';

export type BacklogParts = Pick<RoomModel, 'store' | 'time' | 'ownership'> & {
  readonly encoders: Encoders;
  readonly published: Published;
  readonly pages: Pages;
  readonly teamFields: { hasNews(slot: number, player: number, asOf: number): boolean };
};

/**
 * What a client that is behind has. It is kept by page, and only for pages with news, so its size follows what has
 * changed. An entity has an entry of its own only while its page does not speak for it.
 */
export class Backlog {
  readonly lags = new Lags();
  /** Pages that were current until this tick. `track` lists them, and each is then sent or made to `lag`. */
  readonly changed: Page[] = [];
  /** Entities that the client may have, and must lose. */
  readonly removals = new NetIdQueue();
  readonly handlersWrites: HandlersWrites;
  /** By the tick from which it must stop following them: the net ids of segments, and the tick as of which it has each. */
  readonly halts = new Map<number, Map<number, number>>();
  /** The last tick on which it was sent anything from a page that lags. */
  servedAt: number;
  /** By net id, the tick as of which the client has it. */
  private readonly held = new Map<number, number>();
  /** By net id, for entities that left their page unsent: the tick from which they have waited. */
  private readonly owed = new Map<number, number>();
  /** The client has every page that does not lag as of this tick. */
  private currentAt: number;
  private oldest: number;
  private readonly startedAt: number;
  private readonly parts: BacklogParts;
  private readonly view: View;
  private readonly player: number;

  /** For a client that will not get this tick's frame. Unless `isFirst`, it had all of the last one. */
  constructor(parts: BacklogParts, view: View, isFirst: boolean) {
    const { time, ownership, published } = parts;
    const { moves } = published;
    this.parts = parts;
    this.view = view;
    this.player = view.session.slot;
    this.startedAt = this.servedAt = this.oldest = time.tick;
    this.currentAt = time.tick - 1;
    this.handlersWrites = new HandlersWrites(view.version, isFirst ? NEVER : time.tick);
    if (isFirst) return;
    for (const slot of ownership.ownedBy(view.session))
      if (published.bucketOf(slot) && published.movedAt(slot) < time.tick) this.hold(slot, this.currentAt);
    for (let move = 0; move < moves.count; move++)
      if (moves.ownerAt(move) === this.player) this.hold(moves.slotAt(move), this.currentAt);
  }

  /** Nothing from before this tick is still waiting. `Infinity` once the client has caught up. */
  get oldestWaiting(): number {
    return this.oldest;
  }

  /** The tick as of which the client has an entity that is in its view. */
  asOf(slot: number): number {
    return Math.max(this.held.get(this.parts.store.netIdAt(slot)) ?? NEVER, this.asOfByPage(slot));
  }

  /** The net ids of the entities that their pages do not speak for. */
  get singles(): Iterable<number> {
    return this.held.keys();
  }

  holds(slot: number): boolean {
    return this.held.has(this.parts.store.netIdAt(slot));
  }

  hasNews(slot: number, asOf: number): boolean {
    const { encoders, published, teamFields } = this.parts;
    const isOwn = published.ownerOf(slot) === this.player;
    const newsAt = isOwn ? published.ownerNewsAt(slot) : encoders.changedAt(slot);
    return (
      newsAt > asOf || published.transferredAt(slot) > asOf || (!isOwn && teamFields.hasNews(slot, this.player, asOf))
    );
  }

  shows(netId: number): boolean {
    if (!this.parts.published.isInView(this.view, netId)) return this.held.has(netId);
    return this.asOf(slotOf(netId)) !== NEVER;
  }

  /** The net ids of what it has that is no longer in its view. Some may be listed that it never had. */
  leftovers(): number[] {
    return [...this.held.keys(), ...this.removals];
  }

  hold(slot: number, asOf: number): void {
    this.held.set(this.parts.store.netIdAt(slot), asOf);
  }

  lag(page: Page): void {
    this.lags.add(page, this.currentAt, this.currentAt + 1);
  }

  /** Takes in this tick's changes. It must run on every tick, whether or not the client is sent anything. */
  track(): void {
    const { view, lags, changed } = this;
    const { time, pages } = this.parts;
    const entering = view.entering.length > 0 ? new Set(view.entering) : undefined;
    pages.follow();
    changed.length = 0;
    for (const bucket of view.dropped) this.drop(pages.of(bucket));
    for (const bucket of view.watched) {
      const book = pages.of(bucket);
      if (entering?.has(bucket)) {
        lags.enter(book, time.tick);
        continue;
      }
      this.trackMoves(book);
      for (const page of book.changed) if (!lags.of(page) && this.concerns(page)) changed.push(page);
    }
  }

  /** Queues the removal of single entities that are out of view. Returns the slots of those with a new owner. */
  review(): number[] {
    const { view, held, owed } = this;
    const { published } = this.parts;
    const transferred: number[] = [];
    for (const [netId, asOf] of held) {
      const slot = slotOf(netId);
      if (!published.isInView(view, netId)) {
        held.delete(netId);
        this.removals.push(netId);
      } else if (published.transferredAt(slot) > asOf && published.ownerOf(slot) !== this.player) {
        transferred.push(slot);
      }
    }
    for (const netId of owed.keys()) if (!published.isInView(view, netId)) owed.delete(netId);
    return transferred;
  }

  /** Whether the entity, or the next in its slot, has been sent since its removal was queued. */
  hasOvertaken(netId: number): boolean {
    const { store } = this.parts;
    return store.isLive(slotOf(netId)) && this.held.has(store.netIdAt(slotOf(netId)));
  }

  /** Ends a tick on which the client was sent nothing. */
  skipTick(): void {
    for (const page of this.changed) this.lag(page);
    this.currentAt = this.parts.time.tick;
  }

  /** Ends a tick after `review`. `unsent` is the slots of its own entities that had to wait. */
  finishTick(unsent: readonly number[]): void {
    const { held, owed } = this;
    const { time, published } = this.parts;
    let oldest = this.removals.isEmpty ? Infinity : this.startedAt;
    this.currentAt = time.tick;
    for (const { waitingFrom } of this.lags.all()) oldest = Math.min(oldest, waitingFrom);
    for (const slot of unsent)
      oldest = Math.min(oldest, Math.max(this.startedAt, published.transferredAt(slot), this.asOf(slot) + 1));
    for (const [netId, asOf] of held) {
      const slot = slotOf(netId);
      if (this.asOfByPage(slot) >= asOf) held.delete(netId);
      else if (this.hasNews(slot, asOf)) oldest = Math.min(oldest, asOf + 1);
      else held.set(netId, time.tick);
    }
    for (const [netId, from] of owed) {
      if (this.asOf(slotOf(netId)) === NEVER) oldest = Math.min(oldest, from);
      else owed.delete(netId);
    }
    this.oldest = oldest;
  }

  /** For a page that has changed. Another team's news must not even decide which page goes first. */
  private concerns({ teamNews, firstEntry, openedAt }: Page): boolean {
    const { time, teamFields } = this.parts;
    if (teamNews === null || firstEntry !== 0 || openedAt === time.tick) return true;
    for (const slot of teamNews) if (teamFields.hasNews(slot, this.player, time.tick - 1)) return true;
    return false;
  }

  private asOfByPage(slot: number): number {
    const { published, pages } = this.parts;
    if (published.ownerOf(slot) === this.player) return NEVER;
    const page = pages.holding(slot);
    const asOf = (page && this.lags.of(page)?.asOf) ?? this.currentAt;
    return published.movedAt(slot) <= asOf ? asOf : NEVER;
  }

  private drop(book: Book): void {
    this.trackMoves(book);
    for (const page of book.pages) {
      const asOf = this.lags.of(page)?.asOf ?? this.currentAt;
      if (asOf !== NEVER) this.removals.pushAll(this.parts.pages.membersAsOf(page, asOf));
    }
    this.lags.drop(book);
  }

  private trackMoves(book: Book): void {
    for (const move of book.moves) this.trackMove(book, move);
    if (this.lags.isEmpty) this.removals.pushAll(book.deleted);
    else for (const move of book.deletions) this.trackMove(book, move);
  }

  /** Its page no longer speaks for it. */
  private trackMove(book: Book, move: number): void {
    const { held, owed } = this;
    const { store, time, published } = this.parts;
    const { moves } = published;
    if (moves.ownerAt(move) === this.player) return;
    const netId = store.netIdAt(moves.slotAt(move));
    const page = book.pageAt(moves.placeAt(move));
    const lag = page && this.lags.of(page);
    const asOf = lag?.asOf ?? this.currentAt;
    if (pastTick(moves.lastMovedAt(move), time.tick) > asOf) {
      if (!owed.has(netId)) owed.set(netId, lag?.waitingFrom ?? time.tick);
    } else if (published.isInView(this.view, netId)) {
      held.set(netId, Math.max(asOf, held.get(netId) ?? NEVER));
    } else {
      held.delete(netId);
      this.removals.push(netId);
    }
  }
}
