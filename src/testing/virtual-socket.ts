import { EventEmitter } from 'node:events';
import { WebSocketClient } from '@colyseus/ws-transport';
import type { WebSocket } from 'ws';
import type { Network } from '../../client-sdk/connection/conditions.ts';
import { RoomSocket } from '../../client-sdk/connection/room-socket.ts';
import type { VirtualProcess } from './virtual-process.ts';
import type { VirtualTime } from './virtual-time.ts';

/** What a socket needs of the simulated link that it runs over. */
export interface Carrier {
  readonly time: VirtualTime;
  readonly network: Network;
  readonly bufferedBytes: number;
  readonly proxied: boolean;
  carryDown(size: number, deliver: () => void): void;
  record(direction: 'sent' | 'received', channel: 'websocket', bytes: Uint8Array): void;
}

/** A link with no `bandwidth` need not show how wide it is, so a test finds a whole frame after one tick. */
const WIDE_WINDOW = 16 * 1024 * 1024;
const OPEN = 1;
const CLOSED = 3;
const NO_STATUS = 1005;
const ABNORMAL = 1006;

/** The server's end of a simulated WebSocket: as much of `ws` as Colyseus uses. */
class ServerEnd extends EventEmitter {
  readyState = OPEN;
  private readonly socket: VirtualSocket;

  constructor(socket: VirtualSocket) {
    super();
    this.socket = socket;
  }

  get bufferedAmount(): number {
    const { proxied, bufferedBytes } = this.socket.link;
    return proxied ? 0 : bufferedBytes;
  }

  get firstWindow(): number | undefined {
    return this.socket.link.network.down.conditions.bandwidth ? undefined : WIDE_WINDOW;
  }

  send(bytes: Uint8Array, _options?: unknown, sent?: () => void): void {
    if (this.readyState === OPEN) this.socket.toClient(bytes);
    sent?.();
  }

  close(code = NO_STATUS, reason = ''): void {
    this.socket.link.carryDown(0, () => this.socket.closeClientEnd(code, reason));
    this.socket.closeServerEnd(code);
  }
}

/** One simulated connection, with Colyseus's own client object at one end and a real client's socket at the other. */
export class VirtualSocket {
  readonly link: Carrier;
  readonly client: WebSocketClient;
  readonly clientEnd: RoomSocket;
  private readonly serverEnd = new ServerEnd(this);
  private readonly process: VirtualProcess;
  private clientOpen = true;

  constructor(link: Carrier, process: VirtualProcess, sessionId: string, roomName: string, roomId: string) {
    this.link = link;
    this.process = process;
    this.client = new WebSocketClient(sessionId, this.serverEnd as unknown as WebSocket);
    this.clientEnd = new RoomSocket(
      { name: roomName, roomId, sessionId },
      { send: (bytes) => this.clientOpen && this.toServer(bytes), abort: () => this.clientOpen && this.cut() },
    );
  }

  get isOpen(): boolean {
    return this.clientOpen && this.serverEnd.readyState === OPEN;
  }

  get isOpenAtClient(): boolean {
    return this.clientOpen;
  }

  toServer(bytes: Uint8Array): void {
    const copy = Buffer.from(bytes);
    this.link.record('sent', 'websocket', copy);
    this.link.network.up.carry(copy.length, () =>
      this.process.run(() => this.serverEnd.readyState === OPEN && this.serverEnd.emit('message', copy)),
    );
  }

  /** As on a real socket, the bytes are not copied until they arrive. */
  toClient(bytes: Uint8Array): void {
    this.link.carryDown(bytes.length, () => this.deliver(bytes));
  }

  deliver(bytes: Uint8Array): void {
    if (!this.clientOpen) return;
    this.link.record('received', 'websocket', bytes);
    this.clientEnd.receive(new Uint8Array(bytes));
  }

  /** Both ends lose the connection at once, with all that was in flight. */
  cut(code = ABNORMAL): void {
    this.closeClientEnd(code, '');
    this.closeServerEnd(code);
  }

  closeClientEnd(code: number, reason: string): void {
    if (!this.clientOpen) return;
    this.clientOpen = false;
    this.clientEnd.closed(code, reason);
  }

  closeServerEnd(code: number): void {
    if (this.serverEnd.readyState === CLOSED) return;
    this.serverEnd.readyState = CLOSED;
    // A real socket reports its close from the event loop, never from inside the call that closed it.
    this.process.after(0, () => this.serverEnd.emit('close', code));
  }
}
