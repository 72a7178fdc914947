import type { CodecContext } from '../../src/codec/codec.ts';
import { CLIENT_PREFIX, type ClientPacket, chargeOf, writePacket } from '../../src/protocol/client-packets.ts';
import { type Control, readControl, type Welcome } from '../../src/protocol/control.ts';
import { isPart } from '../../src/protocol/flow.ts';
import { CONTROL_PACKET } from '../../src/protocol/records.ts';
import { MOVING, type ReservedSeat, TRAVELLED } from '../../src/protocol/reentry.ts';
import { CLOSE_CODES } from '../../src/protocol/refusal.ts';
import { LEAST_CHARGE } from '../../src/protocol/stream.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
import { boundedLog } from './bounded-log.ts';
import { type Conditions, Network, type Pipe } from './conditions.ts';
import { DatagramPath, type DatagramPathHost } from './datagram-path.ts';
import { type Dialer, JoinError, type Socket, type SocketEvents, type Way } from './dialer.ts';
import { Intake } from './intake.ts';
import { ABNORMAL, DROPS, Itinerary, SHUTDOWN } from './itinerary.ts';
import { Trip } from './trip.ts';

export type Status = 'connecting' | 'connected' | 'reconnecting' | 'closed';

export type ReconnectReason = 'connectionLost' | 'shutdown' | 'travel';

export interface Closure {
  /** The WebSocket's close code. */
  readonly code: number;
  /** `left`, `kicked`, `shutdown`, `connectionLost`, `closed`, one of the server's limits, or what the room gave. */
  readonly reason: string;
}

export interface SessionHost {
  readonly context: CodecContext;
  hello(): ClientPacket;
  control(control: Control): void;
  frame(bytes: Uint8Array): void;
  datagram(bytes: Uint8Array): void;
  message(type: string | number, payload: unknown): void;
  /** Something has been sent that takes this much of the room's byte rate. */
  sent(charge: number): void;
  /** The socket in use is gone. */
  disconnected(): void;
  /** The session is over, and the next welcome will be to another. It may be told more than once. */
  departed(): void;
  statusChanged(): void;
  channelChanged(): void;
}

const PING_MS = 1000;
const MOST_UNANSWERED_PINGS = 8;
const LEAVE_MS = 2000;
const CONSENTED = 4000;
const REASONS: Record<number, string> = {
  ...Object.fromEntries(Object.entries(CLOSE_CODES).map(([reason, code]) => [code, reason])),
  ...Object.fromEntries(DROPS.map((code) => [code, 'connectionLost'])),
  1009: 'messageTooLarge',
  [SHUTDOWN]: 'shutdown',
  [MOVING]: 'shutdown',
  [TRAVELLED]: 'connectionLost',
};

/** A client's way to its rooms: one socket after another, each with its datagram channel. */
export class Session implements DatagramPathHost {
  status: Status = 'connecting';
  closure: Closure | undefined;
  /** Why it last stopped being connected. */
  reconnectReason: ReconnectReason | undefined;
  /** The round trip in milliseconds, smoothed. */
  ping = 0;
  isOpen = false;
  /** The last socket, kept after it closes for its ids and token. */
  socket: Socket | undefined;
  path: DatagramPath | undefined;
  readonly traffic = { bytesIn: 0, bytesOut: 0 };
  readonly dialer: Dialer;
  readonly log: ReturnType<typeof boundedLog>;
  private readonly host: SessionHost;
  private readonly writer = new ByteWriter();
  /** The events of the socket in use. Those of any other are ignored. */
  private events: SocketEvents | undefined;
  private network: Network | undefined;
  /** The server asks for these, and so charges nothing for them. */
  private readonly intake = new Intake((received) => this.transmit(this.encode({ kind: 'ack', received }), 0));
  private readonly itinerary: Itinerary;
  private trip: Trip | undefined;
  /** How the last socket closed, while that waits for the trip's end. */
  private loss: [code: number, reason: string] | undefined;
  private lastSeat: ReservedSeat | undefined;
  private leaving = false;
  private warned = false;
  private cancelTimer: (() => void) | undefined;
  private pingedAt = -Infinity;
  private unansweredPings = 0;

  constructor(dialer: Dialer, host: SessionHost) {
    this.dialer = dialer;
    this.log = boundedLog(dialer);
    this.host = host;
    this.itinerary = new Itinerary(dialer);
  }

  readonly report = (error: unknown): void => this.log.error(error);

  get datagramsWork(): boolean {
    return this.path?.works ?? false;
  }

  /** The name of the room that it is in, if another sent it there. */
  get destination(): string | undefined {
    return this.lastSeat?.sessionId === this.socket?.sessionId ? this.lastSeat?.name : undefined;
  }

  /** Nothing has come for two seconds or more. */
  get isSilent(): boolean {
    return this.unansweredPings > 2;
  }

  async dial(way?: Way): Promise<void> {
    const events = this.listen();
    const socket = await this.dialer.dial(events, way);
    if (this.events === events) this.use(socket);
    // A later attempt is under way, unless the player has left.
    else if (this.status === 'closed') socket.leave();
    else socket.abort();
  }

  /** For a new socket. */
  private listen(): SocketEvents {
    const guard = (size: number, run: () => void): void =>
      this.through(this.network?.down, size, () => this.events === events && run());
    const events: SocketEvents = {
      packet: (bytes) =>
        this.network ? guard(bytes.length, () => this.receive(bytes)) : this.events === events && this.receive(bytes),
      message: (type, payload) => guard(0, () => this.host.message(type, payload)),
      closed: (code, reason) => guard(0, () => this.lost(code, reason)),
    };
    this.events = events;
    return events;
  }

  private use(socket: Socket): void {
    this.cancelTimer?.();
    this.socket = socket;
    this.unansweredPings = 0;
    this.intake.restart();
    this.isOpen = true;
    this.sendPacket(this.host.hello(), false);
  }

  /** The first frame of a connection has arrived. */
  established(): void {
    this.itinerary.established();
    this.setStatus('connected');
  }

  /** Makes the next drop the end, as it is for a page that goes away. */
  stopResuming(): void {
    this.itinerary.stop();
  }

  welcomed(welcome: Welcome): void {
    this.itinerary.welcomed(welcome);
    if (welcome.datagrams && this.dialer.openChannel) this.path ??= new DatagramPath(this);
  }

  setConditions(conditions: Conditions): void {
    this.network ??= new Network(this.dialer, Math.random);
    this.network.set(conditions);
  }

  encode(packet: ClientPacket): Uint8Array {
    this.writer.at = 0;
    this.writer.u8(CLIENT_PREFIX[0]).u8(CLIENT_PREFIX[1]);
    return writePacket(this.writer, packet, this.host.context).take();
  }

  sendPacket(packet: ClientPacket, unreliably: boolean): void {
    const encoded = this.encode(packet);
    this.transmit(encoded, chargeOf(packet, encoded.length), unreliably);
  }

  transmit(encoded: Uint8Array, charge: number, unreliably = false): void {
    if (!this.isOpen) return;
    const { socket, path, network, events } = this;
    const bytes = unreliably ? encoded.subarray(CLIENT_PREFIX.length) : encoded;
    this.traffic.bytesOut += bytes.length;
    this.host.sent(charge);
    if (unreliably) this.through(network?.datagramsUp, bytes.length, () => path?.send(bytes));
    else this.through(network?.up, bytes.length, () => this.events === events && socket?.send(bytes));
  }

  sendMessage(type: string | number, payload: unknown): void {
    const { socket } = this;
    this.host.sent(LEAST_CHARGE);
    this.through(this.network?.up, 0, () => socket?.sendMessage(type, payload));
  }

  receiveDatagram(bytes: Uint8Array): void {
    const { path } = this;
    this.through(this.network?.datagramsDown, bytes.length, () => {
      this.traffic.bytesIn += bytes.length;
      if (this.path === path) this.host.datagram(bytes);
    });
  }

  switched(cause: string | undefined): void {
    if (cause && !this.warned) this.log.warn(`No datagram channel (${cause}); playing over the WebSocket`);
    this.warned ||= cause !== undefined;
    this.host.channelChanged();
  }

  update(now: number): void {
    this.path?.update(now);
    if (!this.isOpen || now - this.pingedAt < PING_MS) return;
    // Counted, not timed, so that a tab that was asleep does not take its own silence for the server's.
    if (this.unansweredPings++ >= MOST_UNANSWERED_PINGS) this.drop();
    this.pingedAt = now;
    this.sendPacket({ kind: 'ping', id: Math.floor(now * 16) >>> 0, received: this.intake.received }, false);
  }

  /** Gives up the socket, and resumes on a new one if the room allows it. */
  drop(): void {
    const { socket } = this;
    this.lost(ABNORMAL, '');
    socket?.abort();
  }

  leave(): void {
    if (this.status === 'closed' || this.leaving) return;
    this.leaving = true;
    if (!this.isOpen) {
      this.close(CONSENTED, 'left');
      return;
    }
    const { socket } = this;
    this.through(this.network?.up, 0, () => socket?.leave());
    this.cancelTimer = this.dialer.after(LEAVE_MS, () => this.drop());
  }

  private receive(bytes: Uint8Array): void {
    this.traffic.bytesIn += bytes.length;
    this.unansweredPings = 0;
    try {
      if (bytes[0] !== CONTROL_PACKET || isPart(bytes)) {
        const frame = this.intake.take(bytes);
        if (frame) this.host.frame(frame);
      } else if (bytes.length > 1) {
        this.control(readControl(bytes));
      }
    } catch (error) {
      // Later frames build on the one that was refused, so the replica starts again from a new connection.
      this.report(error);
      this.drop();
    }
  }

  private control(control: Control): void {
    if (control.type === 'pong') {
      const sample = ((Math.floor(this.dialer.now() * 16) - control.id) >>> 0) / 16;
      this.ping = this.ping === 0 ? sample : (this.ping + sample) / 2;
      if (this.status === 'connected') this.itinerary.heard();
    } else if (control.type === 'answer') {
      this.path?.answer(control.sdp);
    }
    this.host.control(control);
    if (control.type !== 'travel') return;
    this.trip?.abandon();
    this.lastSeat = undefined;
    this.trip = new Trip(this.dialer, control.seat, () => this.followTrip());
  }

  /** The trip has ended, or the socket in use has. Once both have, the client goes on to whichever room has the player. */
  private followTrip(): void {
    const { trip, loss, itinerary } = this;
    if (!trip || trip.isPending) return;
    const { socket } = trip;
    if (socket && !loss) {
      // The old room's last frame is on its way.
      this.cancelTimer?.();
      this.cancelTimer = this.dialer.after(LEAVE_MS, () => this.drop());
      return;
    }
    this.trip = this.loss = undefined;
    if (!loss) return;
    if (socket || DROPS.includes(loss[0])) itinerary.mayBeAt((this.socket as Socket).reconnectionToken);
    if (!socket) {
      this.goOn(...loss);
      return;
    }
    this.host.departed();
    if (this.status === 'closed') {
      socket.leave();
      return;
    }
    itinerary.mayBeAt(socket.reconnectionToken);
    this.lastSeat = trip.seat;
    const events = this.listen();
    this.use(socket);
    trip.handTo(events);
  }

  private lost(code: number, reason: string): void {
    if (this.status === 'closed') return;
    this.events = undefined;
    this.isOpen = false;
    this.path?.close();
    this.path = undefined;
    this.host.disconnected();
    if (this.status === 'connected')
      this.reconnectReason = code === TRAVELLED ? 'travel' : code === MOVING ? 'shutdown' : 'connectionLost';
    // A hidden tab may ping only once a minute, so its last pong says little.
    if (code === MOVING && this.status === 'connected') this.itinerary.heard();
    if (code === TRAVELLED && !this.leaving) {
      this.itinerary.mayBeAt((this.socket as Socket).reconnectionToken);
      this.host.departed();
    }
    if (this.leaving) {
      this.close(CONSENTED, 'left');
    } else if (this.trip && this.status !== 'connecting') {
      this.loss = [code, reason];
      this.setStatus('reconnecting');
      this.followTrip();
    } else {
      this.goOn(code, reason, this.status === 'connected');
    }
  }

  private goOn(code: number, reason: string, wasConnected = true): void {
    if (this.status === 'closed') return;
    if (this.status === 'connecting' || !this.itinerary.survives(code, wasConnected)) {
      this.close(code, reason);
    } else {
      this.setStatus('reconnecting');
      this.retry(code);
    }
  }

  private retry(code: number): void {
    const { itinerary } = this;
    if (itinerary.hasDeparted) this.host.departed();
    if (this.status === 'closed') return;
    this.cancelTimer?.();
    this.cancelTimer = this.dialer.after(itinerary.nextDelay(), () => this.attempt(code));
  }

  /** The last attempt to resume starts after the grace is over, since only the server knows for sure. */
  private attempt(code: number): void {
    const { itinerary } = this;
    const { isOverdue, hasDeparted } = itinerary;
    if (isOverdue && hasDeparted) {
      this.close(ABNORMAL, '');
      return;
    }
    const dialled = this.dial(itinerary.wayFor(this.socket?.reconnectionToken));
    const { events } = this;
    const failed = (error?: unknown): void => {
      if (this.events !== events) return;
      this.events = undefined;
      if (!isOverdue && itinerary.survivesFailure(error)) this.retry(code);
      else if (hasDeparted && error instanceof JoinError && !itinerary.isOverdue) this.turnedAway(error);
      else this.close(hasDeparted ? ABNORMAL : code, '');
    };
    this.cancelTimer = this.dialer.after(itinerary.attemptMs, failed);
    dialled.catch(failed);
  }

  private turnedAway({ code, message }: JoinError): void {
    this.log.warn(`Could not enter the room: ${message}`);
    if (typeof code === 'number') this.close(code, message);
    else this.close(CLOSE_CODES.catalogMismatch, code);
  }

  private close(code: number, reason: string): void {
    if (this.status === 'closed') return;
    this.events = undefined;
    this.cancelTimer?.();
    this.trip?.abandon();
    this.trip = undefined;
    this.closure = { code, reason: reason || REASONS[code] || 'closed' };
    this.setStatus('closed');
    this.log.flush();
  }

  private setStatus(status: Status): void {
    if (status === this.status) return;
    this.status = status;
    this.host.statusChanged();
  }

  private through(pipe: Pipe | undefined, size: number, deliver: () => unknown): void {
    if (pipe) pipe.carry(size, deliver);
    else deliver();
  }
}
