import { PROTOCOL_NAME } from '../../src/protocol/control.ts';
import { CONTROL_PACKET, STATE_PACKET } from '../../src/protocol/records.ts';
import type { ReservedSeat } from '../../src/protocol/reentry.ts';
import { ByteWriter } from '../../src/wire/writer.ts';
import { JoinError, type Socket, type SocketEvents } from './dialer.ts';
import { pack, Unpacker } from './message-pack.ts';

// The first byte of each of Colyseus's packets.
const JOIN = 10;
const ERROR = 11;
const LEAVE = 12;
const MESSAGE = 13;
const BYTES_MESSAGE = 17;

/** A WebSocket, real or simulated. */
export interface Transport {
  /** Does nothing once it is closed. */
  send(bytes: Uint8Array): void;
  /** Closes as a network fault would, and says so without waiting for the peer. */
  abort(): void;
}

export type Seat = Pick<ReservedSeat, 'name' | 'roomId' | 'sessionId' | 'publicAddress'>;

/** Colyseus's protocol on one socket: the join, plain messages and the leave. Our own packets pass through. */
export class RoomSocket<Of extends Seat = Seat> implements Socket {
  readonly seat: Of;
  readonly roomId: string;
  readonly sessionId: string;
  /** Colyseus's, and then the address of the room's process, if it has one of its own. */
  reconnectionToken = '';
  /** What the room sent in place of letting this client in. It closes that socket itself. */
  offers: string | undefined;
  /** Resolves at the room's join packet. */
  readonly joined: Promise<this>;
  /** Does nothing after that. */
  fail!: (error: unknown) => void;
  private succeed!: (socket: this) => void;
  private readonly transport: Transport;
  private isReplicated = false;
  private events: SocketEvents | undefined;

  constructor(seat: Of, transport: Transport) {
    this.seat = seat;
    this.roomId = seat.roomId;
    this.sessionId = seat.sessionId;
    this.transport = transport;
    this.joined = new Promise((resolve, reject) => {
      this.succeed = resolve;
      this.fail = reject;
    });
  }

  /** The server sends none of our packets before the hello, so none has been missed. */
  attach(events: SocketEvents): Socket {
    if (!this.isReplicated) {
      this.leave();
      throw new JoinError('notReplicated', `The room "${this.seat.name}" was not made with replicatedRoom()`);
    }
    this.events = events;
    return this;
  }

  receive(bytes: Uint8Array): void {
    const [kind] = bytes;
    if (kind === STATE_PACKET || kind === CONTROL_PACKET) this.events?.packet(bytes);
    else this.read(kind, new Unpacker(bytes, 1));
  }

  closed(code: number, reason: string): void {
    if (this.events) this.events.closed(code, reason);
    else this.fail(new JoinError(code, reason || 'the socket closed'));
  }

  send(bytes: Uint8Array): void {
    this.transport.send(bytes);
  }

  sendMessage(type: string | number, payload: unknown): void {
    const writer = new ByteWriter().u8(MESSAGE);
    pack(writer, type, true);
    if (payload !== undefined) pack(writer, payload);
    this.send(writer.take());
  }

  leave(): void {
    this.send(Uint8Array.of(LEAVE));
  }

  abort(): void {
    this.transport.abort();
  }

  private read(kind: number, reader: Unpacker): void {
    if (kind === JOIN) this.join(reader);
    else if (kind === ERROR) this.fail(new JoinError(reader.value() as number, reader.value() as string));
    else if (kind === LEAVE) this.leave();
    else if (kind === MESSAGE) this.events?.message(reader.value() as string, reader.payload());
    else if (kind === BYTES_MESSAGE) this.events?.message(reader.value() as string, reader.raw(reader.remaining));
  }

  private join(reader: Unpacker): void {
    const { roomId, publicAddress } = this.seat;
    this.reconnectionToken = `${roomId}:${reader.string(reader.u8())}${publicAddress ? `:${publicAddress}` : ''}`;
    this.isReplicated = reader.string(reader.u8()) === PROTOCOL_NAME;
    if (this.isReplicated) this.offers = reader.string(reader.value() as number) || undefined;
    this.succeed(this);
    this.send(Uint8Array.of(JOIN));
  }
}
