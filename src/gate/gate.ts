import type { CodecContext } from '../codec/codec.ts';
import { type ClientPacket, PacketKind, readPacket } from '../protocol/client-packets.ts';
import { DATAGRAM_BYTES } from '../protocol/datagrams.ts';
import type { RateLimit } from '../room/rate.ts';
import type { Realm } from '../room/realm.ts';
import type { Peer, Session } from '../room/session.ts';
import { WireError } from '../wire/errors.ts';
import { ByteReader } from '../wire/reader.ts';
import { Answers, type Origin } from './answers.ts';
import { checkRate, Denial, deny, rateOf } from './checks.ts';
import { Handlers } from './handlers.ts';
import { Inputs } from './inputs.ts';
import { OwnerWrites } from './owner-writes.ts';
import { type RequestHooks, Requests } from './requests.ts';
import { Rewind } from './rewind.ts';

/** Packets about the connection itself, which the gate passes on once it has checked them. */
export type LinkPacket = Extract<ClientPacket, { kind: 'hello' | 'ping' | 'channel' | 'offer' }>;

/** A packet counts as at least this many bytes: each costs a wake-up and a decode, however short it is. */
const LEAST_CHARGE = 64;
/** Each second. A client needs one hello and one offer, and each change of channel is logged. */
const LINK_RATES = { hello: 1, offer: 1, channel: 2, ping: 30 };
const LINK_BURST = 60;
/**
 * zod lists every fault of a value, which can take ten times as long as passing it. So invalid packets may use
 * only a share of a client's bytes, and past that only short packets are read.
 */
const INVALID_SHARE = 1 / 16;
const SHORT_PACKET = 128;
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
  readonly answers: Answers;
  readonly rewind: Rewind;
  readonly handlers: Handlers;
  readonly writes: OwnerWrites;
  readonly inputs: Inputs;
  private readonly realm: Realm;
  private readonly requests: Requests;
  private readonly context: CodecContext;

  constructor(realm: Realm, hooks: RequestHooks, settleTicks: number) {
    this.realm = realm;
    this.answers = new Answers(realm);
    this.rewind = new Rewind(realm);
    this.handlers = new Handlers(realm, this.answers, this.rewind);
    this.writes = new OwnerWrites(realm, this.answers);
    this.inputs = new Inputs(realm, this.handlers, settleTicks);
    this.requests = new Requests(realm, this.writes, hooks);
    this.context = { ...realm.store.context, strict: true };
  }

  /** Holds a message that is not ours, such as Colyseus's own, to the limits of size and bytes a second. */
  admits(session: Session, peer: Peer, length: number): boolean {
    try {
      this.checkSize(session, length, false);
      return true;
    } catch (error) {
      this.answers.refuse({ session, peer, call: 0, subject: '' }, error);
      return false;
    }
  }

  /** Handles the packet that starts at `at`, or refuses it. It never throws. */
  receive(session: Session, peer: Peer, bytes: Uint8Array, at: number, unreliably: boolean): LinkPacket | undefined {
    let origin: Origin = { session, peer, call: unreliably ? 0 : callIn(bytes, at), subject: '' };
    let packet: ClientPacket | undefined;
    const length = bytes.length - at;
    const { refusals } = this.realm.stats;
    const { invalid } = refusals;
    try {
      this.checkSize(session, length, unreliably);
      if (length > SHORT_PACKET && this.invalidBytes(session).available(this.realm.now) < 0)
        deny('byteRate', 'invalid packets may take a sixteenth of limits.bytesPerSecond');
      this.context.tick = this.realm.store.context.tick;
      packet = readPacket(new ByteReader(bytes, at), this.realm.layout, this.context);
      if (unreliably && !BY_DATAGRAM.includes(packet.kind)) deny('malformed', 'that does not travel in datagrams');
      if ('message' in packet) origin = { session, peer, call: origin.call, subject: packet.message.name };
      return this.dispatch(origin, packet, unreliably);
    } catch (error) {
      if (!packet && bytes[at] === PacketKind.writes) this.writes.correctAll(session);
      this.answers.refuse(origin, error instanceof WireError ? new Denial('malformed', error.message) : error);
      return undefined;
    } finally {
      if (refusals.invalid !== invalid) this.invalidBytes(session).spend(length, Infinity);
    }
  }

  private invalidBytes(session: Session): RateLimit {
    const { bytesPerSecond, messageBytes } = this.realm.limits;
    return rateOf(this.realm, session, 'invalidBytes', bytesPerSecond * INVALID_SHARE, messageBytes * 2);
  }

  private checkSize(session: Session, length: number, unreliably: boolean): void {
    const { realm } = this;
    const { messageBytes, bytesPerSecond } = realm.limits;
    realm.stats.bytesReceived[unreliably ? 'datagram' : 'websocket'] += length;
    if (length > messageBytes) deny('messageTooLarge', `limits.messageBytes is ${messageBytes}`);
    if (unreliably && length > DATAGRAM_BYTES) deny('messageTooLarge', `a datagram holds ${DATAGRAM_BYTES} bytes`);
    const bytes = rateOf(realm, session, 'bytes', bytesPerSecond, Math.max(bytesPerSecond, messageBytes));
    if (!bytes.take(realm.now, Math.max(length, LEAST_CHARGE)))
      deny('byteRate', `limits.bytesPerSecond is ${bytesPerSecond}`);
  }

  private dispatch(origin: Origin, packet: ClientPacket, unreliably: boolean): LinkPacket | undefined {
    const { session, peer } = origin;
    if (packet.kind === 'hello' || packet.kind === 'ping' || packet.kind === 'channel' || packet.kind === 'offer') {
      checkRate(this.realm, session, packet.kind, LINK_RATES[packet.kind], LINK_BURST);
      return packet;
    }
    if (session.peer !== peer) deny('malformed', 'a connection starts with a hello');
    if ((packet.kind === 'call' || packet.kind === 'request') && packet.call === 0)
      deny('malformed', 'calls count from 1');
    if (packet.kind === 'writes') {
      this.writes.receive(origin, packet, unreliably);
    } else if (packet.kind === 'inputs') {
      this.inputs.receive(session, packet);
    } else if (packet.kind === 'request') {
      this.requests.receive(origin, packet.request);
      this.answers.reply(origin);
    } else {
      this.handlers.receive(origin, packet);
    }
    return undefined;
  }
}
