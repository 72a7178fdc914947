import type { CloseReason } from '../protocol/refusal.ts';
import { Downlink, type DownlinkSetting } from './downlink.ts';
import { MessageQueue, type QueuedMessage } from './message-queue.ts';
import type { Session } from './session.ts';
import type { Socket } from './socket.ts';
import { nextState, type Transitions } from './states.ts';

/** What makes a connection's frames. */
export interface Feed {
  /** Whether it has been shown this entity and still has it. */
  shows(netId: number): boolean;
  /** Whether the entity was in its view as the last tick was sent, even if it has fallen behind. */
  isInView(netId: number): boolean;
  /** Whether it had the entity as of a tick that is no older than `limits.rewindAge`. */
  showed(netId: number, tick: number): boolean;
  /** Its next frame needs more than state. */
  wake(): void;
}

export type Sight = Pick<Feed, 'showed'>;

/** While `closing` it takes nothing from its client, and waits for its last frame. `expelled` gets none. */
export type ConnectionState = 'handshaking' | 'open' | 'closing' | 'expelled' | 'closed';

const TRANSITIONS = {
  welcome: { from: ['handshaking'], to: 'open' },
  finish: { from: ['open'], to: 'closing' },
  expel: { from: ['handshaking', 'open', 'closing'], to: 'expelled' },
  close: { from: ['handshaking', 'open', 'closing', 'expelled'], to: 'closed' },
} as const satisfies Transitions<ConnectionState, string>;

/** One socket's part in a session, and the messages that wait to go out on it. */
export class Connection {
  readonly session: Session;
  readonly socket: Socket;
  readonly downlink: Downlink;
  readonly messages: MessageQueue;
  private current: ConnectionState = 'handshaking';
  /** The gate's end of its client's reliable stream. Kept by `Streams`. */
  inbound: unknown;
  /** An offer of a datagram channel that comes before this time is ignored. */
  nextOfferAt = -Infinity;
  /** Its calls whose handlers have not finished. */
  callsRunning = 0;
  /** Its durable calls whose answers wait for a commit. */
  commitsAwaited = 0;
  private unreliable: Uint8Array[] = [];
  private feed: Feed | null = null;
  private channel: 'none' | 'offered' | 'working' = 'none';
  private readonly onExpelled: (connection: Connection, reason: CloseReason) => void;

  constructor(session: Session, socket: Socket, setting: DownlinkSetting, onExpelled: Connection['onExpelled']) {
    this.session = session;
    this.socket = socket;
    this.downlink = new Downlink(socket, setting);
    this.messages = new MessageQueue(setting.limits);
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
    return this.current === 'open' && this.messages.bytes === 0 && this.unreliable.length === 0;
  }

  get hasOfferedDatagrams(): boolean {
    return this.channel !== 'none';
  }

  get datagramsWork(): boolean {
    return this.channel === 'working';
  }

  /** Whether one of its handlers may have written something on this tick that an answer must follow. */
  isBeingAnswered(tick: number): boolean {
    return this.callsRunning > 0 || this.messages.wasAnsweredOn(tick);
  }

  /** What it has been shown, for a handler that may outlast it. Null before its welcome. */
  get sight(): Sight | null {
    return this.feed;
  }

  shows(netId: number): boolean {
    return this.feed?.shows(netId) === true;
  }

  isInView(netId: number): boolean {
    return this.isOpen && this.feed?.isInView(netId) === true;
  }

  welcome(feed: Feed): void {
    this.transition('welcome');
    this.feed = feed;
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
    this.feed = null;
    this.messages.clear();
    this.unreliable = [];
  }

  /** Until its client has made an offer, datagrams cannot work. */
  setChannel(channel: 'offered' | 'working'): void {
    this.channel = channel;
  }

  send(message: QueuedMessage): void {
    if (this.makeSureOfRoom()) this.messages.push(message);
  }

  sendEvent(event: QueuedMessage, tick: number): void {
    if (this.makeSureOfRoom()) this.messages.pushEvent(event, tick);
  }

  /** An entry of a datagram. It goes with this tick or not at all. */
  sendUnreliably(entry: Uint8Array): void {
    if (!this.feed || this.hasEnded) return;
    this.unreliable.push(entry);
    this.feed.wake();
  }

  takeUnreliable(): readonly Uint8Array[] {
    return this.unreliable.length === 0 ? this.unreliable : this.unreliable.splice(0);
  }

  /** Returns whether a message may be queued, and expels a client for which far too many are. */
  private makeSureOfRoom(): boolean {
    if (this.messages.isFull) this.expel('queuedBytes');
    this.feed?.wake();
    return !this.hasEnded;
  }

  private transition(name: keyof typeof TRANSITIONS): void {
    this.current = nextState<ConnectionState, typeof name>(TRANSITIONS, this.current, name);
    this.feed?.wake();
  }
}
