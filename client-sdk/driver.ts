import { type CodecContext, NO_ROOM } from '../src/codec/codec.ts';
import type { ClientPacket } from '../src/protocol/client-packets.ts';
import type { Control } from '../src/protocol/control.ts';
import type { Game } from '../src/shape/catalog.ts';
import { differences } from '../src/shape/description.ts';
import { WireError } from '../src/wire/errors.ts';
import { Listeners } from '../src/world/listeners.ts';
import { type Dialer, JoinError } from './connection/dialer.ts';
import { Line, type LineHost } from './connection/line.ts';
import { Core } from './core.ts';
import { Inbox } from './inbox.ts';

const BUSY_MS = 1000 / 60;
const IDLE_MS = 100;
const MOST_DIFFERENCES = 12;

export const plainMessageKey = (type: string | number): string => `${typeof type} ${type}`;

/** Takes a client through its handshake, feeds its core what arrives, and runs it between packets. */
export class Driver implements LineHost {
  core: Core | undefined;
  readonly line: Line;
  readonly inbox: Inbox;
  readonly onStatus = new Listeners<[]>();
  readonly onChannel = new Listeners<[]>();
  readonly onDraining = new Listeners<[number]>();
  private readonly game: Game | null;
  private readonly dialer: Dialer;
  private joinError: JoinError | undefined;
  private welcomed = false;
  private joined = false;
  private cancelTimer: (() => void) | undefined;
  private sleeping = false;

  constructor(game: Game | null, dialer: Dialer) {
    this.game = game;
    this.dialer = dialer;
    this.line = new Line(dialer, this);
    this.inbox = new Inbox(this.report);
  }

  readonly report = (error: unknown): void => this.dialer.log.error(error);

  get context(): CodecContext {
    return this.core?.replica.context ?? NO_ROOM;
  }

  /** Settles with the first frame, which has this client's player. */
  start(reconnectionToken?: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const stop = this.onStatus.add(() => {
        stop();
        const { closure } = this.line;
        if (!closure) resolve();
        else
          reject(
            this.joinError ??
              new JoinError(closure.reason, `The room closed the connection: ${closure.reason} (${closure.code})`),
          );
      });
      this.line.dial(reconnectionToken).then(() => this.schedule(IDLE_MS), reject);
    });
  }

  hello(): ClientPacket {
    this.welcomed = false;
    return { kind: 'hello', hash: this.game?.hash ?? '', resuming: this.core !== undefined };
  }

  control(control: Control): void {
    if (control.type === 'welcome') {
      if (this.welcomed) throw new WireError('a second welcome');
      this.core ??= new Core(this.game, control, this.line, this.inbox, this.wake);
      this.core.beginConnection(control);
      this.welcomed = true;
      this.line.grace = control.limits.reconnectionGrace;
      if (control.datagrams) this.line.openDatagrams();
    } else if (control.type === 'mismatch' && this.game) {
      const found = differences(this.game.description, control.catalog);
      const more = found.length > MOST_DIFFERENCES ? [`and ${found.length - MOST_DIFFERENCES} more`] : [];
      const list = [...found.slice(0, MOST_DIFFERENCES), ...more].map((line) => `\n  ${line}`).join('');
      this.joinError = new JoinError(
        'catalogMismatch',
        `This client was built on another catalog than the server:${list}`,
      );
    } else if (control.type === 'draining') {
      this.onDraining.call(this.report, control.seconds);
    }
  }

  frame(bytes: Uint8Array): void {
    const { core, line } = this;
    if (!core || !this.welcomed) throw new WireError('a frame came before the welcome');
    core.readFrame(bytes);
    // A listener may have dropped the line.
    if (line.status === 'connected' || !line.isOpen) return;
    if (!core.replica.entityOf(core.welcome.player)) throw new WireError('the first frame has no player');
    // What came with the first frame waits for a timer, by when the code after `await join()` has added its listeners.
    if (!this.joined) this.schedule(1);
    this.joined = true;
    line.established();
  }

  datagram(bytes: Uint8Array): void {
    try {
      this.core?.readDatagram(bytes);
    } catch (error) {
      // Nothing builds on a datagram, so a bad one is as good as lost.
      if (!(error instanceof WireError)) this.report(error);
    }
  }

  message(type: string | number, payload: unknown): void {
    this.inbox.deliver(plainMessageKey(type), payload);
  }

  statusChanged(): void {
    const { status } = this.line;
    if (status === 'connected') this.core?.calls.sendQueued();
    else this.core?.calls.abandonSent();
    if (status === 'closed') {
      this.core?.calls.abandonQueued();
      this.cancelTimer?.();
      if (this.joined && this.inbox.isHolding) this.dialer.after(1, () => this.inbox.open());
    }
    this.onStatus.call(this.report);
    if (status === 'reconnecting') this.channelChanged();
  }

  channelChanged(): void {
    this.onChannel.call(this.report);
  }

  update(): void {
    const now = this.dialer.now();
    if (this.joined) this.inbox.open();
    this.line.update(now);
    this.core?.update(now);
  }

  readonly wake = (): void => {
    if (this.sleeping) this.schedule(0);
  };

  private schedule(ms: number): void {
    this.cancelTimer?.();
    this.sleeping = ms === IDLE_MS;
    if (this.line.status === 'closed') return;
    this.cancelTimer = this.dialer.after(ms, () => {
      this.sleeping = false;
      try {
        this.update();
      } finally {
        this.schedule(this.core?.isBusy ? BUSY_MS : IDLE_MS);
      }
    });
  }
}
