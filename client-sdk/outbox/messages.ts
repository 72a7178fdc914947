import { loadValue, type Members } from '../../src/codec/codec.ts';
import { DeclarationError } from '../../src/codec/errors.ts';
import { CLIENT_PREFIX, type ClientPacket, type Drawing, type Request } from '../../src/protocol/client-packets.ts';
import type { MessageLayout } from '../../src/protocol/layout.ts';
import { Refusal } from '../../src/protocol/refusal.ts';
import type { Message } from '../../src/shape/messages.ts';
import { ABSENT } from '../binding/archetypes.ts';
import { asUnhandled, Unhandled } from '../binding/codecs.ts';
import type { Replica } from '../replica/replica.ts';
import { liveRow } from '../replica/row.ts';
import type { Answer, Calls } from './calls.ts';
import { lossOf, type Outgoing } from './outgoing.ts';
import type { ReliableStream } from './stream.ts';
import type { WriteSchedule } from './write-schedule.ts';

export interface MessagesHost {
  /** The tick that the player is seeing. */
  readonly drawing: Drawing;
  readonly messageBytes: number;
  /** Hears of each promise that waits for the server. */
  awaiting(promise: Promise<unknown>): void;
  later(run: () => void): void;
  lost(outgoing: Outgoing): void;
  unhandled(subject: string, refusal: Refusal): void;
}

type Numbered = ClientPacket & { call: number };

/** Makes the packets of commands, calls and requests, and sends each after the writes that came before it. */
export class Messages {
  private readonly replica: Replica;
  private readonly schedule: WriteSchedule;
  private readonly stream: ReliableStream;
  private readonly calls: Calls;
  private readonly host: MessagesHost;

  constructor(replica: Replica, schedule: WriteSchedule, stream: ReliableStream, calls: Calls, host: MessagesHost) {
    this.replica = replica;
    this.schedule = schedule;
    this.stream = stream;
    this.calls = calls;
    this.host = host;
  }

  layoutOf(message: Message | string, kind: Message['kind']): MessageLayout {
    const name = typeof message === 'string' ? message : message?.name;
    const layout = this.replica.messages.get(name);
    if (!layout) throw new DeclarationError('notInCatalog', String(name), 'add it to catalog({ … })');
    if (layout.description.kind !== kind)
      throw new TypeError(`${name} is of the kind ${layout.description.kind}, not ${kind}`);
    return layout;
  }

  command(message: Message | string, payload: unknown): void {
    const layout = this.layoutOf(message, 'command');
    try {
      const outgoing = this.prepare(this.packetFor('command', layout, payload, 0), layout.name);
      if (!this.stream.push(outgoing)) this.host.lost(outgoing);
    } catch (error) {
      this.host.unhandled(layout.name, asUnhandled(error));
    }
  }

  call(message: Message | string, payload: unknown): Promise<unknown> {
    const answered = new Promise((resolve, reject) => {
      const layout = this.layoutOf(message, 'rpc');
      const call = this.calls.nextNumber();
      this.ask(call, this.prepare(this.packetFor('call', layout, payload, call)), {
        resolve: (reply) => resolve(loadValue(layout.reply, reply, this.replica.entityOf)),
        reject,
      });
    });
    this.host.awaiting(answered);
    return answered;
  }

  /**
   * `settled` runs as the answer arrives, and not a turn later, and returns the refusal that stands. A request that
   * cannot be encoded throws at once. One that the server has no place for is given as its refusal.
   */
  request(
    request: Request | Unhandled,
    call = this.calls.nextNumber(),
    settled = (refusal?: Refusal): Refusal | undefined => refusal,
  ): Promise<void> {
    const outgoing = request instanceof Unhandled ? request : this.prepare({ kind: 'request', call, request });
    const answered = new Promise<void>((resolve, reject) => {
      const settle = (given?: Refusal): void => {
        const refusal = settled(given);
        if (refusal) reject(refusal);
        else resolve();
      };
      if (outgoing instanceof Unhandled) this.host.later(() => settle(outgoing));
      else this.ask(call, outgoing, { resolve: () => settle(), reject: settle });
    });
    this.host.awaiting(answered);
    return answered;
  }

  /** Writes go first, so that a handler sees what the client wrote before it sent the message. */
  private prepare(packet: Numbered, subject?: string): Outgoing {
    const { stream, host } = this;
    const outgoing = stream.prepare(packet, subject);
    if (outgoing.bytes.length - CLIENT_PREFIX.length > host.messageBytes)
      throw new Refusal('messageTooLarge', `limits.messageBytes is ${host.messageBytes}`);
    if (stream.takesMessages) this.schedule.sendAheadOf(outgoing);
    return outgoing;
  }

  private ask(call: number, outgoing: Outgoing, answer: Answer): void {
    if (this.stream.push(outgoing)) this.calls.add(call, outgoing, answer);
    // Not at once, as an entity that is being created has yet to be listed.
    else this.host.later(() => answer.reject(lossOf(outgoing)));
  }

  private packetFor(kind: 'command' | 'call', message: MessageLayout, given: unknown, call: number): Numbered {
    const { owns, timed } = message.description;
    const payload = message.fields.is.store(given ?? {}, message.name, this.replica.context) as Members;
    if (message.index === ABSENT) throw new Unhandled(`this server has no ${message.name}`);
    const owned = owns !== undefined && owns in payload && (given as Members)[owns];
    return {
      kind,
      call,
      message,
      payload,
      epoch: owned ? liveRow(owned).epoch : 0,
      drawing: timed ? this.host.drawing : undefined,
    };
  }
}
