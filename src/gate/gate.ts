import type { CodecContext } from '../codec/codec.ts';
import { type ClientPacket, chargeOf, PacketKind, readPacket } from '../protocol/client-packets.ts';
import { DATAGRAM_BYTES } from '../protocol/datagrams.ts';
import type { RateLimit } from '../protocol/rate-limit.ts';
import { type FinalReceipt, LEAST_CHARGE } from '../protocol/stream.ts';
import type { Connection } from '../room/connection.ts';
import type { RoomModel } from '../room/model.ts';
import type { Scope } from '../room/scope.ts';
import type { Session } from '../room/session.ts';
import type { Message } from '../shape/messages.ts';
import type { Physics } from '../shape/physics.ts';
import type { FieldToken } from '../shape/shapes.ts';
import { WireError } from '../wire/errors.ts';
import { ByteReader } from '../wire/reader.ts';
import type { Unsubscribe } from '../world/listeners.ts';
import { Answers, type Origin } from './answers.ts';
import { Corrections } from './corrections.ts';
import { Denial, deny } from './denial.ts';
import { EntityChecks } from './entity-checks.ts';
import { type Commits, type Handler, Handlers } from './handlers.ts';
import { Inputs } from './inputs.ts';
import { type Makers, Makings } from './makings.ts';
import { OwnerWrites } from './owner-writes.ts';
import { Rates } from './rates.ts';
import { type RequestHooks, Requests, subjectOf } from './requests.ts';
import { Rewind } from './rewind.ts';
import { type InboundStream, SKIPPED, Streams } from './streams.ts';
import { type WriteCheck, WriteChecks } from './write-checks.ts';

/** Packets about the connection itself, which the gate passes on once it has checked them. */
export type ConnectionPacket = Extract<ClientPacket, { kind: keyof typeof CONNECTION_RATES }>;

/** Each second. A client needs one hello and one offer, and each change of channel is logged. */
const CONNECTION_RATES = { hello: 1, offer: 1, channel: 2, ping: 30, ack: 30, mismatch: 8 };
const CONNECTION_BURST = 60;
const isAboutConnection = (packet: ClientPacket): packet is ConnectionPacket =>
  packet.kind !== 'command' && packet.kind !== 'inputs' && packet.kind in CONNECTION_RATES;
/**
 * zod lists every fault of a value, which can take ten times as long as passing it. So invalid packets may use
 * only a share of a client's bytes, and past that only short packets are read.
 */
const INVALID_SHARE = 1 / 16;
const SHORT_PACKET = 128;
const LONGEST_ACK = 6;
const BY_DATAGRAM = ['writes', 'inputs', 'ping'];

/** The number of the call that a packet makes, so that even one that is not decoded can be answered. */
function callIn(bytes: Uint8Array, at: number): number {
  if (bytes[at] !== PacketKind.call && bytes[at] !== PacketKind.request) return 0;
  try {
    return new ByteReader(bytes, at + 1).varUInt();
  } catch {
    return 0;
  }
}

/** The one way in for everything that a client sends, on either channel. */
export class Gate {
  private readonly model: Pick<RoomModel, 'layout' | 'limits' | 'time' | 'stats' | 'creations' | 'pastOwners'>;
  private readonly context: CodecContext;
  private readonly streams = new Streams();
  private readonly rates: Rates;
  private readonly answers: Answers;
  private readonly rewind: Rewind;
  private readonly handlers: Handlers;
  private readonly corrections: Corrections;
  private readonly writeChecks: WriteChecks;
  private readonly writes: OwnerWrites;
  private readonly inputs: Inputs;
  private readonly makings: Makings;
  private readonly requests: Requests;

  constructor(model: RoomModel, hooks: RequestHooks, settleTicks: number, makers: Makers) {
    const rates = new Rates(model.limits, model.time);
    const answers = new Answers({ ...model, streams: this.streams });
    const entityChecks = new EntityChecks(model.store, model.creations);
    this.makings = new Makings(model, makers);
    const parts = { ...model, rates, answers, entityChecks, makings: this.makings };
    const corrections = new Corrections(parts);
    const writeChecks = new WriteChecks(parts);
    this.model = model;
    this.context = model.store.context.with({ strict: true });
    this.rates = rates;
    this.answers = answers;
    this.corrections = corrections;
    this.writeChecks = writeChecks;
    this.rewind = new Rewind(model);
    this.handlers = new Handlers({ ...parts, rewind: this.rewind, streams: this.streams });
    this.writes = new OwnerWrites({ ...parts, streams: this.streams, corrections, writeChecks });
    this.inputs = new Inputs(
      {
        ...parts,
        handlers: this.handlers,
        deliver: (connection, bytes, tick) => void this.admit(connection, bytes, 0, false, tick),
      },
      settleTicks,
    );
    this.requests = new Requests({ ...parts, corrections, writeChecks }, hooks);
  }

  awaitCommits(commits: Commits): void {
    this.handlers.awaitCommits(commits);
  }

  /** Whether an RPC's handler has yet to finish. */
  get hasCallsInFlight(): boolean {
    return this.handlers.hasCallsInFlight;
  }

  handle(message: Message, handler: Handler): Unsubscribe {
    return this.handlers.add(message, handler);
  }

  checkWrite(token: FieldToken, check: WriteCheck): Unsubscribe {
    return this.writeChecks.add(token, check);
  }

  /** A client that is `resuming` still has its replica, and will replay what the last connection did not deliver. */
  connect(connection: Connection, resuming: boolean): FinalReceipt {
    const { session } = connection;
    const { stream, isResumed } = this.streams.connect(connection, resuming);
    if (isResumed) {
      this.corrections.resume(session);
    } else {
      this.model.creations.forgetNumbers(session);
      this.corrections.connect(session);
    }
    this.inputs.connect(connection);
    return stream.resumingReceipt;
  }

  /** Undefined before its hello. */
  streamOf(connection: Connection): Pick<InboundStream, 'receipt' | 'finalReceipt'> | undefined {
    return this.streams.of(connection);
  }

  /** Runs what a client that is going has sent, and that would have waited for the tick. */
  runWaiting(connection: Connection): void {
    this.inputs.runWaitingOf(connection);
    this.handlers.runWaitingOf(connection);
  }

  /** Nothing more of this connection's is run. */
  disconnect(connection: Connection): void {
    this.handlers.refuseWaitingOf(connection);
    this.inputs.disconnect(connection);
  }

  /** Runs what clients sent for this tick: their inputs, what was held behind those, and their coalesced commands. */
  beginTick(): void {
    this.corrections.sendWaiting();
    this.inputs.beginTick();
    this.handlers.beginTick();
  }

  /** The game has made its last write of the tick. */
  beforeSending(): void {
    this.corrections.beforeSending();
  }

  afterSending(): void {
    this.rewind.record();
    this.corrections.afterSending();
  }

  /** The process has read nothing for this long, and what piled up meanwhile is no fault of its senders. */
  noteStall(ms: number): void {
    this.rates.noteStall(ms);
  }

  acknowledgeInputs(): void {
    this.inputs.acknowledge();
    this.makings.send();
  }

  physicsWorld(physics: Physics, area: Scope | null): unknown {
    const shared = this.inputs.physicsOf(physics);
    if (!shared) throw new TypeError('physicsWorld() takes the physics of an input in the catalog');
    return shared.worldIn(area);
  }

  /** The room has ended. */
  close(): void {
    this.inputs.close();
  }

  /** Holds a message that is not ours, such as Colyseus's own, to the limits. What `deliver` throws is a refusal. */
  receiveForeign(connection: Connection, length: number, deliver: () => void): void {
    try {
      this.checkSize(connection.session, length, false);
      deliver();
    } catch (error) {
      this.answers.refuse({ connection, call: 0, subject: '', tick: this.model.time.tick }, error);
    }
  }

  /** Handles the packet that starts at `at`, now or after the inputs before it, or refuses it. It never throws. */
  receive(connection: Connection, bytes: Uint8Array, at: number, unreliably: boolean): ConnectionPacket | undefined {
    if (!unreliably && this.inputs.holdsBack(connection, bytes, at)) return undefined;
    return this.admit(connection, bytes, at, unreliably, this.model.time.tick);
  }

  /** `tick` is the one on which it came. */
  private admit(
    connection: Connection,
    bytes: Uint8Array,
    at: number,
    unreliably: boolean,
    tick: number,
  ): ConnectionPacket | undefined {
    const { layout, time, stats } = this.model;
    const { session } = connection;
    const origin = { connection, call: unreliably ? 0 : callIn(bytes, at), subject: '', tick };
    let packet: ClientPacket | undefined;
    const length = bytes.length - at;
    const { invalid } = stats.refusals;
    const carried = unreliably ? undefined : this.streams.of(connection);
    const stream = carried?.take(bytes, at) ? carried : undefined;
    try {
      // The server chose how many of these there are, so they count against no limit.
      if (bytes[at] === PacketKind.ack && !unreliably && length <= LONGEST_ACK && connection.downlink.expectsAck()) {
        stats.bytesReceived.websocket += length;
        return readPacket(new ByteReader(bytes, at), layout, this.context) as ConnectionPacket;
      }
      const budget = this.checkSize(session, length, unreliably);
      if (length > SHORT_PACKET && this.invalidBytes(session).available(time.now) < 0)
        deny('byteRate', 'invalid packets may take a sixteenth of limits.bytesPerSecond');
      packet = readPacket(new ByteReader(bytes, at), layout, this.context);
      // What only decoding shows is owed by the packets that follow.
      budget.spend(chargeOf(packet, length) - Math.max(length, LEAST_CHARGE), Infinity);
      if (unreliably && !BY_DATAGRAM.includes(packet.kind)) deny('malformed', 'that does not travel in datagrams');
      if ('message' in packet) origin.subject = packet.message.name;
      else if (packet.kind === 'request' && packet.call !== 0) origin.subject = subjectOf(packet.request);
      return this.dispatch(origin, packet, stream);
    } catch (error) {
      if (!packet && bytes[at] === PacketKind.writes) this.corrections.correctAll(session);
      const refusal = error instanceof WireError ? new Denial('malformed', error.message) : error;
      // What the game itself turned down was delivered.
      if (refusal instanceof Denial && refusal.code !== 'denied') stream?.breakReplay();
      this.answers.refuse(origin, refusal);
      return undefined;
    } finally {
      if (stats.refusals.invalid !== invalid) this.invalidBytes(session).spend(length, Infinity);
    }
  }

  private invalidBytes(session: Session): RateLimit {
    const { bytesPerSecond, messageBytes } = this.model.limits;
    return this.rates.of(session, 'invalidBytes', bytesPerSecond * INVALID_SHARE, messageBytes * 2);
  }

  /** Returns the limit that it has charged. */
  private checkSize(session: Session, length: number, unreliably: boolean): RateLimit {
    const { limits, time, stats } = this.model;
    const { messageBytes, bytesPerSecond } = limits;
    if (unreliably) stats.bytesReceived.datagram += length;
    else stats.bytesReceived.websocket += length;
    if (length > messageBytes) deny('messageTooLarge', `limits.messageBytes is ${messageBytes}`);
    if (unreliably && length > DATAGRAM_BYTES) deny('messageTooLarge', `a datagram holds ${DATAGRAM_BYTES} bytes`);
    const bytes = this.rates.bytesOf(session);
    if (!bytes.take(time.now, Math.max(length, LEAST_CHARGE)))
      deny('byteRate', `limits.bytesPerSecond is ${bytesPerSecond}`);
    return bytes;
  }

  /** Its client writes to it at once. Being skipped is not held against a client, so those have a rate of their own. */
  private noteCreating({ connection: { session }, call }: Origin, stream: InboundStream | undefined): void {
    const { limits, time, pastOwners } = this.model;
    const skipped = stream?.skipsMessages && this.rates.of(session, 'skipped', limits.messageRate, limits.messageBurst);
    if (!skipped || skipped.take(time.now)) pastOwners.noteCreating(session, call);
  }

  /** `stream` is the one that the packet came in, if any. */
  private dispatch(
    origin: Origin,
    packet: ClientPacket,
    stream: InboundStream | undefined,
  ): ConnectionPacket | undefined {
    const { connection } = origin;
    if (isAboutConnection(packet)) {
      this.rates.check(connection.session, packet.kind, CONNECTION_RATES[packet.kind], CONNECTION_BURST);
      return packet;
    }
    if (!connection.isOpen) deny('malformed', 'a connection starts with a hello');
    if ((packet.kind === 'call' || packet.kind === 'request') && packet.call === 0)
      deny('malformed', 'calls count from 1');
    if (packet.kind === 'replay') return undefined;
    if (packet.kind === 'request' && packet.request.type === 'create') this.noteCreating(origin, stream);
    if (packet.kind === 'writes') {
      this.writes.receive(origin, packet, stream);
    } else if (stream?.skipsMessages) {
      throw SKIPPED;
    } else if (packet.kind === 'inputs') {
      this.inputs.receive(connection, packet, this.streams.of(connection)?.receipt.taken ?? 0);
    } else if (packet.kind === 'request') {
      this.requests.receive(origin, packet.request);
      this.answers.reply(origin);
    } else {
      this.handlers.receive(origin, packet);
    }
    return undefined;
  }
}
