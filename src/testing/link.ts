import { type Conditions, Network } from '../../client-sdk/connection/conditions.ts';
import type { Channel, ChannelEvents } from '../../client-sdk/connection/dialer.ts';
import type { DatagramEndpoint } from '../colyseus/datagrams.ts';
import type { VirtualProcess } from './virtual-process.ts';
import type { VirtualSocket } from './virtual-socket.ts';
import type { VirtualTime } from './virtual-time.ts';

export interface Packet {
  readonly channel: 'websocket' | 'datagram';
  readonly bytes: Uint8Array;
  /** Virtual milliseconds. */
  readonly time: number;
}

/** The network between one client and the room, which a test can spoil, watch and write to. */
export interface SimulatedLink {
  /** Replaces its conditions. */
  set(conditions: Conditions): void;
  /** Cuts the connection, with all that is in flight, and keeps the client out for this long. */
  drop(forMs?: number): void;
  /** While false, the client reads nothing from its WebSocket, which backs up on the server. */
  reading: boolean;
  /** While true, a proxy takes all that the server sends, so that its socket never shows how much is waiting. */
  proxied: boolean;
  /** While true, no datagram gets through either way. */
  udpBlocked: boolean;
  /** While true, packets are added to `received` and `sent`. */
  recording: boolean;
  readonly received: Packet[];
  readonly sent: Packet[];
  /** Bytes that the server has written to the WebSocket, and the client has not taken. */
  readonly bufferedBytes: number;
  /** Sends bytes to the server as if the client had. */
  inject(bytes: Uint8Array, channel?: Packet['channel']): void;
  /** Hands bytes to the client, at once, as if the server had sent them. */
  forge(bytes: Uint8Array, channel?: Packet['channel']): void;
}

export class Link implements SimulatedLink {
  proxied = false;
  udpBlocked = false;
  recording = false;
  readonly received: Packet[] = [];
  readonly sent: Packet[] = [];
  readonly time: VirtualTime;
  readonly network: Network;
  offlineUntil = 0;
  /** A traveller has two. */
  private sockets: VirtualSocket[] = [];
  /** Null while the client reads. */
  private unread: { size: number; deliver: () => void }[] | null = null;
  private unreadBytes = 0;
  private serverEnd: { readonly process: VirtualProcess; receive(bytes: Uint8Array): void } | undefined;
  private clientEvents: ChannelEvents | undefined;

  constructor(time: VirtualTime, random: () => number) {
    this.time = time;
    this.network = new Network(time, random);
  }

  /** The latest that is open, or else the latest. */
  get socket(): VirtualSocket | undefined {
    return this.sockets.findLast(({ isOpen }) => isOpen) ?? this.sockets.at(-1);
  }

  get reading(): boolean {
    return this.unread === null;
  }

  set reading(reading: boolean) {
    const waiting = reading ? (this.unread ?? []) : [];
    this.unread = reading ? null : (this.unread ?? []);
    if (reading) this.unreadBytes = 0;
    for (const { size, deliver } of waiting) this.network.down.carry(size, deliver);
  }

  get bufferedBytes(): number {
    return this.unreadBytes + this.network.down.buffered;
  }

  set(conditions: Conditions): void {
    this.network.set(conditions);
  }

  drop(forMs = 0): void {
    this.offlineUntil = this.time.now() + forMs;
    this.cut();
  }

  cut(code?: number): void {
    for (const socket of this.sockets) socket.cut(code);
  }

  inject(bytes: Uint8Array, channel: Packet['channel'] = 'websocket'): void {
    if (channel === 'websocket') this.socket?.toServer(bytes);
    else this.datagramUp(bytes, this.serverEnd);
  }

  forge(bytes: Uint8Array, channel: Packet['channel'] = 'websocket'): void {
    if (channel === 'websocket') this.socket?.deliver(bytes);
    else this.clientEvents?.datagram(bytes);
  }

  record(direction: 'sent' | 'received', channel: Packet['channel'], bytes: Uint8Array): void {
    if (this.recording) this[direction].push({ channel, bytes: new Uint8Array(bytes), time: this.time.now() });
  }

  carryDown(size: number, deliver: () => void): void {
    this.unreadBytes += this.unread ? size : 0;
    if (this.unread) this.unread.push({ size, deliver });
    else this.network.down.carry(size, deliver);
  }

  /** A new socket starts with nothing waiting, unless it is a second one. */
  attach(socket: VirtualSocket): void {
    this.sockets = [...this.sockets.filter(({ isOpenAtClient }) => isOpenAtClient), socket];
    if (this.sockets.length > 1) return;
    this.unread &&= [];
    this.unreadBytes = 0;
  }

  openServerEnd(process: VirtualProcess, receive: (bytes: Uint8Array) => void): DatagramEndpoint {
    const end = { process, receive };
    // A traveller's channel leads to the old room until they have offered one to the new.
    this.serverEnd ??= end;
    return {
      answer: async () => {
        this.serverEnd = end;
        return 'answer';
      },
      send: (bytes) => {
        if (process.isDead || this.serverEnd !== end) return;
        const events = this.clientEvents;
        this.network.datagramsDown.carry(bytes.length, () => {
          if (this.udpBlocked || this.clientEvents !== events) return;
          this.record('received', 'datagram', bytes);
          events?.datagram(bytes);
        });
      },
      close: () => {
        if (this.serverEnd === end) this.serverEnd = undefined;
      },
    };
  }

  openClientEnd(events: ChannelEvents): Channel {
    this.clientEvents = events;
    this.time.after(0, () => events.offer('offer'));
    let end: Link['serverEnd'];
    return {
      accept: () => {
        end = this.serverEnd;
        if (!this.udpBlocked) events.open();
      },
      send: (bytes) => this.datagramUp(bytes, end),
      close: () => {
        if (this.clientEvents === events) this.clientEvents = undefined;
      },
    };
  }

  private datagramUp(bytes: Uint8Array, end: Link['serverEnd']): void {
    this.record('sent', 'datagram', bytes);
    this.network.datagramsUp.carry(
      bytes.length,
      () => !this.udpBlocked && end?.process.run(() => this.serverEnd === end && end.receive(bytes)),
    );
  }
}
