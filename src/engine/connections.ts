import type { ConnectionPacket, Gate } from '../gate/gate.ts';
import { type Control, writeControl } from '../protocol/control.ts';
import { DatagramKind } from '../protocol/datagrams.ts';
import { CLOSE_CODES, type CloseReason } from '../protocol/refusal.ts';
import type { Replication } from '../replication/replication.ts';
import { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { Session } from '../room/session.ts';
import type { Socket } from '../room/socket.ts';
import { ByteWriter } from '../wire/writer.ts';

type Parts = Pick<
  RoomModel,
  'game' | 'layout' | 'limits' | 'time' | 'stats' | 'log' | 'reporter' | 'players' | 'attendance'
> & {
  readonly gate: Gate;
  readonly replication: Replication;
};

const HELLO_TIMEOUT_MS = 10_000;
/** Each answer costs the server a peer connection. */
const OFFER_GAP_MS = 1000;
const NOTHING_TAKEN = { taken: 0, refused: 0 };

/** Takes each connection through its life: the handshake, its packets, its last frame and its close. */
export class Connections implements Iterable<Connection> {
  readonly offersDatagrams: boolean;
  private readonly parts: Parts;
  private readonly bySession = new Map<Session, Connection>();
  /** Since when each one's hello has been due. */
  private readonly awaitingHello = new Map<Connection, number>();
  /** Those that wait for their last frame, and who waits for each. */
  private readonly closing = new Map<Connection, () => void>();
  private readonly untold = new WeakMap<Connection, Control>();
  private readonly expelled: [Connection, CloseReason][] = [];
  private settlesAll = false;

  constructor(parts: Parts, datagrams: boolean) {
    this.parts = parts;
    this.offersDatagrams = datagrams && parts.layout.usesDatagrams;
  }

  get areClosing(): boolean {
    return this.closing.size > 0;
  }

  /** The room has ended a connection, whose last frame must have every value exactly. */
  get needExactValues(): boolean {
    return this.settlesAll;
  }

  [Symbol.iterator](): Iterator<Connection> {
    return this.bySession.values();
  }

  of(session: Session): Connection | undefined {
    return this.bySession.get(session);
  }

  /** A session has one connection at a time. */
  open(session: Session, socket: Socket): Connection {
    const { players } = this.parts;
    const earlier = this.bySession.get(session);
    if (earlier) this.close(earlier);
    const connection = new Connection(session, socket, this.parts, (each, reason) =>
      this.expelled.push([each, reason]),
    );
    this.bySession.set(session, connection);
    if (session.state === 'dropped') players.resume(session);
    return connection;
  }

  /** The client has been told that it has joined. */
  expectHello(connection: Connection, now: number): void {
    if (connection.state === 'handshaking') this.awaitingHello.set(connection, now);
  }

  /** Takes the packet that starts at `at`. */
  receive(connection: Connection, bytes: Uint8Array, at: number, unreliably: boolean): void {
    if (!connection.isOpen && connection.state !== 'handshaking') return;
    this.parts.attendance.heard(connection.session);
    const packet = this.parts.gate.receive(connection, bytes, at, unreliably);
    if (packet?.kind === 'hello') this.greet(connection, packet.hash, packet.resuming);
    else if (packet) this.serve(connection, packet, unreliably);
  }

  /** A client that has not heard that it has joined can read nothing, so it is told the latest after its welcome. */
  tell(connection: Connection, control: Control): void {
    if (connection.state === 'handshaking' && !this.awaitingHello.has(connection)) this.untold.set(connection, control);
    else if (!connection.hasEnded) this.sendControl(connection.socket, control);
  }

  /** The room ends a connection. Resolves once it has had its last frame and is closed; undefined if it is already. */
  finish(connection: Connection): Promise<void> | undefined {
    this.settlesAll ||= connection.isOpen;
    return this.closeAfterLastFrame(connection);
  }

  /** The client is leaving. It is owed no state, but may be owed answers. */
  release(connection: Connection): Promise<void> | undefined {
    if (connection.isOpen) this.parts.gate.runWaiting(connection);
    const isOwed = connection.messages.bytes > 0 || connection.commitsAwaited > 0 || connection.downlink.isInParts;
    if (isOwed) return this.closeAfterLastFrame(connection);
    if (connection.state !== 'closing') this.close(connection);
    return undefined;
  }

  /** Its socket has gone. */
  lose(connection: Connection): void {
    if (connection.isOpen) this.parts.gate.runWaiting(connection);
    this.close(connection, false);
  }

  close(connection: Connection, isReachable = true): void {
    if (connection.state === 'closed') return;
    const { gate, replication, players, attendance } = this.parts;
    const wasOpen = connection.isOpen;
    gate.disconnect(connection);
    const receipt = isReachable && gate.streamOf(connection)?.finalReceipt;
    if (receipt) this.sendControl(connection.socket, { type: 'goodbye', ...receipt });
    replication.disconnect(connection);
    connection.close();
    this.bySession.delete(connection.session);
    this.awaitingHello.delete(connection);
    this.closing.get(connection)?.();
    this.closing.delete(connection);
    players.drop(connection.session);
    // After the drop, so that it brings the next review forward.
    if (wasOpen) attendance.heard(connection.session);
  }

  expireHellos(): void {
    if (this.awaitingHello.size === 0) return;
    const { now } = this.parts.time;
    for (const [connection, since] of this.awaitingHello)
      if (now - since > HELLO_TIMEOUT_MS) connection.expel('helloTimeout');
    this.closeExpelled();
  }

  /** After a tick has been sent. One whose durable call waits for its commit has another frame to come. */
  closeFinished(): void {
    this.settlesAll = false;
    if (this.closing.size > 0)
      for (const connection of this.closing.keys()) if (connection.commitsAwaited === 0) this.close(connection);
    if (this.expelled.length > 0) this.closeExpelled();
  }

  /** Closing a socket runs the game's hooks, so this waits for the engine to finish what it was doing. */
  closeExpelled(): void {
    while (this.expelled.length > 0) {
      const [connection, reason] = this.expelled.shift() as [Connection, CloseReason];
      this.record(connection.session, reason);
      this.close(connection);
      connection.socket.close(reason);
    }
  }

  private closeAfterLastFrame(connection: Connection): Promise<void> | undefined {
    if (connection.state === 'closing') return undefined;
    if (!connection.isOpen) {
      this.close(connection);
      return undefined;
    }
    connection.finish();
    this.parts.gate.disconnect(connection);
    return new Promise((resolve) => this.closing.set(connection, resolve));
  }

  private record(session: Session, reason: CloseReason): void {
    const { log, reporter, time } = this.parts;
    const { sessionId } = session;
    const message = `the connection was closed with ${CLOSE_CODES[reason]}`;
    log.warn({ sessionId, reason }, 'closing a client');
    reporter.refused({ tick: time.tick, sessionId, code: reason, subject: '', message }, session);
  }

  private sendControl(socket: Pick<Socket, 'send'>, control: Control): void {
    const packet = writeControl(control);
    this.parts.stats.bytesSent.websocket += packet.length;
    socket.send(packet);
  }

  private greet(connection: Connection, hash: string, resuming: boolean): void {
    const { game, layout, limits, time, gate, replication, reporter } = this.parts;
    const { session, socket } = connection;
    if (connection.isOpen) return;
    session.catalogHash = hash;
    const { messageBytes, bytesPerSecond, messageRate, messageBurst, callsInFlight, callTimeout, reconnectionGrace } =
      limits;
    const joinedAt = this.awaitingHello.get(connection);
    if (joinedAt !== undefined) connection.downlink.measureRoundTrip(time.now - joinedAt);
    this.awaitingHello.delete(connection);
    connection.welcome(replication.connect(connection, resuming));
    const receipt = gate.connect(connection, resuming);
    this.tell(connection, {
      type: 'welcome',
      parameters: layout.parameters,
      player: session.player.netId,
      character: session.character?.netId ?? 0,
      roles: session.roles,
      limits: {
        messageBytes,
        bytesPerSecond,
        messageRate,
        messageBurst,
        callsInFlight,
        callTimeout,
        reconnectionGrace,
      },
      datagrams: this.offersDatagrams && socket.datagrams !== undefined,
      ...receipt,
      catalog: hash === game.hash ? undefined : game.description,
      reentry: socket.reentry,
      mismatches: reporter.witness && true,
    });
    const untold = this.untold.get(connection);
    if (untold) this.tell(connection, untold);
  }

  private serve(
    connection: Connection,
    packet: Exclude<ConnectionPacket, { kind: 'hello' }>,
    unreliably: boolean,
  ): void {
    const { gate, log, reporter, time } = this.parts;
    const { datagrams } = connection.socket;
    if (packet.kind === 'ack') {
      connection.downlink.acknowledge(packet.received);
    } else if (packet.kind === 'ping') {
      if (!unreliably) connection.downlink.acknowledge(packet.received);
      if (unreliably) datagrams?.send(new ByteWriter().u8(DatagramKind.pong).varUInt(packet.id).take());
      else if (!connection.downlink.isBackedUp())
        this.tell(connection, {
          type: 'pong',
          id: packet.id,
          ...(gate.streamOf(connection)?.receipt ?? NOTHING_TAKEN),
        });
    } else if (packet.kind === 'mismatch') {
      if (connection.isOpen) reporter.witness?.mispredicted(connection.session, packet);
    } else if (packet.kind === 'channel') {
      if (connection.datagramsWork && !packet.works)
        log.info({ sessionId: connection.session.sessionId }, 'datagrams stopped getting through; using the WebSocket');
      if (connection.hasOfferedDatagrams) connection.setChannel(packet.works ? 'working' : 'offered');
    } else if (datagrams && this.offersDatagrams && connection.isOpen && time.now >= connection.nextOfferAt) {
      connection.nextOfferAt = time.now + OFFER_GAP_MS;
      connection.setChannel('offered');
      datagrams
        .answer(packet.sdp, () => this.loseChannel(connection))
        .then((sdp) => this.tell(connection, { type: 'answer', sdp }), reporter.report);
    }
  }

  /** Its client's probes would take two seconds to notice. */
  private loseChannel(connection: Connection): void {
    connection.setChannel('offered');
    this.tell(connection, { type: 'channelLost' });
  }
}
