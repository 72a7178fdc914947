import type { CloseReason } from '../protocol/refusal.ts';
import type { ByteWriter } from '../wire/writer.ts';
import type { Limits } from './limits.ts';
import type { Session } from './session.ts';
import { nextState, type Transitions } from './states.ts';

export interface DatagramSocket {
  /** Answers a client's offer, or gives null if no channel can open. */
  answer(offer: string): Promise<string | null>;
  send(bytes: Uint8Array): void;
}

/** The transport under a connection. The engine never reuses or changes bytes that it has handed to it. */
export interface Socket {
  /** The transport's own object for the client, which the core only passes on to handlers. */
  readonly client?: unknown;
  /** Absent where the server has no datagram channel. */
  readonly datagrams?: DatagramSocket;
  send(bytes: Uint8Array): void;
  /** Bytes that `send` has taken and the network has not. */
  buffered(): number;
  close(reason: CloseReason): void;
}

/** A reliable event, reply or refusal, which follows the state in a frame. Many connections may share one. */
export interface QueuedMessage {
  readonly bytes: Uint8Array;
  /** Net ids of entities that must arrive first. */
  readonly about: readonly number[];
  /** All that was written up to this tick must arrive first. Or -1. */
  readonly afterTick: number;
}

export const NO_ENTITIES: readonly number[] = [];

/** What a client has been sent. */
export interface Shown {
  /** Whether it has been shown this entity and still has it. */
  shows(netId: number): boolean;
}

/** While `closing` it takes nothing from its client, and waits for its last frame. `expelled` gets none. */
export type ConnectionState = 'handshaking' | 'open' | 'closing' | 'expelled' | 'closed';

const TRANSITIONS = {
  welcome: { from: ['handshaking'], to: 'open' },
  finish: { from: ['open'], to: 'closing' },
  expel: { from: ['handshaking', 'open', 'closing'], to: 'expelled' },
  close: { from: ['handshaking', 'open', 'closing', 'expelled'], to: 'closed' },
} as const satisfies Transitions<ConnectionState, string>;

/** A socket with more than this waiting is backed up. */
const BACKED_UP_BYTES = 64 * 1024;

/** One socket's part in a session, and the messages that wait to go out on it. */
export class Connection {
  readonly session: Session;
  readonly socket: Socket;
  private current: ConnectionState = 'handshaking';
  /** An offer of a datagram channel that comes before this time is ignored. */
  nextOfferAt = -Infinity;
  private reliable: QueuedMessage[] = [];
  private reliableBytes = 0;
  private unreliable: Uint8Array[] = [];
  private shown: Shown | null = null;
  private channel: 'none' | 'offered' | 'working' = 'none';
  private readonly limits: Limits;
  private readonly onExpelled: (connection: Connection, reason: CloseReason) => void;

  constructor(session: Session, socket: Socket, limits: Limits, onExpelled: Connection['onExpelled']) {
    this.session = session;
    this.socket = socket;
    this.limits = limits;
    this.onExpelled = onExpelled;
  }

  get state(): ConnectionState {
    return this.current;
  }

  /** Its client's packets count. */
  get isOpen(): boolean {
    return this.current === 'open';
  }

  /** Nothing more is sent on it. */
  get hasEnded(): boolean {
    return this.current === 'expelled' || this.current === 'closed';
  }

  /** It is open, and no message is waiting. */
  get isQuiet(): boolean {
    return this.current === 'open' && this.reliableBytes === 0 && this.unreliable.length === 0;
  }

  get queued(): readonly QueuedMessage[] {
    return this.reliable;
  }

  get queuedBytes(): number {
    return this.reliableBytes;
  }

  get hasOfferedDatagrams(): boolean {
    return this.channel !== 'none';
  }

  get datagramsWork(): boolean {
    return this.channel === 'working';
  }

  isBackedUp(buffered = this.socket.buffered()): boolean {
    return buffered > Math.min(BACKED_UP_BYTES, this.limits.queuedBytes / 4);
  }

  shows(netId: number): boolean {
    return this.shown?.shows(netId) === true;
  }

  welcome(shown: Shown): void {
    this.transition('welcome');
    this.shown = shown;
  }

  finish(): void {
    this.transition('finish');
  }

  /** Ends it for breaking a limit. Its socket is closed only once no engine code is on the stack. */
  expel(reason: CloseReason): void {
    if (this.hasEnded) return;
    this.transition('expel');
    this.onExpelled(this, reason);
  }

  close(): void {
    this.transition('close');
    this.shown = null;
    this.reliable = [];
    this.unreliable = [];
    this.reliableBytes = 0;
  }

  /** Until its client has made an offer, datagrams cannot work. */
  setChannel(channel: 'offered' | 'working'): void {
    this.channel = channel;
  }

  send(message: QueuedMessage): void {
    if (this.hasEnded) return;
    this.reliable.push(message);
    this.reliableBytes += message.bytes.length;
    if (this.reliableBytes > this.limits.queuedBytes) this.expel('queuedBytes');
  }

  /** An entry of a datagram. It goes with this tick or not at all. */
  sendUnreliably(entry: Uint8Array): void {
    if (this.shown && !this.hasEnded) this.unreliable.push(entry);
  }

  /** Writes the messages that wait for nothing from `oldestUnsent` on. */
  writeDue(writer: ByteWriter, oldestUnsent: number): void {
    if (this.reliable.length === 0) return;
    this.reliable = this.reliable.filter(({ bytes, afterTick }) => {
      if (afterTick >= oldestUnsent) return true;
      writer.raw(bytes);
      this.reliableBytes -= bytes.length;
      return false;
    });
  }

  takeUnreliable(): readonly Uint8Array[] {
    return this.unreliable.length === 0 ? this.unreliable : this.unreliable.splice(0);
  }

  private transition(name: keyof typeof TRANSITIONS): void {
    this.current = nextState<ConnectionState, typeof name>(TRANSITIONS, this.current, name);
  }
}
