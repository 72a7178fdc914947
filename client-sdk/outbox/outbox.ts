import type { ClientPacket, WritesPacket } from '../../src/protocol/client-packets.ts';
import type { Welcome } from '../../src/protocol/control.ts';
import type { Refusal } from '../../src/protocol/refusal.ts';
import type { FinalReceipt, Receipt } from '../../src/protocol/stream.ts';
import type { Game } from '../../src/shape/catalog.ts';
import type { Session } from '../connection/session.ts';
import type { TickClock } from '../netcode/clock.ts';
import type { Replica } from '../replica/replica.ts';
import { Calls } from './calls.ts';
import { Creations } from './creations.ts';
import { Mappings } from './mappings.ts';
import { Messages } from './messages.ts';
import type { Loss, RowRecord } from './outgoing.ts';
import { Pacer } from './pacer.ts';
import { Refusals } from './refusals.ts';
import { ReliableStream } from './stream.ts';
import { WritePacker } from './write-packer.ts';
import { WriteSchedule } from './write-schedule.ts';
import { Writes } from './writes.ts';

export interface OutboxSetting {
  readonly game: Game | null;
  readonly welcome: Welcome;
  readonly replica: Replica;
  readonly session: Session;
  readonly clock: TickClock;
  /** There is something to send. */
  wake(): void;
}

/** All that a client sends but its inputs. It takes its parts through each drop and resume, in the right order. */
export class Outbox {
  readonly refusals: Refusals;
  readonly calls: Calls;
  readonly packer: WritePacker;
  readonly writes: Writes;
  readonly messages: Messages;
  readonly creations: Creations;
  readonly mappings: Mappings;
  readonly stream: ReliableStream;
  readonly pacer: Pacer;
  private readonly schedule: WriteSchedule;
  private readonly session: Session;
  private readonly clock: TickClock;
  private flushedAt = -Infinity;
  /** One that counts refusals which are still on their way. Until they are here, what it covers may have failed. */
  private receipt: Receipt | undefined;

  constructor({ game, welcome: { limits, player }, replica, session, clock, wake }: OutboxSetting) {
    const { dialer } = session;
    const refusals = new Refusals(
      session.log,
      (subject) => replica.tables.find(({ layout }) => layout?.name === subject)?.name ?? subject,
    );
    const host = {
      wake,
      messageBytes: limits.messageBytes,
      playerId: player,
      now: () => dialer.now(),
      warn: session.log.warn,
      awaiting: (promise: Promise<unknown>) => dialer.awaiting?.(promise),
      // A game that tries again as soon as it is refused must let the reconnection's timers run.
      later: (run: () => void) => (session.status === 'closed' ? queueMicrotask(run) : void dialer.after(1, run)),
      nextCall: () => calls.nextNumber(),
      encode: (packet: ClientPacket) => session.encode(packet),
      transmit: (bytes: Uint8Array, charge: number) => session.transmit(bytes, charge),
      send: (packet: WritesPacket, unreliably: boolean) => this.sendWrites(packet, unreliably),
      refused: (subject: string, refusal: Refusal) => refusals.tell(subject, refusal, true),
      unhandled: (subject: string, refusal: Refusal) => refusals.tell(subject, refusal),
      lost: (outgoing: Loss) => refusals.lost(outgoing),
      get hasMostCalls(): boolean {
        return calls.inFlight >= limits.callsInFlight;
      },
      get datagramsWork() {
        return session.datagramsWork;
      },
      get drawing() {
        return { tick: clock.seenTick, delay: clock.renderDelay };
      },
    };
    this.pacer = new Pacer(game, limits);
    const stream = new ReliableStream(host, this.pacer);
    const calls: Calls = new Calls(stream, limits.callTimeout);
    this.session = session;
    this.clock = clock;
    this.refusals = refusals;
    this.stream = stream;
    this.calls = calls;
    this.packer = new WritePacker(replica, host);
    this.writes = new Writes(replica, this.packer, host);
    this.schedule = new WriteSchedule(this.writes, stream, this.pacer, host.now);
    this.messages = new Messages(replica, this.schedule, stream, calls, host);
    this.creations = new Creations(replica, this.writes, this.messages, host);
    this.mappings = new Mappings(replica, this.writes);
  }

  get isIdle(): boolean {
    return this.mappings.isIdle && this.writes.isIdle && !(this.stream.isSending && this.stream.backlog > 0);
  }

  /** Mappings run while the connection is down too, so that a game's writes keep their place among its messages. */
  update(now: number): void {
    const { stream, writes } = this;
    if (stream.state === 'closed') return;
    this.calls.expire(now);
    this.mappings.run();
    // The server keeps only the last write in a tick, so more often than that would be waste.
    const isDue = !writes.isIdle && now - this.flushedAt >= this.clock.tickMs / 2;
    // What is sent into a silent link would arrive all at once.
    if (isDue && stream.isSending && !stream.isSealed && !this.session.isSilent) {
      this.flushedAt = now;
      this.schedule.sendWhatFits();
    }
    if (stream.isSending) stream.send();
    this.leaveIfSent();
  }

  /** The room is told once it has been sent all that the player did until now. */
  leave(): void {
    this.schedule.sendAll();
    this.stream.seal();
    this.leaveIfSent();
  }

  acknowledge(receipt: Receipt): void {
    this.receipt = receipt.refused > this.refusals.heard ? receipt : undefined;
    if (!this.receipt) this.stream.acknowledge(receipt.taken);
  }

  refused(subject: string, refusal: Refusal): void {
    if (refusal.code === 'overwritten') this.stream.endSkipping();
    this.refusals.hear(subject, refusal);
    if (this.receipt) this.acknowledge(this.receipt);
  }

  drop(): void {
    this.stream.drop();
    this.writes.endHolding();
  }

  conclude(receipt: FinalReceipt): void {
    this.receipt = undefined;
    this.stream.conclude(receipt.taken);
    this.refusals.catchUp(receipt);
  }

  resume(receipt: FinalReceipt): void {
    const { stream } = this;
    this.conclude(receipt);
    // A listener may have dropped the connection.
    if (!this.session.isOpen) return;
    this.schedule.sendAll();
    this.writes.beginHolding(
      stream.tail.flatMap(({ packet }) => ('records' in packet ? (packet.records as RowRecord[]) : [])),
    );
    stream.resume();
  }

  /** A write names the last tick that its client saw, which must not be one whose value it went on to ignore. */
  beforeFrame(): void {
    if (this.stream.state !== 'resuming') return;
    this.mappings.run();
    this.schedule.sendNewlyHeld();
  }

  synced(): void {
    if (this.stream.state === 'resuming') this.calls.abandonTaken();
    // A listener may have dropped the connection.
    if (this.stream.state !== 'resuming') return;
    this.schedule.sendAll();
    this.writes.endHolding();
    this.stream.replay();
  }

  close(): void {
    this.stream.close();
    // Each is turned away, and so told.
    this.schedule.sendAll();
    this.calls.abandonAll();
  }

  private leaveIfSent(): void {
    const { stream } = this;
    if (stream.isSealed && (!stream.isSending || stream.backlog === 0)) this.session.leave();
  }

  private sendWrites(packet: WritesPacket, unreliably: boolean): void {
    const { stream } = this;
    if (unreliably) {
      this.session.sendPacket(packet, true);
      return;
    }
    // An unreliable field promises only its latest value, and only while the session lasts.
    const reliable = packet.records.find(({ values }) => values.some(([{ section }]) => !section.unreliable));
    const outgoing = stream.prepare(packet, (reliable as RowRecord | undefined)?.row.table.name);
    if (!stream.push(outgoing)) this.refusals.lost(outgoing);
  }
}
