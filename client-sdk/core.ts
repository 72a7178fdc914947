import { loadValue } from '../src/codec/codec.ts';
import { DeclarationError } from '../src/codec/errors.ts';
import { CLIENT_PREFIX, type ClientPacket, type Request } from '../src/protocol/client-packets.ts';
import { layOutWelcome, type Welcome } from '../src/protocol/control.ts';
import { DatagramKind } from '../src/protocol/datagrams.ts';
import type { MessageLayout } from '../src/protocol/layout.ts';
import type { Place } from '../src/protocol/notes.ts';
import { Refusal } from '../src/protocol/refusal.ts';
import type { Game } from '../src/shape/catalog.ts';
import type { CatalogDescription } from '../src/shape/description.ts';
import type { Message } from '../src/shape/messages.ts';
import { ByteReader } from '../src/wire/reader.ts';
import { Listeners } from '../src/world/listeners.ts';
import type { Line } from './connection/line.ts';
import type { Inbox } from './inbox.ts';
import { TickClock } from './netcode/clock.ts';
import { Predictor } from './netcode/prediction.ts';
import { Smoothing } from './netcode/smoothing.ts';
import { Calls } from './outbox/calls.ts';
import { Mappings } from './outbox/mappings.ts';
import { Outbox } from './outbox/outbox.ts';
import { FrameReader } from './replica/frame-reader.ts';
import { liveCopy } from './replica/handle.ts';
import type { Mailbox } from './replica/mailbox.ts';
import { Replica } from './replica/replica.ts';

/** The server refuses a call at its own timeout. This much later, the client stops waiting to hear that. */
const TIMEOUT_MARGIN_MS = 5000;
/** How many datagrams are remembered, to tell a duplicate. */
const REMEMBERED_DATAGRAMS = 256;

/** A client's parts, wired together once the server's welcome has fixed the layout. */
export class Core {
  welcome: Welcome;
  place: Place = [];
  synced = false;
  readonly game: Game | null;
  readonly catalog: CatalogDescription;
  readonly replica: Replica;
  readonly calls: Calls;
  readonly outbox: Outbox;
  readonly mappings: Mappings;
  readonly smoothing: Smoothing;
  readonly clock: TickClock;
  readonly predictors = new Map<MessageLayout, Predictor>();
  readonly onRefusal = new Listeners<[Refusal, string]>();
  readonly onPlace = new Listeners<[]>();
  readonly onSynced = new Listeners<[]>();
  readonly onTick = new Listeners<[number]>();
  private readonly line: Line;
  private readonly inbox: Inbox;
  private readonly frames: FrameReader;
  private readonly datagramsSeen = new Set<number>();
  private placeChanged = false;
  /** This frame confirmed an entity that the client created. */
  private adopted = false;
  private flushedAt = -Infinity;

  constructor(game: Game | null, welcome: Welcome, line: Line, inbox: Inbox, wake: () => void) {
    const { dialer } = line;
    this.game = game;
    this.welcome = welcome;
    this.line = line;
    this.inbox = inbox;
    this.catalog = game?.description ?? (welcome.catalog as CatalogDescription);
    const layout = layOutWelcome(welcome, this.catalog);
    this.replica = new Replica(layout, game, {
      report: (error) => dialer.log.error(error),
      override: (copy, field, value) => this.outbox.override(copy, field, value),
      edited: (copy, field) => this.outbox.enqueue(copy, field),
    });
    const host = {
      wake,
      messageBytes: welcome.limits.messageBytes,
      now: () => dialer.now(),
      warn: (message: string) => dialer.log.warn(message),
      send: (packet: ClientPacket, unreliably: boolean) => line.sendPacket(packet, unreliably),
      transmit: (bytes: Uint8Array) => line.transmit(bytes),
      encode: (packet: ClientPacket) => this.encode(packet),
      dropped: (subject: string, refusal: Refusal) => this.refused(subject, refusal),
      get connected() {
        return line.status === 'connected';
      },
      get datagramsWork() {
        return line.path?.works ?? false;
      },
    };
    this.calls = new Calls(host);
    this.outbox = new Outbox(this.replica, host);
    this.mappings = new Mappings(this.replica, this.outbox);
    this.clock = new TickClock(1000 / welcome.parameters.tickRate, dialer.now.bind(dialer), () => line.ping);
    this.smoothing = new Smoothing(this.replica, this.clock);
    for (const message of layout.messages) {
      const declared = game?.model.messages[message.index].message;
      if (declared?.kind === 'input')
        this.predictors.set(message, new Predictor(this.replica, host, message, declared));
    }
    this.frames = new FrameReader(this.replica, this.mailbox());
  }

  /** Whether anything wants to run on every frame. */
  get isBusy(): boolean {
    return !this.mappings.isIdle || !this.outbox.isIdle || [...this.predictors.values()].some((each) => !each.isIdle);
  }

  beginConnection(welcome: Welcome): void {
    this.welcome = welcome;
    this.synced = false;
    this.placeChanged = this.place.length > 0;
    this.place = [];
    this.frames.beginConnection(welcome.player);
    this.outbox.reset();
    for (const predictor of this.predictors.values()) predictor.reset();
  }

  readFrame(bytes: Uint8Array): void {
    const { replica } = this;
    this.frames.readFrame(bytes);
    this.sampleClock(replica.tick);
    if (this.adopted) this.outbox.restoreWrites();
    this.inbox.afterFrame(replica.tick);
    if (this.placeChanged) this.onPlace.call(replica.host.report);
    this.adopted = this.placeChanged = false;
    if (!this.onTick.isEmpty) this.onTick.call(replica.host.report, replica.tick);
  }

  readDatagram(bytes: Uint8Array): void {
    const reader = new ByteReader(bytes);
    if (reader.u8() === DatagramKind.pong) {
      this.line.path?.pong(reader.varUInt());
      return;
    }
    const tickBits = reader.int(4);
    const key = tickBits * 0x10000 + reader.int(2);
    const { datagramsSeen } = this;
    if (datagramsSeen.has(key) || this.line.status !== 'connected') return;
    this.sampleClock(this.frames.readDatagram(reader, tickBits));
    if (datagramsSeen.add(key).size > REMEMBERED_DATAGRAMS)
      datagramsSeen.delete(datagramsSeen.values().next().value as number);
  }

  update(now: number): void {
    this.calls.expire(now);
    if (this.line.status !== 'connected') return;
    this.mappings.run();
    // The server keeps only the last write in a tick, so more often than that would be waste.
    if (!this.outbox.isIdle && now - this.flushedAt >= this.clock.tickMs / 2) {
      this.flushedAt = now;
      this.outbox.flush(now, false);
    }
    for (const predictor of this.predictors.values()) predictor.flush(now);
  }

  messageLayout(message: Message | string, kind: Message['kind']): MessageLayout {
    const name = typeof message === 'string' ? message : message?.name;
    const layout = this.replica.layout.messages.find((each) => each.name === name);
    if (!layout) throw new DeclarationError('notInCatalog', String(name), 'add it to catalog({ … })');
    if (layout.description.kind !== kind)
      throw new TypeError(`${name} is of the kind ${layout.description.kind}, not ${kind}`);
    return layout;
  }

  command(message: Message | string, payload: unknown): void {
    const layout = this.messageLayout(message, 'command');
    this.post(this.packetFor('command', layout, payload, 0), layout.name);
  }

  call(message: Message | string, payload: unknown): Promise<unknown> {
    const answered = new Promise((resolve, reject) => {
      const layout = this.messageLayout(message, 'rpc');
      const loaded = (reply: unknown): void => resolve(loadValue(layout.reply, reply, this.replica.entityOf));
      this.post(this.packetFor('call', layout, payload, this.calls.nextNumber()), layout.name, loaded, reject);
    });
    return this.awaited(answered);
  }

  /** `settled` runs as the answer arrives, and not a turn later. A request that cannot be encoded throws at once. */
  request(request: Request, call = this.calls.nextNumber(), settled?: (refusal?: Refusal) => void): Promise<void> {
    let resolve: () => void;
    let reject: (refusal: Refusal) => void;
    const answered = new Promise<void>((yes, no) => {
      resolve = yes;
      reject = no;
    });
    const settle = (refusal?: Refusal): void => {
      settled?.(refusal);
      if (refusal) reject(refusal);
      else resolve();
    };
    // A creation is refused a turn later at the earliest, once its entity is listed.
    const refuse = (refusal: Refusal): void =>
      refusal.code === 'offline' ? queueMicrotask(() => settle(refusal)) : settle(refusal);
    this.post({ kind: 'request', call, request }, request.type, () => settle(), refuse, request.type === 'release');
    return this.awaited(answered);
  }

  private awaited<Value>(promise: Promise<Value>): Promise<Value> {
    this.line.dialer.awaiting?.(promise);
    return promise;
  }

  /** Writes go first, so that a handler sees what the client wrote before it sent the message. */
  private post(
    packet: ClientPacket & { call: number },
    subject: string,
    resolve?: (reply: unknown) => void,
    reject?: (refusal: Refusal) => void,
    settlesWrites = false,
  ): void {
    const { line } = this;
    const now = line.dialer.now();
    if (line.status === 'connected' && !this.outbox.isIdle)
      this.outbox.flush(now, settlesWrites || ('epoch' in packet && packet.epoch !== 0));
    const deadline = now + this.welcome.limits.callTimeout * 1000 + TIMEOUT_MARGIN_MS;
    this.calls.send(packet, subject, resolve && reject && { deadline, resolve, reject });
    if (line.status === 'closed') this.calls.abandonQueued();
  }

  private packetFor(
    kind: 'command' | 'call',
    message: MessageLayout,
    given: unknown,
    call: number,
  ): ClientPacket & { call: number } {
    const { owns, timed } = message.description;
    const payload = message.fields.is.store(given ?? {}, message.name, this.replica.context) as Record<string, unknown>;
    const owned = owns === undefined ? null : (given as Record<string, unknown>)[owns];
    return {
      kind,
      call,
      message,
      payload,
      epoch: owned ? liveCopy(owned).epoch : 0,
      seenAt: timed ? this.clock.renderTick : 0,
    };
  }

  private encode(packet: ClientPacket): Uint8Array {
    const bytes = this.line.encode(packet);
    const { messageBytes } = this.welcome.limits;
    if (bytes.length - CLIENT_PREFIX.length <= messageBytes) return bytes;
    throw new Refusal('messageTooLarge', `limits.messageBytes is ${messageBytes}`);
  }

  private refused(subject: string, refusal: Refusal): void {
    if (this.onRefusal.isEmpty)
      this.line.dialer.log.warn(`${subject || 'A packet'} was refused: ${refusal.message} [${refusal.code}]`);
    else this.onRefusal.call(this.replica.host.report, refusal, subject);
  }

  private sampleClock(tick: number): void {
    this.clock.sample(tick, (1000 * this.frames.dilation) / this.welcome.parameters.tickRate);
  }

  private mailbox(): Mailbox {
    return {
      event: (message, payload, tick) => this.inbox.event(this.replica, message, payload, tick),
      reply: (call, payload) => this.calls.resolve(call, payload),
      refusedCall: (call, refusal) => this.calls.reject(call, refusal),
      refused: (subject, refusal) => this.refused(subject, refusal),
      inputAck: (message, applied, state, tick) => {
        try {
          this.predictors.get(message)?.acknowledge(applied, state, tick);
        } catch (error) {
          this.replica.host.report(error);
        }
      },
      adopted: (copy) => {
        this.adopted = true;
        this.outbox.keepWrites(copy);
      },
      place: (place) => {
        this.place = place;
        this.placeChanged = true;
      },
      synced: () => {
        this.synced = true;
        this.onSynced.call(this.replica.host.report);
      },
    };
  }
}
