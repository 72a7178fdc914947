import type { Connection } from '../room/connection.ts';
import { rewindDepth } from '../room/limits.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import { NO_TEAM } from '../room/teams.ts';
import type { Message } from '../shape/messages.ts';
import { CatchUp } from './catch-up/catch-up.ts';
import { Halts } from './catch-up/halts.ts';
import { type Written, writtenSoFar } from './catch-up/handlers-writes.ts';
import { Journal } from './catch-up/journal.ts';
import { PageRecords } from './catch-up/page-records.ts';
import { Pages } from './catch-up/pages.ts';
import { Snapshots } from './catch-up/snapshots.ts';
import { LONGEST_RUN_OF_ENTRIES } from './delivery/datagram-packer.ts';
import { Events } from './delivery/events.ts';
import { Frames } from './delivery/frames.ts';
import { Notes } from './delivery/notes.ts';
import { PastSight } from './delivery/past-sight.ts';
import { Published } from './delivery/published.ts';
import { Recipients, type Route } from './delivery/recipients.ts';
import { Router } from './delivery/router.ts';
import { TeamFields } from './delivery/team-fields.ts';
import { Viewer } from './delivery/viewer.ts';
import { Viewers } from './delivery/viewers.ts';
import { type CompiledEncoder, Encoders } from './encode/encoders.ts';
import { Parents } from './encode/parents.ts';
import { TickBuffer } from './encode/tick-buffer.ts';
import { Buckets } from './interest/buckets.ts';
import { Carriers } from './interest/carriers.ts';
import { Focus } from './interest/focus.ts';
import { Placement } from './interest/placement.ts';
import { Rules } from './interest/rules.ts';
import { Views } from './interest/views.ts';

export interface ReplicationOptions {
  /** By table. Undefined for a local archetype. */
  readonly encoders: readonly (CompiledEncoder | undefined)[];
  readonly bytesPerSecond: number | undefined;
  connectionOf(session: Session): Connection | undefined;
}

/** Gets a room's state and events to its clients. A tick takes three steps: `look`, `collect` and `send`. */
export class Replication {
  readonly encoders: Encoders;
  private readonly model: RoomModel;
  /** This tick's reliable records, and its datagram entries of state. */
  private readonly records = new TickBuffer(Infinity);
  private readonly unreliable = new TickBuffer(LONGEST_RUN_OF_ENTRIES);
  private readonly buckets: Buckets;
  private readonly views: Views;
  private readonly focus: Focus;
  private readonly rules: Rules;
  private readonly published: Published;
  private readonly past: PastSight | undefined;
  private readonly viewers = new Viewers();
  private readonly teamFields: TeamFields;
  private readonly router: Router;
  private readonly carriers: Carriers;
  private readonly pages: Pages;
  private readonly journal: Journal;
  private readonly pageRecords: PageRecords;
  private readonly events: Events;
  private readonly frames: Frames;
  /** What each dropped player had been shown, so that their next connection can be told what was deleted meanwhile. */
  private readonly lastShown = new WeakMap<Session, readonly number[]>();

  constructor(model: RoomModel, options: ReplicationOptions) {
    const { records, unreliable, viewers } = this;
    const buckets = new Buckets(model.limits.internedTexts, model.viewGrid?.side ?? 1);
    const published = new Published(model, buckets);
    const past = model.layout.messages.some(({ description }) => description.timed)
      ? new PastSight(model.time, published, rewindDepth(model.limits, model.layout))
      : undefined;
    const views = new Views(buckets, past);
    const placement = new Placement(model, buckets, views, published, (slot) => this.rules.bucketOf(slot));
    const parents = new Parents(model);
    const encoders = new Encoders(
      { ...model, parents, textsFor: (slot) => placement.textsFor(slot) },
      options.encoders,
    );
    const teamFields = (this.teamFields = new TeamFields({ ...model, records, encoders, published, viewers }));
    const interest = { buckets, views, placement };
    const parts = { ...model, ...interest, records, unreliable, viewers, published, encoders, parents, teamFields };
    this.model = model;
    this.buckets = buckets;
    this.views = views;
    this.published = published;
    this.past = past;
    this.encoders = encoders;
    this.focus = new Focus(parts);
    this.rules = new Rules(parts);
    this.router = new Router({ ...parts, past });
    this.carriers = new Carriers(parts, (slot) => this.router.carry(slot));
    this.events = new Events({ ...parts, recipients: new Recipients(parts), connectionOf: options.connectionOf });
    const pages = (this.pages = new Pages(parts));
    const journal = (this.journal = new Journal({ ...parts, pages }));
    const pageRecords = (this.pageRecords = new PageRecords({ ...parts, journal }));
    const paged = { ...parts, pages, journal, pageRecords };
    const senders = { snapshots: new Snapshots(paged), catchUp: new CatchUp(paged), halts: new Halts(paged) };
    this.frames = new Frames({ ...paged, ...senders }, options.bytesPerSecond ?? Infinity);
  }

  viewerOf(session: Session): Viewer | undefined {
    return this.viewers.at(session.slot);
  }

  /** Whose private fields of an entity a player is sent, as of the last tick. */
  standingOf({ slot: player }: Session, slot: number): 'owner' | 'team' | 'everyone' {
    const { published, teamFields } = this;
    if (published.ownerOf(slot) === player) return 'owner';
    const team = teamFields.teamOf(slot);
    return team !== NO_TEAM && team === teamFields.teamOfPlayer(player) ? 'team' : 'everyone';
  }

  /** `resuming` says that the client still has what its last connection was shown. */
  connect(connection: Connection, resuming: boolean): Viewer {
    const { session } = connection;
    const view = this.views.open(session);
    const notes = new Notes(this.model, view, (resuming && this.lastShown.get(session)) || []);
    const viewer = new Viewer(connection, view, notes, this.published, this.past);
    this.lastShown.delete(session);
    this.router.admit(view.number);
    this.teamFields.admit(viewer);
    this.viewers.add(viewer);
    return viewer;
  }

  disconnect({ session }: Connection): void {
    const viewer = this.viewers.at(session.slot);
    if (!viewer) return;
    this.lastShown.set(session, this.shownTo(viewer));
    this.views.close(viewer.view);
    this.viewers.remove(viewer);
  }

  emit(event: Message, payload: unknown, route: Route): void {
    this.events.emit(event, payload, route);
  }

  /** Before the game's step, when all that has been written is the work of handlers. */
  noteHandlersWrites(): void {
    if (!this.pages.wereNeeded) return;
    const { store, time } = this.model;
    let written: Written | undefined;
    for (const { backlog, connection } of this.viewers.all)
      if (backlog && connection.isBeingAnswered(time.tick))
        backlog.handlersWrites.add((written ??= writtenSoFar(store, time.tick)));
  }

  /** Decides what each viewer watches. It runs the game's rules. */
  look(): void {
    this.focus.update();
    this.rules.apply();
  }

  /** Encodes each change and event once, and works out who gets it. */
  collect(settlesAll: boolean): void {
    const { records, unreliable, router, views, buckets } = this;
    this.encoders.beginTick(settlesAll);
    if (this.pages.areOpen) this.pages.beginTick();
    router.journal = this.pages.areOpen ? this.journal : null;
    this.teamFields.beginTick(router.journal);
    for (let i = 0; i < views.changed.count; i++) router.writeLeaves(views.changed.items[i]);
    if (!this.model.store.tree.isEmpty) this.carriers.find();
    this.model.store.publish(router);
    records.distribute(buckets.watchersById);
    if (unreliable.at > 0) unreliable.distribute(buckets.watchersById);
    this.teamFields.endTick();
    this.events.queueAll();
    views.admitEntering();
  }

  /** Sends each viewer its frame, and forgets the tick. */
  send(): void {
    this.frames.sendAll(this.viewers.all);
    this.rules.endTick();
    this.views.endTick();
    if (this.pages.areOpen) {
      this.pageRecords.endTick();
      this.journal.endTick();
    }
    this.published.moves.clear();
    this.records.reset();
    if (this.unreliable.at > 0) this.unreliable.reset();
    this.buckets.sweep();
  }

  verify(): void {
    this.views.verify();
    this.router.verify();
  }

  /** The net ids of all that a viewer may have. */
  private shownTo({ state, notes, backlog, view }: Viewer): readonly number[] {
    if (state === 'joining') return notes.unreviewed;
    const { store, ownership } = this.model;
    const netIds = [...notes.unreviewed, ...(backlog?.leftovers() ?? [])];
    for (const { members } of view.watched)
      for (const slot of members) if (slot !== 0) netIds.push(store.netIdAt(slot));
    for (const slot of ownership.ownedBy(view.session))
      if (this.published.bucketOf(slot)) netIds.push(store.netIdAt(slot));
    return netIds;
  }
}
