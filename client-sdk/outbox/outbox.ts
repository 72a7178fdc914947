import { CLIENT_PREFIX, type ClientPacket } from '../../src/protocol/client-packets.ts';
import type { Welcome } from '../../src/protocol/control.ts';
import { Refusal } from '../../src/protocol/refusal.ts';
import { Listeners } from '../../src/world/listeners.ts';
import type { Session } from '../connection/session.ts';
import type { RoomClock } from '../netcode/clock.ts';
import type { Replica } from '../replica/replica.ts';
import { Calls } from './calls.ts';
import { Creations } from './creations.ts';
import { Mappings } from './mappings.ts';
import { Messages } from './messages.ts';
import { WritePacker } from './write-packer.ts';
import { Writes } from './writes.ts';

/** All that a client sends but its inputs, and the refusals that come back. */
export class Outbox {
  readonly calls: Calls;
  readonly packer: WritePacker;
  readonly writes: Writes;
  readonly messages: Messages;
  readonly creations: Creations;
  readonly mappings: Mappings;
  readonly onRefusal = new Listeners<[Refusal, string]>();
  private readonly session: Session;
  private readonly clock: RoomClock;
  private flushedAt = -Infinity;

  constructor(replica: Replica, session: Session, clock: RoomClock, welcome: Welcome, wake: () => void) {
    const { dialer } = session;
    const { messageBytes, callTimeout } = welcome.limits;
    const host = {
      wake,
      messageBytes,
      callTimeout,
      playerId: welcome.player,
      now: () => dialer.now(),
      warn: (message: string) => dialer.log.warn(message),
      awaiting: (promise: Promise<unknown>) => dialer.awaiting?.(promise),
      nextCall: () => this.calls.nextNumber(),
      send: (packet: ClientPacket, unreliably: boolean) => session.sendPacket(packet, unreliably),
      transmit: (bytes: Uint8Array) => session.transmit(bytes),
      encode(packet: ClientPacket) {
        const bytes = session.encode(packet);
        if (bytes.length - CLIENT_PREFIX.length <= messageBytes) return bytes;
        throw new Refusal('messageTooLarge', `limits.messageBytes is ${messageBytes}`);
      },
      dropped: (subject: string, refusal: Refusal) => this.refused(subject, refusal),
      refused: (subject: string, refusal: Refusal) => this.onRefusal.call(session.report, refusal, subject),
      get connected() {
        return session.status === 'connected';
      },
      get closed() {
        return session.status === 'closed';
      },
      get datagramsWork() {
        return session.datagramsWork;
      },
      get renderTick() {
        return clock.renderTick;
      },
    };
    this.session = session;
    this.clock = clock;
    this.calls = new Calls(host);
    this.packer = new WritePacker(replica, host);
    this.writes = new Writes(replica, this.packer, host);
    this.messages = new Messages(replica, this.writes, this.calls, host);
    this.creations = new Creations(replica, this.writes, this.messages, host);
    this.mappings = new Mappings(replica, this.writes);
  }

  get isIdle(): boolean {
    return this.mappings.isIdle && this.writes.isIdle;
  }

  beginConnection(): void {
    this.writes.reset();
  }

  statusChanged(): void {
    const { status } = this.session;
    if (status === 'connected') this.calls.sendQueued();
    else this.calls.abandonSent();
    if (status === 'closed') this.calls.abandonQueued();
  }

  update(now: number): void {
    this.calls.expire(now);
    if (this.session.status !== 'connected') return;
    this.mappings.run();
    // The server keeps only the last write in a tick, so more often than that would be waste.
    if (this.writes.isIdle || now - this.flushedAt < this.clock.tickMs / 2) return;
    this.flushedAt = now;
    this.writes.flush(now, false);
  }

  /** What is left behind may change hands, so its last values must arrive first. */
  beforeLeaving(): void {
    if (this.session.status === 'connected') this.writes.flush(this.session.dialer.now(), true);
  }

  refused(subject: string, refusal: Refusal): void {
    const { dialer, report } = this.session;
    if (this.onRefusal.isEmpty)
      dialer.log.warn(`${subject || 'A packet'} was refused: ${refusal.message} [${refusal.code}]`);
    else this.onRefusal.call(report, refusal, subject);
  }
}
