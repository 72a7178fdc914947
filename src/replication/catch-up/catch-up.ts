import { Op } from '../../protocol/records.ts';
import type { TickSpan } from '../../room/message-queue.ts';
import type { RoomModel } from '../../room/model.ts';
import { slotOf } from '../../wire/net-id.ts';
import type { Allowance } from '../delivery/allowance.ts';
import type { Viewer } from '../delivery/viewer.ts';
import type { Parents } from '../encode/parents.ts';
import type { TickBuffer } from '../encode/tick-buffer.ts';
import { Backlog, type BacklogParts } from './backlog.ts';
import type { Journal } from './journal.ts';
import type { Lag, Unsent } from './lags.ts';
import type { PageRecords } from './page-records.ts';
import { NEVER, type Page } from './pages.ts';
import { Priorities } from './priorities.ts';

type Parts = BacklogParts &
  Pick<RoomModel, 'viewGrid' | 'teleports'> & {
    readonly records: TickBuffer;
    readonly pageRecords: PageRecords;
    readonly journal: Journal;
    readonly parents: Parents;
  };

/** What must not wait may always take so many bytes. */
const LEAST_URGENT = 4096;

/** Serves the viewers that cannot take the shared stream, since it is more than their link, budget or frame allows. */
export class CatchUp {
  private readonly parts: Parts;
  private readonly priorities: Priorities;
  // The viewer that is being served.
  private viewer!: Viewer;
  private backlog!: Backlog;
  private allowance!: Allowance;
  /** The pages of the entities that it has been sent singly on this tick, whose shared records would repeat them. */
  private readonly touched = new Set<Page | undefined>();

  constructor(parts: Parts) {
    this.parts = parts;
    this.priorities = new Priorities(parts);
  }

  begin({ view, state }: Viewer): Backlog {
    return new Backlog(this.parts, view, state === 'joining');
  }

  /** For a tick on which the viewer's link takes nothing. */
  skip(viewer: Viewer, backlog: Backlog): void {
    this.track(viewer, backlog);
    if (this.parts.time.tick % this.ticksInASecond === 0) {
      backlog.review();
      backlog.lags.forgetEmpty();
    }
    backlog.skipTick();
  }

  /** Fills the viewer's frame. Returns how many of its oldest messages have their entities, up to `messages`. */
  serve(viewer: Viewer, backlog: Backlog, allowance: Allowance, messages: number): number {
    this.viewer = viewer;
    this.backlog = backlog;
    this.allowance = allowance;
    if (this.touched.size > 0) this.touched.clear();
    this.track(viewer, backlog);
    const unsent = this.sendOwned(backlog.review());
    const ready = this.sendSubjects(messages);
    this.sendRemovals();
    this.sendHandlersWrites();
    // A removal names only a slot, so what comes after it in that slot must not overtake it.
    const isClear = backlog.removals.isEmpty;
    for (const page of backlog.changed)
      if (!(isClear && allowance.fitsStream && this.keepCurrent(page))) backlog.lag(page);
    if (isClear) this.sendLags();
    this.parts.records.seal();
    backlog.finishTick(unsent);
    return ready;
  }

  /** Whether the client still lacks something that a handler may have written. */
  lacksWrites({ handlersWrites, removals, oldestWaiting }: Backlog, handled: TickSpan): boolean {
    if (oldestWaiting > handled.to) return false;
    return handlersWrites.needsWholeView(handled) || handlersWrites.areListedFor(handled) || !removals.isEmpty;
  }

  private get ticksInASecond(): number {
    return Math.ceil(1 / this.parts.time.seconds);
  }

  /** The bytes in its frame so far. */
  private get used(): number {
    const { records } = this.parts;
    return records.sizeFor(this.viewer.number) + records.openBytes;
  }

  private track({ view }: Viewer, backlog: Backlog): void {
    backlog.track();
    backlog.handlersWrites.noteView(view.version, this.parts.time.tick);
  }

  /** No budget holds back its own entities, or news of a transfer. Returns the slots of those that found no room. */
  private sendOwned(transferred: readonly number[]): number[] {
    const { ownership, published } = this.parts;
    const { allowance, backlog } = this;
    const { session } = this.viewer.view;
    const owned = [...ownership.ownedBy(session)].filter((slot) => published.bucketOf(slot));
    for (const first of [session.player, session.character]) if (first) this.sendIfInView(first.netId);
    if (allowance.fitsStream) for (const slot of owned) if (this.canReplayOwn(slot)) this.send(slot);
    const { used } = this;
    const share = allowance.fitsStream ? allowance.frame : allowance.frame / 2;
    const gained = owned.filter((slot) => published.transferredAt(slot) > backlog.asOf(slot));
    const untold = this.sendInTurn([...transferred, ...gained], Math.max(used + LEAST_URGENT, share), 0);
    // Values never stop coming, so they must leave a narrow link some room for the rest of the view.
    const least = Math.min(LEAST_URGENT, this.viewer.downlink.capacity / 4);
    const unsent = [...new Set([...untold, ...this.sendInTurn(owned, Math.max(used + least, share), 1)])];
    for (const slot of unsent) this.renewClaims(slot);
    return unsent;
  }

  private canReplayOwn(slot: number): boolean {
    const { journal, parents, teleports, time } = this.parts;
    const last = time.tick - 1;
    // The journal has only its fields.
    if (parents.changedAfter(slot, last) || teleports.isAfter(slot, last)) return false;
    return journal.hasForOwner(slot) && this.backlog.asOf(slot) === last;
  }

  /** An owner that has applied this tick's frame would otherwise be taken to know of the server's writes. */
  private renewClaims(slot: number): void {
    const { store, time, published } = this.parts;
    const asOf = this.backlog.asOf(slot);
    if (asOf !== NEVER && published.ownerOf(slot) === this.viewer.slot)
      store.tableAt(slot).renewClaims(store.rowAt(slot), asOf, time.tick + 1);
  }

  private sendSubjects(most: number): number {
    const { all } = this.viewer.connection.messages;
    const limit = this.used + Math.max(LEAST_URGENT, this.allowance.frame) / 2;
    let ready = 0;
    for (; ready < most && this.used < limit; ready++) for (const netId of all[ready].about) this.sendIfInView(netId);
    return ready;
  }

  private sendRemovals(): void {
    const { store, records, pageRecords } = this.parts;
    const { backlog, used } = this;
    const least = used + LEAST_URGENT;
    const limit = Math.max(this.allowance.frame, least);
    while (!backlog.removals.isEmpty && this.used < (pageRecords.isSpent ? least : limit)) {
      const netId = backlog.removals.shift();
      // One that is back in view stays, if there is room to bring it up to date.
      if (this.used < this.allowance.state) this.sendIfInView(netId);
      if (!backlog.hasOvertaken(netId))
        records.to(this.viewer.address).op(slotOf(netId), store.entityOf(netId) ? Op.leave : Op.delete);
    }
    pageRecords.charge(this.used - used);
  }

  private sendHandlersWrites(): void {
    const { backlog, viewer, allowance } = this;
    const limit = allowance.isLast ? allowance.state : Math.max(this.used + 1, (this.used + allowance.state) / 2);
    backlog.handlersWrites.drain((netId, tick) => {
      if (!this.parts.published.isInView(viewer.view, netId) || backlog.asOf(slotOf(netId)) >= tick) return true;
      if (this.used >= limit) return false;
      this.send(slotOf(netId));
      return true;
    });
  }

  /** Sends this tick's changes to a page that was current, so that it stays so. Returns false if it has not. */
  private keepCurrent(page: Page): boolean {
    const { time, pageRecords } = this.parts;
    const { steady } = this.allowance;
    if (!pageRecords.canReplay(page, time.tick - 1)) return false;
    if (this.touched.has(page)) return this.sendInTurn(this.othersIn(page), steady, 0).length === 0;
    const shared = pageRecords.replayOf(page);
    if (this.used + pageRecords.sizeFor(shared, this.viewer) > steady) return false;
    pageRecords.give(shared, this.viewer);
    return true;
  }

  private sendLags(): void {
    const { time } = this.parts;
    const { backlog, viewer, allowance, used } = this;
    // One entity a second gets through even when the viewer's own take its whole budget.
    const isStarved = time.tick - backlog.servedAt >= this.ticksInASecond;
    if (backlog.lags.isEmpty || (used >= allowance.state && !allowance.fitsStream && !isStarved)) return;
    const least = isStarved ? 1 : 0;
    this.priorities.order(viewer, backlog);
    for (let delay = this.priorities.next(); delay; delay = this.priorities.next())
      if (!('page' in delay ? this.sendLag(delay, used, least) : this.sendUnsent(delay, used, least))) break;
    if (this.used > used) backlog.servedAt = time.tick;
  }

  private sendUnsent(unsent: Unsent, start: number, least: number): boolean {
    while (unsent.next < unsent.end) if (!this.sendLag(this.backlog.lags.takeNext(unsent), start, least)) return false;
    return true;
  }

  /**
   * Returns true if it has sent all of the page. If the frame is still at `start`, so that this is the first page with
   * news, at least `leastOfFirst` of its entities go.
   */
  private sendLag(lag: Lag, start: number, leastOfFirst: number): boolean {
    const isFirst = this.used === start;
    const least = isFirst ? leastOfFirst : 0;
    const { pageRecords } = this.parts;
    const { state, capacity, fitsStream, isLast } = this.allowance;
    const shared = this.touched.has(lag.page) ? 'singly' : pageRecords.ofPage(lag.page, lag.asOf, isLast);
    if (typeof shared === 'string') return (shared === 'singly' || least > 0) && this.sendMembers(lag, least);
    const size = pageRecords.sizeFor(shared, this.viewer);
    if (size <= Math.max(0, isFirst && fitsStream ? this.roomToRejoin(lag) : state - this.used)) {
      pageRecords.give(shared, this.viewer);
      this.backlog.lags.end(lag);
      return true;
    }
    // Saving up for the shared records is cheaper than making others.
    const canSaveUp = least === 0 && !isLast && size <= (fitsStream ? capacity : capacity / 2);
    return !canSaveUp && this.sendMembers(lag, least);
  }

  /**
   * The first page may overdraw by what the current ones took, or a stream that only just fits would leave it no room.
   * One that keeps changing becomes current only by going whole, so it may overdraw further.
   */
  private roomToRejoin({ page, asOf }: Lag): number {
    const { state, capacity, overdraft } = this.allowance;
    const mustGoWhole = asOf !== NEVER && page.changedAt === this.parts.time.tick && state >= capacity / 2;
    return mustGoWhole ? Math.max(state, overdraft) : state;
  }

  /** Sends a page an entity at a time. Returns true if that was all of it. */
  private sendMembers(lag: Lag, least: number): boolean {
    const [next] = this.sendInTurn(this.othersIn(lag.page), this.allowance.state, least);
    if (next === undefined) {
      this.backlog.lags.end(lag);
      return true;
    }
    lag.asOf = Math.max(lag.asOf, this.lastKnown(next));
    lag.waitingFrom = Math.max(lag.waitingFrom, lag.asOf + 1);
    return false;
  }

  private othersIn(page: Page): number[] {
    return page.slots.filter((slot) => this.parts.published.ownerOf(slot) !== this.viewer.slot);
  }

  /** The last tick on which the client was right about it: for one that it lacks, the tick before it came. */
  private lastKnown(slot: number): number {
    const asOf = this.backlog.asOf(slot);
    return asOf === NEVER ? this.parts.published.movedAt(slot) - 1 : asOf;
  }

  /** Sends those with news, the stalest first, until the frame reaches `limit`. Returns the rest in that order. */
  private sendInTurn(slots: readonly number[], limit: number, least: number): number[] {
    const { backlog } = this;
    const waiting = slots
      .filter((slot) => backlog.hasNews(slot, backlog.asOf(slot)))
      .map((slot) => ({ slot, since: this.lastKnown(slot) }))
      .sort((a, b) => a.since - b.since);
    let sent = 0;
    while (sent < waiting.length && (sent < least || this.used < limit)) this.send(waiting[sent++].slot);
    return waiting.slice(sent).map(({ slot }) => slot);
  }

  private sendIfInView(netId: number): void {
    if (this.parts.published.isInView(this.viewer.view, netId)) this.send(slotOf(netId));
  }

  private send(slot: number): void {
    const { time, records, encoders, published, pages, pageRecords, journal } = this.parts;
    const { backlog, viewer } = this;
    const asOf = backlog.asOf(slot);
    if (!backlog.hasNews(slot, asOf)) return;
    if (published.ownerOf(slot) !== viewer.slot) {
      pageRecords.give(pageRecords.ofEntity(slot, asOf), viewer);
      this.touched.add(pages.holding(slot));
    } else if (published.transferredAt(slot) > asOf) {
      encoders.writeEnter(records.to(viewer.address), slot, true);
    } else if (this.canReplayOwn(slot)) {
      records.to(viewer.address);
      journal.replayForOwner(slot);
    } else {
      encoders.writeRefresh(records.to(viewer.address), slot, true, asOf);
    }
    backlog.hold(slot, time.tick);
  }
}
