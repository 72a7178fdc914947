import { writeSync } from 'node:fs';
import { Socket as TcpSocket } from 'node:net';
import type { Client } from '@colyseus/core';
import { WebSocketClient } from '@colyseus/ws-transport';
import { WebSocket } from 'ws';
import type { Reentry } from '../protocol/reentry.ts';
import type { DatagramSocket, Socket } from '../room/socket.ts';
import { readDirectly } from './direct-reads.ts';
import { type SocketInternals, socketOf, type TcpInternals } from './internals.ts';
import { FINAL_BINARY, LONGEST_SHORT } from './websocket-frames.ts';

/** A class's own method has its key for a name, and unlike a `function` it has no prototype. */
function unreplaced<Owner>(owner: Owner, key: keyof Owner): unknown {
  const method = owner[key];
  return typeof method === 'function' && method.name === key && !method.prototype ? method : null;
}

/** `simulateLatency`, or a game that watches its traffic, puts others in their place, and may have done so already. */
const plainRaw = unreplaced(WebSocketClient.prototype, 'raw');
const plainSend = unreplaced(WebSocket.prototype, 'send');

/** `ws` sends those that are longer. */
const LONGEST_PAYLOAD = 0xffff;
const HEADER_ROOM = 4;

/** The kernel copies what it is written, so one buffer serves every socket. */
const framed = Buffer.allocUnsafeSlow(HEADER_ROOM + LONGEST_PAYLOAD);
/** What is in it. Clients with the same news are sent the same bytes, one after another. */
let framedPayload: Uint8Array | undefined;

/** Returns where the frame starts. */
function frame(payload: Uint8Array): number {
  const { length } = payload;
  const start = length > LONGEST_SHORT ? 0 : 2;
  if (payload === framedPayload) return start;
  framedPayload = payload;
  framed[1] = LONGEST_SHORT + 1;
  framed[2] = length >> 8;
  framed[3] = length;
  framed[start] = FINAL_BINARY;
  framed.set(payload, HEADER_ROOM);
  return start;
}

const directSockets = new WeakMap<TcpSocket, ClientSocket>();

function bytesWritten(this: TcpSocket): number {
  return Reflect.get(TcpSocket.prototype, 'bytesWritten', this) + (directSockets.get(this)?.bytesWritten ?? 0);
}

/**
 * The engine's socket for one of Colyseus's clients. `ws` and Node's stream cost as much again as the kernel does, so while neither has anything
 * waiting, a frame is written straight to a plain TCP socket's descriptor. All else takes the transport's own way.
 */
export class ClientSocket implements Socket {
  /** Those that went past the stream. */
  bytesWritten = 0;
  readonly client: Client;
  private readonly socket: SocketInternals;
  private readonly tcp: TcpInternals | undefined;
  private readonly handle: unknown;
  /** -1 under TLS, compression or another transport, and on Windows. */
  private readonly descriptor: number = -1;
  readonly datagrams: DatagramSocket | undefined;
  readonly reentry: Reentry | undefined;
  readonly firstWindow: number | undefined;
  readonly close: Socket['close'];

  constructor(
    client: Client,
    datagrams: DatagramSocket | undefined,
    reentry: Reentry | undefined,
    close: Socket['close'],
  ) {
    const socket = socketOf(client);
    const tcp = socket._socket as TcpInternals | undefined;
    this.client = client;
    this.socket = socket;
    this.tcp = tcp;
    this.handle = tcp?._handle;
    this.datagrams = datagrams;
    this.reentry = reentry;
    this.firstWindow = socket.firstWindow;
    this.close = close;
    if (
      !tcp ||
      Object.getPrototypeOf(tcp) !== TcpSocket.prototype ||
      socket.extensions !== '' ||
      directSockets.has(tcp)
    )
      return;
    this.descriptor = tcp._handle?.fd ?? -1;
    directSockets.set(tcp, this);
    Object.defineProperty(tcp, 'bytesWritten', { get: bytesWritten, configurable: true });
    readDirectly(socket, tcp);
  }

  progressed(): void {
    this.socket.pingCount &&= 0;
  }

  buffered(): number {
    // With no compression, `ws` holds nothing back itself.
    return (this.descriptor >= 0 ? this.tcp?.writableLength : this.socket.bufferedAmount) ?? 0;
  }

  send(bytes: Uint8Array): void {
    if (bytes.length > LONGEST_PAYLOAD || !this.isClear) {
      this.client.raw(bytes);
      return;
    }
    const start = frame(bytes);
    const end = HEADER_ROOM + bytes.length;
    let written = 0;
    try {
      written = writeSync(this.descriptor, framed, start, end - start);
    } catch {
      // The stream waits for a socket that is full, and closes one that is broken.
    }
    this.bytesWritten += written;
    if (start + written < end) this.tcp?.write(Buffer.from(framed.subarray(start + written, end)));
  }

  /** A socket gives up its handle as it closes, and its descriptor may then be another's. */
  private get isClear(): boolean {
    const { client, socket } = this;
    return (
      this.descriptor >= 0 &&
      this.tcp?._handle === this.handle &&
      socket.readyState === WebSocket.OPEN &&
      this.buffered() === 0 &&
      client.raw === plainRaw &&
      socket.send === plainSend
    );
  }
}
