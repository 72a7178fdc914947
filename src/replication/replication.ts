import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import type { Message } from '../shape/messages.ts';
import { CatchUp } from './delivery/catch-up.ts';
import { LONGEST_RUN_OF_ENTRIES } from './delivery/datagram-packer.ts';
import { Events } from './delivery/events.ts';
import { Frames } from './delivery/frames.ts';
import { Notes } from './delivery/notes.ts';
import { Published } from './delivery/published.ts';
import { Recipients, type Route } from './delivery/recipients.ts';
import { Router } from './delivery/router.ts';
import { Snapshots } from './delivery/snapshots.ts';
import { Viewer } from './delivery/viewer.ts';
import { Viewers } from './delivery/viewers.ts';
import { type CompiledEncoder, Encoders } from './encode/encoders.ts';
import { TickBuffer } from './encode/tick-buffer.ts';
import { Buckets } from './interest/buckets.ts';
import { Focus } from './interest/focus.ts';
import { Placement } from './interest/placement.ts';
import { Rules } from './interest/rules.ts';
import { Views } from './interest/views.ts';

export interface ReplicationOptions {
  /** By table. Undefined for a local archetype. */
  readonly encoders: readonly (CompiledEncoder | undefined)[];
  readonly viewRadius: number | undefined;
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
  private readonly viewers = new Viewers();
  private readonly router: Router;
  private readonly snapshots: Snapshots;
  private readonly events: Events;
  private readonly frames: Frames;
  /** What each dropped player had been shown, so that their next connection can be told what was deleted meanwhile. */
  private readonly lastShown = new WeakMap<Session, readonly number[]>();

  constructor(model: RoomModel, options: ReplicationOptions) {
    const { records, unreliable, viewers } = this;
    const buckets = new Buckets(model.limits.internedTexts, model.viewGrid?.side ?? 1);
    const views = new Views(buckets, model.viewGrid);
    const placement = new Placement(model, buckets, (slot) => this.rules.bucketOf(slot));
    const published = new Published(model.store, buckets);
    const encoders = new Encoders({ ...model, textsFor: (slot) => placement.textsFor(slot) }, options.encoders);
    const parts = { ...model, records, unreliable, viewers, buckets, views, placement, published, encoders };
    this.model = model;
    this.buckets = buckets;
    this.views = views;
    this.published = published;
    this.encoders = encoders;
    this.focus = new Focus(parts, options.viewRadius ?? 0);
    this.rules = new Rules(parts);
    this.router = new Router(parts);
    this.snapshots = new Snapshots(parts);
    this.events = new Events({ ...parts, recipients: new Recipients(parts), connectionOf: options.connectionOf });
    const catchUp = new CatchUp(parts);
    this.frames = new Frames({ ...parts, snapshots: this.snapshots, catchUp }, options.bytesPerSecond ?? Infinity);
  }

  viewerOf(session: Session): Viewer | undefined {
    return this.viewers.at(session.slot);
  }

  /** `resuming` says that the client still has what its last connection was shown. */
  connect(connection: Connection, resuming: boolean): Viewer {
    const { session } = connection;
    const view = this.views.open(session);
    const notes = new Notes(this.model, view, (resuming && this.lastShown.get(session)) || []);
    const viewer = new Viewer(connection, view, notes, this.published);
    this.lastShown.delete(session);
    this.router.admit(view.number);
    this.viewers.add(viewer);
    return viewer;
  }

  disconnect({ session }: Connection): void {
    const viewer = this.viewers.at(session.slot);
    if (!viewer) return;
    this.lastShown.set(session, [...new Set([...viewer.notes.unreviewed, ...this.shownTo(viewer)])]);
    this.views.close(viewer.view);
    this.viewers.remove(viewer);
  }

  emit(event: Message, payload: unknown, route: Route): void {
    this.events.emit(event, payload, route);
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
    for (let i = 0; i < views.changed.count; i++) router.writeLeaves(views.changed.items[i]);
    this.model.store.publish(router);
    records.distribute(buckets.watchersById);
    if (unreliable.at > 0) unreliable.distribute(buckets.watchersById);
    this.events.queueAll();
    views.admitEntering();
  }

  /** Sends each viewer its frame, and forgets the tick. */
  send(): void {
    this.frames.sendAll(this.viewers.all);
    this.rules.endTick();
    this.views.endTick();
    this.snapshots.endTick();
    this.published.endTick();
    this.records.reset();
    if (this.unreliable.at > 0) this.unreliable.reset();
    this.buckets.sweep();
  }

  verify(): void {
    this.views.verify();
    this.router.verify();
  }

  /** The net ids of all that a viewer has. */
  private shownTo({ backlog, view }: Viewer): Iterable<number> {
    if (backlog) return backlog.known.keys();
    const { store, ownership } = this.model;
    const owned = [...ownership.ownedBy(view.session)].filter((slot) => this.published.bucketOf(slot));
    return [...[...view.watched].flatMap(({ members }) => members), ...owned].map((slot) => store.netIdAt(slot));
  }
}
