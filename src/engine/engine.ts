import { Gate, type LinkPacket } from '../gate/gate.ts';
import type { RequestHooks } from '../gate/requests.ts';
import { type Control, writeControl } from '../protocol/control.ts';
import { DatagramKind } from '../protocol/datagrams.ts';
import type { CloseReason } from '../protocol/refusal.ts';
import type { CompiledGame } from '../replication/compile.ts';
import { Connection, type ConnectionHost, type Link } from '../replication/delivery/connection.ts';
import { Events } from '../replication/delivery/events.ts';
import { Frames } from '../replication/delivery/frames.ts';
import { Router } from '../replication/delivery/router.ts';
import { Viewer } from '../replication/delivery/viewer.ts';
import { Interest } from '../replication/interest/interest.ts';
import { type Log, Realm } from '../room/realm.ts';
import type { Session } from '../room/session.ts';
import type { RoomStats } from '../room/stats.ts';
import { World } from '../room/world.ts';
import type { Game } from '../shape/catalog.ts';
import { ByteWriter } from '../wire/writer.ts';

export interface EngineOptions {
  readonly hooks: RequestHooks;
  readonly log: Log;
  readonly firstTick?: number;
}

const HELLO_TIMEOUT_MS = 10_000;

/** One room, apart from any socket or clock: bytes and time go in, and bytes come out through links. */
export class Engine<G extends Game = Game> implements ConnectionHost {
  readonly compiled: CompiledGame;
  readonly realm: Realm;
  readonly world: World<G>;
  readonly gate: Gate;
  readonly router: Router;
  readonly events: Events;
  readonly connections = new Map<Session, Connection>();
  readonly mostQueuedBytes: number;
  /** Replaced, never edited, so that a connection may close in the middle of a flush. */
  viewers: readonly Viewer[] = [];
  private readonly interest: Interest;
  private readonly frames: Frames;
  private readonly awaitingHello = new Set<Connection>();
  private metered = false;
  private readonly expelled: [Connection, CloseReason][] = [];
  private flushing = false;

  constructor(compiled: CompiledGame, { hooks, log, firstTick = 1 }: EngineOptions) {
    const { game, layout, settings, archetypes, grid, settleTicks } = compiled;
    this.compiled = compiled;
    this.realm = new Realm({ game, layout, limits: settings.limits, log, archetypes, firstTick });
    this.world = new World(this.realm, grid, settings.viewRadius !== undefined);
    this.gate = new Gate(this.realm, hooks, settleTicks);
    this.router = new Router(this.realm, compiled);
    this.interest = new Interest(this.realm, this.router, settings);
    this.frames = new Frames(this.realm, this.router);
    this.events = new Events(this.realm, this.router, this.connections);
    this.mostQueuedBytes = settings.limits.queuedBytes;
  }

  get stats(): RoomStats {
    const { stats } = this.realm;
    for (const encoder of this.router.encoders)
      if (encoder) stats.bytesEncoded[encoder.table.plan.model.name] = encoder.bytes;
    return stats;
  }

  /** How many nominal ticks long a tick is. */
  get dilation(): number {
    return this.frames.dilation;
  }

  set dilation(dilation: number) {
    this.frames.dilation = this.gate.rewind.dilation = dilation;
    for (const viewer of this.viewers) viewer.awaitsTick = true;
  }

  get tickSeconds(): number {
    return this.frames.dilation / this.compiled.settings.tickRate;
  }

  /** Bytes encoded by archetype and field. Counting them costs a little, so it starts with the first call. */
  bytesByField(): Record<string, Record<string, number>> {
    const counts: Record<string, Record<string, number>> = {};
    this.compiled.archetypes.forEach(({ wire }, index) => {
      const encoder = this.router.encoders[index];
      if (!wire || !encoder) return;
      if (!this.metered) encoder.code = wire.source.compile(true);
      counts[wire.layout.name] = Object.fromEntries(
        wire.layout.fields.map(({ name }, field) => [name, encoder.tally[field]]),
      );
    });
    this.metered = true;
    return counts;
  }

  stopCountingFields(): void {
    this.metered = false;
    this.compiled.archetypes.forEach(({ wire }, index) => {
      const encoder = this.router.encoders[index];
      if (wire && encoder) encoder.code = wire.code;
    });
  }

  /** A session has one connection at a time. With no session, the connection can only be told of a mismatch. */
  connect(session: Session | null, link: Link, now: number): Connection {
    const connection = new Connection(this, link, session, now);
    this.awaitingHello.add(connection);
    if (!session) return connection;
    const earlier = this.connections.get(session);
    if (earlier) this.disconnect(earlier);
    this.connections.set(session, connection);
    session.player.connected = true;
    return connection;
  }

  disconnect(connection: Connection): void {
    if (connection.closed) return;
    const { session, viewer } = connection;
    if (session && viewer) {
      session.lastShown = this.shownTo(viewer);
      this.interest.forget(viewer);
      this.router.discharge(viewer);
      this.viewers = this.viewers.filter((other) => other !== viewer);
      this.gate.inputs.disconnect(session);
    }
    connection.closed = true;
    if (viewer) viewer.needsCare = true;
    connection.viewer = null;
    connection.mail = [];
    this.awaitingHello.delete(connection);
    if (!session) return;
    this.connections.delete(session);
    session.peer = null;
    if (session.player.exists) session.player.connected = false;
  }

  expel(connection: Connection, reason: CloseReason): void {
    this.realm.log.warn({ sessionId: connection.session?.sessionId, reason }, 'closing a client');
    const { tick } = this.realm.store.context;
    this.realm.stats.refused({ tick, sessionId: connection.session?.sessionId ?? '', code: reason, subject: '' });
    this.disconnect(connection);
    // Closing runs the game's hooks, which must not change the world under a flush.
    if (this.flushing) this.expelled.push([connection, reason]);
    else connection.link.close(reason);
  }

  dismiss(session: Session): void {
    const connection = this.connections.get(session);
    if (connection) this.disconnect(connection);
    this.realm.dismiss(session);
  }

  /** The net ids of all that a viewer has. */
  shownTo({ backlog, watched, session }: Viewer): number[] {
    if (backlog) return [...backlog.known.keys()];
    const { store, buckets } = this.router;
    const owned = [...session.owned.keys()].filter((slot) => buckets.of(slot));
    return [...new Set([...watched].flatMap(({ members }) => members).concat(owned))].map((slot) =>
      store.netIdAt(slot),
    );
  }

  /** Takes the packet that starts at `at`. It never throws. */
  receive(connection: Connection, bytes: Uint8Array, at: number, unreliably: boolean, now: number): void {
    const { session } = connection;
    if (connection.closed) return;
    this.realm.now = now;
    if (!session) {
      this.refuseCatalog(connection);
      return;
    }
    const packet = this.gate.receive(session, connection, bytes, at, unreliably);
    if (packet && !connection.closed) this.serve(connection, session, packet, unreliably);
  }

  tell(connection: Connection, control: Control): void {
    if (connection.closed) return;
    const packet = writeControl(control);
    this.realm.stats.bytesSent.websocket += packet.length;
    connection.link.send(packet);
  }

  /** Runs what clients sent for this tick: their inputs and coalesced commands. */
  beginTick(now: number): void {
    this.realm.now = now;
    if (this.awaitingHello.size > 0) this.expireHellos(now);
    this.gate.writes.beginTick();
    this.gate.handlers.beginTick();
    this.gate.inputs.beginTick(this.tickSeconds);
  }

  /** Ends the tick: sends each client what changed in its view. */
  flush(): void {
    const { realm, router, interest } = this;
    this.world.changes.dispatch(realm.report);
    router.begin(this.tickSeconds);
    const { viewers } = this;
    interest.focus(viewers);
    if (realm.audiences.rules.size > 0) interest.applyRules();
    realm.store.derive();
    this.gate.rewind.record();
    this.flushing = true;
    router.encode();
    this.events.post();
    this.gate.inputs.acknowledge();
    interest.admitJoiners();
    this.frames.sendAll(viewers);
    if (router.placement.ruled.size > 0) interest.dissolveRules();
    router.end();
    realm.store.recycle();
    realm.store.context.tick++;
    this.flushing = false;
    if (this.expelled.length > 0) for (const [{ link }, reason] of this.expelled.splice(0)) link.close(reason);
  }

  private expireHellos(now: number): void {
    for (const connection of this.awaitingHello) {
      if (now - connection.openedAt > HELLO_TIMEOUT_MS) connection.close('helloTimeout');
    }
  }

  private serve(connection: Connection, session: Session, packet: LinkPacket, unreliably: boolean): void {
    const { datagrams } = connection.link;
    if (packet.kind === 'hello') {
      if (packet.hash !== '' && packet.hash !== this.compiled.game.hash) this.refuseCatalog(connection);
      else if (!connection.viewer) this.welcome(connection, session, packet.hash === '', packet.resuming);
    } else if (packet.kind === 'ping') {
      if (unreliably) datagrams?.send(new ByteWriter().u8(DatagramKind.pong).varUInt(packet.id).take());
      else if (connection.stalledSince < 0) this.tell(connection, { type: 'pong', id: packet.id });
    } else if (packet.kind === 'channel') {
      if (connection.datagramsWork && !packet.works)
        this.realm.log.info({ sessionId: session.sessionId }, 'datagrams stopped getting through; using the WebSocket');
      connection.datagramsWork = packet.works && connection.offered;
    } else if (datagrams && this.offersDatagrams && connection.viewer && !connection.offered) {
      // One offer for each connection: each answer costs the server a peer connection.
      connection.offered = true;
      datagrams.answer(packet.sdp).then((sdp) => this.tell(connection, { type: 'answer', sdp }), this.realm.report);
    }
  }

  get offersDatagrams(): boolean {
    return this.compiled.settings.datagrams && this.compiled.layout.usesDatagrams;
  }

  private refuseCatalog(connection: Connection): void {
    this.tell(connection, { type: 'mismatch', catalog: this.compiled.game.description });
    connection.close('catalogMismatch');
  }

  private welcome(connection: Connection, session: Session, wantsCatalog: boolean, resuming: boolean): void {
    const { game, layout, settings } = this.compiled;
    const { messageBytes, callTimeout, reconnectionGrace } = settings.limits;
    const viewer = new Viewer(this.router.enlist(), connection, session, this.router.grid, this.world.tick);
    if (resuming) viewer.resumedFrom = session.lastShown;
    session.lastShown = [];
    session.peer = connection;
    session.greeted = true;
    connection.viewer = viewer;
    this.viewers = [...this.viewers, viewer];
    this.awaitingHello.delete(connection);
    this.gate.writes.connect(session);
    this.gate.inputs.connect(session);
    this.tell(connection, {
      type: 'welcome',
      parameters: layout.parameters,
      player: session.player.netId,
      character: session.character?.netId ?? 0,
      roles: session.roles,
      limits: { messageBytes, callTimeout, reconnectionGrace },
      datagrams: this.offersDatagrams && connection.link.datagrams !== undefined,
      catalog: wantsCatalog ? game.description : undefined,
    });
  }
}
