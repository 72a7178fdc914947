import { loadValue, type Members } from '../../src/codec/codec.ts';
import { DeclarationError } from '../../src/codec/errors.ts';
import type { ClientPacket, Request } from '../../src/protocol/client-packets.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import type { Refusal } from '../../src/protocol/refusal.ts';
import type { Message } from '../../src/shape/messages.ts';
import type { Replica } from '../replica/replica.ts';
import { liveRow } from '../replica/row.ts';
import type { Calls } from './calls.ts';
import type { Writes } from './writes.ts';

export interface MessagesHost {
  readonly connected: boolean;
  readonly closed: boolean;
  /** The tick that the player is seeing. */
  readonly renderTick: number;
  readonly callTimeout: number;
  now(): number;
  /** Hears of each promise that waits for the server. */
  awaiting(promise: Promise<unknown>): void;
}

type Numbered = ClientPacket & { call: number };

/** The server refuses a call at its own timeout. This much later, the client stops waiting to hear that. */
const TIMEOUT_MARGIN_MS = 5000;

/** Makes the packets of commands, calls and requests, and sends each after the writes that came before it. */
export class Messages {
  private readonly replica: Replica;
  private readonly writes: Writes;
  private readonly calls: Calls;
  private readonly host: MessagesHost;

  constructor(replica: Replica, writes: Writes, calls: Calls, host: MessagesHost) {
    this.replica = replica;
    this.writes = writes;
    this.calls = calls;
    this.host = host;
  }

  layoutOf(message: Message | string, kind: Message['kind']): MessageLayout {
    const name = typeof message === 'string' ? message : message?.name;
    const layout = this.replica.layout.messages.find((each) => each.name === name);
    if (!layout) throw new DeclarationError('notInCatalog', String(name), 'add it to catalog({ … })');
    if (layout.description.kind !== kind)
      throw new TypeError(`${name} is of the kind ${layout.description.kind}, not ${kind}`);
    return layout;
  }

  command(message: Message | string, payload: unknown): void {
    const layout = this.layoutOf(message, 'command');
    this.post(this.packetFor('command', layout, payload, 0), layout.name);
  }

  call(message: Message | string, payload: unknown): Promise<unknown> {
    const answered = new Promise((resolve, reject) => {
      const layout = this.layoutOf(message, 'rpc');
      const loaded = (reply: unknown): void => resolve(loadValue(layout.reply, reply, this.replica.entityOf));
      this.post(this.packetFor('call', layout, payload, this.calls.nextNumber()), layout.name, loaded, reject);
    });
    this.host.awaiting(answered);
    return answered;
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
    this.post({ kind: 'request', call, request }, request.type, () => settle(), refuse);
    this.host.awaiting(answered);
    return answered;
  }

  /** Writes go first, so that a handler sees what the client wrote before it sent the message. */
  private post(
    packet: Numbered,
    subject: string,
    resolve?: (reply: unknown) => void,
    reject?: (refusal: Refusal) => void,
  ): void {
    const { host } = this;
    const now = host.now();
    if (host.connected) this.writes.flush(now, needsLastValues(packet));
    const deadline = now + host.callTimeout * 1000 + TIMEOUT_MARGIN_MS;
    this.calls.send(packet, subject, resolve && reject && { deadline, resolve, reject });
    if (host.closed) this.calls.abandonQueued();
  }

  private packetFor(kind: 'command' | 'call', message: MessageLayout, given: unknown, call: number): Numbered {
    const { owns, timed } = message.description;
    const payload = message.fields.is.store(given ?? {}, message.name, this.replica.context) as Members;
    const owned = owns === undefined ? null : (given as Members)[owns];
    return {
      kind,
      call,
      message,
      payload,
      epoch: owned ? liveRow(owned).epoch : 0,
      seenAt: timed ? this.host.renderTick : 0,
    };
  }
}

/** What is released or left behind may change hands, and a message that `owns` an entity is about its state. */
const needsLastValues = (packet: ClientPacket): boolean =>
  packet.kind === 'request'
    ? packet.request.type === 'release' || 'name' in packet.request
    : 'epoch' in packet && packet.epoch !== 0;
