import { type CodecContext, NO_ROOM } from '../src/codec/codec.ts';
import type { ClientPacket } from '../src/protocol/client-packets.ts';
import type { Control, Welcome } from '../src/protocol/control.ts';
import { DatagramKind } from '../src/protocol/datagrams.ts';
import type { Game } from '../src/shape/catalog.ts';
import { WireError } from '../src/wire/errors.ts';
import { ByteReader } from '../src/wire/reader.ts';
import { Listeners } from '../src/world/listeners.ts';
import { type Dialer, JoinError } from './connection/dialer.ts';
import { Session, type SessionHost } from './connection/session.ts';
import { assemble, type Parts } from './parts.ts';
import { Inbox, plainMessageKey } from './replica/inbox.ts';
import { UpdateLoop } from './update-loop.ts';

/** Takes a client through each connection's handshake, and passes on to its parts what happens to its session. */
export class Runtime implements SessionHost {
  /** These two are there from the first welcome on. */
  parts: Parts | undefined;
  welcome: Welcome | undefined;
  readonly session: Session;
  readonly inbox: Inbox;
  readonly loop: UpdateLoop;
  readonly onStatus = new Listeners<[]>();
  readonly onChannel = new Listeners<[]>();
  readonly onDraining = new Listeners<[number]>();
  private readonly game: Game | null;
  private joinError: JoinError | undefined;
  private welcomed = false;
  private joined = false;

  constructor(game: Game | null, dialer: Dialer) {
    this.game = game;
    this.session = new Session(dialer, this);
    this.inbox = new Inbox(this.session.report);
    this.loop = new UpdateLoop(
      dialer,
      () => this.update(),
      () => this.isBusy(),
    );
  }

  get context(): CodecContext {
    return this.parts?.replica.context ?? NO_ROOM;
  }

  /** Settles with the first frame, which has this client's player. */
  start(reconnectionToken?: string): Promise<void> {
    return new Promise((resolve, reject) => {
      const stop = this.onStatus.add(() => {
        stop();
        const { closure } = this.session;
        if (!closure) resolve();
        else
          reject(
            this.joinError ??
              new JoinError(closure.reason, `The room closed the connection: ${closure.reason} (${closure.code})`),
          );
      });
      this.session.dial(reconnectionToken).then(() => this.loop.runIn(), reject);
    });
  }

  hello(): ClientPacket {
    this.welcomed = false;
    return { kind: 'hello', hash: this.game?.hash ?? '', resuming: this.parts !== undefined };
  }

  control(control: Control): void {
    if (control.type === 'welcome') this.beginConnection(control);
    else if (control.type === 'pong') this.parts?.outbox.acknowledge(control);
    else if (control.type === 'goodbye') this.parts?.outbox.conclude(control);
    else if (control.type === 'draining') this.onDraining.call(this.session.report, control.seconds);
  }

  frame(bytes: Uint8Array): void {
    const { parts, session } = this;
    if (this.joinError) return;
    if (!parts || !this.welcomed) throw new WireError('a frame came before the welcome');
    parts.receiver.readFrame(bytes);
    // A listener may have dropped the connection.
    if (session.status === 'connected' || !session.isOpen) return;
    if (!parts.replica.entityOf((this.welcome as Welcome).player)) throw new WireError('the first frame has no player');
    // What came with the first frame waits for a timer, by when the code after `await join()` has added its listeners.
    if (!this.joined) this.loop.runIn(1);
    this.joined = true;
    session.established();
  }

  datagram(bytes: Uint8Array): void {
    const { session } = this;
    const reader = new ByteReader(bytes);
    try {
      if (reader.u8() === DatagramKind.pong) session.path?.pong(reader.varUInt());
      else if (session.status === 'connected') this.parts?.receiver.readDatagram(reader);
    } catch (error) {
      // Nothing builds on a datagram, so a bad one is as good as lost.
      if (!(error instanceof WireError)) session.report(error);
    }
  }

  message(type: string | number, payload: unknown): void {
    this.inbox.deliver(plainMessageKey(type), payload);
  }

  sent(charge: number): void {
    this.parts?.outbox.pacer.spend(charge, this.session.dialer.now());
  }

  disconnected(): void {
    this.parts?.outbox.drop();
  }

  statusChanged(): void {
    const { status, dialer, report } = this.session;
    if (status === 'closed') {
      this.parts?.outbox.close();
      this.loop.stop();
      if (this.joined && this.inbox.isHolding) dialer.after(1, () => this.inbox.open());
    }
    this.onStatus.call(report);
    if (status === 'reconnecting') this.channelChanged();
  }

  channelChanged(): void {
    this.onChannel.call(this.session.report);
  }

  private beginConnection(welcome: Welcome): void {
    if (this.welcomed) throw new WireError('a second welcome');
    const resumes = this.parts !== undefined;
    try {
      this.parts ??= assemble(this.game, welcome, this.session, this.inbox, this.loop.wake);
    } catch (error) {
      if (!(error instanceof JoinError)) throw error;
      this.joinError = error;
      this.session.leave();
      return;
    }
    const { receiver, outbox, predictors } = this.parts;
    this.welcome = welcome;
    this.welcomed = true;
    this.session.welcomed(welcome);
    receiver.beginConnection(welcome);
    for (const predictor of predictors.values()) predictor.reset();
    if (resumes) outbox.resume(welcome);
  }

  private update(): void {
    const { parts, session } = this;
    const now = session.dialer.now();
    if (this.joined) this.inbox.open();
    session.update(now);
    if (!parts) return;
    parts.outbox.update(now);
    if (session.status === 'connected') for (const predictor of parts.predictors.values()) predictor.flush(now);
  }

  private isBusy(): boolean {
    const { parts } = this;
    return !!parts && (!parts.outbox.isIdle || [...parts.predictors.values()].some((each) => !each.isIdle));
  }
}
